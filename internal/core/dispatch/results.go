package dispatch

import (
	"fmt"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// Results takes one message of a child's results. It does not keep the slice.
func (m *Manager) Results(now float64, c *Child, results []grid.Result) {
	if c.Link == (grid.Link{}) {
		m.take(now, c, results, true)
		return
	}
	for i := range results { // like news of PEs, progress takes no time on a link
		if m.rules.report || results[i].Outcome == grid.Running {
			m.noteProgress(now, m.inFlight(c, results[i].Ref), &results[i])
		}
	}
	for len(results) > 0 {
		n, bytes := 0, int64(0)
		for ; n < len(results) && results[n].Group == results[0].Group; n++ {
			bytes += results[n].Output
		}
		arrives := c.up.Carry(now, bytes)
		if len(m.runs) > 0 {
			m.noteUpload(c, results[:n], arrives-now)
		}
		d := m.newMessageDelay(resultDelay, c)
		d.results = append(d.results, results[:n]...)
		m.delays.Push(arrives, d)
		results = results[n:]
	}
	m.fire(now)
}

// take deals with results that have crossed the link. fresh says that the link did not delay them.
func (m *Manager) take(now float64, c *Child, results []grid.Result, fresh bool) {
	for i := range results {
		r := &results[i]
		c.taken++
		if r.Part {
			m.partResult(now, c, r)
			continue
		}
		switch f := m.inFlight(c, r.Ref); {
		case r.Outcome == grid.Running:
			if fresh {
				m.noteProgress(now, f, r)
			}
		case r.Outcome == grid.Stolen:
			m.stealAnswered(now, c, f, r)
		case f != nil:
			m.conclude(now, f, r)
		case r.Outcome == grid.Finished:
			m.lateResult(now, r)
		}
	}
	m.ask(now)
}

// noteProgress keeps a PE's report, and passes it on to a parent that asked for it.
func (m *Manager) noteProgress(now float64, f *flight, r *grid.Result) {
	if f == nil {
		return
	}
	x := f.edit()
	x.progress, x.reported = progress{now, r.Service, r.Share}, true
	if r.PE != "" {
		x.pe = r.PE
	}
	if e := f.entry; !e.owned && e.job.Report && r.Outcome == grid.Running {
		m.effects.Replies = append(m.effects.Replies, Reply{e.parent, *r})
	}
}

// conclude ends an attempt with its result.
func (m *Manager) conclude(now float64, f *flight, r *grid.Result) {
	e := f.entry
	if load := f.load; load != nil && r.Outcome == grid.Finished {
		const memory = 0.7 // the weight left to earlier results
		load.recentBusy, load.recentPromised = memory*load.recentBusy+r.Busy, memory*load.recentPromised+f.promised
	}
	if f.backlog != nil {
		f.edit().service = r.Service
	}
	m.endFlight(now, f, r.Outcome)
	switch {
	case !e.owned:
		m.reply(e, r)
		m.recycle(e)
	case r.Outcome == grid.Finished:
		m.complete(now, f, r)
	default:
		var a grid.Attempt
		f.describeEnded(now, r, &a)
		a.WorkLost = r.Service
		e.edit().history = insertAttempt(e.history, &a)
		m.tryAgain(now, f, r.Outcome)
	}
}

// complete ends an owned job whose attempt has finished.
func (m *Manager) complete(now float64, f *flight, r *grid.Result) {
	e := f.entry
	m.cancelFlights(now, e, grid.Superseded)
	record := m.finish(now, e, r)
	if f.describeEnded(now, r, &record.Attempt); len(e.history) > 0 {
		record.History = insertAttempt(e.history, &record.Attempt)
	}
	if f.mi < e.job.MI*float64(e.job.PEsNeeded()) {
		record.Status, record.Reason = grid.Failed, overranReason
	}
	m.recycle(e)
	if e.task != nil {
		m.taskEnded(now, e.task, record, f.child)
	}
}

// describeEnded is describe for an attempt that has its result.
func (f *flight) describeEnded(now float64, r *grid.Result, a *grid.Attempt) {
	f.describe(a)
	a.Ended, a.Outcome, a.Released, a.Held, a.SiteAfter = now, r.Outcome, f.released+r.Held, r.Held, r.After
	describeResult(a, r)
}

// tryAgain decides what becomes of an owned job after an attempt that came to nothing.
func (m *Manager) tryAgain(now float64, f *flight, outcome grid.Outcome) {
	e, c := f.entry, f.child
	switch {
	case outcome == grid.Crashed:
		e.edit().crashes++
	case outcome != grid.Refused:
	case c.kind == peerChild && e.job.Width > 1: // a peer does not say how wide its sites are
		x := e.edit()
		x.refusedBy = append(x.refusedBy, c.Name)
	case c.kind == peerChild:
		m.backOff(now, c)
	case e.flights != nil:
		e.noCopies = true
	}
	switch spent := e.crashes >= m.cfg.Policy.MaxAttempts; {
	case e.flights != nil:
		e.noCopies, e.recalled = e.noCopies || spent, outcome == grid.Stolen
	case spent:
		m.giveUp(now, e, grid.Failed, fmt.Sprintf("its PE was lost while it ran, %d times (max_attempts)", e.crashes))
	case outcome == grid.Stolen:
		e.recalled = true
		m.place(now, e)
	default:
		m.counts.Retries++
		m.place(now, e)
	}
}

// describeResult copies into an attempt what only its result can tell.
func describeResult(a *grid.Attempt, r *grid.Result) {
	if r.PE == "" {
		return
	}
	a.PE, a.PEs = r.PE, r.PEs
	if a.Site == "" {
		a.Site, _ = grid.SplitName(r.PE)
	}
	if r.Outcome == grid.Finished {
		a.Group, a.Seconds, a.Timed = r.Group, r.Seconds, r.Timed
	}
}

// lateResult deals with the result of an attempt that was given up, or made by an
// earlier boot. The work is done, so it counts if it is the job's first.
func (m *Manager) lateResult(now float64, r *grid.Result) {
	if lender, lent := m.lenders[idSpace(r.ID)]; lent || m.cfg.Tier == policy.SiteTier {
		m.effects.Replies = append(m.effects.Replies, Reply{lender, *r})
		return
	}
	e := m.owned.job(r.ID)
	if e == nil || !e.takesLateResult(r) {
		m.counts.Duplicates++
		return
	}
	m.cancelFlights(now, e, grid.Superseded)
	i := int(r.Attempt) - 1
	if r.Boot != m.cfg.Boot || i < 0 || i >= len(e.history) {
		// The journal keeps no attempts, so this one is all that is known of the earlier boot's.
		i = 0
		e.edit().history = slices.Insert(e.history, 0, grid.Attempt{Released: e.accepted, Sent: e.accepted})
		for n := range e.history {
			e.history[n].Number = n + 1
		}
		e.job.Attempt++
	}
	a := &e.history[i]
	a.Ended, a.Outcome, a.WorkLost = now, grid.Finished, 0
	describeResult(a, r)
	if len(e.history) == 1 {
		e.edit().history = nil
	}
	record := m.finish(now, e, r)
	record.Attempt, record.Recovered = *a, true
	if m.overruns(e) {
		record.Status, record.Reason = grid.Failed, overranReason
	}
	m.forget(e)
	if e.task != nil {
		m.taskEnded(now, e.task, record, nil)
	}
}

const overranReason = "it was ended at its requested time (policy.walltime)"

// finish records a job as done. Its caller says by which attempt.
func (m *Manager) finish(now float64, e *entry, r *grid.Result) *grid.Record {
	record := m.record(now, e, grid.Done)
	record.Usage = r.Usage
	if r.Fallback != "" {
		record.Fallback = r.Fallback
	}
	return record
}

func (m *Manager) record(now float64, e *entry, status grid.Status) *grid.Record {
	m.effects.Records = append(m.effects.Records, grid.Record{})
	record := &m.effects.Records[len(m.effects.Records)-1]
	e.describe(now, record)
	record.Status = status
	return record
}

// giveUp ends an owned job that is not in flight, with no result from a PE.
func (m *Manager) giveUp(now float64, e *entry, status grid.Status, reason string) {
	record := m.record(now, e, status)
	record.Reason = reason
	m.forget(e)
	if e.task != nil {
		m.taskEnded(now, e.task, record, nil)
	}
}

func (m *Manager) reply(e *entry, r *grid.Result) {
	item := extend(&m.effects.Replies)
	item.To = e.parent
	item.Result = *r
	reply := &item.Result
	reply.Held += e.released - e.accepted
	if e.after != 0 {
		reply.After = e.after
	}
	if e.fallback != "" {
		reply.Fallback = e.fallback
	}
}

// handBack returns a lent job that is not at a child.
func (m *Manager) handBack(e *entry, outcome grid.Outcome) {
	m.reply(e, &grid.Result{Ref: e.job.Ref, Outcome: outcome, Group: e.job.Group})
	m.forget(e)
}

// extend adds an item to a list and returns it, not cleared, for the caller to fill. Appending
// a struct builds it on the stack and then copies it, which shows in the twin's profile.
func extend[T any](list *[]T) *T {
	n := len(*list)
	if n == cap(*list) {
		*list = slices.Grow(*list, n+1) // append would grow a long list by a quarter, and so copy a planned batch four times over
	}
	*list = (*list)[:n+1]
	return &(*list)[n]
}
