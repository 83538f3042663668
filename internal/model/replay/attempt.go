package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// survivedLGM deals with a job whose LGM went down while it was out. The journal
// keeps no attempts, so whatever was sent before then is hidden.
func (r *Replay) survivedLGM(j *job, rec *grid.Record) {
	owner := j.owner
	owner.outages = slices.DeleteFunc(owner.outages, func(at float64) bool { return at < rec.Arrival })
	for _, at := range owner.outages {
		if at >= rec.Arrival+rec.Response {
			continue
		}
		j.excused = j.excused || rec.Ended <= at // its result waited in the journal
		if r.contends || len(r.scenario.Grid.LGMs) > 1 || owner.policy.Discipline == processorSharing {
			r.hide(&r.hidden, rec.Arrival, at)
		}
	}
}

// hide notes a span in which there was work that the records do not place.
func (r *Replay) hide(until *float64, from, to float64) {
	r.at(from, faultRank, func() { *until = max(*until, to) })
}

// attempt puts one of a job's attempts on the agenda. Each takes the LGM's time and the link.
func (r *Replay) attempt(j *job, rec *grid.Record, a *grid.Attempt) {
	m := &message{group: a.Group, sent: a.Sent, ended: a.Ended, lgm: j.owner}
	if site, _ := grid.SplitName(cmp.Or(a.Site, a.PE)); site != "" {
		m.site = r.node(site)
	}
	if a.Via != "" {
		m.via = r.lgm(a.Via)
	}
	r.release(m, j, a)
	m.parts = []part{r.serve(m, j, rec, a)}

	from, to := m.at, a.Ended
	if a.Outcome == "" {
		to = rec.Arrival + rec.Response
	}
	cancelled := a.Outcome == grid.Superseded || a.Outcome == grid.Aborted
	sharing := j.owner.policy.Discipline == processorSharing // every job at a PE takes service from the others
	switch {
	case m.parts[0].runs || m.pe != nil && a.Via == "":
	case a.Outcome == grid.Refused || a.Outcome == grid.Stolen || a.Outcome == grid.Superseded && !rec.Recovered: // a copy that never started
	case a.Via != "" && (r.contends || cancelled || sharing || a.PE == "" || rec.Recovered):
		r.hide(&r.hidden, from, to)
	case m.site != nil && (cancelled || sharing || m.site.link.Transfer(rec.Output) > 0 && rec.Recovered):
		r.hide(&m.site.hidden, from, to)
	}

	if a.Via != "" {
		r.schedule(m)
	} else {
		r.gather(m)
	}
}

// serve works out what an attempt asks of its PEs. Beside the one that finished, that is a copy
// until it is cancelled, and under processor sharing also an attempt until it is lost.
func (r *Replay) serve(m *message, j *job, rec *grid.Record, a *grid.Attempt) part {
	p := part{job: j, input: rec.Input, output: rec.Output, outcome: a.Outcome}
	if rec.Task != nil {
		p.input = a.Fetched
	}
	names := a.AllPEs()
	if len(names) == 0 || m.site == nil || rec.Recovered || slices.ContainsFunc(names, func(name string) bool { return r.node(name).server == nil }) {
		return p
	}
	pe, mi := r.nodes[a.PE], rec.MI
	if rec.Status == grid.Failed && rec.Estimate > 0 && j.owner.policy.Walltime == policy.WalltimeKill {
		mi = min(mi, rec.Estimate)
	}
	if p.seconds = mi / pe.server.mips; a.Timed {
		p.seconds = a.Seconds
	}
	switch {
	case a.Outcome == grid.Finished:
		j.runs, p.runs, p.wait = true, true, rec.Wait
	case a.Outcome == grid.Superseded && rec.Outcome == grid.Finished && len(names) == 1:
		// It has no more service than it really had. If it had all, its result was on the link.
		if p.started = a.Ended - a.WorkLost; a.WorkLost >= p.seconds*(1-1e-9) && !rec.Timed {
			p.started -= m.site.link.Latency
		} else if p.output = 0; j.owner.policy.Discipline != shortestRemaining && !r.changedBetween(j.arrival-r.timeout, a.Ended) {
			p.seconds = a.WorkLost // but under srpt its length is its rank, and a fault can hold a cancellation up
		}
		if s := j.owner.policy; s.Holds(policy.SiteTier) || m.via != nil && s.Holds(policy.GridTier) {
			m.notBefore = p.started // only a result says how long a site or a peer held a job
		}
		j.copies = append(j.copies, m)
	case j.owner.policy.Discipline == processorSharing && a.Outcome != grid.Returned && a.Outcome != "":
		p.seconds = math.Inf(1)
		r.at(a.Ended, upRank, func() { r.cancel(m) })
	default:
		return p
	}
	p.served, m.pe = true, pe
	for _, name := range names {
		m.pes = append(m.pes, r.nodes[name])
	}
	return p
}

// gather makes one message of the jobs of a group, which is ready when the last of them is.
func (r *Replay) gather(m *message) {
	whole := r.groups[m.group]
	if whole == nil || whole.lgm != m.lgm || whole.window != m.window {
		r.groups[m.group] = m
		r.schedule(m)
		return
	}
	whole.parts = append(whole.parts, m.parts...)
	whole.at, whole.excused = max(whole.at, m.at), whole.excused || m.excused
	if m.pe != nil {
		whole.pe, whole.pes, whole.site, whole.ended = m.pe, m.pes, m.site, m.ended
	}
}
