package web

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/input/workflowfile"
)

// maxWorkflowText is the limit on a workflow that comes gzipped, once it is unpacked.
const maxWorkflowText = 4 * maxBody

// Workflow is how far one has got.
type Workflow struct {
	ID         uint64 // that of its first task; the others' follow
	Name, User string

	Tasks, Open, Done int
	Forgotten         int         // ended in an earlier boot, and no longer kept
	Failure           grid.Status // of the first task that did not get done, and why
	Reason            string
	Arrival, End      float64
}

// Count adds a task's result.
func (w *Workflow) Count(r *grid.Record) {
	w.Open, w.Arrival, w.End = w.Open-1, min(w.Arrival, r.Arrival), max(w.End, r.Arrival+r.Response)
	if r.Status == grid.Done {
		w.Done++
	} else if w.Failure == "" {
		w.Failure, w.Reason = r.Status, fmt.Sprintf("task %s: %s", dag.Label(&grid.Job{JobSpec: r.JobSpec, Task: r.Task}), r.Reason)
	}
}

type workflowForm struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	User     string   `json:"user"`
	Status   string   `json:"status"`
	Reason   string   `json:"reason,omitempty"`
	Tasks    int      `json:"tasks"`
	Open     int      `json:"open"`
	Done     int      `json:"done"`
	Arrival  float64  `json:"arrival_s"`
	Age      float64  `json:"age_s"`
	Makespan *float64 `json:"makespan_s"`
	Jobs     []job    `json:"jobs,omitempty"`
}

func (w *Workflow) form(now float64) workflowForm {
	f := workflowForm{
		ID: formatID(w.ID), Name: w.Name, User: w.User, Reason: w.Reason,
		Tasks: w.Tasks, Open: w.Open, Done: w.Done, Arrival: w.Arrival, Age: w.End - w.Arrival,
	}
	switch {
	case w.Open > 0:
		f.Status, f.Age = "open", now-w.Arrival
	case w.Failure == grid.Cancelled:
		f.Status = string(grid.Cancelled)
	case w.Failure != "":
		f.Status = string(grid.Failed)
	case w.Forgotten > 0:
		f.Status, f.Reason = "ended", fmt.Sprintf("the results of %d tasks are no longer kept", w.Forgotten)
	default:
		f.Status, f.Makespan = string(grid.Done), &f.Age
	}
	return f
}

// taskForm is a job's part in a workflow.
type taskForm struct {
	Workflow string    `json:"workflow"`
	Parents  []string  `json:"parents"`
	Fetched  int64     `json:"fetched"`
	Planned  *slotForm `json:"planned,omitempty"`
}

// slotForm converts from grid.Slot.
type slotForm struct {
	PE    string  `json:"pe"`
	Start float64 `json:"start_s"`
	End   float64 `json:"end_s"`
}

func taskOf(r *grid.Record) *taskForm {
	if r.Task == nil {
		return nil
	}
	first := r.ID - uint64(r.Task.Place)
	t := &taskForm{Workflow: formatID(first), Parents: make([]string, len(r.Task.Parents)), Fetched: r.Fetched, Planned: (*slotForm)(r.Planned)}
	for i, place := range r.Task.Parents {
		t.Parents[i] = formatID(first + uint64(place))
	}
	return t
}

func (s *server) postWorkflow(w http.ResponseWriter, r *http.Request, state *State) error {
	q := readQuery(r, "name", "user", "key", "reference_mips", "wait")
	mips := q.referenceMIPS(state)
	return s.submit(w, r, q, func(data []byte) ([]wire.Submission, []string, error) { return tasksOf(data, q, state, mips) })
}

// tasksOf reads a workflow file.
func tasksOf(data []byte, q *query, state *State, mips float64) ([]wire.Submission, []string, error) {
	if mips == 0 {
		return nil, nil, errNoReference
	}
	options := workflowfile.Options{ReferenceMIPS: mips, Rigid: wire.ToPolicy(state.Policy).Backfills(), MaxSize: maxWorkflowText}
	file, err := workflowfile.Parse(bytes.NewReader(data), cmp.Or(q.Get("name"), "workflow"), options)
	if err != nil {
		return nil, nil, invalid("%w", err)
	}
	tasks := make([]wire.Submission, len(file.Graph))
	for i, task := range file.Graph {
		task.User = q.Get("user")
		tasks[i].Job = task
		if key := q.Get("key"); key != "" {
			tasks[i].Key = key + "." + strconv.Itoa(i)
		}
	}
	return tasks, append(file.Notes, referenceNote(mips)), nil
}

func (s *server) listWorkflows(w http.ResponseWriter, r *http.Request) error {
	q := readQuery(r, "limit")
	limit := q.pageLimit()
	list, now, err := s.lgm.Workflows(r.Context())
	if err = cmp.Or(q.err, err); err != nil {
		return err
	}
	answer := struct {
		Workflows []workflowForm `json:"workflows"`
		Kept      int            `json:"kept"`
	}{[]workflowForm{}, len(list)}
	for i := range list[:min(len(list), limit)] {
		answer.Workflows = append(answer.Workflows, list[i].form(now))
	}
	return writeJSON(w, answer)
}

func (s *server) findWorkflow(r *http.Request) (Workflow, float64, error) {
	id, err := strconv.ParseUint(r.PathValue("id"), 16, 64)
	if err != nil {
		return Workflow{}, 0, refuse(http.StatusNotFound, "a workflow's ID is 16 hexadecimal digits, not %q", r.PathValue("id"))
	}
	return s.lgm.Workflow(r.Context(), id)
}

func (s *server) getWorkflow(w http.ResponseWriter, r *http.Request) error {
	q := readQuery(r, "wait", "from", "limit")
	wait, limit := q.realTime("wait", 0), q.pageLimit()
	from, err := strconv.Atoi(cmp.Or(q.Get("from"), "0"))
	q.require(err == nil && from >= 0 && from <= dag.MaxTasks, "from is a task's place, counted from 0, not %q", q.Get("from"))
	flow, now, err := s.findWorkflow(r)
	if err = cmp.Or(q.err, err); err == nil && wait > 0 {
		if err = s.await(r.Context(), flow.ID, flow.Tasks, wait); err == nil {
			flow, now, err = s.findWorkflow(r)
		}
	}
	if err != nil {
		return err
	}
	form := flow.form(now)
	for place := from; place < min(flow.Tasks, from+limit); place++ {
		if record, err := s.lgm.GetJob(r.Context(), byID(flow.ID+uint64(place))); err == nil { // or it is no longer kept
			form.Jobs = append(form.Jobs, jobOf(record))
		}
	}
	return writeJSON(w, form)
}

func (s *server) cancelWorkflow(w http.ResponseWriter, r *http.Request) error {
	flow, now, err := s.findWorkflow(r)
	if err == nil && flow.Open == 0 && flow.Failure != grid.Cancelled {
		return refuse(http.StatusConflict, "workflow %s has already ended: it is %s", formatID(flow.ID), flow.form(now).Status)
	}
	if err == nil {
		err = s.lgm.CancelWorkflow(r.Context(), flow)
	}
	if err == nil {
		flow, now, err = s.findWorkflow(r)
	}
	if err != nil {
		return err
	}
	return writeJSON(w, flow.form(now))
}
