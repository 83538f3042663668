package dispatch

import (
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// place sends a job on, or puts it where it waits. Its callers end with ask.
func (m *Manager) place(now float64, e *entry) {
	m.refresh()
	e.setReleased(now)
	if t := e.task; t != nil && t.onTime {
		e.released, t.onTime = t.release, false // a late timer is the host's doing, and must show in the verdict
	}
	if m.leaving {
		m.setAside(e)
		return
	}
	fits := m.canHold(e)
	planned := e.task != nil && m.planWorkflow != nil
	if e.owned && len(m.peers) > 0 && (!fits || !e.recalled && !planned) {
		if peer := m.pickPeer(e, fits); peer != nil {
			m.send(now, peer, -1, e)
			return
		}
	}
	switch {
	case e.job.PE != "" && !e.owned:
		m.sendNamed(now, e)
	case !fits && e.owned:
		m.park(now, e)
	case !fits:
		m.handBack(e, grid.Refused)
	case m.holds || e.recalled && m.scheduler != nil && m.cfg.Policy.Steal: // a steal may outlive the policy that asked for it
		m.hold(e)
	case planned:
		m.awaitTurn(now, e)
	case m.plans:
		m.collect(now, e)
	case m.failure != nil && e.job.Width > 1:
		m.standInForRigid(now, e)
	default:
		m.route(now, e)
	}
}

func (m *Manager) sendNamed(now float64, e *entry) {
	c := m.named[e.job.PE]
	if c == nil || c.kind != peChild || c.leaving || !c.Holds(e.job.Memory) {
		m.handBack(e, grid.Refused)
		return
	}
	m.send(now, c, 0, e)
}

// pickPeer shares arrivals among LGMs in proportion to LPC. Nil keeps the job here.
func (m *Manager) pickPeer(e *entry, fits bool) *Child {
	own := 0.0
	if fits {
		if !m.cfg.Policy.Forward {
			return nil
		}
		own = m.mips
	}
	mayFit := func(p *Child) bool { return p.Holds(e.job.Memory) && !slices.Contains(e.refusedBy, p.Name) }
	total := own
	for _, p := range m.peers {
		if mayFit(p) {
			total += p.MIPS
		}
	}
	draw := total*m.forwarder.With(e.job.Index).With(uint64(e.job.Attempt)).Float() - own
	var picked *Child
	for _, p := range m.peers {
		if draw >= 0 && mayFit(p) {
			picked, draw = p, draw-p.MIPS
		}
	}
	return picked
}

func (m *Manager) empty() bool { return len(m.routable)+len(m.peers) == 0 }

// park keeps a job that nothing alive can hold.
func (m *Manager) park(now float64, e *entry) {
	if m.empty() {
		e.unfit = false
		m.waiting.add(e, forAnyPE)
		return
	}
	if !e.unfit {
		e.unfit, e.edit().unfitSince = true, now
	}
	m.waiting.add(e, forRoom)
}

// capacityChanged gives parked jobs another chance.
func (m *Manager) capacityChanged(now float64) {
	if m.waiting.count(forAnyPE) > 0 && math.IsInf(m.retryAt, 1) {
		// PEs come back in numbers. Without a pause the first would get the whole backlog.
		m.retryAt = max(now+m.cfg.Heartbeat/5, m.retryAfter)
	}
	if m.waiting.count(forRoom) > 0 {
		m.retryParked(now, forRoom)
		m.ask(now)
	}
}

func (m *Manager) retryParked(now float64, reason waitReason) {
	collected := m.waiting.count(forWindow)
	for _, e := range m.waiting.take(reason) {
		m.place(now, e)
	}
	if m.waiting.count(forWindow) > collected {
		m.closeWindow(now)
	}
}

// roomDeadline is when the first job that nothing can hold has waited long enough. It is
// worked out from the present memory_wait, so that a change of that keeps the jobs in order.
func (m *Manager) roomDeadline() float64 {
	if e := m.waiting.lists[forRoom].first; e != nil {
		return e.unfitSince + m.cfg.Policy.MemoryWait
	}
	return math.Inf(1)
}

// expire rejects the jobs that waited in vain for a place that could hold them.
func (m *Manager) expire(now float64) {
	for m.roomDeadline() <= now {
		e := m.waiting.lists[forRoom].first
		m.waiting.remove(e)
		if m.refresh(); m.empty() {
			m.park(now, e)
		} else {
			m.giveUp(now, e, grid.Rejected, m.whyUnfit(&e.job))
		}
	}
}
