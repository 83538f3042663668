package theory

import (
	"cmp"
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// withFaults amends the answer for the grid at the start. Scripted faults come
// to an end, so whether queues grow for ever depends on the grid that they leave.
func withFaults(start Answer, sc *scenario.Scenario, w *workload.Workload) Answer {
	last := after(sc.Grid, sc.Faults, w.Span)
	changed := *sc
	for _, c := range sc.PolicyChanges(sc.Grid.LGMs[0].Name) {
		if c.At <= w.Span {
			changed.Policy = c.Settings
		}
	}
	end := solveOn(last, &changed, w, churnUtilization(&last, &changed, w))

	answer := start
	answer.Stable, answer.Unproven = end.Stable, end.Stable
	answer.Note = end.Note + "; rates are those of the grid at the start"
	switch {
	case !end.Stable && start.Stable:
		answer.Warning = "with its faults, " + end.Warning
	case end.Stable && !start.Stable:
		answer.Warning = "until faults change the grid, " + start.Warning
	}
	return answer
}

// after is the grid that the faults up to a time leave in service. An LGM that
// is lost takes nothing away, since its sites may move to another.
func after(g scenario.Grid, faults []grid.Fault, until float64) scenario.Grid {
	states, factors := map[string]fault.State{}, map[string]float64{}
	g.LGMs = slices.Clone(g.LGMs)
	for i := range g.LGMs {
		g.LGMs[i].Sites = slices.Clone(g.LGMs[i].Sites)
	}
	for _, f := range faults {
		if f.At > until {
			break
		}
		state, action := states[f.Node].Apply(f.Do)
		if state.Restart { // a leave ends within the grace
			state, action = state.Exit()
		}
		switch states[f.Node] = state; {
		case f.Do == grid.Add:
			add(&g, f)
		case action == fault.SetSpeed || action == fault.Boot:
			factors[f.Node] = f.Factor
		}
	}

	for _, l := range g.LGMs {
		for i, site := range l.Sites {
			l.Sites[i].PEs = nil
			for _, pe := range site.PEs {
				if pe.MIPS /= cmp.Or(factors[pe.Name], 1); states[site.Name].Healthy() && states[pe.Name].Healthy() {
					l.Sites[i].PEs = append(l.Sites[i].PEs, pe)
				}
			}
		}
	}
	return g
}

func add(g *scenario.Grid, f grid.Fault) {
	for _, l := range g.LGMs {
		if i := slices.IndexFunc(l.Sites, func(s grid.Site) bool { return s.Name == f.Site.Name }); i >= 0 {
			l.Sites[i].PEs = slices.Concat(l.Sites[i].PEs, f.Site.PEs)
			return
		}
	}
	home := &g.LGMs[max(0, g.LGMIndex(f.LGM))]
	home.Sites = append(home.Sites, f.Site)
}

// churnUtilization sets the load against the speed that is up on average. It leaves
// out what might overstate the utilization: jobs that may be rejected for their
// memory, and frozen site managers, whose PEs work on.
func churnUtilization(g *scenario.Grid, sc *scenario.Scenario, w *workload.Workload) utilization {
	churn := sc.Churn
	if churn == nil {
		return utilization{}
	}
	lost := map[string]float64{}
	for _, node := range churn.Nodes {
		if _, pe := grid.SplitName(node); pe != "" || churn.Do != grid.Freeze {
			lost[node] = churn.Down.Mean / (churn.Up.Mean + churn.Down.Mean)
		}
	}
	mips, mi := 0.0, 0.0
	for _, site := range g.Sites() {
		for _, pe := range site.PEs {
			mips += pe.MIPS * (1 - lost[site.Name]) * (1 - lost[pe.Name])
		}
	}
	c := classify(g, sc, w)
	for _, f := range slices.Concat(c.flows[:len(c.memories)]...) {
		mi += f.mi
	}
	stretch, _ := sc.Policy.Moments()
	return utilization{"the PEs that are up", mi * stretch / mips}
}
