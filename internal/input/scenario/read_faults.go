package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

var (
	addPEKeys   = []string{"mips", "memory", "price", "watts"}
	addSiteKeys = []string{"pes", "latency", "bandwidth", "lgm"}
)

// step is an entry of `faults`, before its nodes are known.
type step struct {
	*value
	at float64
	do grid.Verb
}

func (r *reader) faults(v *value, sc *Scenario) []grid.Fault {
	steps := r.steps(v)
	if len(steps) == 0 {
		return nil
	}
	known := newNodeSet(&sc.Grid)
	type undo struct {
		do   grid.Verb
		node string
	}
	due := map[undo]bool{} // the verbs that would undo an earlier fault
	var faults []grid.Fault
	policies := map[string]policy.Settings{}
	for _, s := range steps {
		if s.do == grid.SetPolicy {
			faults = append(faults, r.policyChange(s, known, sc, policies)...)
			continue
		}
		if s.do == grid.Add {
			if sc.Workload.ETC != nil {
				r.fail(s.get("do"), "the matrix has no times for a new PE, so none can be added")
			}
			if f, ok := r.addition(s, known, &sc.Grid); ok {
				known.add(f.Site, f.LGM)
				faults = append(faults, f)
			}
			continue
		}
		f := r.fault(s)
		nodes := r.nodes(s.get("node"), known, "at "+units.FormatSeconds(s.at), s.do.Info().PEOnly)
		if len(faults)+len(nodes) > maxFaults {
			r.fail(s.value, "a scenario may have %d faults, counting one for each node", maxFaults)
			return nil
		}
		useful := !s.do.Undoes() || sc.Churn != nil && sc.Churn.Do.Info().Undo == s.do
		for _, f.Node = range nodes {
			faults = append(faults, f)
			useful = useful || due[undo{s.do, f.Node}]
			delete(due, undo{s.do, f.Node})
			due[undo{s.do.Info().Undo, f.Node}] = true
		}
		if !useful {
			r.note(s.value, "no earlier fault leaves anything for this %s to undo", s.do)
		}
	}
	return faults
}

// steps reads the entries that have a time, a verb and a node, and sorts them by time.
func (r *reader) steps(v *value) []step {
	var steps []step
	keys, verbs := []string{"at", "do", "node"}, append(grid.Verbs(), grid.SetPolicy)
	for _, verb := range verbs {
		keys = append(keys, verbKeys(verb)...)
	}
	for _, e := range r.entries(v, "faults, as in [{at: 5s, do: kill, node: site1/pe2}]") {
		r.section(e, keys...)
		s := step{
			value: e,
			at:    r.seconds(r.need(e, "at", "give the fault's time, as in `at: 5s`"), -1, 0, MaxSeconds),
			do:    choose(r, r.need(e, "do", "say what happens, as in `do: kill`"), "", verbs...),
		}
		if s.do != grid.SetPolicy && r.need(e, "node", "name whom it happens to, as in `node: site1/pe2`") == nil || s.at < 0 || s.do == "" {
			continue
		}
		for _, verb := range verbs {
			if verb != s.do {
				r.refuse(s.value, e.get("do"), "this needs `do: "+string(verb)+"`", verbKeys(verb)...)
			}
		}
		steps = append(steps, s)
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.at, b.at) })
	return steps
}

// verbKeys lists the keys that only this verb takes.
func verbKeys(verb grid.Verb) (keys []string) {
	switch verb {
	case grid.Add:
		return slices.Concat(addPEKeys, addSiteKeys)
	case grid.SetPolicy:
		return []string{"policy"}
	}
	for _, p := range verb.Info().Params {
		keys = append(keys, p.Name)
	}
	return keys
}

// fault reads all of a step but its nodes.
func (r *reader) fault(s step) grid.Fault {
	f, known := grid.Fault{At: s.at, Do: s.do}, len(r.errs)
	for _, p := range s.do.Info().Params {
		if p.Required {
			r.need(s.value, p.Name, "say "+p.Help)
		}
		switch {
		case p.Flag != nil:
			*p.Flag(&f) = r.flag(s.get(p.Name), false)
		case p.Time:
			*p.Number(&f) = r.seconds(s.get(p.Name), p.Min, p.Min, p.Max)
		default:
			*p.Number(&f) = r.number(s.get(p.Name), p.Min, p.Min, p.Max)
		}
	}
	if err := f.Normalize(); err != nil && len(r.errs) == known {
		r.fail(s.value, "%v", err)
	}
	return f
}

// addition reads a step that adds a PE or a site.
func (r *reader) addition(s step, known *nodeSet, g *Grid) (grid.Fault, bool) {
	node := s.get("node")
	siteName, own, isPE := strings.Cut(node.text, "/")
	if grid.CheckName(siteName) != nil || isPE && grid.CheckName(own) != nil {
		r.want(node, "the name of one new PE or site, such as site1/pe9 or site4")
		return grid.Fault{}, false
	}
	f := grid.Fault{At: s.at, Do: grid.Add, Node: node.text}
	site := known.sites[siteName]
	switch {
	case known.exists[node.text] && (site == nil || isPE || s.get("pes") != nil):
		r.fail(node, "%s exists already; `do: start` brings back a node that has gone, and `mips` adds a PE to a site", node.text)
		return f, false
	case site == nil && (isPE || s.get("pes") == nil && s.get("mips") != nil):
		r.fail(node, "there is no site %q at %s to add a PE to;%s a new site is added with `pes`", siteName, units.FormatSeconds(s.at), suggest(siteName, known.managers))
		return f, false
	case site == nil:
		r.refuse(s.value, nil, "a new site gives this for each of its `pes`", addPEKeys...)
		f.Site, f.LGM = r.site(s.value, siteName), r.lgmName(s.get("lgm"), g)
		return f, true
	}
	r.refuse(s.value, nil, "this is for a new site, and "+siteName+" exists; a new PE takes mips, memory, price and watts", addSiteKeys...)
	for n := len(site.pes) + 1; !isPE && known.exists[f.Node]; n++ {
		f.Node = siteName + "/pe" + strconv.Itoa(n)
	}
	pe := r.pe(s.value)
	pe.Name = f.Node
	f.Site, f.LGM = grid.Site{Name: siteName, Link: site.link, PEs: []grid.PE{pe}}, site.lgm
	return f, r.countPEs(s.value, 1)
}
