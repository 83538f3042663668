package dispatch

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// reclaim takes back the work of a child that has gone, and works out what each attempt had had of its PE.
func (m *Manager) reclaim(now float64, c *Child) {
	m.dropSteals(c)
	if c.kind == peChild && c.first != nil && !m.rules.shared && !m.rules.report {
		m.reclaimInOrder(now, c)
	}
	for f := c.first; f != nil; f = c.first {
		r := f.result(grid.Lost)
		if c.kind == peChild && (m.rules.shared || m.rules.report) {
			if r.Service = m.serviceSoFar(now, f); m.rules.shared || f.progress.share > 0 {
				r.Outcome = grid.Crashed
			}
		}
		m.conclude(now, f, &r)
	}
}

// reclaimInOrder ends the attempts that a PE had begun. It serves in order, so
// the time since its last result tells which job of its oldest group was running.
func (m *Manager) reclaimInOrder(now float64, c *Child) {
	elapsed := now - c.first.load.since
	for running := true; running; {
		f, next := c.first, c.first.next
		if next != nil && next.group != f.group {
			next = nil
		}
		longest := f.promised
		switch { // a PE that has been slowed reports each start, since the promise no longer holds
		case f.reported && next != nil && next.reported:
			longest = f.progress.serviceAt(now) - next.progress.serviceAt(now)
		case f.reported:
			longest = math.Inf(1)
		}
		r := f.result(grid.Lost)
		r.Service = min(elapsed, longest)
		if elapsed -= longest; elapsed <= 0 || next == nil {
			r.Outcome, running = grid.Crashed, false
		}
		m.conclude(now, f, &r)
	}
}

// serviceSoFar is what an attempt is known to have had of each of its PEs.
func (m *Manager) serviceSoFar(now float64, f *flight) float64 {
	switch {
	case f.gang != nil:
		return now - f.sent
	case m.rules.shared && f.child.kind == peChild: // the bound is for a job that was sent under another discipline
		return min(f.load.advanceShare(now)-f.shareFrom, now-f.sent)
	case f.reported:
		return f.progress.serviceAt(now)
	case f.child.kind == peChild && f.prev == nil && !m.rules.report:
		return now - f.load.since
	}
	return 0
}

// abort ends an attempt that its children still have, and sends its job back to be run again.
func (m *Manager) abort(now float64, f *flight, outcome grid.Outcome) {
	r := f.result(outcome)
	r.Part, r.Service = false, m.serviceSoFar(now, f)
	if f.gang != nil {
		r.PE, r.PEs = f.child.Name, f.gang.result.PEs
	}
	m.tellCancelled(f)
	m.conclude(now, f, &r)
}
