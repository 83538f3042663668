package lgm

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/daemon/journal"
	"github.com/gridrig/gridrig/internal/daemon/wire"
)

func isTask(sub wire.Submission) bool { return sub.Job.Task != nil }

// submitWithTasks takes jobs among which are tasks. It keeps those until their workflow is whole.
func (c *session) submitWithTasks(jobs []wire.Submission) error {
	for len(jobs) > 0 {
		if len(c.tasks) == 0 && !isTask(jobs[0]) {
			n := slices.IndexFunc(jobs, isTask)
			if n < 0 {
				n = len(jobs)
			}
			if err := c.takeSingly(jobs[:n]); err != nil {
				return err
			}
			jobs = jobs[n:]
			continue
		}
		c.tasks, jobs = append(c.tasks, jobs[0]), jobs[1:]
		size := int(c.tasks[0].Job.Task.Of)
		if size > c.server.cfg.MaxJobs {
			return status.Errorf(codes.ResourceExhausted, "a workflow of %d tasks is over the LGM's --max-jobs of %d", size, c.server.cfg.MaxJobs)
		}
		if len(c.tasks) < size {
			continue
		}
		tasks := c.tasks
		c.tasks = nil
		c.server.Unlock() // a large graph would hold up heartbeats
		g, err := checkWorkflow(tasks)
		if c.server.Lock(); err == nil {
			err = c.take(tasks, func(tasks []wire.Submission) []*jobstore.Job { return c.server.acceptWorkflow(tasks, g) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkWorkflow(tasks []wire.Submission) (dag.Graph, error) {
	g, keys := make(dag.Graph, len(tasks)), map[string]bool{}
	var err error
	for i, sub := range tasks {
		if g[i] = sub.Job; keys[sub.Key] {
			err = fmt.Errorf("two tasks have the key %q", sub.Key)
		}
		keys[sub.Key] = sub.Key != ""
	}
	if err = cmp.Or(err, g.Check()); err != nil {
		return nil, status.Errorf(codes.InvalidArgument, "no task of the workflow was accepted: %v", err)
	}
	return g, nil
}

// acceptWorkflow is accept for a checked workflow. One that is known gives those of its jobs that are still kept.
// The caller holds the lock throughout, so the journal gets all of its tasks or none.
func (s *daemon) acceptWorkflow(tasks []wire.Submission, g dag.Graph) (jobs []*jobstore.Job) {
	for _, sub := range tasks {
		if known := s.store.ByKey(sub.Key); known != nil {
			jobs = append(jobs, known)
		}
	}
	if len(jobs) > 0 {
		return jobs
	}
	at := time.Now()
	for i := range tasks {
		s.countJob(&tasks[i], at)
		g[i].Index = tasks[i].Job.Index
	}
	first := s.Core.SubmitWorkflow(s.Clock.At(at), g)
	s.workflows.byID[first] = newWorkflow(first, &g[0], s.Clock.At(at))
	for i := range tasks {
		jobs = append(jobs, s.store.Apply(journal.Accepted(first+uint64(i), &tasks[i], at)))
	}
	return jobs
}

func (s *daemon) resumeWorkflows(now float64) {
	s.Core.ResumeWorkflows(now, func(id uint64) float64 {
		if parent := s.store.ByID(id); parent != nil {
			return s.beforeBoot(parent.At)
		}
		return now
	})
}
