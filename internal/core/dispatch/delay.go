package dispatch

import (
	"github.com/gridrig/gridrig/internal/core/grid"
)

// delay is something held until a time. Overhead and links are emulated here,
// on the LGM's one clock, so the daemon and the twin cannot differ about them.
type delay struct {
	kind    delayKind
	child   *Child
	sends   []Send
	results []grid.Result
	since   float64 // when the sends were decided
	memory  int64   // of a steal
	task    *task   // to release
}

type delayKind int

const (
	sendDelay delayKind = iota
	resultDelay
	stealDelay
	reclaimDelay
	backoffDelay
	releaseDelay
	replanDelay
)

// newMessageDelay returns an empty delay for a message. Every job on a link or behind overhead needs one, so they are reused.
func (m *Manager) newMessageDelay(kind delayKind, c *Child) *delay {
	d := m.spareDelays.Get()
	d.kind, d.child, d.sends, d.results = kind, c, d.sends[:0], d.results[:0]
	return d
}

// fire carries out the delays that have passed.
func (m *Manager) fire(now float64) {
	for m.delays.MinKey() <= now {
		switch d := m.delays.Pop(); d.kind {
		case sendDelay:
			for i := range d.sends {
				if s := &d.sends[i]; !d.child.gone && m.inFlight(d.child, s.Job.Ref) != nil {
					if s.Job.Deadline > 0 {
						s.Job.Age += now - d.since
					}
					*extend(&m.effects.Sends) = *s
				}
			}
			m.recycleDelay(d)
		case resultDelay:
			m.take(now, d.child, d.results, false)
			m.recycleDelay(d)
		case stealDelay:
			if !d.child.gone {
				m.effects.Steals = append(m.effects.Steals, Steal{d.child, d.memory})
			}
		case reclaimDelay:
			m.reclaim(now, d.child)
		case releaseDelay:
			if d.task.entry != nil { // it may have ended during its think time
				m.releaseWhenDue(now, d.task)
			}
		case replanDelay:
			m.replan()
		case backoffDelay:
			d.child.backingOff = false
			m.childChanged(d.child)
			m.capacityChanged(now)
		}
	}
}

func (m *Manager) recycleDelay(d *delay) {
	if len(d.sends)+len(d.results) == 1 { // the room for a group is not worth keeping
		m.spareDelays.Put(d)
	}
}

// backOff leaves a peer alone until it has had time to correct its capacity.
func (m *Manager) backOff(now float64, c *Child) {
	if !c.backingOff {
		c.backingOff = true
		m.childChanged(c)
		m.delays.Push(now+m.cfg.Heartbeat, &delay{kind: backoffDelay, child: c})
	}
}
