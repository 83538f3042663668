package scenario

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/availability"
	"github.com/gridrig/gridrig/internal/input/filekind"
)

// stayUnit is for the times that a node stays up or down.
var stayUnit = unit{example: "time, as in `mean: 60s`", format: units.FormatSeconds, read: func(r *reader, v *value, _ usage) float64 {
	return r.seconds(v, 1, 1e-3, MaxSeconds)
}}

// churn reads random churn. A trace of it is no longer random, so it comes as the faults that it makes.
func (r *reader) churn(v *value, g *Grid) (*Churn, []grid.Fault) {
	if v.empty() {
		return nil, nil
	}
	r.section(v, "mtbf", "mttr", "trace", "nodes", "do")
	c := &Churn{Do: choose(r, v.get("do"), grid.Kill, grid.Kill, grid.Leave, grid.Freeze), Nodes: g.PENames()}
	known := newNodeSet(g)
	if nodes := v.get("nodes"); nodes != nil {
		c.Nodes = r.nodes(nodes, known, "at the start", false)
	}
	if file := v.get("trace"); file != nil {
		r.refuse(v, file, "churn.trace says when nodes are up, so this would have no effect", "mtbf", "mttr")
		return nil, r.churnTrace(v, c, known)
	}
	c.Up = r.stay(r.need(v, "mtbf", "give a node's mean time up, as in `mtbf: 60s`, or a table of when nodes were up as `trace`"))
	c.Down = r.stay(r.need(v, "mttr", "give a node's mean time down, as in `mttr: 5s`"))
	return c, nil
}

// stay reads a law of times. A time alone is the mean of an exponential one.
func (r *reader) stay(v *value) Dist {
	if v == nil || v.kind != table {
		return Dist{Law: Exponential, Mean: stayUnit.read(r, v, average)}
	}
	return r.dist(v, nil, stayUnit)
}

func writeStay(d Dist) *yamlNode {
	switch d.Law {
	case Exponential:
		return word(units.FormatSeconds(d.Mean))
	case Constant:
		return flow().word("dist", string(Constant)).seconds("mean", d.Mean)
	}
	return writeDist(d, stayUnit)
}

func writeChurn(c *Churn, g *Grid) *yamlNode {
	nodes := c.Nodes
	if slices.Equal(nodes, g.PENames()) {
		nodes = []string{"*/*"}
	}
	return block().add("mtbf", writeStay(c.Up)).add("mttr", writeStay(c.Down)).word("do", string(c.Do)).add("nodes", writeNames(nodes))
}

// churnTrace turns a table of when nodes were up into faults, in time order.
func (r *reader) churnTrace(section *value, c *Churn, known *nodeSet) (faults []grid.Fault) {
	v := section.get("trace")
	path := r.filePath(v)
	if v.invalid {
		return nil
	}
	nodes, err := availability.Read(path)
	if err != nil {
		r.fail(v, "%v", errors.Join(err, filekind.Misplaced(path, filekind.Uptimes)))
		return nil
	}
	for _, node := range r.tracedNodes(section, nodes, c.Nodes, known) {
		for i, at := range node.Changes {
			if at > MaxSeconds {
				r.fail(v, "%s changes %g s after the start, and the limit is %g; are the times in seconds?", node.Name, at, MaxSeconds)
				return nil
			}
			faults = append(faults, grid.Fault{At: at, Do: []grid.Verb{c.Do, c.Do.Info().Undo}[i%2], Node: node.Name})
		}
	}
	slices.SortStableFunc(faults, byTime)
	return faults
}

func byTime(a, b grid.Fault) int { return cmp.Compare(a.At, b.At) }

// tracedNodes matches a table's nodes to the grid's: by name, or in order if the table is of other machines.
func (r *reader) tracedNodes(section *value, nodes []availability.Node, chosen []string, known *nodeSet) []availability.Node {
	v := section.get("trace")
	ours := slices.IndexFunc(nodes, func(n availability.Node) bool { return known.exists[n.Name] })
	other := slices.IndexFunc(nodes, func(n availability.Node) bool { return !known.exists[n.Name] })
	switch {
	case ours >= 0 && other >= 0:
		name := nodes[other].Name
		r.fail(v, "the table names %s of this grid, but also %q, which is not in it;%s name only the grid's nodes, or none of them",
			nodes[ours].Name, clip(name), suggest(name, chosen))
		return nil
	case ours >= 0 && section.get("nodes") != nil:
		wanted := map[string]bool{}
		for _, name := range chosen {
			wanted[name] = true
		}
		if nodes = slices.DeleteFunc(nodes, func(n availability.Node) bool { return !wanted[n.Name] }); len(nodes) == 0 {
			r.fail(section.get("nodes"), "the table has none of these nodes")
		}
	case ours < 0 && len(chosen) > 0:
		n := min(len(nodes), len(chosen))
		r.note(v, "the table's nodes are not the grid's, so they are matched in order, %q to %s and so on: %d of the table's %d, and of the grid's %d",
			clip(nodes[0].Name), chosen[0], n, len(nodes), len(chosen))
		nodes = nodes[:n]
		for i := range nodes {
			nodes[i].Name = chosen[i]
		}
	case ours < 0:
		return nil
	}
	return nodes
}
