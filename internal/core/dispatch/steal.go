package dispatch

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// A manager does not know which of a child's jobs have started, so it asks for the newest that has not.
// Each request gets one answer, in order: a result whose outcome is Stolen, with no Ref if there was no such job.

// stealRequest is one that a child has not answered yet.
type stealRequest struct {
	forParent bool   // the LGM asked this site, which passed it on, and the LGM's stream has not ended since
	after     uint64 // the job whose end left a PE idle
}

// requestSteal asks a child for one job. The request follows any jobs that are on the link.
func (m *Manager) requestSteal(now float64, c *Child, memory int64, request stealRequest) {
	c.steals = append(c.steals, request)
	c.Recalling++
	m.notify(scheduler.Event{Kind: scheduler.Recalled, Child: &c.Child})
	if c.distant != nil {
		if arrives := c.down.Carry(now, 0); arrives > now {
			m.delays.Push(arrives, &delay{kind: stealDelay, child: c, memory: memory})
			return
		}
	}
	m.effects.Steals = append(m.effects.Steals, Steal{c, memory})
}

// Steal answers an LGM that wants this site's newest job that has not started and needs no
// more than the memory. A rigid job stays, since the LGM has only one idle PE to offer it.
func (m *Manager) Steal(now float64, memory int64) {
	for _, reason := range heldReasons {
		for e := m.waiting.lists[reason].last; e != nil; e = e.prev {
			if e.job.Width <= 1 && grid.Holds(memory, e.job.Memory) {
				m.handBack(e, grid.Stolen)
				return
			}
		}
	}
	m.refresh()
	var victim *Child
	for _, c := range m.routable {
		if c.Waiting() > 0 && c.last != nil && (victim == nil || c.last.entry.serial > victim.last.entry.serial) {
			victim = c
		}
	}
	if victim == nil {
		m.nothingToSteal()
		return
	}
	m.requestSteal(now, victim, memory, stealRequest{forParent: true})
}

func (m *Manager) nothingToSteal() {
	m.effects.Replies = append(m.effects.Replies, Reply{Result: grid.Result{Outcome: grid.Stolen}})
}

// stealAnswered takes a child's answer. f is the attempt that it gave up, if it had one that is still wanted.
func (m *Manager) stealAnswered(now float64, c *Child, f *flight, r *grid.Result) {
	var request stealRequest
	if len(c.steals) > 0 {
		request, c.steals = c.steals[0], c.steals[1:]
		c.Recalling--
		c.NoneWaiting = r.ID == 0
		m.notify(scheduler.Event{Kind: scheduler.Recalled, Child: &c.Child})
	}
	switch {
	case f == nil && request.forParent:
		m.nothingToSteal()
	case f == nil:
	case f.entry.owned || request.forParent:
		m.conclude(now, f, r)
	default: // a lent job moves between children without its parent's knowing
		e := f.entry
		m.endFlight(now, f, grid.Stolen)
		released := e.released
		e.recalled, e.job.PE = true, "" // a planner that is no longer in force may have named one
		m.place(now, e)
		if e.waits != notWaiting && request.after != 0 && c.kind == peChild {
			e.released, e.edit().after = released, request.after
		}
	}
}

// dropSteals closes the requests of a child that has gone.
func (m *Manager) dropSteals(c *Child) {
	for _, request := range c.steals {
		if request.forParent {
			m.nothingToSteal()
		}
	}
	c.steals, c.Recalling = nil, 0
}

func (c *Child) dropParentsSteals() {
	for i := range c.steals {
		c.steals[i].forParent = false
	}
}
