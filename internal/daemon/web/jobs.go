package web

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/output/rows"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// job is where a job stands. The figures of its result are null unless it is done.
type job struct {
	ID  string `json:"id"`
	Key string `json:"key,omitempty"`
	jobForm
	Status   grid.Status `json:"status"`
	Reason   string      `json:"reason,omitempty"`
	Site     string      `json:"site,omitempty"`
	PE       string      `json:"pe,omitempty"`
	Arrival  float64     `json:"arrival_s"`
	Age      float64     `json:"age_s"`
	Response *float64    `json:"response_s"`
	Wait     *float64    `json:"wait_s"`
	Service  *float64    `json:"service_s"`
	CPU      *float64    `json:"cpu_s"`
	Cost     *float64    `json:"cost"`
	Attempts int         `json:"attempts"`
	History  []attempt   `json:"history"`
	Task     *taskForm   `json:"task,omitempty"`
}

type attempt struct {
	Number   int          `json:"attempt"`
	Via      string       `json:"via,omitempty"`
	Site     string       `json:"site,omitempty"`
	PE       string       `json:"pe,omitempty"`
	PEs      []string     `json:"pes,omitempty"`
	Copy     bool         `json:"copy,omitempty"`
	Sent     float64      `json:"sent_s"`
	Ended    *float64     `json:"ended_s"`
	Outcome  grid.Outcome `json:"outcome,omitempty"`
	WorkLost float64      `json:"work_lost_s,omitempty"`
}

func jobOf(record *pb.Record) job {
	r := wire.ToRecord(record)
	j := job{
		ID: formatID(r.ID), Key: record.Key, jobForm: formOf(&r.JobSpec),
		Status: r.Status, Reason: r.Reason, Arrival: r.Arrival, Age: r.Response, Attempts: r.Attempts, History: []attempt{}, Task: taskOf(&r),
	}
	if r.Status != grid.Waiting {
		j.Site, j.PE = r.Site, r.PE
	}
	if r.Status == grid.Done {
		j.Response, j.Wait, j.Service, j.CPU, j.Cost = &r.Response, &r.Wait, &r.Service, &r.CPU, &r.Cost
	}
	if len(r.History) == 0 && r.Number > 0 {
		r.History = []grid.Attempt{r.Attempt}
	}
	for _, a := range r.History {
		shown := attempt{Number: a.Number, Via: a.Via, Site: a.Site, PE: a.PE, PEs: a.PEs, Copy: a.Copy, Sent: a.Sent, Outcome: a.Outcome, WorkLost: a.WorkLost}
		if a.Outcome != "" {
			shown.Ended = &a.Ended
		}
		j.History = append(j.History, shown)
	}
	return j
}

// formatID writes an ID as the command line does. As a number, JavaScript would round it.
func formatID(id uint64) string { return fmt.Sprintf("%016x", id) }

func byID(id uint64) *pb.JobQuery { return &pb.JobQuery{By: &pb.JobQuery_Id{Id: id}} }

// find takes the path's last part as an ID, and failing that as a key.
func (s *server) find(r *http.Request) (*pb.Record, error) {
	name := r.PathValue("id")
	if id, err := strconv.ParseUint(name, 16, 64); err == nil {
		if record, err := s.lgm.GetJob(r.Context(), byID(id)); err == nil {
			return record, nil
		}
	}
	return s.lgm.GetJob(r.Context(), &pb.JobQuery{By: &pb.JobQuery_Key{Key: name}})
}

func (s *server) getJob(w http.ResponseWriter, r *http.Request) error {
	q := readQuery(r, "wait")
	wait := q.realTime("wait", 0)
	record, err := s.find(r)
	if err = cmp.Or(q.err, err); err == nil && wait > 0 {
		if err = s.await(r.Context(), record.Id, 1, wait); err == nil {
			record, err = s.lgm.GetJob(r.Context(), byID(record.Id))
		}
	}
	if err != nil {
		return err
	}
	return writeJSON(w, jobOf(record))
}

// await returns once so many jobs from the first on have ended, or the wait is over.
func (s *server) await(ctx context.Context, first uint64, jobs int, wait time.Duration) error {
	if err := s.waits.acquire("requests waiting for a result"); err != nil {
		return err
	}
	defer s.waits.release()
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for i := 0; i < jobs && ctx.Err() == nil; i++ {
		s.lgm.Await(ctx, first+uint64(i))
	}
	return nil
}

func (s *server) cancelJob(w http.ResponseWriter, r *http.Request) error {
	record, err := s.find(r)
	if err == nil {
		record, err = s.lgm.CancelJob(r.Context(), byID(record.Id))
	}
	if err != nil {
		return err
	}
	j := jobOf(record)
	if j.Status != grid.Cancelled {
		return refuse(http.StatusConflict, "job %s has already ended: it is %s", j.ID, j.Status)
	}
	return writeJSON(w, j)
}

// choose yields the jobs that the parameters source, status, user and retried ask for.
func (s *server) choose(ctx context.Context, q *query, list List) (iter.Seq2[uint64, *pb.Record], error) {
	source, user, retried := cmp.Or(q.Get("source"), "submitted"), q.Get("user"), cmp.Or(q.Get("retried"), "false")
	statuses := []grid.Status{grid.Waiting, grid.Sent, grid.Done, grid.Rejected, grid.Failed, grid.Cancelled}
	q.require(source == "submitted" || source == "load", "source is submitted or load, not %q", source)
	q.require(retried == "true" || retried == "false", "retried is true or false, not %q", retried)
	switch status := grid.Status(q.Get("status")); {
	case q.err != nil:
		return nil, q.err
	case status == "open":
		statuses = statuses[:2]
	case slices.Contains(statuses, status):
		statuses = []grid.Status{status}
	case status != "":
		return nil, invalid("status is open or one of %v, not %q", statuses, status)
	}
	list.Load = source == "load"
	records, err := s.lgm.Jobs(ctx, list)
	return func(yield func(uint64, *pb.Record) bool) {
		for place, record := range records {
			if user != "" && record.User != user {
				continue
			}
			r := wire.ToRecord(record)
			if slices.Contains(statuses, r.Status) && (retried == "false" || r.Retried()) && !yield(place, record) {
				return
			}
		}
	}, err
}

func (s *server) listJobs(w http.ResponseWriter, r *http.Request) error {
	q := readQuery(r, "source", "status", "user", "retried", "limit", "cursor")
	limit := q.pageLimit()
	before, err := strconv.ParseUint(cmp.Or(q.Get("cursor"), "0"), 10, 64)
	q.require(err == nil, "cursor is the next of an earlier page, not %q", q.Get("cursor"))
	jobs, err := s.choose(r.Context(), q, List{Before: before})
	if err != nil {
		return err
	}
	answer := struct {
		Jobs []job  `json:"jobs"`
		Next string `json:"next,omitempty"`
	}{Jobs: []job{}}
	for place, record := range jobs {
		if len(answer.Jobs) == limit {
			answer.Next = strconv.FormatUint(place+1, 10)
			break
		}
		answer.Jobs = append(answer.Jobs, jobOf(record))
	}
	return writeJSON(w, answer)
}

func (s *server) downloadJobs(w http.ResponseWriter, r *http.Request) error {
	jobs, err := s.choose(r.Context(), readQuery(r, "source", "status", "user", "retried"), List{OldestFirst: true})
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="jobs.csv"`)
	out := rows.NewWriter(deadlineWriter{w}, rows.LGMJob)
	start := 0.0 // jobs from before a restart arrived before the LGM's clock read 0, and a trace has no negative times
	for _, record := range jobs {
		j := rows.KeyedJob{Record: wire.ToRecord(record), Key: record.Key}
		start = min(start, j.Arrival)
		j.Arrival -= start
		if j.Status == grid.Waiting {
			j.Attempt = grid.Attempt{}
		}
		if out.Write(&j); out.Err != nil {
			break
		}
	}
	if out.Flush() != nil {
		panic(http.ErrAbortHandler) // a file cut short must not look whole
	}
	return nil
}

// deadlineWriter flushes each write, and fails if the client has stopped reading.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(p []byte) (int, error) {
	control := http.NewResponseController(w.ResponseWriter)
	if err := control.SetWriteDeadline(time.Now().Add(maxSending)); err != nil {
		return 0, err
	}
	n, err := w.ResponseWriter.Write(p)
	return n, cmp.Or(err, control.Flush(), control.SetWriteDeadline(time.Time{}))
}
