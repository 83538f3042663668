package queueing

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/ranking"
)

// WithStealing adds work stealing to a scheduler, or to the tier's router if that is nil. For each
// idle PE it takes back the newest waiting job of the child with the most waiting for each PE.
func WithStealing(inner scheduler.Scheduler, ties Ties) scheduler.Scheduler {
	return &stealing{inner: orRouter(inner), idle: vacancies{slots: 1, ties: ties}}
}

type stealing struct {
	inner scheduler.Scheduler
	idle  vacancies

	victims   ranking.Tournament
	recalling []int // each child's Recalling, as last seen
	pending   int   // their sum
	returned  []scheduler.Job
}

func backlog(c *scheduler.Child) float64 { return float64(c.Waiting()) / float64(len(c.PEs)) }

func (s *stealing) Notify(e scheduler.Event) {
	s.inner.Notify(e)
	s.idle.Notify(e)
	if e.Kind == scheduler.Arrived && e.Job.Recalled() || e.Outcome == grid.Stolen && e.Job.Live() > 0 { // the second is a copy
		s.returned = append(s.returned, e.Job)
	}
	switch {
	case !s.idle.current:
	case e.Kind == scheduler.Recalled:
		s.recount(e.Child)
	case e.Attempt != nil:
		for _, c := range e.Attempt.Children() {
			s.recount(c)
		}
	}
}

func (s *stealing) recount(c *scheduler.Child) {
	if i := c.Index; i >= 0 {
		s.victims.Set(i, -backlog(c))
		s.pending, s.recalling[i] = s.pending+c.Recalling-s.recalling[i], c.Recalling
	}
}

func (s *stealing) Schedule(g scheduler.Grid) error {
	if !s.idle.current {
		s.idle.update(g)
		s.victims = ranking.NewTournament(s.idle.byMemory.Order, func(int) float64 { return math.Inf(1) })
		s.recalling, s.pending = make([]int, len(g.Children())), 0
		for _, c := range g.Children() {
			s.recount(c)
		}
	}
	if err := s.placeReturned(g); err != nil {
		return err
	}
	if err := s.inner.Schedule(g); err != nil {
		return err
	}
	for s.idle.total > s.pending {
		victim := g.Children()[s.victims.Best(len(s.recalling)).Machine]
		if victim.Waiting() == 0 {
			break
		}
		if err := g.Recall(victim, 1, s.idle.largestMemory()); err != nil {
			return err
		}
	}
	return nil
}

// placeReturned gives the stolen jobs to idle PEs. One whose PE has been taken meanwhile is placed like any other.
func (s *stealing) placeReturned(g scheduler.Grid) error {
	returned := s.returned
	s.returned = s.returned[:0]
	for _, job := range returned {
		if !job.Open() || !job.Recalled() {
			continue
		}
		if c := s.idle.best(g, job); c != nil {
			if err := g.Start(job, c); err != nil {
				return err
			}
		} else if s.inner == (routerOnly{}) && job.Live() == 0 {
			g.Route(job)
		}
	}
	return nil
}

func (s *stealing) Explain(g scheduler.Grid, job scheduler.Job) (string, float64) {
	return scheduler.Explain(s.inner, g, job)
}

// routerOnly is what stealing or copying is added to where a router places the jobs. It does nothing.
type routerOnly struct{}

func (routerOnly) Notify(scheduler.Event)        {}
func (routerOnly) Schedule(scheduler.Grid) error { return nil }

func orRouter(s scheduler.Scheduler) scheduler.Scheduler {
	if s == nil {
		return routerOnly{}
	}
	return s
}
