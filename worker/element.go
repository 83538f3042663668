package worker

import (
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/pe"
)

// element is one PE: its queue, its burning, and any fault done to it alone.
type element struct {
	spec      grid.PE // as given
	name      string  // in full
	announced grid.PE
	queue     *pe.Queue
	listed    bool // the site manager counts it as a child

	cpu cpuAccount

	slowdown    float64 // 0 if it has not been slowed
	unannounced bool    // the site is not told of the slowdown

	fault.State
	link      *badLink // nil unless it is degraded
	leaveBy   float64
	dismissed bool // the site manager knows that it is leaving, and sends no more
	frozenAt  float64
	quietAt   float64    // when it was frozen or cut off
	inbox     []grid.Job // sent to it since
	steals    []int64    // the memory in each request for a job that it has yet to answer
	outbox    []grid.Result
	news      []grid.Change // of itself, held back like the results
}

// reset gives the PE a new queue.
func (e *element) reset(site string) {
	e.cpu.stop()
	e.name = site + "/" + e.spec.Name
	e.announced = e.spec
	e.announced.Name = e.name
	e.queue, e.cpu, e.inbox, e.outbox, e.news = pe.New(e.announced), cpuAccount{}, nil, nil, nil
	if e.slowdown != 0 {
		e.slow(0)
	}
}

func (e *element) slow(now float64) {
	if e.queue.Slow(e.clock(now), e.slowdown); !e.unannounced {
		e.announced = e.queue.Spec()
	}
}

// clock is the time as the PE's queue sees it, which stands still in a freeze.
func (e *element) clock(now float64) float64 {
	if e.Frozen {
		return e.frozenAt
	}
	return now
}

func (s *server) cancel(e *element, now float64, refs map[grid.Ref]bool) {
	e.inbox = slices.DeleteFunc(e.inbox, func(j grid.Job) bool { return refs[j.Ref] })
	turn := e.queue.Turn()
	if e.queue.Cancel(e.clock(now), refs); e.queue.Turn() != turn {
		e.cpu.keepAtMost(s.cpuFor(e.queue.Served(e.clock(now))))
	}
}

// drop abandons the PE's work, which its site is routing again.
func (e *element) drop(now float64) {
	e.queue.Drop(now)
	e.cpu.keepAtMost(0)
	if e.link != nil {
		e.outbox = append(e.link.reset(), e.outbox...)
	}
	e.inbox, e.steals, e.news, e.listed, e.dismissed = nil, nil, nil, false, false
}

// due is when the PE next needs attention.
func (e *element) due(timeout float64) float64 {
	at := math.Inf(1)
	if !e.Frozen {
		at = e.queue.Deadline()
	}
	if e.Leaving && !e.Frozen {
		at = min(at, e.leaveBy)
	}
	if e.Silent() && e.listed {
		at = min(at, e.quietAt+timeout)
	}
	if e.link != nil {
		at = min(at, e.link.due(e.listed, timeout))
	}
	return at
}

// finishDue ends the jobs whose deadlines have passed.
func (s *server) finishDue(e *element, now float64) {
	s.burnFor(e, now)
	for !e.Frozen && e.queue.Deadline() <= now {
		cpu, asked := e.cpu.charge()
		e.queue.Finish(now, cpu, asked)
		s.totals = totals{s.totals.done + 1, s.totals.cpu + cpu, s.totals.cpuAsked + asked}
		s.burnFor(e, now)
	}
}

// advance brings a PE up to the present, and reports what there is to tell.
func (s *server) advance(e *element, now float64) {
	if s.finishDue(e, now); e.link != nil {
		s.runLink(e, now)
		s.finishDue(e, now)
	}
	for ; len(e.steals) > 0 && !e.Silent(); e.steals = e.steals[1:] {
		e.queue.Steal(e.steals[0])
	}
	results := e.queue.Results()
	if e.Silent() {
		e.outbox = append(e.outbox, results...)
	} else {
		s.send(e, now, report{results: results})
	}
	switch {
	case !e.listed:
	case e.Leaving && !e.Frozen && (e.queue.Len() == 0 && e.dismissed && !e.inTransit() || now >= e.leaveBy):
		s.unlist(e, now, "its grace ended")
	case e.Silent() && now >= e.quietAt+s.timeout():
		s.unlist(e, now, grid.Silent+" for "+s.cfg.Timing.Timeout.String())
	}
	if e.Leaving && !e.listed && !e.Frozen {
		var action fault.Action
		e.State, action = e.Exit()
		s.act(e, now, action, nil)
	}
}

// unlist tells the site manager that a PE has gone, as a broken stream would for a whole worker.
func (s *server) unlist(e *element, now float64, why string) {
	if e.listed {
		s.up.Change(grid.Change{Kind: grid.Dead, PE: grid.PE{Name: e.name}, Detail: why})
	}
	e.drop(now)
}
