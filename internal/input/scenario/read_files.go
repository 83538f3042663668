package scenario

import (
	"strconv"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/etcmatrix"
	"github.com/gridrig/gridrig/internal/input/filekind"
	"github.com/gridrig/gridrig/internal/input/simgrid"
	"github.com/gridrig/gridrig/internal/input/trace"
)

// platformSites reads the SimGrid file that v names.
func (r *reader) platformSites(v *value, path string) []grid.Site {
	if v.invalid {
		return nil
	}
	p, err := simgrid.Read(path)
	if err != nil {
		r.fail(v, "%v", filekind.Explain(path, filekind.Platform, err))
		return nil
	}
	r.notes = append(r.notes, p.Notes...)
	for _, site := range p.Sites {
		if site.Name == defaultLGM {
			r.fail(v, "the platform has a site named %q, which is the LGM's name", site.Name)
		}
		r.countPEs(v, len(site.PEs))
	}
	return p.Sites
}

// matrixSites makes the grid of a scenario that has only a matrix: a PE for each machine.
func (r *reader) matrixSites(workload *value) []grid.Site {
	v := workload.get("etc")
	machines := int(r.integer(workload.get("machines"), 0, 1, etcmatrix.MaxMachines))
	if path := r.filePath(v); machines == 0 && len(r.errs) == 0 {
		m, notes, err := filekind.ReadMatrix(path, 0)
		if err != nil {
			r.fail(v, "%v", err)
			return nil
		}
		machines, r.notes = m.Machines, append(r.notes, notes...)
	}
	if !r.countPEs(v, machines) {
		return nil
	}
	site := grid.Site{Name: "site1"}
	for i := range machines {
		site.PEs = append(site.PEs, grid.PE{Name: "site1/pe" + strconv.Itoa(i+1), MIPS: matrixMIPS, Price: 1})
	}
	return []grid.Site{site}
}

func (r *reader) matrix(v *value, g *Grid) *ETC {
	m := &ETC{
		Path:     r.filePath(v.get("etc")),
		Origin:   r.origin(v.get("etc")),
		Machines: int(r.integer(v.get("machines"), 0, 1, etcmatrix.MaxMachines)),
		Spread:   r.filePath(v.get("spread")),
	}
	if pes := g.CountPEs(); r.gridOK && m.Machines != 0 && m.Machines != pes {
		r.fail(v.get("machines"), "the matrix has %d machines but the grid has %d PEs; each machine is one PE", m.Machines, pes)
	}
	return m
}

func (r *reader) trace(v *value, g *Grid) *Trace {
	t := trace.Options{
		ReferenceMIPS: r.referenceMIPS(v, g),
		Parallel:      choose(r, v.get("parallel"), trace.Split, trace.Split, trace.Merge, trace.Skip, trace.Rigid),
		Columns:       r.columns(v.get("columns")),
		Dependencies:  r.flag(v.get("dependencies"), false),
		First:         r.integer(v.get("from_job"), 0, 1, MaxJobs),
		From:          r.seconds(v.get("from_time"), 0, 0, MaxSeconds),
		To:            r.seconds(v.get("to_time"), 0, 1e-3, MaxSeconds),
	}
	t.Last = r.integer(v.get("to_job"), 0, max(t.First, 1), MaxJobs)
	if t.To != 0 && t.To <= t.From {
		r.want(v.get("to_time"), "a time after from_time")
	}
	return &Trace{r.filePath(v.get("trace")), r.origin(v.get("trace")), t}
}

// columns reads what a table's columns mean.
func (r *reader) columns(v *value) map[string]string {
	if v.empty() {
		return nil
	}
	if v.kind != table {
		r.want(v, "the names of the table's columns, as in {runtime: Elapsed, submit: Queued}")
		return nil
	}
	columns := map[string]string{}
	for _, item := range v.items {
		if err := trace.CheckColumnKey(item.key); err != nil {
			r.fail(item, "%v", err)
		} else if item.kind != cleared {
			columns[item.key] = r.label(item, "")
		}
	}
	return columns
}
