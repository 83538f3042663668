package sim

import (
	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// message is what a stream carries.
type message struct {
	arrive func()
	groups []uint64 // of the jobs or results in it
	beat   bool
}

// line is the messages that a degraded node's network holds, in one direction of one stream.
type line struct {
	fault.Line[message]
	end      *streamEnd
	leg      fault.Leg
	next     func(message)
	payloads int // counts the messages that are not heartbeats
	alarm    timer
}

// degradedEnd is what a streamEnd needs once either node of its stream has been degraded.
type degradedEnd struct {
	in, out       line
	beat, timeout timer
}

// degrade gives a node a bad network.
func (n *node) degrade(f *grid.Fault) {
	redrawn, tier := *f, fault.PE
	redrawn.Seed += n.twin.options.Redraw
	switch n.role.(type) {
	case *lgm:
		tier = fault.LGM
	case *site:
		tier = fault.Site
	}
	n.network = fault.NewNetwork(&redrawn, tier)
	for _, e := range n.ends {
		e.startHeartbeats()
	}
}

// restore ends a degrade, and with it every wait that it had caused.
func (n *node) restore() {
	if n.network == (fault.Network{}) {
		return
	}
	t := n.twin
	n.network = fault.Network{}
	for _, e := range n.ends {
		if e.lines != nil {
			for _, l := range []*line{&e.lines.in, &e.lines.out} {
				l.Release()
				l.setAlarm()
			}
		}
	}
	for _, other := range t.greeting {
		if other.redial.Queued() && (other == n || other.greeted == n) && !n.Down {
			t.set(&other.redial, t.now)
		}
	}
}

// greet reports whether the node may open a stream to a parent now. Through a bad network that takes a while, and may fail.
func (n *node) greet(parent *node) bool {
	t := n.twin
	if !n.Degraded && !parent.Degraded || n.greeted != nil && n.admittedAt == t.now {
		return true
	}
	took, admitted := fault.Greeting(t.draw, t.timeout, n.network, parent.network)
	t.set(&n.redial, t.now+took)
	if n.greeted == nil {
		t.greeting = append(t.greeting, n)
	}
	if n.greeted, n.admittedAt = parent, -1; admitted {
		n.admittedAt = t.now + took
	}
	return false
}

// draw returns the next value of a counter, which a network hashes into a random number.
func (t *twin) draw() uint64 {
	t.draws++
	return t.draws
}

func (e *streamEnd) degraded() bool { return e.node.Degraded || e.far.node.Degraded }

// inTransit reports whether the network holds anything but heartbeats on the way to this end.
func (e *streamEnd) inTransit() bool {
	return e.lines != nil && e.lines.in.payloads+e.far.lines.out.payloads > 0
}

// startHeartbeats has both ends send heartbeats and time each other's, which a good network makes needless.
func (e *streamEnd) startHeartbeats() {
	t := e.node.twin
	for _, end := range []*streamEnd{e, e.far} {
		if end.lines == nil {
			end.addLines()
		}
		if end.open && !end.lines.beat.Queued() {
			t.set(&end.lines.beat, t.now+t.heartbeat/2)
			t.set(&end.lines.timeout, t.now+t.timeout-t.heartbeat/2)
		}
	}
}

// stopped reports whether the node's process stands still. A bad network is emulated in there, and so stands still with it.
func (n *node) stopped() bool { return n.Frozen && !n.packed }

// resumeNetwork follows a thaw. The node passes on what has come due, and sends at once the heartbeat that it missed.
func (n *node) resumeNetwork(stood float64) {
	for _, e := range n.ends {
		if e.lines == nil {
			continue
		}
		e.lines.in.setAlarm()
		e.lines.out.setAlarm()
		if t := n.twin; e.lines.beat.Queued() && stood >= t.heartbeat {
			t.set(&e.lines.beat, t.now)
		}
	}
}

func (e *streamEnd) addLines() {
	t, lines := e.node.twin, &degradedEnd{}
	e.lines = lines
	lines.in = line{end: e, leg: fault.UpIn, next: e.receive}
	lines.out = line{end: e, leg: fault.DownOut, next: func(m message) { e.far.lines.in.push(m) }}
	if e.child != nil {
		lines.in.leg, lines.out.leg = fault.DownIn, fault.UpOut
	}
	lines.in.alarm.fire, lines.out.alarm.fire = lines.in.pop, lines.out.pop
	lines.beat.fire = func() {
		if !e.degraded() {
			t.stop(&lines.timeout)
			return
		}
		if t.set(&lines.beat, t.now+t.heartbeat); !e.node.Frozen {
			e.far.send(message{arrive: func() {}, beat: true})
		}
	}
	lines.timeout.fire = func() {
		if e.node.Frozen {
			e.resetTimeout()
		} else {
			e.lose("its heartbeats stopped")
		}
	}
}

// resetTimeout follows any message from the other end.
func (e *streamEnd) resetTimeout() {
	if t := e.node.twin; e.lines != nil && e.lines.beat.Queued() {
		t.set(&e.lines.timeout, t.now+t.timeout)
	}
}

// dropLines forgets what the network holds at an end that has closed.
func (e *streamEnd) dropLines() {
	t, lines := e.node.twin, e.lines
	for _, l := range []*line{&lines.in, &lines.out} {
		l.Line, l.payloads = fault.Line[message]{}, 0
		l.setAlarm()
	}
	t.stop(&lines.beat)
	t.stop(&lines.timeout)
}

func (l *line) push(m message) {
	n := l.end.node
	switch {
	case !l.end.open:
		return
	case n.stopped(): // any delay begins when it reads the message
		l.end.receive(message{arrive: func() { l.push(m) }})
		return
	case !n.Degraded && l.Len() == 0:
		l.next(m)
		return
	}
	hold := 0.0
	for _, group := range m.groups {
		hold = max(hold, n.network.Hold(l.leg, group%fault.GroupsPerBoot))
	}
	if len(m.groups) == 0 {
		hold = n.network.Draw(n.twin.draw())
	}
	if l.Push(m, n.twin.now+hold, len(m.groups) > 0); !m.beat {
		l.payloads++
	}
	l.setAlarm()
}

func (l *line) pop() {
	e := l.end
	if e.node.stopped() {
		return
	}
	for l.Due() <= e.node.twin.now {
		m := l.Pop()
		if !m.beat {
			l.payloads--
			e.node.touch() // it may be waiting to say goodbye
			e.far.node.touch()
		}
		l.next(m)
	}
	l.setAlarm()
}

func (l *line) setAlarm() {
	t := l.end.node.twin
	t.stop(&l.alarm)
	l.alarm.work = l.payloads > 0
	t.set(&l.alarm, l.Due())
}

// pack splits results into messages. A degraded network has a draw for each group.
func (e *streamEnd) pack(results []grid.Result) (messages [][]grid.Result) {
	for from, i := 0, 1; i <= len(results); i++ {
		if i == len(results) || e.degraded() && results[i].Group != results[from].Group {
			messages, from = append(messages, results[from:i]), i
		}
	}
	return messages
}

// finished lists the groups of the results that end a job.
func finished(results []grid.Result) (groups []uint64) {
	for i := range results {
		if results[i].Outcome == grid.Finished {
			groups = append(groups, results[i].Group)
		}
	}
	return groups
}
