package lgm

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/web"
)

// keptWorkflows is how many that have ended are listed.
const keptWorkflows = 1000

// workflowList counts the results of each workflow, so that following one does not take a look at every task.
type workflowList struct {
	byID  map[uint64]*web.Workflow
	ended []uint64 // oldest first
}

func newWorkflow(id uint64, job *grid.Job, arrival float64) *web.Workflow {
	return &web.Workflow{ID: id, Name: job.Task.Workflow, User: job.User, Tasks: int(job.Task.Of), Open: int(job.Task.Of), Arrival: arrival, End: arrival}
}

func (l *workflowList) taskEnded(r *grid.Record) {
	id := r.ID - uint64(r.Task.Place)
	w := l.byID[id]
	if w.Count(r); w.Open > 0 {
		return
	}
	if l.ended = append(l.ended, id); len(l.ended) > keptWorkflows {
		delete(l.byID, l.ended[0])
		l.ended = l.ended[1:]
	}
}

// restoreWorkflow lists the workflow of a restored task, if it is the first of those.
func (s *daemon) restoreWorkflow(job *grid.Job, arrival float64) {
	if id := job.ID - uint64(job.Task.Place); s.workflows.byID[id] == nil {
		s.workflows.byID[id] = s.countKept(newWorkflow(id, job, arrival))
	}
}

// countKept counts a workflow's results from the store.
func (s *daemon) countKept(w *web.Workflow) *web.Workflow {
	for place := range uint64(w.Tasks) {
		if j := s.store.ByID(w.ID + place); j == nil {
			w.Open, w.Forgotten = w.Open-1, w.Forgotten+1
		} else if !j.Open() {
			w.Count(s.recordOf(j))
		}
	}
	return w
}

func (s *daemon) Workflows(ctx context.Context) ([]web.Workflow, float64, error) {
	if err := s.lockToServe(ctx); err != nil {
		return nil, 0, err
	}
	list, now := make([]web.Workflow, 0, len(s.workflows.byID)), s.Clock.Now()
	for _, w := range s.workflows.byID {
		list = append(list, *w)
	}
	s.Unlock()
	slices.SortFunc(list, func(a, b web.Workflow) int { return cmp.Or(cmp.Compare(b.Arrival, a.Arrival), cmp.Compare(b.ID, a.ID)) })
	return list, now, nil
}

func (s *daemon) Workflow(ctx context.Context, id uint64) (web.Workflow, float64, error) {
	if err := s.lockToServe(ctx); err != nil {
		return web.Workflow{}, 0, err
	}
	defer s.Unlock()
	if listed := s.workflows.byID[id]; listed != nil {
		return *listed, s.Clock.Now(), nil
	}
	if j := s.store.ByID(id); j != nil {
		if r := s.recordOf(j); r.Task != nil && r.Task.Place == 0 {
			return *s.countKept(newWorkflow(id, &grid.Job{JobSpec: r.JobSpec, Task: r.Task}, r.Arrival)), s.Clock.Now(), nil
		}
	}
	return web.Workflow{}, 0, status.Error(codes.NotFound, "no such workflow; a workflow's ID is that of its first task, and it is kept as long as that is")
}

// CancelWorkflow cancels the tasks with the last first, so that few are ended by way of a parent.
func (s *daemon) CancelWorkflow(ctx context.Context, flow web.Workflow) error {
	if err := s.lockToServe(ctx); err != nil {
		return err
	}
	defer s.Unlock()
	for place := flow.Tasks - 1; place >= 0; place-- {
		s.Core.CancelJob(s.Clock.Now(), flow.ID+uint64(place))
	}
	s.Flush()
	return s.commit(ctx)
}
