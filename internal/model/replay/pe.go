package replay

import (
	"maps"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/heap"
)

// The disciplines that the replay tells apart. They are named here so that the replay needs nothing of the PE's own code.
const (
	shortestRemaining = "srpt"
	processorSharing  = "ps"
	firstComeFirst    = "fifo"
)

// task is a message's work at one PE.
type task struct {
	heap.Handle
	message        *message
	node           *node
	pe             *server
	key            float64 // in its queue
	arrived, order float64 // when it came, and its place in the order that the PE really took its jobs
	left           float64 // seconds at the PE's first speed, when it last stopped running
	due            float64 // the PE's progress at which it ends, once it runs
}

// server is a PE. Its progress is the service, at its first speed, that a running task has had.
type server struct {
	mips, slowdown float64
	frozen         bool
	discipline     string
	lgm            *node // whose policy that is

	running  *task
	started  float64
	queue    heap.Heap[*task] // those that wait; under processor sharing, all, by due
	progress float64
	since    float64 // when progress was last brought up to date
	alarm    *item
	admitted float64 // when the newest message joins the queue
}

func (s *server) shares() bool { return s.discipline == processorSharing }

// stretch is how many seconds one second of progress takes.
func (s *server) stretch() float64 {
	if s.shares() {
		return s.slowdown * float64(max(1, s.queue.Len()))
	}
	return s.slowdown
}

// catchUp must come before any change to a PE.
func (s *server) catchUp(now float64) {
	if s.running == nil && s.queue.Len() == 0 {
		s.progress = 0 // a small number keeps its precision
	} else if !s.frozen {
		s.progress += (now - s.since) / s.stretch()
	}
	s.since = now
}

// next is the task that will end first, if any is being served.
func (s *server) next() *task {
	if s.shares() && s.queue.Len() > 0 {
		return s.queue.Min()
	}
	return s.running
}

// enqueue gives a message to its PEs, as one task each, since a group's results return together.
func (r *Replay) enqueue(m *message) {
	seconds, start := 0.0, math.Inf(1)
	for _, p := range m.parts {
		if p.served {
			seconds, start = seconds+p.seconds, min(start, p.start(r.now))
		}
	}
	m.unstarted, m.unfinished = len(m.pes), len(m.pes)
	for _, n := range m.pes {
		s := n.server
		if s.catchUp(r.now); s.running == nil && s.queue.Len() == 0 {
			s.lgm, s.discipline = m.lgm, string(m.lgm.policy.Discipline)
		}
		t := &task{message: m, node: n, pe: s, left: seconds, arrived: r.now, order: roundTime(start)}
		if n != m.pe {
			t.left *= m.pe.server.mips / s.mips
		}
		m.tasks = append(m.tasks, t)
		s.add(t)
		r.review(s)
	}
}

// add queues a task that is not running.
func (s *server) add(t *task) {
	switch {
	case s.shares():
		t.due = s.progress + t.left
		t.key = t.due
	case len(t.message.pes) > 1 || s.discipline == firstComeFirst:
		t.key = t.arrived
	case s.discipline == shortestRemaining:
		t.key = t.left
	default: // of the jobs that are there, the PE takes the one that it really took first
		t.key = t.order
	}
	s.queue.Set(&t.Handle, t.key, t)
}

// changeDiscipline applies an LGM's new policy to the jobs that are at its PEs. The job that
// was to end first goes on, unless the new discipline preempts it.
func (r *Replay) changeDiscipline(lgm *node) {
	for _, name := range slices.Sorted(maps.Keys(r.nodes)) {
		s, next := r.nodes[name].server, string(lgm.policy.Discipline)
		if s == nil || s.lgm != lgm || s.discipline == next {
			continue
		}
		s.catchUp(r.now)
		first := s.next()
		var waiting []*task
		for s.queue.Len() > 0 {
			t := s.queue.Pop()
			if s.shares() {
				t.left = t.due - s.progress
			}
			if t != first {
				waiting = append(waiting, t)
			}
		}
		s.discipline, s.running = next, first
		if first != nil && s.shares() {
			first.left, s.running = first.due-s.progress, nil
			s.add(first)
		}
		for _, t := range waiting {
			// Its measured wait may span several turns, so only its end tells its place.
			t.order, t.message.unstarted = roundTime(t.order+t.message.parts[0].job.service), len(t.message.pes)
			s.add(t)
		}
		r.review(s)
	}
}

// review has a PE pick its next task once all that arrives at this instant is there, and times its end.
func (r *Replay) review(s *server) {
	r.setAlarm(s, r.now, func() {
		s.catchUp(r.now)
		r.pick(s)
		r.timeEnd(s)
	})
}

func (r *Replay) pick(s *server) {
	if s.shares() || s.queue.Len() == 0 {
		return
	}
	if t := s.running; t != nil {
		preempts := s.discipline == shortestRemaining
		if preempts {
			t.key = t.due - s.progress
		}
		// Under any discipline, a job may go before one that starts at the instant of its own arrival.
		if s.queue.MinKey() >= t.key || !preempts && roundTime(s.started) != roundTime(r.now) {
			return
		}
		t.left = t.due - s.progress
		t.message.unstarted++
		s.queue.Set(&t.Handle, t.key, t)
	}
	s.running, s.started = s.queue.Pop(), r.now
	s.running.due = math.Inf(1)
	m := s.running.message
	if m.unstarted--; m.unstarted > 0 {
		return // a job on several PEs starts when the last of them is free
	}
	r.start(m.tasks)
}

// start sets tasks going on the PEs that have picked them. One whose PE is cut off has yet to get there.
func (r *Replay) start(tasks []*task) {
	for _, t := range tasks {
		if t.node.cut && len(t.message.tasks) > 1 {
			r.undelivered = append(r.undelivered, t)
			continue
		}
		t.pe.catchUp(r.now)
		t.due = t.pe.progress + t.left
		r.timeEnd(t.pe)
	}
}

// timeEnd sets a PE's alarm for the end of its next task.
func (r *Replay) timeEnd(s *server) {
	t := s.next()
	if t == nil || s.frozen || math.IsInf(t.due, 1) {
		return
	}
	r.setAlarm(s, r.now+max(0, t.due-s.progress)*s.stretch(), func() {
		r.remove(t)
		m := t.message
		if separated(t.node, m.site) {
			m.unheard = append(m.unheard, t.node)
		}
		if m.unfinished--; m.unfinished == 0 {
			m.stage, m.at, m.slowdown = reporting, r.now, m.pe.server.slowdown
			r.schedule(m)
		}
	})
}

// setAlarm replaces a PE's alarm. The old one stays on the agenda, and does nothing.
func (r *Replay) setAlarm(s *server, at float64, do func()) {
	if s.alarm != nil {
		s.alarm.do = func() {}
	}
	s.alarm = &item{at: at, rank: finishRank, do: do}
	r.add(s.alarm)
}

// remove takes a task off its PE, if it is still there.
func (r *Replay) remove(t *task) {
	s := t.pe
	s.catchUp(r.now)
	if s.queue.Remove(&t.Handle); s.running == t {
		s.running = nil
	}
	r.review(s)
}

// cancel ends an attempt wherever it is. That takes no time on a link.
func (r *Replay) cancel(m *message) {
	if separated(m.lgm, m.site) || separated(m.site, m.pe) {
		r.cancels = append(r.cancels, m)
		return
	}
	m.cancelled = true
	for _, t := range m.tasks {
		r.remove(t)
	}
}

// adjust changes how fast a node serves, if it is a PE.
func (r *Replay) adjust(n *node, change func(*server)) {
	if s := n.server; s != nil {
		s.catchUp(r.now)
		change(s)
		r.review(s)
	}
}

func (r *Replay) slow(n *node, factor float64) { r.adjust(n, func(s *server) { s.slowdown = factor }) }
