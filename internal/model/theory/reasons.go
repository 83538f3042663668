package theory

import (
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// modelled are the settings since the first release that the formulas allow for, or do not depend on. If the policy
// reads any other and it is not at its default, there is no formula, so a new setting cannot get a wrong mean.
var modelled = []string{"discipline", "ties", "d", "slots", "hedge", "steal", "copies", "walltime"}

func (m *model) decline(why string) {
	if !slices.Contains(m.reasons, why) {
		m.reasons = append(m.reasons, why)
	}
}

// findReasons notes what stands in the way of a formula, wherever the jobs go.
func (m *model) findReasons() {
	if m.load.Rate == 0 && !m.batch {
		m.decline("no jobs arrive")
	}
	if m.heavyTailed() {
		m.decline(infiniteVariance)
	}
	if m.grid.Overhead > 0 {
		m.decline("jobs also queue for the LGM's overhead")
	}
	m.memoryBinds = slices.ContainsFunc(m.grid.PEs(), func(pe grid.PE) bool { return !pe.Holds(m.load.Memory) })
	if m.memoryBinds {
		m.declineUnproven("some jobs need more memory than some PEs have")
	}
	m.checkSettings()
	m.checkDiscipline()
}

const infiniteVariance = "job lengths have infinite variance"

// heavyTailed reports whether a job may have to wait for another whose remainder has no mean.
func (m *model) heavyTailed() bool {
	holds := m.policy.Holds(policy.GridTier) || m.policy.Holds(policy.SiteTier)
	return math.IsInf(m.load.MeanSquareMI, 1) && (holds || !m.policy.Discipline.Preempts())
}

func (m *model) checkSettings() {
	s := m.policy
	if s.Steal {
		m.declineMoves("idle PEs steal jobs")
	}
	if s.Copies > 1 {
		m.declineMoves("jobs are copied")
	}
	if s.Walltime == policy.WalltimeKill {
		m.decline("jobs may be ended at their requested time")
	}
	for _, p := range s.Changed() {
		if !p.Original && !slices.Contains(modelled, p.Key) && s.Reads(p) && !slices.Contains(p.For, policy.Script) {
			m.decline("policy." + p.Key + " is " + p.String()[:min(len(p.String()), 20)])
		}
	}
}

// declineUnproven notes a reason that also leaves stability in doubt.
func (m *model) declineUnproven(why string) {
	m.decline(why)
	m.answer.Unproven = true
}

// declineMoves notes a reason for which a PE's share of the work is not what its router would give it.
func (m *model) declineMoves(why string) {
	m.declineUnproven(why)
	m.moves = true
}

// severalLaws reports whether users' lengths follow different laws.
func (m *model) severalLaws() bool { return len(m.laws) > 1 }

// mixed reports whether LGMs have different mixes of the users' lengths.
func (m *model) mixed() bool { return m.severalLaws() && len(m.grid.LGMs) > 1 && !m.policy.Forward }

func (m *model) checkDiscipline() {
	d := m.policy.Discipline
	switch {
	case d == discipline.FIFO || d == discipline.PS:
	case bySize(d) && (m.laws == nil || m.policy.Actual != policy.ActualBase):
		m.decline(string(d) + " needs the law of the jobs' service times")
	case m.mixed(), m.severalLaws() && !bySize(d) && (d != discipline.Priority || m.priorities == nil || m.policy.SplitsByLength()):
		m.decline(string(d) + " reorders users whose lengths differ")
	}
}

// divide is the split at one manager, noting what stands in the way of a formula.
func (m *model) divide(tier policy.Tier, offered float64, children []*policy.Child) split {
	s := splitOf(m.policy, tier, offered, children)
	name := m.policy.Name(tier)
	switch {
	case m.policy.PicksPE():
		m.declineUnproven(m.policy.Grid + " plans jobs in batches")
	case name == policy.Script:
		m.declineUnproven("the policy is a script")
	case m.policy.Asks(tier) || name == policy.Stream:
		m.declineUnproven("the policy is external")
	case name == "workqueue":
		m.declineUnproven("workqueue has one only for equal PEs, exponential lengths served without regard to size, one slot, and no latency between the queue and the PEs")
	case m.policy.Holds(tier):
		m.declineUnproven(name + " holds jobs")
	case name == "sita" && len(children) > 1 && (s.bands == nil || m.laws == nil || m.mixed()):
		m.declineUnproven("sita needs the law of the jobs' lengths")
		s = split{}
	case s.shares == nil:
		m.decline(name + " follows load")
	case !s.random:
		m.decline(name + " is not a random split")
	}
	if m.memoryBinds || m.moves {
		return split{}
	}
	return s
}
