package sim

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// role is what differs between an LGM, a site manager and a worker.
type role interface {
	// boot gives the node the state of a new process.
	boot()
	// dial opens the streams that the node lacks, where the other end can be reached.
	dial()
	// tick follows the time that the node's core had asked for.
	tick()
	// flush carries out what the node's core has asked for. It calls other nodes' cores, never their flush.
	flush()
	// resume follows a start, a thaw or a heal. stood is how long the node was frozen, and its children find it after delay.
	resume(stood, delay float64)
	// leave begins a graceful exit, and finishLeave ends one.
	leave()
	finishLeave()
}

// node is a process as faults see it.
type node struct {
	twin *twin
	role role
	work timer

	fault.State
	dirty  bool // it is waiting for a flush
	packed bool // it is a PE that shares a worker, and so returns over a stream that stayed open

	name         string
	*faultFields // nil in a run with no faults
}

// faultFields holds the fields of a node that only faults need.
type faultFields struct {
	ends          []*streamEnd // of its streams
	frozenAt      float64
	redial, grace timer

	network    fault.Network
	greeted    *node   // the parent that it last called through a bad network
	admittedAt float64 // when that call succeeds
}

func (n *node) init(t *twin, name string, r role) {
	n.twin, n.name, n.role, n.work = t, name, r, timer{fire: r.tick, work: true}
	if t.faulty {
		t.nodes[name], n.faultFields = n, n.newFaultFields()
	}
	r.boot()
}

func (n *node) newFaultFields() *faultFields {
	redial := func() {
		if n.Healthy() {
			n.role.dial()
		}
	}
	endGrace := func() {
		if !n.Frozen {
			n.exit()
		}
	}
	return &faultFields{redial: timer{fire: redial}, grace: timer{fire: endGrace}}
}

// touch notes that the node's core has been called, and may want something done.
func (n *node) touch() {
	if !n.dirty {
		n.dirty = true
		n.twin.dirty = append(n.twin.dirty, n)
	}
}

// dialIn has the node try to open its streams after a delay, unless it is about to.
func (n *node) dialIn(delay float64) {
	if t := n.twin; !n.redial.Queued() {
		t.set(&n.redial, t.now+delay)
	}
}

// act carries out what a change of the node's state calls for.
func (n *node) act(action fault.Action, f *grid.Fault) {
	switch t := n.twin; action {
	case fault.Boot:
		n.role.boot()
		n.wake(0, t.startup)
	case fault.Terminate:
		n.die("its stream broke")
	case fault.Drain:
		t.set(&n.grace, t.now+t.grace)
		n.role.leave()
	case fault.Pause:
		n.frozenAt = t.now
		t.stop(&n.work)
		n.review()
	case fault.Resume:
		if n.Leaving && !n.grace.Queued() {
			t.set(&n.grace, t.now)
		}
		n.resumeNetwork(t.now - n.frozenAt)
		n.wake(t.now-n.frozenAt, t.reconnect)
		if l, ok := n.role.(*lgm); ok && t.now-n.frozenAt >= t.timeout {
			l.awaitSites()
		}
	case fault.Disconnect:
		n.review()
	case fault.Degrade:
		n.degrade(f)
	case fault.Restore:
		n.restore()
	case fault.Reconnect:
		n.restore()
		n.wake(0, t.reconnect)
	case fault.SetSpeed:
		n.role.(*worker).slow(f)
	case fault.None:
	}
}

func (n *node) wake(stood, delay float64) {
	if n.packed {
		delay = 0
	}
	n.role.resume(stood, delay)
	n.review()
	if !n.Frozen {
		n.dialIn(delay)
		n.touch()
	}
}

// review brings the node's streams in line with its state.
func (n *node) review() {
	for _, e := range slices.Clone(n.ends) {
		e.review()
		e.far.review()
		if e.far.node.Leaving { // it may have been waiting to say goodbye
			e.far.node.touch()
		}
	}
}

// exit ends a graceful leave.
func (n *node) exit() {
	n.role.finishLeave()
	_, action := n.Exit()
	n.die("it left")
	if action == fault.Boot {
		n.twin.cause(grid.Fault{At: n.twin.now, Do: grid.Start, Node: n.name})
	}
}

func (n *node) die(why string) {
	ends := n.ends
	n.ends = nil
	for _, e := range ends {
		e.close(why)
	}
	n.State = fault.State{Down: true}
	n.restore()
	n.twin.stop(&n.work)
	n.twin.stop(&n.redial)
	n.twin.stop(&n.grace)
}
