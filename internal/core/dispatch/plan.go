package dispatch

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// planning is the state of a manager whose policy places batches.
type planning struct {
	plans, asks bool
	planner     policy.Planner
	windowEnd   float64
	pending     *Ask // the plan being made
}

type target struct {
	child *Child
	pe    string // empty if the child chooses
}

func (m *Manager) collect(now float64, e *entry) {
	e.unfit = false
	if m.asks {
		m.waiting.add(e, forPlanner)
		return
	}
	if math.IsInf(m.windowEnd, 1) {
		m.windowEnd = now + m.cfg.Policy.Window
	}
	m.waiting.add(e, forWindow)
}

func (m *Manager) closeWindow(at float64) {
	for e := m.waiting.lists[forWindow].first; e != nil; e = m.waiting.lists[forWindow].first {
		e.released = max(e.released, at)
		m.waiting.remove(e)
		m.waiting.add(e, forPlanner)
	}
	m.windowEnd = math.Inf(1)
}

// cancelPlan drops the open window and the plan being made. Its caller takes their jobs.
func (m *Manager) cancelPlan() {
	if m.pending != nil && m.planner != nil {
		m.planner = policy.NewPlanner(m.cfg.Policy) // the old one may still be at work
	}
	if m.effects.Ask == m.pending {
		m.effects.Ask = nil
	}
	m.pending, m.windowEnd = nil, math.Inf(1)
}

// ask starts a plan, if jobs are due and none is being made.
func (m *Manager) ask(now float64) {
	if len(m.runs) > 0 {
		m.advanceWorkflows(now, now)
	}
	if m.waiting.count(forPlanner) > 0 && m.pending == nil {
		m.beginPlan(now)
	}
}

func (m *Manager) beginPlan(now float64) {
	m.refresh()
	due := m.waiting.take(forPlanner)
	sortByArrival(due)
	q := &Ask{Planner: m.planner, Policy: m.cfg.Policy, entries: make([]*entry, 0, len(due))}
	problem := &q.Problem
	*problem = policy.Problem{Now: now, Tier: m.cfg.Tier, Jobs: make([]grid.Job, 0, len(due))}
	for _, e := range due {
		if !m.canHold(e) {
			m.place(now, e)
			continue
		}
		m.waiting.add(e, forPlan)
		q.entries, problem.Jobs = append(q.entries, e), append(problem.Jobs, e.job)
		problem.Jobs[len(problem.Jobs)-1].Attempt = uint32(e.NextAttempt())
	}
	if len(q.entries) == 0 {
		return
	}
	for _, c := range m.routable {
		if m.asks && c.kind == siteChild {
			q.targets, problem.Targets = append(q.targets, target{child: c}), append(problem.Targets, c.asTarget())
			continue
		}
		for i, pe := range c.PEs {
			q.targets, problem.Targets = append(q.targets, target{c, pe.Name}), append(problem.Targets, c.peTarget(now, i))
		}
	}
	m.pending, m.effects.Ask = q, q
}

func (c *Child) asTarget() policy.Target {
	return policy.Target{
		PE:  grid.PE{Name: c.Name, MIPS: c.MIPS, Memory: c.Memory, Price: c.Price()},
		PEs: len(c.PEs), Link: c.Link, Jobs: c.Jobs, MI: c.MI, Groups: c.Jobs, Ready: c.MI / c.MIPS, Stretch: 1,
	}
}

func (c *Child) peTarget(now float64, i int) policy.Target {
	s := c.loadOf(i)
	t := policy.Target{PE: c.PEs[i], PEs: 1, Link: c.Link, Jobs: s.jobs, MI: s.mi, Groups: s.groups, Stretch: 1}
	if s.recentPromised > 0 && s.recentBusy > 0 {
		t.Stretch = s.recentBusy / s.recentPromised
	}
	if s.jobs > 0 {
		t.Ready = max(0, s.seconds*max(1, t.Slowdown)-(now-s.since))
	}
	return t
}

// Answer carries out the plan that Ask wanted. A planner only proposes: jobs whose
// target has gone are planned again. Jobs that it left out or misplaced are routed
// by `proportional`, and marked with failure, or else with what was wrong.
// The answer to a plan that has been cancelled is dropped.
func (m *Manager) Answer(now float64, q *Ask, plan policy.Plan, failure string) {
	if q != m.pending {
		return
	}
	m.pending = nil
	m.refresh()
	if q.workflows != nil {
		m.answerWorkflows(now, q, failure)
		m.ask(now)
		return
	}
	if plan.Makespan > 0 {
		m.event(q.Problem.Now, m.cfg.Name, grid.Planned, fmt.Sprintf("%d jobs", len(q.entries)), plan.Makespan)
	}
	m.waiting.take(forPlan)
	left := q.entries
	var group, again []*entry
	for _, g := range plan.Groups {
		var to target
		if g.Target >= 0 && g.Target < len(q.targets) {
			to = q.targets[g.Target]
		}
		pe, memory, alive := to.resolve()
		group = group[:0]
		for _, i := range g.Jobs {
			if i < 0 || i >= len(left) || left[i] == nil || left[i].ended {
				continue
			}
			switch e := left[i]; {
			case to.child != nil && (!alive || m.leaving):
				again, left[i] = append(again, e), nil
			case to.child == nil || !grid.Holds(memory, e.job.Memory) || e.job.Width > 1 && !m.fits(e, to.child):
				e.edit().fallback = "invalid"
			default:
				group, left[i] = append(group, e), nil
			}
		}
		size := max(1, len(group))
		if q.Planner == nil { // an external policy's jobs travel one to a message
			size = 1
		}
		for message := range slices.Chunk(group, size) {
			m.send(now, to.child, pe, message...)
		}
	}
	for _, e := range left {
		if e != nil && !e.ended {
			e.edit().fallback = cmp.Or(failure, e.fallback, "missing")
			m.counts.Fallbacks++
			m.fallBack(now, e)
		}
	}
	for _, e := range again {
		m.place(now, e)
	}
	if len(again) > 0 {
		m.closeWindow(now)
	}
	m.ask(now)
}

// resolve finds a target in the grid as it is now.
func (t target) resolve() (pe int, memory int64, alive bool) {
	switch {
	case t.child == nil || t.child.leaving || len(t.child.PEs) == 0:
		return -1, 0, false
	case t.pe == "":
		return -1, t.child.Memory, true
	}
	if i, ok := grid.FindPE(t.child.PEs, t.pe); ok {
		return i, t.child.PEs[i].Memory, true
	}
	return -1, 0, false
}

func (m *Manager) fallBack(now float64, e *entry) {
	if m.leaving || !m.canHold(e) {
		m.place(now, e)
		return
	}
	m.route(now, e)
}
