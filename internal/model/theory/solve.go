package theory

import (
	"slices"

	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// Solve answers a scenario, whose load is w.
func Solve(sc *scenario.Scenario, w *workload.Workload) Answer {
	answer := solveOn(sc.Grid, sc, w, utilization{})
	if w.Batch || len(sc.Faults) == 0 && sc.Churn == nil {
		return answer
	}
	return withFaults(answer, sc, w)
}

// solveOn answers as if the grid were g throughout, and one of its parts at the given utilization.
func solveOn(g scenario.Grid, sc *scenario.Scenario, w *workload.Workload, known utilization) Answer {
	m := model{
		policy: w.Policy(sc),
		grid:   g,
		load:   Load{Rate: w.Rate, MeanMI: w.MeanMI, MeanSquareMI: w.MeanSquareMI},
		batch:  w.Batch,
		laws:   w.Laws(sc),
		known:  known,
	}
	m.policy.Offered = w.Offered
	if m.severalLaws() {
		m.priorities = priorityClasses(sc.Workload.Users, w.Users)
	}
	if w.Rigid {
		m.declineMoves("jobs take several PEs at once")
		m.load.MeanMI = w.MeanWork // the flows below count one PE's part, so any overload that they show is certain
		m.known = m.known.max(utilization{"the PEs together", w.Offered / g.MIPS()})
	}
	m.admit(classify(&g, sc, w))

	switch {
	case w.Workflows:
		m.decline("tasks wait for their parents")
	case sc.Workload.Trace != nil:
		m.decline("the jobs come from a trace")
	case slices.ContainsFunc(sc.Workload.Users, func(u scenario.User) bool { return u.Arrivals != scenario.Poisson }):
		m.decline("arrivals are not Poisson")
	case !w.Poisson:
		m.decline("job lengths are listed, not drawn")
	}
	if len(sc.Faults) > 0 || sc.Churn != nil {
		m.decline("faults change the grid")
	}
	if w.Uneven {
		m.caveats = append(m.caveats, "some users stop before others, and these figures hold only while all are sending")
	}
	if len(g.LGMs) > 1 && (m.policy.Grid == "sqrt" || m.policy.Site == "sqrt") {
		m.caveats = append(m.caveats, "with several LGMs sqrt measures its load, so its split only comes near this one")
	}
	return m.solve()
}
