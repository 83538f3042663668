package theory

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// model is a question, and the answer as it is worked out.
type model struct {
	policy  policy.Settings // Offered is the whole grid's
	grid    scenario.Grid
	load    Load // of all sources together
	sources []source
	batch   bool

	laws       []workload.Law // nil if those of the lengths are not known
	priorities []flow         // as priorityClasses gives them

	reasons []string    // why no formula gives the mean
	caveats []string    // what the answer leaves out
	known   utilization // one that is known beforehand

	peak        utilization // the greatest
	answer      Answer
	total       flow
	memoryBinds bool    // some job is too large for some PE
	moves       bool    // jobs are stolen, copied or spread over PEs
	fixed       bool    // some PE gets a fixed share of the longest jobs
	limit       bool    // present is for endlessly many PEs
	present     float64 // the mean number of jobs in the grid
}

func (m *model) solve() Answer {
	m.grid.LGMs = slices.Clone(m.grid.LGMs)
	for i, l := range m.grid.LGMs {
		m.grid.LGMs[i].Sites = slices.DeleteFunc(slices.Clone(l.Sites), isEmpty)
	}
	mips := m.grid.MIPS()
	m.answer.Rate, m.answer.LPC, m.answer.Sites = m.load.Rate, m.capacity(mips), []Site{}
	if mips == 0 {
		m.answer.Stable, m.answer.Note = m.load.Rate == 0, "no formula applies: the grid has no PE"
		if !m.answer.Stable {
			m.answer.Warning = "jobs arrive and the grid has no PE"
		}
		return m.answer
	}
	m.answer.Load = m.load.Rate * m.load.MeanMI / mips

	m.findReasons()
	var law *lengths
	if m.laws != nil && (bySize(m.policy.Discipline) || m.policy.SplitsByLength()) {
		law = newLengths(m.laws, m.load.MeanMI, m.load.MeanSquareMI)
	}
	for i, in := range m.inflows(mips) {
		m.solveLGM(m.grid.LGMs[i], traffic{in, law})
	}
	if m.memoryBinds && len(m.grid.LGMs) > 1 {
		m.peak = utilization{} // jobs are also forwarded for their memory, which inflows leaves out
	}
	m.notePeak(m.known)
	if m.policy.Walltime == policy.WalltimeKill {
		m.peak, m.answer.Unproven = utilization{}, true // jobs may bring less work than their lengths
	}
	m.conclude()
	return m.answer
}

func isEmpty(site grid.Site) bool { return len(site.PEs) == 0 }

// capacity turns MIPS into jobs of mean length a second.
func (m *model) capacity(mips float64) float64 {
	if jobs := mips / m.load.MeanMI; jobs <= math.MaxFloat64 {
		return jobs
	}
	return 0
}

// inflows is what each LGM sends to its own sites, once forwarding has done its work.
func (m *model) inflows(mips float64) []flow {
	shares := make([]float64, len(m.grid.LGMs))
	for i, l := range m.grid.LGMs {
		shares[i] = scenario.MIPS(l.Sites...) / mips
	}
	flows, shared := make([]flow, len(shares)), flow{}
	for _, s := range m.sources {
		m.total = m.total.plus(s.flow)
		if m.policy.Forward || shares[s.lgm] == 0 {
			shared = shared.plus(s.flow)
			m.present += s.flow.jobs * (1 - shares[s.lgm]) * 2 * m.grid.LGMLatency
		} else {
			flows[s.lgm] = flows[s.lgm].plus(s.flow)
		}
	}
	for i, share := range shares {
		flows[i] = flows[i].plus(shared.times(share))
	}
	return flows
}

func (m *model) solveLGM(l scenario.LGM, in traffic) {
	if len(l.Sites) == 0 {
		return
	}
	offered := m.policy.Offered
	if len(m.grid.LGMs) > 1 && offered > 0 {
		offered = in.mi
	}
	m.checkSender(l, in.flow)
	if m.solvePool(l, in.flow) {
		return
	}
	if s := m.divide(policy.GridTier, offered, siteChildren(l.Sites)); s.shares != nil {
		for i, site := range l.Sites {
			m.solveFixedSite(l, site, s.part(in, i), offered*s.shares[i])
		}
		return
	}

	// A policy that follows load keeps up while the sites together can.
	carried, mips := 0.0, scenario.MIPS(l.Sites...)
	for _, site := range l.Sites {
		m.list(l, site)
		inner := m.divide(policy.SiteTier, 0, peChildren(site))
		carried += 1 / m.siteUtilization(site, inner, in.flow).busy
		if m.policy.Grid == "p2c" && m.siteUtilization(site, inner, in.times(scenario.MIPS(site)/mips)).over() {
			m.answer.Unproven = true // two choices may be too few to spare this site
		}
	}
	m.notePeak(utilization{m.named(l, "the busiest part of every site"), 1 / carried})
}

// solvePool answers, if it can, for an LGM whose PEs all serve one queue.
func (m *model) solvePool(l scenario.LGM, in flow) bool {
	if len(l.Sites) == 1 && !m.policy.Holds(policy.GridTier) || !m.pools(policy.GridTier) || !m.pools(policy.SiteTier) {
		return false
	}
	var pes []grid.PE
	distant := false
	for _, site := range l.Sites {
		pes, distant = append(pes, site.PEs...), distant || site.Link.Latency > 0
	}
	if distant || !m.markovian(pes) {
		return false
	}
	mips := scenario.MIPS(l.Sites...)
	for _, site := range l.Sites {
		m.list(l, site)
		m.notePeak(m.siteUtilization(site, split{}, in.times(scenario.MIPS(site)/mips)))
	}
	m.present += erlang(len(pes), in.mi/mips)
	return true
}

// list adds a site's capacities to the answer.
func (m *model) list(l scenario.LGM, site grid.Site) *Site {
	out := Site{Name: site.Name, SPC: m.capacity(scenario.MIPS(site)), PEs: make([]PE, len(site.PEs))}
	if len(m.grid.LGMs) > 1 {
		out.LGM = l.Name
	}
	for i, pe := range site.PEs {
		out.PEs[i] = PE{Name: pe.Name, PEC: m.capacity(pe.MIPS)}
	}
	if site.Link.Bandwidth > 0 && m.load.Input+m.load.Output > 0 {
		m.decline("jobs also queue for a link's bandwidth")
	}
	m.answer.Sites = append(m.answer.Sites, out)
	return &m.answer.Sites[len(m.answer.Sites)-1]
}

// solveFixedSite answers for a site whose share of the jobs is known.
func (m *model) solveFixedSite(l scenario.LGM, site grid.Site, in traffic, offered float64) {
	out, n, d := m.list(l, site), len(site.PEs), m.policy.D
	out.Rate = m.perSecond(in.jobs)
	m.present += in.jobs * 2 * site.Link.Latency

	var inner split
	switch simple := m.markovian(site.PEs) && m.policy.Grid != "sita"; {
	case simple && m.pools(policy.SiteTier) && (n > 1 || m.policy.Holds(policy.SiteTier)):
		m.present += erlang(n, in.mi/scenario.MIPS(site))
	case simple && m.policy.Site == "p2c" && d > 1 && d < n:
		m.present, m.limit = m.present+float64(n)*powerOfChoices(d, in.mi/scenario.MIPS(site)), true
	default:
		inner = m.divide(policy.SiteTier, offered, peChildren(site))
	}
	m.notePeak(m.siteUtilization(site, inner, in.flow))

	mean, _ := m.policy.Moments()
	for i := range inner.shares {
		pe, at := site.PEs[i], inner.part(in, i)
		m.present, m.fixed = m.present+m.atPE(at, pe.MIPS), true
		out.PEs[i].Rate, out.PEs[i].Utilization = m.perSecond(at.jobs), m.perSecond(at.mi*mean/pe.MIPS)
		if m.total.jobs > 0 {
			if m.answer.Shares == nil {
				m.answer.Shares = map[string]float64{}
			}
			m.answer.Shares[pe.Name] = at.jobs / m.total.jobs
		}
	}
}

// perSecond is nil for a batch, which has shares but no rates.
func (m *model) perSecond(x float64) *float64 {
	if m.batch {
		return nil
	}
	return &x
}

func (m *model) conclude() {
	a := &m.answer
	a.Stable = m.batch || !m.peak.over()
	a.Unproven = a.Unproven && a.Stable && !m.batch
	if i := slices.Index(m.reasons, infiniteVariance); i >= 0 && (m.fixed || m.grid.CountPEs() == 1) && !m.batch {
		// A policy that can steer around a long job may have a finite mean all the same.
		a.InfiniteMean, m.reasons[i] = true, infiniteVariance+", so the mean wait is infinite"
	}
	var notes []string
	switch {
	case m.batch:
		notes = append(notes, "no formula applies: a batch has no steady state")
	case !a.Stable:
		a.Warning = m.warning()
		notes = append(notes, "there is no mean: a queue grows without end")
	case len(m.reasons) > 0:
		notes = append(notes, "no formula applies: "+strings.Join(m.reasons, "; "))
	case m.limit:
		a.Limit = new(m.present / m.total.jobs)
		notes = append(notes, fmt.Sprintf("p2c has a formula only in the limit of endlessly many PEs, where the mean is %.5g s; fewer PEs give more", *a.Limit))
	default:
		a.MeanResponse = new(m.present / m.total.jobs) // Little's law
	}
	a.Note = strings.Join(append(notes, m.caveats...), "; ")
}

func (m *model) warning() string {
	name := m.policy.Grid
	if !m.policy.PicksPE() && m.policy.Site != name {
		name += "/" + m.policy.Site
	}
	return fmt.Sprintf("%s cannot carry load %.3g: %s would have to be %.1f%% busy, so response times grow without end",
		name, m.answer.Load, m.peak.where, 100*m.peak.busy)
}
