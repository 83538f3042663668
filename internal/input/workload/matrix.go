package workload

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/mapping"
	"github.com/gridrig/gridrig/internal/input/filekind"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

func fromMatrix(sc *scenario.Scenario) (*Workload, error) {
	u := &sc.Workload.Users[0]
	machines := sc.Grid.CountPEs()
	rows, notes, err := readRows(sc.Workload.ETC, machines)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", sc.Workload.ETC.Origin, err)
	}
	w := &Workload{Batch: true, Jobs: int64(len(rows)), columns: sc.Grid.PENames()}
	w.Notes = slices.DeleteFunc(notes, func(note string) bool { return slices.Contains(sc.Notes, note) })

	// A task has no length of its own. Its mean time on a PE of mean speed stands in for one.
	meanMIPS := sc.Grid.MIPS() / float64(machines)
	lengths := make([]float64, len(rows))
	for t, row := range rows {
		mi := min(stat.Mean(row.Base, nil)*meanMIPS, grid.MaxMI)
		lengths[t] = mi
		w.MeanMI += mi / float64(len(rows))
		w.MeanSquareMI += mi * mi / float64(len(rows))
	}
	w.MeanWork = w.MeanMI
	w.Users = []User{{Name: u.Name, MeanMI: w.MeanMI, MeanSquareMI: w.MeanSquareMI}}
	w.open = func(seed uint64) source {
		t, lgm, draws := 0, sc.Grid.LGMIndex(u.LGM), newDraws(u, seed)
		return func(a *Arrival) bool {
			if t == len(rows) {
				return false
			}
			a.LGM, a.Job.User, a.Job.MI, a.Job.Times = lgm, u.Name, lengths[t], &rows[t]
			draws.fill(&a.Job.JobSpec)
			t++
			return true
		}
	}
	return w, nil
}

func readRows(files *scenario.ETC, pes int) ([]grid.Times, []string, error) {
	// The grid is not taken as the width of a file that shows none: a wrong guess would fold it into other rows.
	base, notes, err := readMatrix(files.Path, files.Machines)
	if err != nil {
		return nil, nil, err
	}
	if base.Machines != pes {
		return nil, nil, fmt.Errorf("the matrix has %d machines but the grid has %d PEs; each machine is one PE", base.Machines, pes)
	}
	rows := make([]grid.Times, base.Tasks)
	for t := range rows {
		rows[t].Base = base.Row(t)
	}
	if files.Spread == "" {
		return rows, notes, nil
	}
	spread, more, err := readMatrix(files.Spread, pes)
	if err != nil {
		return nil, nil, fmt.Errorf("its spread: %w", err)
	}
	if spread.Tasks != base.Tasks {
		return nil, nil, fmt.Errorf("the matrix has %d tasks, but its spread %s has %d", base.Tasks, files.Spread, spread.Tasks)
	}
	for t := range rows {
		rows[t].Spread = spread.Row(t)
	}
	return rows, append(notes, more...), nil
}

func readMatrix(path string, machines int) (mapping.Matrix, []string, error) {
	m, notes, err := filekind.ReadMatrix(path, machines)
	if err != nil {
		return m, nil, err
	}
	if i := slices.IndexFunc(m.Times, func(seconds float64) bool { return seconds > grid.MaxMI }); i >= 0 {
		return m, nil, fmt.Errorf("%s: task %d takes %g s on machine %d, and a run's limit is %g; only `gridrig map` can forbid a pair",
			path, i/m.Machines+1, m.Times[i], i%m.Machines+1, grid.MaxMI)
	}
	return m, notes, nil
}
