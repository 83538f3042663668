package queueing

import (
	"cmp"
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/heap"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// Copies says how many attempts of a job may be out at once, and the least time between them.
type Copies struct {
	Most  int
	Hedge float64

	// SparePEs sends a copy only to an idle PE that no waiting job can use, which is WQR.
	// Otherwise the tier's router places it, as it does any job.
	SparePEs bool
}

// WithCopies makes an LGM's scheduler, or its router if that is nil, send jobs more than once.
func WithCopies(inner scheduler.Scheduler, copies Copies, ties Ties) scheduler.Scheduler {
	c := &copying{inner: orRouter(inner), Copies: copies, idle: vacancies{slots: 1, ties: ties}, jobs: map[scheduler.Job]*candidate{}}
	c.due.Tie = func(a, b *candidate) int { return cmp.Compare(a.job.Serial(), b.job.Serial()) }
	c.alarm.innerAt = math.Inf(1)
	return c
}

type copying struct {
	Copies
	inner scheduler.Scheduler
	alarm sharedAlarm
	idle  vacancies

	jobs   map[scheduler.Job]*candidate // those that are out and may have another copy
	hedged heap.Heap[*candidate]        // by when they may have it
	due    heap.Heap[*candidate]        // by how many they have, and then oldest first
}

type candidate struct {
	job         scheduler.Job
	hedged, due heap.Handle
}

func (c *copying) Notify(e scheduler.Event) {
	if e.Kind != scheduler.Timer {
		c.inner.Notify(e)
	}
	c.idle.Notify(e)
	if e.Attempt != nil {
		c.consider(e.Job, e.Outcome != grid.Finished)
	}
}

// consider queues a job for its next copy if it is wanted and can have one, and otherwise forgets it.
func (c *copying) consider(job scheduler.Job, wanted bool) {
	j := c.jobs[job]
	if j != nil {
		c.due.Remove(&j.due)
	}
	if live := job.Live(); wanted && live > 0 && live < c.Most {
		if j == nil {
			j = &candidate{job: job}
			c.jobs[job] = j
		}
		c.hedged.Set(&j.hedged, job.Newest().Sent()+c.Hedge, j)
	} else if j != nil {
		c.hedged.Remove(&j.hedged)
		delete(c.jobs, job)
	}
}

func (c *copying) Schedule(g scheduler.Grid) error {
	if !c.idle.current { // a job that had nowhere to be copied to may have now
		c.idle.update(g)
		for _, attempt := range g.Running() {
			c.consider(attempt.Job(), true)
		}
	}
	if c.alarm.Grid = g; c.alarm.innerAt <= g.Now() {
		c.alarm.innerAt = math.Inf(1)
		c.inner.Notify(scheduler.Event{Kind: scheduler.Timer})
	}
	if err := c.inner.Schedule(&c.alarm); err != nil {
		return err
	}
	err := c.copyDue(g)
	g.Wake(min(c.alarm.innerAt, c.hedged.MinKey()))
	return err
}

func (c *copying) copyDue(g scheduler.Grid) error {
	var passedOver []*candidate // they fit none of the PEs that are idle now
	for {
		for c.hedged.MinKey() <= g.Now() {
			j := c.hedged.Pop()
			c.due.Set(&j.due, float64(j.job.Live()), j)
		}
		if c.due.Len() == 0 || c.SparePEs && c.idle.total == 0 {
			break
		}
		j := c.due.Pop()
		if !c.SparePEs {
			if j.job.Recalled() || !g.Route(j.job) { // a stolen copy could be routed straight back, for ever
				delete(c.jobs, j.job)
			}
		} else if child := c.idle.best(g, j.job); child == nil {
			passedOver = append(passedOver, j)
		} else if err := g.Start(j.job, child); err != nil {
			return err
		}
	}
	for _, j := range passedOver {
		c.due.Set(&j.due, float64(j.job.Live()), j)
	}
	return nil
}

func (c *copying) Explain(g scheduler.Grid, job scheduler.Job) (string, float64) {
	return scheduler.Explain(c.inner, g, job)
}

// sharedAlarm keeps the inner scheduler's Wake from replacing the time of the next copy.
type sharedAlarm struct {
	scheduler.Grid
	innerAt float64
}

func (a *sharedAlarm) Wake(at float64) { a.innerAt = at }
