package sim

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/outbox"
)

// streamEnd is one node's end of a stream. Messages take no time, since the LGM's core
// makes the delays of links, but a freeze or a partition holds them up, and so does a degrade.
type streamEnd struct {
	node *node
	far  *streamEnd
	open bool

	lines *degradedEnd // nil until a degrade needs it
	held  []func()     // messages on their way to this end

	silence *timer      // set while the other end is silent
	child   streamChild // at the child's end
	served  *stream     // at the parent's
}

// stream joins a child to its parent.
type stream struct {
	atChild, atParent streamEnd
	parent            *dispatch.Manager
	child             *dispatch.Child // as the parent knows it on this stream
}

// streamChild is what opens a stream.
type streamChild interface {
	// lostParent follows its finding that the stream has ended.
	lostParent()
}

func (e *streamEnd) blocked() bool {
	return e.node.Frozen || e.node.Cut || e.far.open && e.far.node.Cut
}

// clear reports whether a message sent to this end would arrive at once. Busy
// paths ask, to spare themselves the copy that post needs.
func (e *streamEnd) clear() bool {
	return e.open && e.far.open && len(e.held) == 0 && !e.blocked() && !e.degraded() && !e.inTransit()
}

// post sends a message to this end, with jobs or results of the given groups.
func (e *streamEnd) post(arrive func(), groups ...uint64) {
	e.send(message{arrive: arrive, groups: groups})
}

func (e *streamEnd) send(m message) {
	switch {
	case !e.open || !e.far.open:
	case e.lines != nil:
		e.far.lines.out.push(m)
	default:
		e.receive(m)
	}
}

// receive takes a message off the network.
func (e *streamEnd) receive(m message) {
	e.held = append(e.held, m.arrive)
	e.deliver()
}

func (e *streamEnd) deliver() {
	for len(e.held) > 0 && !e.blocked() {
		arrive := e.held[0]
		e.held = e.held[1:]
		e.resetTimeout()
		arrive()
		e.node.touch()
	}
}

// review delivers what can now arrive, and times the other end's silence. A
// frozen node times nothing, and starts afresh when it thaws.
func (e *streamEnd) review() {
	e.deliver()
	t := e.node.twin
	switch {
	case !e.open || e.node.Frozen || !e.blocked() && !e.far.node.Frozen:
		e.stopSilence()
	case e.silence == nil:
		e.silence = &timer{fire: func() { e.lose("its heartbeats stopped") }}
		t.set(e.silence, t.now+t.timeout)
	}
}

func (e *streamEnd) stopSilence() {
	if e.silence != nil {
		e.node.twin.stop(e.silence)
		e.silence = nil
	}
}

// lose ends the stream for a node that lives on.
func (e *streamEnd) lose(why string) {
	n := e.node
	if i := slices.Index(n.ends, e); i >= 0 {
		n.ends = slices.Delete(n.ends, i, i+1)
	}
	if e.close(why); e.child != nil {
		e.child.lostParent()
	} else {
		e.served.parent.Detach(n.twin.now, e.served.child, why)
	}
	n.touch()
}

func (e *streamEnd) close(why string) {
	e.open, e.held = false, nil
	if e.stopSilence(); e.lines != nil {
		e.dropLines()
	}
	far := e.far
	if !far.open {
		return
	}
	// A cut node's messages never left, and gRPC discards those that a frozen one had not read. Results are sent
	// again on the next stream, so the loss shows only where that may lead to another LGM.
	if e.node.Cut || far.node.Frozen && len(e.node.twin.lgms) > 1 {
		far.held = nil
	}
	if end := (message{arrive: func() { far.lose(why) }}); far.lines != nil {
		far.lines.in.push(end)
	} else {
		far.receive(end)
	}
}

// uplink is a child's side of its parent: the stream, if it has one, and the
// results that it keeps from one stream to the next.
type uplink struct {
	end    *streamEnd
	to     *node
	parent *dispatch.Manager
	child  *dispatch.Child // itself, as the parent knows it on this stream
	linked bool            // results take time to reach the parent
	outbox outbox.Outbox
}

// open begins a stream on which the parent has just attached the child.
func (u *uplink) open(from *node, to *manager, child *dispatch.Child, port int, self streamChild) {
	s := &stream{parent: to.core, child: child}
	s.atChild = streamEnd{node: from, far: &s.atParent, open: true, child: self}
	s.atParent = streamEnd{node: &to.node, far: &s.atChild, open: true, served: s}
	child.Port, u.end, u.linked = port, &s.atChild, child.Link != grid.Link{}
	u.to, u.parent, u.child = &to.node, to.core, child
	if from.twin.faulty {
		from.ends, to.ends = append(from.ends, &s.atChild), append(to.ends, &s.atParent)
	}
	if u.end.degraded() {
		u.end.startHeartbeats()
	}
	to.touch()
}

// closed follows the end of the stream.
func (u *uplink) closed() {
	u.outbox.Ack(u.child.Taken())
	u.end, u.child = nil, nil
}

// canSayGoodbye reports whether a leave can end: the parent has heard all, or there is no stream.
func (u *uplink) canSayGoodbye() bool {
	if u.end == nil {
		return true
	}
	to := u.end.far
	return to.open && len(to.held) == 0 && !to.blocked() && !to.inTransit() && !u.end.inTransit()
}

// resend follows open, once the child has said what it is.
func (u *uplink) resend() { u.send(u.outbox.Restart()) }

// report sends results, or keeps them for the next stream.
func (u *uplink) report(results []grid.Result) {
	if len(results) == 0 {
		return
	}
	if to := u.to; u.end != nil && u.outbox.Len() == 0 && !u.linked && (!to.twin.faulty || u.end.far.clear()) {
		u.parent.Results(to.twin.now, u.child, results) // it takes them at once, so there is no need to keep them
		u.outbox.Pass(len(results))
		to.touch()
		return
	}
	u.outbox.Keep(results...)
	if u.end != nil {
		u.send(results)
	}
}

func (u *uplink) send(results []grid.Result) {
	to := u.end.far
	if to.clear() {
		u.parent.Results(to.node.twin.now, u.child, results)
		to.node.touch()
	} else {
		for _, kept := range u.end.pack(slices.Clone(results)) {
			u.tell(func(now float64, m *dispatch.Manager, c *dispatch.Child) { m.Results(now, c, kept) }, finished(kept)...)
		}
	}
	u.outbox.Ack(u.child.Taken())
}

// tell sends the parent any other message, if there is a stream.
func (u *uplink) tell(arrive func(now float64, m *dispatch.Manager, c *dispatch.Child), groups ...uint64) {
	if u.end == nil {
		return
	}
	t, parent, child := u.end.node.twin, u.parent, u.child
	u.end.far.post(func() { arrive(t.now, parent, child) }, groups...)
}

func (u *uplink) announce(change grid.Change) {
	u.tell(func(now float64, m *dispatch.Manager, c *dispatch.Child) { m.Change(now, c, change) })
}

func (u *uplink) sayLeaving() {
	u.tell(func(now float64, m *dispatch.Manager, c *dispatch.Child) { m.Leave(now, c) })
}
