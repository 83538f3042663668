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
	end   *streamEnd
	leg   fault.Leg
	next  func(message)
	news  int // the messages that are not heartbeats
	alarm timer
}

// degradedEnd is what a streamEnd needs once either node of its stream has been degraded.
type degradedEnd struct {
	in, out     line
	beat, quiet timer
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
		e.beginBeats()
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
		if e.bad != nil {
			for _, l := range []*line{&e.bad.in, &e.bad.out} {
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

// draw is a new number for a network to make a random one of.
func (t *twin) draw() uint64 {
	t.draws++
	return t.draws
}

func (e *streamEnd) degraded() bool { return e.node.Degraded || e.far.node.Degraded }

// inTransit reports whether the network holds anything but heartbeats on the way to this end.
func (e *streamEnd) inTransit() bool { return e.bad != nil && e.bad.in.news+e.far.bad.out.news > 0 }

// beginBeats has both ends send heartbeats and time each other's, which a good network makes needless.
func (e *streamEnd) beginBeats() {
	t := e.node.twin
	for _, end := range []*streamEnd{e, e.far} {
		if end.bad == nil {
			end.addLines()
		}
		if end.open && !end.bad.beat.Queued() {
			t.set(&end.bad.beat, t.now+t.heartbeat/2)
			t.set(&end.bad.quiet, t.now+t.timeout-t.heartbeat/2)
		}
	}
}

// stopped reports whether the node's process stands still. A bad network is emulated in there, and so stands still with it.
func (n *node) stopped() bool { return n.Frozen && !n.packed }

// resumeNetwork follows a thaw. The node passes on what has come due, and sends at once the heartbeat that it missed.
func (n *node) resumeNetwork(stood float64) {
	for _, e := range n.ends {
		if e.bad == nil {
			continue
		}
		e.bad.in.setAlarm()
		e.bad.out.setAlarm()
		if t := n.twin; e.bad.beat.Queued() && stood >= t.heartbeat {
			t.set(&e.bad.beat, t.now)
		}
	}
}

func (e *streamEnd) addLines() {
	t, bad := e.node.twin, &degradedEnd{}
	e.bad = bad
	bad.in = line{end: e, leg: fault.UpIn, next: e.receive}
	bad.out = line{end: e, leg: fault.DownOut, next: func(m message) { e.far.bad.in.push(m) }}
	if e.child != nil {
		bad.in.leg, bad.out.leg = fault.DownIn, fault.UpOut
	}
	bad.in.alarm.fire, bad.out.alarm.fire = bad.in.pop, bad.out.pop
	bad.beat.fire = func() {
		if !e.degraded() {
			t.stop(&bad.quiet)
			return
		}
		if t.set(&bad.beat, t.now+t.heartbeat); !e.node.Frozen {
			e.far.send(message{arrive: func() {}, beat: true})
		}
	}
	bad.quiet.fire = func() {
		if e.node.Frozen {
			e.hear()
		} else {
			e.lose("its heartbeats stopped")
		}
	}
}

func (e *streamEnd) hear() {
	if t := e.node.twin; e.bad != nil && e.bad.beat.Queued() {
		t.set(&e.bad.quiet, t.now+t.timeout)
	}
}

// dropLines forgets what the network holds at an end that has closed.
func (e *streamEnd) dropLines() {
	t, bad := e.node.twin, e.bad
	for _, l := range []*line{&bad.in, &bad.out} {
		l.Line, l.news = fault.Line[message]{}, 0
		l.setAlarm()
	}
	t.stop(&bad.beat)
	t.stop(&bad.quiet)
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
		l.news++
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
			l.news--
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
	l.alarm.work = l.news > 0
	t.set(&l.alarm, l.Due())
}

// pack parts results into messages. A degraded network has a draw for each group.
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
