package queueing

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// NewWorkQueue returns a scheduler that holds jobs, and gives the next to the
// fastest child that has fewer than slots jobs outstanding for each of its PEs.
func NewWorkQueue(slots int, ties Ties) scheduler.Scheduler {
	return &workQueue{vacancies{slots: slots, ties: ties}}
}

type workQueue struct{ vacancies }

func (w *workQueue) Schedule(g scheduler.Grid) error {
	for w.update(g); w.total > 0 && g.WaitingCount() > 0; {
		head := g.Head()
		c := w.best(g, head)
		if c == nil {
			return w.startLater(g)
		}
		if err := g.Start(head, c); err != nil {
			return err
		}
	}
	return nil
}

// startLater gives the free slots to later jobs, when the head of the queue fits none of them.
func (w *workQueue) startLater(g scheduler.Grid) error {
	for job := range g.Waiting() {
		if c := w.best(g, job); c != nil {
			if err := g.Start(job, c); err != nil || w.total == 0 {
				return err
			}
		}
	}
	return nil
}

func (w *workQueue) Explain(scheduler.Grid, scheduler.Job) (string, float64) {
	return "it is in the work queue, and no PE that could take it has a free slot", math.Inf(1)
}
