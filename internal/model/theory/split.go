package theory

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// split is how one manager divides its jobs.
type split struct {
	shares []float64 // of each child, in the order given; nil if not fixed
	random bool      // each child's arrivals are Poisson if the manager's are
	bands  []float64 // under sita, the share of the work in jobs too short for each child; its share is then of the work
}

// part is what a child gets of the traffic.
func (s split) part(in traffic, child int) traffic {
	share := s.shares[child]
	if s.bands == nil {
		return traffic{in.times(share), in.lengths}
	}
	band, jobs := in.lengths.band(s.bands[child], s.bands[child]+share)
	out := in.times(jobs)
	out.mi, out.squareMI = in.mi*share, out.jobs*band.meanSquare
	return traffic{out, band}
}

// splitOf asks the very router that the manager would use, so the two cannot disagree.
func splitOf(s policy.Settings, tier policy.Tier, offered float64, children []*policy.Child) split {
	if s.Plans(tier) || s.PicksPE() || s.Holds(tier) {
		return split{}
	}
	places := ranking.Order(len(children), func(a, b int) int { return grid.CompareNames(children[a].Name, children[b].Name) })
	sorted := make([]*policy.Child, len(children))
	for k, i := range places {
		sorted[k] = children[i]
	}

	s.Offered = offered
	router := policy.NewRouter(s, tier)
	router.Reset(sorted)
	info, _ := policy.Lookup(s.Name(tier))
	out := split{shares: make([]float64, len(children)), random: info.Independent || len(children) == 1}
	if _, _, banded := router.Band(0); banded && len(children) > 1 {
		out.bands, out.random = make([]float64, len(children)), true
		for k, i := range places {
			from, to, _ := router.Band(k)
			out.bands[i], out.shares[i] = from, to-from
		}
		return out
	}
	shares := router.Shares()
	if shares == nil {
		return split{}
	}
	for k, i := range places {
		out.shares[i] = shares[k]
	}
	return out
}

func siteChildren(sites []grid.Site) []*policy.Child {
	children := make([]*policy.Child, len(sites))
	for i, site := range sites {
		children[i] = &policy.Child{Name: site.Name, PEs: site.PEs, MIPS: scenario.MIPS(site), Link: site.Link}
	}
	return children
}

func peChildren(site grid.Site) []*policy.Child {
	children := make([]*policy.Child, len(site.PEs))
	for i, pe := range site.PEs {
		children[i] = &policy.Child{Name: pe.Name, PEs: site.PEs[i : i+1], MIPS: pe.MIPS}
	}
	return children
}
