package theory

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// utilization is the share of its time that some part of the grid would have to work.
type utilization struct {
	where string
	busy  float64
}

// over allows for rounding, which must not give load 1 a finite mean.
func (s utilization) over() bool { return s.busy >= 1-1e-9 }

func (s utilization) max(t utilization) utilization {
	if t.busy > s.busy {
		return t
	}
	return s
}

func (m *model) notePeak(s utilization) { m.peak = m.peak.max(s) }

// named adds the LGM's name to that of a part of the grid, if there are several LGMs.
func (m *model) named(l scenario.LGM, part string) string {
	if len(m.grid.LGMs) > 1 {
		return part + " at " + l.Name
	}
	return part
}

// checkSender notes the time that an LGM spends on messages, if each job is one.
func (m *model) checkSender(l scenario.LGM, in flow) {
	if info, _ := policy.Lookup(m.policy.Grid); info.Family != policy.Grouping || m.policy.Granularity == 0 {
		m.notePeak(utilization{m.named(l, "the LGM's sender"), in.jobs * m.grid.Overhead})
	}
}

// siteUtilization is the busiest part of a site that is sent the flow.
func (m *model) siteUtilization(site grid.Site, inner split, in flow) utilization {
	mean, _ := m.policy.Moments()
	var most utilization
	for i, share := range inner.shares {
		most = most.max(utilization{site.PEs[i].Name, in.mi * mean * share / site.PEs[i].MIPS})
	}
	if inner.shares == nil {
		most = utilization{"the PEs of " + site.Name, in.mi * mean / scenario.MIPS(site)}
	}
	if site.Link.Bandwidth > 0 {
		most = most.max(utilization{"the link of " + site.Name, max(in.input, in.output) / site.Link.Bandwidth})
	}
	return most
}
