package web

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/input/trace"
	"github.com/gridrig/gridrig/internal/input/workflowfile"
)

// jobForm is a JobSpec in JSON, as it is submitted and as it is shown.
type jobForm struct {
	User   string   `json:"user"`
	MI     *float64 `json:"mi"` // nil if a submission leaves it out
	Input  size     `json:"input"`
	Output size     `json:"output"`
	Memory size     `json:"memory"`
	attributes
}

// attributes converts to grid.Attributes, so it has the same fields in the same order.
type attributes struct {
	Deadline float64 `json:"deadline_s,omitempty"`
	Priority int32   `json:"priority,omitempty"`
	Width    int32   `json:"width,omitempty"`
	Estimate float64 `json:"estimate_mi,omitempty"`
	SourceID string  `json:"source_id,omitempty"`
}

func formOf(s *grid.JobSpec) jobForm {
	return jobForm{s.User, &s.MI, size(s.Input), size(s.Output), size(s.Memory), attributes(s.Attributes)}
}

func (f jobForm) spec() grid.JobSpec {
	return grid.JobSpec{User: f.User, MI: *f.MI, Input: int64(f.Input), Output: int64(f.Output), Memory: int64(f.Memory), Attributes: grid.Attributes(f.attributes)}
}

type accepted struct {
	Workflow string   `json:"workflow,omitempty"`
	IDs      []string `json:"ids"`
	Jobs     []job    `json:"jobs,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

var errTooMany = refuse(http.StatusRequestEntityTooLarge, "one request holds at most %d jobs; send them in parts, or use 'gridrig run --lgm'", maxBatch)

func (s *server) postJobs(w http.ResponseWriter, r *http.Request) error {
	return s.submit(w, r, readQuery(r, "wait"), decodeJobs)
}

func decodeJobs(data []byte) (jobs []wire.Submission, notes []string, err error) {
	var body struct {
		Jobs []struct {
			jobForm
			Key string `json:"key"`
		} `json:"jobs"`
	}
	switch err := decodeJSON(data, &body); {
	case err != nil:
		return nil, nil, err
	case len(body.Jobs) == 0:
		return nil, nil, invalid(`there are no jobs; send {"jobs": [{"mi": 10}]}`)
	case len(body.Jobs) > maxBatch:
		return nil, nil, errTooMany
	}
	jobs = make([]wire.Submission, len(body.Jobs))
	for i, j := range body.Jobs {
		if j.MI == nil {
			return nil, nil, invalid("job %d of %d has no mi, its length in million instructions", i+1, len(jobs))
		}
		jobs[i] = wire.Submission{Key: j.Key, Job: grid.Job{JobSpec: j.spec()}}
	}
	return jobs, nil, nil
}

// submit accepts what parse makes of the body, and waits for the results if asked to.
func (s *server) submit(w http.ResponseWriter, r *http.Request, q *query, parse func([]byte) ([]wire.Submission, []string, error)) error {
	wait := q.realTime("wait", 0)
	if q.err != nil {
		return q.err
	}
	if wait > 0 {
		if err := s.waits.acquire("requests waiting for a result"); err != nil {
			return err
		}
		defer s.waits.release()
	}
	data, err := readBody(w, r)
	if err != nil {
		return err
	}
	s.batches <- struct{}{}
	jobs, notes, err := parse(data)
	s.batches.release()
	if err != nil {
		return err
	}
	ids, err := s.lgm.Submit(r.Context(), jobs)
	if err != nil {
		return err
	}
	answer := accepted{Notes: notes}
	if len(jobs) > 0 && jobs[0].Job.Task != nil { // its first tasks may have been forgotten, if its key was known
		record, err := s.lgm.GetJob(r.Context(), byID(ids[0]))
		if answer.Workflow = formatID(ids[0]); err == nil {
			answer.Workflow = formatID(ids[0] - uint64(record.GetTask().GetPlace()))
		}
	}
	waiting, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	for _, id := range ids {
		answer.IDs = append(answer.IDs, formatID(id))
		if wait == 0 {
			continue
		}
		s.lgm.Await(waiting, id)
		// The jobs are accepted, so one whose record cannot be had must not fail the request.
		if record, err := s.lgm.GetJob(r.Context(), byID(id)); err == nil {
			answer.Jobs = append(answer.Jobs, jobOf(record))
		}
	}
	return writeJSON(w, answer)
}

func (s *server) postFile(w http.ResponseWriter, r *http.Request, state *State) error {
	q := readQuery(r, "name", "user", "parallel", "column", "reference_mips", "wait")
	if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return refuse(http.StatusUnsupportedMediaType, "send the file itself as the body, as curl --data-binary @FILE does, not a form")
	}
	options := trace.Options{Parallel: q.Get("parallel"), StopAfter: maxBatch + 1}
	for _, column := range q.Values["column"] {
		q.check(options.AddColumn(column))
	}
	q.check(options.Check())
	options.ReferenceMIPS = q.referenceMIPS(state)
	return s.submit(w, r, q, func(data []byte) ([]wire.Submission, []string, error) {
		if workflowfile.Holds(data) {
			return tasksOf(data, q, state, options.ReferenceMIPS)
		}
		log, err := trace.Parse(bytes.NewReader(data), cmp.Or(q.Get("name"), "the file"), options)
		if err != nil {
			return nil, nil, invalid("%w", err)
		}
		return jobsOfLog(log, options.ReferenceMIPS, q.Get("user"))
	})
}

// referenceMIPS is the speed given, or else that of the mean live PE; 0 if there is none.
func (q *query) referenceMIPS(state *State) float64 {
	given := q.Get("reference_mips")
	mips, ok := units.ParseNumber(given)
	q.require(given == "" || ok && mips > 0, "reference_mips is a number above 0, not %q", given)
	return cmp.Or(mips, wire.MeanPEMIPS(state.GridState))
}

var errNoReference = refuse(http.StatusConflict, "the file gives run times, and no PE is alive to turn them into MI; give reference_mips")

func referenceNote(mips float64) string {
	return fmt.Sprintf("run times are taken to be those of a PE of %.6g MIPS", mips)
}

func jobsOfLog(log *trace.Log, mips float64, user string) ([]wire.Submission, []string, error) {
	if max(log.Records, log.Jobs) > maxBatch {
		return nil, nil, errTooMany
	}
	notes, scale := log.Notes, 1.0
	if !log.InMI {
		if scale = mips; mips == 0 {
			return nil, nil, errNoReference
		}
		notes = append(notes, referenceNote(mips))
	}
	if log.Span > 0 {
		notes = append(notes, "all jobs arrive now; 'gridrig run --lgm' keeps a log's submit times")
	}
	jobs := make([]wire.Submission, 0, log.Jobs)
	var e trace.Entry
	for cursor := log.Cursor(); cursor.Next(&e); {
		e.User, e.MI = cmp.Or(e.User, user), e.Length*scale // both names are known to be UTF-8
		jobs = append(jobs, wire.Submission{Job: grid.Job{JobSpec: e.JobSpec}})
	}
	return jobs, notes, nil
}
