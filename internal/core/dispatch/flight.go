package dispatch

import (
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// flight is one attempt while it is out at a child.
type flight struct {
	entry *entry
	older *flight // of the same job

	child      *Child
	prev, next *flight // at that child
	mi         float64 // all that it adds to its child's load

	load     *peLoad // its PE's, if that is known
	expected float64 // seconds there, at the PE's first speed
	promised float64 // and at its announced speed

	// These are as in grid.Attempt.
	group          uint64
	released, sent float64
	number         uint32
	leads, isCopy  bool

	over bool
	*flightExtras
}

func (f *flight) ref() grid.Ref {
	job := &f.entry.job
	return grid.Ref{ID: job.ID, Boot: job.Boot, Attempt: f.number, Part: job.Part || f.gang != nil}
}

// is reports whether ref names this attempt. It is quicker than comparing with f.ref().
func (f *flight) is(ref *grid.Ref) bool {
	job := &f.entry.job
	return ref.ID == job.ID && ref.Attempt == f.number && ref.Boot == job.Boot && ref.Part == (job.Part || f.gang != nil)
}

// result is one that the manager makes up, for an attempt whose child gave none.
func (f *flight) result(outcome grid.Outcome) grid.Result {
	return grid.Result{Ref: f.ref(), Outcome: outcome, PE: f.peName(), Group: f.group}
}

// peName is empty until the attempt's PE is known.
func (f *flight) peName() string {
	if f.child.kind == peChild {
		return f.child.Name
	}
	return f.pe
}

// describe sets all of a to the attempt as it stands.
func (f *flight) describe(a *grid.Attempt) {
	*a = grid.Attempt{}
	a.Number, a.PE, a.Group, a.Copy, a.Leads = int(f.number), f.peName(), f.group, f.isCopy, f.leads
	a.Seconds, a.Timed, a.Fetched, a.Upload = f.seconds, f.timed, f.fetched, f.upload
	a.Released, a.Sent, a.After = f.released, f.sent, f.after
	switch f.child.kind {
	case peerChild:
		a.Via = f.child.Name
	case siteChild:
		a.Site = f.child.Name
	case peChild:
	}
}

// progress is an attempt's service as its PE last reported it.
type progress struct{ at, service, share float64 }

func (p *progress) serviceAt(now float64) float64 { return p.service + p.share*(now-p.at) }

// sendTo dispatches one job to a child, which picks the PE unless it is one.
func (m *Manager) sendTo(now float64, c *Child, e *entry) {
	pe := -1
	if c.kind == peChild {
		pe = 0
	}
	m.send(now, c, pe, e)
}

// send dispatches jobs to a child as one message. pe is the place in c.PEs of
// the PE they are for, or -1 if the child is to choose.
func (m *Manager) send(now float64, c *Child, pe int, entries ...*entry) {
	leaves, atLGM := now, m.cfg.Tier == policy.GridTier
	if atLGM {
		m.lastGroup++
		m.counts.Messages++
		m.sendFree = max(m.sendFree, now) + m.cfg.Overhead
		leaves = m.sendFree
	}
	from := len(m.effects.Sends)
	bytes := int64(0)
	for i, e := range entries {
		f := m.newFlight(e, c)
		job := m.outgoing(now, c, f)
		if atLGM {
			job.Group = m.lastGroup
		}
		f.group, f.leads, f.isCopy, f.released, f.sent = job.Group, atLGM && i == 0, job.Copy, e.released, leaves
		if e.after != 0 {
			f.edit().after = e.after
		}
		if pe >= 0 {
			m.pin(now, f, job, pe)
		}
		f.keepChoices(job)
		m.addLoad(now, f, job)
		if e.task != nil {
			f.fetch(job)
		}
		bytes += job.Input
	}
	if c.kind == peChild {
		return
	}
	if arrives := c.down.Carry(leaves, bytes); arrives > now {
		d := m.newMessageDelay(sendDelay, c)
		d.sends, d.since = append(d.sends, m.effects.Sends[from:]...), now
		m.effects.Sends = m.effects.Sends[:from]
		m.delays.Push(arrives, d)
	}
}

// newFlight begins a job's next attempt.
func (m *Manager) newFlight(e *entry, c *Child) *flight {
	m.waiting.remove(e)
	f := &e.first
	if f.entry != nil { // it has been used, and a scheduler may still refer to it
		f = &flight{flightExtras: &noFlightExtras}
	}
	if e.owned {
		e.job.Attempt++
	}
	if m.failure != nil && e.fallback == "" {
		e.edit().fallback = grid.PolicyFailure
		m.counts.Fallbacks++
	}
	extras := f.flightExtras
	*f = flight{}
	f.entry, f.older, f.child, f.number, f.flightExtras = e, e.flights, c, e.job.Attempt, extras
	e.flights, e.recalled, e.unfit = f, false, false
	m.outstanding++
	return f
}

// outgoing adds an attempt to the effects, and returns the job as its child is to get it.
func (m *Manager) outgoing(now float64, c *Child, f *flight) *grid.Job {
	e := f.entry
	send := extend(&m.effects.Sends)
	send.To = c
	send.Job = e.job
	job := &send.Job
	job.Copy, job.Report = job.Copy || f.older != nil, job.Report || m.rules.report
	if job.Deadline > 0 {
		job.Age += now - e.accepted
	}
	if m.overruns(e) {
		job.MI = job.Estimate
	}
	return job
}

// overruns reports whether an owned job is to be ended at its requested time. Shortening it
// here, and not by a timer, keeps a real run's lateness from killing a job that just fits.
func (m *Manager) overruns(e *entry) bool {
	return m.rules.walltime && e.owned && e.job.Estimate > 0 && e.job.Estimate < e.job.MI
}

// pin fixes the outgoing job to a PE of its child, and counts it in that PE's load.
func (m *Manager) pin(now float64, f *flight, job *grid.Job, i int) {
	pe, load := &f.child.PEs[i], f.child.loadOf(i)
	slowdown := max(1, pe.Slowdown)
	if job.Timed {
		f.promised = job.Seconds * slowdown
	} else {
		f.promised = m.cfg.Policy.Expected(job, pe)
		job.Seconds, job.Timed = m.cfg.Policy.Duration(job, pe)
	}
	job.PE, job.Times = pe.Name, nil
	f.expected = f.promised / slowdown

	if load.jobs == 0 {
		load.since = now
	}
	if m.rules.shared {
		f.edit().shareFrom = load.advanceShare(now)
	}
	load.jobs, load.mi, load.seconds = load.jobs+1, load.mi+job.MI, load.seconds+f.expected
	if f.leads {
		load.groups++
	}
	f.load = load
}

// keepChoices copies the PE and the service time from the outgoing job, if it has them.
func (f *flight) keepChoices(job *grid.Job) {
	if job.Timed || job.Seconds != 0 || job.PE != "" && f.child.kind != peChild {
		x := f.edit()
		x.pe, x.seconds, x.timed = job.PE, job.Seconds, job.Timed
	}
}

// addLoad records an attempt as in flight at its child. A rigid job counts once for each PE that it needs.
func (m *Manager) addLoad(now float64, f *flight, job *grid.Job) {
	c, width := f.child, job.PEsNeeded()
	f.prev = c.last
	if c.last != nil {
		c.last.next = f
	} else {
		c.first = f
	}
	c.last = f
	f.mi = job.MI * float64(width)
	c.AddLoad(width, f.mi)
	m.book(now, f)
	m.loaded(now, c)
	if m.scheduler != nil {
		m.notify(scheduler.Event{Kind: scheduler.Started, Job: f.entry, Attempt: f})
	}
}

// endFlight undoes newFlight and all that followed it.
func (m *Manager) endFlight(now float64, f *flight, outcome grid.Outcome) {
	e := f.entry
	at := &e.flights
	for *at != f {
		at = &(*at).older
	}
	*at = f.older
	m.outstanding--
	if f.gang != nil {
		m.releasePEs(now, f)
	} else {
		m.removeLoad(now, f, outcome == grid.Finished)
	}
	f.over = true
	if m.scheduler != nil {
		if outcome == grid.Finished {
			m.lastEnded = e.job.ID
		}
		m.notify(scheduler.Event{Kind: scheduler.Ended, Outcome: outcome, Job: e, Attempt: f})
	}
}

// removeLoad undoes addLoad and pin. ran says that the PE has finished the job.
func (m *Manager) removeLoad(now float64, f *flight, ran bool) {
	c := f.child
	if f.prev != nil {
		f.prev.next = f.next
	} else {
		c.first = f.next
	}
	if f.next != nil {
		f.next.prev = f.prev
	} else {
		c.last = f.prev
	}
	c.RemoveLoad(f.entry.job.PEsNeeded(), f.mi)
	if f.backlog != nil {
		service := max(f.service, f.progress.serviceAt(now))
		if ran && !m.cfg.Policy.Discipline.Preempts() {
			service = math.Inf(1)
		}
		f.backlog.Release(now, f.entry.job.MI, service)
	}
	m.loaded(now, c)

	if load := f.load; load != nil {
		if m.rules.shared {
			load.advanceShare(now)
		}
		load.jobs, load.mi, load.seconds = load.jobs-1, max(0, load.mi-f.mi), max(0, load.seconds-f.expected)
		if f.prev == nil || ran { // a job taken from the queue behind does not restart the one that is running
			load.since = now
		}
		if f.leads {
			load.groups--
		}
		if load.jobs == 0 {
			load.mi, load.seconds = 0, 0
		}
	}
	f.prev, f.next = nil, nil
}

// cancelFlights ends all attempts of a job that is itself ending.
func (m *Manager) cancelFlights(now float64, e *entry, outcome grid.Outcome) {
	for f := e.flights; f != nil; f = e.flights {
		m.tellCancelled(f)
		m.endFlight(now, f, outcome)
		if e.owned {
			var a grid.Attempt
			f.describe(&a)
			a.Ended, a.Outcome, a.WorkLost = now, outcome, f.progress.serviceAt(now)
			e.edit().history = insertAttempt(e.history, &a)
		}
	}
}

// tellCancelled makes an attempt's children forget it. That takes no time on a link.
func (m *Manager) tellCancelled(f *flight) {
	if f.gang == nil {
		if !f.child.gone {
			m.effects.Cancels = append(m.effects.Cancels, Cancel{f.child, f.ref()})
		}
		return
	}
	for _, c := range f.gang.pes {
		if c.partOut && !c.gone {
			m.effects.Cancels = append(m.effects.Cancels, Cancel{c, f.ref()})
		}
	}
}

func insertAttempt(history []grid.Attempt, a *grid.Attempt) []grid.Attempt {
	i := len(history)
	for i > 0 && history[i-1].Number > a.Number {
		i--
	}
	return slices.Insert(history, i, *a)
}

// inFlight finds the attempt, if it is out at c.
func (m *Manager) inFlight(c *Child, ref grid.Ref) *flight {
	if f := c.first; f != nil && f.is(&ref) {
		return f
	}
	e := m.owned.job(ref.ID)
	if e == nil {
		if e = m.lent.attempt(ref); e == nil {
			return nil
		}
	}
	f := e.flights
	for f != nil && (f.child != c || !f.is(&ref)) {
		f = f.older
	}
	return f
}

// The methods below make a flight a scheduler.Attempt.

func (f *flight) Job() scheduler.Job { return f.entry }
func (f *flight) Number() int        { return int(f.number) }
func (f *flight) Sent() float64      { return f.sent }

func (f *flight) Children() []*policy.Child {
	if f.gang != nil {
		return f.gang.views
	}
	return f.child.alone[:]
}
