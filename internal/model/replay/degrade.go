package replay

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// network is a node's part in a degrade.
type network struct {
	fault.Network
	holding []*message // some may have gone on since
	last    [4]float64 // for each leg of the stream to its parent, when the newest message passes
}

func (r *Replay) degrade(n *node, e grid.Event) {
	f, tier := e.Fault(), fault.Site
	if n.server != nil {
		tier = fault.PE
	} else if n.policy != nil {
		tier = fault.LGM
	}
	n.network.Network, r.anyDegraded = fault.NewNetwork(&f, tier), true
}

// restore lets go of all that a node's network held.
func (r *Replay) restore(n *node) {
	for _, m := range n.network.holding {
		if m.holder == n && m.at > r.now {
			m.at, *m.last = r.now, 0
			r.schedule(m)
		}
	}
	n.network.Network, n.network.holding = fault.Network{}, nil
}

// delayed has the networks of a message's sender and then of its receiver hold it, and reports whether one does.
func (r *Replay) delayed(m *message) bool {
	owner := m.parts[0].job.owner
	var parent, child *node
	switch m.stage {
	case descending, ascending:
		parent, child = m.lgm, m.site
	case relaying, reporting:
		parent, child = m.site, m.pe
		// Each PE of a rigid job has a way of its own, and the replay follows only the slowest's.
		m.excused = m.excused || len(m.pes) > 1 && slices.ContainsFunc(m.pes, func(pe *node) bool { return pe.Degraded })
	case crossing:
		parent, child = owner, m.via
	case returning:
		parent, child = owner, m.lgm
	default:
		return false
	}
	legs, ends := [2]fault.Leg{fault.DownOut, fault.DownIn}, [2]*node{parent, child}
	if m.stage == reporting || m.stage == ascending || m.stage == returning {
		legs, ends = [2]fault.Leg{fault.UpOut, fault.UpIn}, [2]*node{child, parent}
	}
	if m.legStage != m.stage {
		m.legStage, m.legs = m.stage, 0
	}
	if m.holder != nil && m.holder.stopped() {
		r.paused = append(r.paused, m)
		return true
	}
	for m.holder = nil; m.legs < 2 && parent != child && m.holder == nil; m.legs++ {
		if n := ends[m.legs]; n.Degraded && n.stopped() {
			r.paused = append(r.paused, m)
			return true
		} else if n.Degraded {
			r.delay(m, n, child, legs[m.legs])
		}
	}
	return m.holder != nil
}

// stopped reports whether the node's process stands still, and with it the bad network that it emulates.
func (n *node) stopped() bool { return n.Frozen && !n.packed }

func (r *Replay) delay(m *message, n, child *node, leg fault.Leg) {
	hold := n.network.Hold(leg, m.group%fault.GroupsPerBoot)
	if child.policy != nil { // the number of a message between LGMs is not on record
		hold, m.excused = n.network.Delay, m.excused || n.network.IsRandom()
	}
	r.turns++
	m.holder, m.turn, m.last = n, r.turns, &child.network.last[leg]
	m.at = max(r.now+hold, *m.last)
	*m.last = m.at
	r.schedule(m)

	own := &n.network
	for len(own.holding) > 0 && own.holding[0].holder != n {
		own.holding = own.holding[1:]
	}
	own.holding = append(own.holding, m)
}
