package sim

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// cause causes a fault and records it. One that does not apply, such as the kill of a dead node, does nothing.
func (t *twin) cause(f grid.Fault) {
	switch n := t.nodes[f.Node]; {
	case f.Do == grid.Add:
		if n != nil || !t.add(f) {
			return
		}
	case n == nil:
		return
	case f.Do == grid.SetPolicy:
		l := n.role.(*lgm)
		l.changes = append(l.changes, f.Policy)
		l.serve()
		return
	default:
		if w, ok := n.role.(*worker); ok {
			w.separate()
		}
		next, action := n.Apply(f.Do)
		if action != fault.Terminate { // its streams end in the state that it was in
			n.State = next
		}
		if action == fault.None { // a start that waits for a leave to end is recorded then
			return
		}
		n.act(action, &f)
	}
	t.out.Event(f.Event(t.now))
	if l, ok := t.nodes[f.Node].role.(*lgm); ok {
		l.serve()
	}
}

// add starts a new site with its PEs, or a new PE of a site that exists.
func (t *twin) add(f grid.Fault) bool {
	name, _ := grid.SplitName(f.Node)
	if t.nodes[name] == nil {
		home := max(0, slices.IndexFunc(t.lgms, func(l *lgm) bool { return l.name == f.LGM }))
		t.addSite(t.lgms[home], name, f.Site.Link).dialIn(t.startup)
	}
	s, ok := t.nodes[name].role.(*site)
	if !ok {
		return false
	}
	for _, w := range t.addWorkers(s, f.Site.PEs) {
		w.dialIn(t.startup)
	}
	return true
}
