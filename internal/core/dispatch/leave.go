package dispatch

import "github.com/gridrig/gridrig/internal/core/grid"

// Drain begins a graceful leave: the manager sends nothing more on, and recalls
// all that has not started. It may go once it is Drained.
func (m *Manager) Drain(now float64) {
	m.leaving = true
	for d := range m.delays.All() {
		for _, s := range d.sends {
			if f := m.inFlight(d.child, s.Job.Ref); f != nil { // it would arrive after the recall
				m.conclude(now, f, &grid.Result{Ref: s.Job.Ref, Outcome: grid.Returned, Group: s.Job.Group})
			}
		}
	}
	m.Recall()
}

// Drained reports whether a leave has nothing more to wait for. An LGM's own jobs may still be open.
func (m *Manager) Drained() bool { return m.leaving && m.outstanding == 0 && m.lent.len == 0 }

// Recall gives up every job that has not started, as a site does for an LGM that is leaving.
func (m *Manager) Recall() {
	for _, e := range m.waiting.list(heldReasons...) {
		m.stopWaiting(e)
		m.setAside(e)
	}
	for _, e := range m.takeUnsent() {
		m.setAside(e)
	}
	for _, c := range m.children {
		if c.kind != peerChild { // its PEs' queues hold its own jobs too
			m.effects.Recalls = append(m.effects.Recalls, c)
		}
	}
}

// setAside returns a lent job, and keeps an owned one for the next boot.
func (m *Manager) setAside(e *entry) {
	if e.owned {
		m.waiting.add(e, forNextBoot)
	} else {
		m.handBack(e, grid.Returned)
	}
}
