package dispatch

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// MaxExplained is how many of its held jobs, from the head of the queue, a site explains to its LGM.
const MaxExplained = 1000

// Lookup describes an owned job that is still open.
func (m *Manager) Lookup(now float64, id uint64) (grid.Record, bool) {
	e := m.owned.job(id)
	if e == nil {
		return grid.Record{}, false
	}
	var r grid.Record
	e.describe(now, &r)
	if e.flights == nil {
		r.Status, r.Reason = grid.Waiting, m.whyWaiting(now, e)
		return r, true
	}
	f := e.flights
	r.Status = grid.Sent
	f.describe(&r.Attempt)
	if c := f.child; c.distant != nil && f.older == nil && c.held[f.ref()] != "" {
		r.Status, r.Reason = grid.Waiting, c.Name+" holds it: "+c.held[f.ref()]
	}
	if len(e.history) > 0 || f.older != nil {
		r.History = slices.Clone(e.history)
		for ; f != nil; f = f.older {
			var a grid.Attempt
			f.describe(&a)
			r.History = insertAttempt(r.History, &a)
		}
	}
	return r, true
}

func (e *entry) describe(now float64, r *grid.Record) {
	r.ID = e.job.ID
	r.JobSpec = e.job.JobSpec
	r.Arrival, r.Response = e.accepted, now-e.accepted
	r.Attempts, r.History, r.Fallback = int(e.job.Attempt), e.history, e.fallback
	if n := len(e.history); n > 0 {
		r.Attempt = e.history[n-1]
	}
	if e.task != nil {
		r.Task, r.Planned = e.job.Task, e.task.first
	}
}

// Held counts the jobs that the scheduler has not started.
func (m *Manager) Held() int { return m.waiting.count(forScheduler) + m.waiting.count(forSparePE) }

// Waiting counts the open jobs that have no attempt at any child.
func (m *Manager) Waiting() (n int) {
	copies := m.Policy().Copies > 1
	for i := range m.waiting.lists {
		l := &m.waiting.lists[i]
		n += l.len
		for e := l.first; copies && e != nil; e = e.next {
			if e.flights != nil {
				n-- // only its next copy waits
			}
		}
	}
	return n
}

// ExplainHeld says why each of the first held jobs waits.
func (m *Manager) ExplainHeld(now float64) map[grid.Ref]string {
	if m.Held() == 0 {
		return nil
	}
	reasons := map[grid.Ref]string{}
	for _, reason := range heldReasons {
		for e := m.waiting.lists[reason].first; e != nil && len(reasons) < MaxExplained; e = e.next {
			reasons[e.job.Ref] = m.whyWaiting(now, e)
		}
	}
	return reasons
}

// NoteHeld keeps what a site's ExplainHeld last gave, for Lookup.
func (c *Child) NoteHeld(reasons map[grid.Ref]string) {
	if c.distant != nil {
		c.held = reasons
	}
}

func (m *Manager) whyWaiting(now float64, e *entry) string {
	switch e.waits {
	case forAnyPE:
		return "no PE is alive"
	case forRoom:
		return m.whyUnfit(&e.job)
	case forParents:
		return e.task.whyWaiting(now)
	case forTurn:
		return e.task.whyHeld()
	case forNextBoot:
		return "the LGM is leaving; its next start takes this job up"
	case forScheduler, forSparePE:
		return m.whyHeld(now, e)
	default:
		return "being collected for the next plan"
	}
}

func (m *Manager) whyUnfit(job *grid.Job) string {
	switch {
	case job.Width <= 1:
		return fmt.Sprintf("no live PE has the %d bytes of memory it needs", job.Memory)
	case !m.rules.rigid:
		return fmt.Sprintf("it needs %d PEs at once, which takes a site policy such as fcfs or easy", job.Width)
	case job.Memory > 0:
		return fmt.Sprintf("no site has %d live PEs with the %d bytes of memory it needs", job.Width, job.Memory)
	}
	return fmt.Sprintf("no site has the %d live PEs it needs", job.Width)
}

func (m *Manager) whyHeld(now float64, e *entry) string {
	if m.refresh(); len(m.routable) == 0 {
		return "no PE is alive"
	}
	reason, reserved := scheduler.Explain(m.scheduler, m.viewAt(now), e)
	if math.IsInf(reserved, 1) {
		return reason
	}
	return reason + "; it is reserved to start in " + figure.Seconds(max(0, reserved-now))
}
