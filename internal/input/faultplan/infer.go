package faultplan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// infer records a fault that no event names.
func (o *observer) infer(n *observedNode, verb grid.Verb, at float64) {
	healthy := n.Healthy()
	if f := o.do(n, grid.Fault{At: at, Do: verb}); healthy {
		o.unscripted = append(o.unscripted, f)
	}
	n.inferred = !n.Healthy()
}

// explained reports whether a fault of the node or of its manager accounts for the loss of the stream between them.
func (o *observer) explained(n *observedNode, at float64) bool {
	return slices.ContainsFunc([]*observedNode{n, n.parent}, func(m *observedNode) bool {
		return !m.Healthy() || m.Degraded && o.mayBreak(m.network) || m.troubled > n.joined && at < m.troubled+o.timeout
	})
}

// mayBreak reports whether a bad network can keep a stream silent for the timeout, with another like it at the other end.
func (o *observer) mayBreak(d grid.Degradation) bool {
	return d.Loss > 0 || 2*(d.Delay+d.Jitter)+o.model(o.sc.Emulation.Timing.Heartbeat) >= o.timeout
}

// reportIsPending reports whether a scripted fault has just ended a node, and its manager has not said so yet.
// Under fast churn, news of the node's earlier lives may still come.
func (o *observer) reportIsPending(n *observedNode, at float64) bool {
	return n.unreported > 0 && at < n.troubled+o.timeout
}

func (o *observer) lost(n *observedNode, e grid.Event) {
	switch {
	case e.Kind == grid.Left:
		o.infer(n, grid.Leave, e.Time)
	case strings.HasPrefix(e.Detail, grid.Silent): // a partition looks the same from outside
		o.infer(n, grid.Freeze, max(n.joined, e.Time-o.timeout))
	default:
		o.infer(n, grid.Kill, e.Time)
	}
}

func (o *observer) joined(n *observedNode, e grid.Event) {
	if e.Time == 0 {
		return
	}
	if home := o.nodes[e.LGM]; home != nil && n.mips == 0 && home != n.parent {
		n.parent.children = slices.DeleteFunc(n.parent.children, func(c *observedNode) bool { return c == n })
		n.parent, home.children = home, append(home.children, n)
	}
	switch {
	case n.Down && o.reportIsPending(n, e.Time):
	case n.Down || n.Leaving && n.inferred:
		o.infer(n, grid.Start, e.Time-o.startup)
		n.returned = math.Inf(-1) // a date worked out from the setting is no measure of it
	case n.Silent() && n.inferred:
		if n.Cut {
			o.infer(n, grid.Heal, e.Time-o.reconnect)
		}
		if n.Frozen {
			o.infer(n, grid.Thaw, e.Time-o.reconnect)
		}
		n.returned = math.Inf(-1)
	}
	if n.mips == 0 {
		o.awaited = append(o.awaited, awaited{n, e.Time})
	} else {
		o.measure(n, e.Time)
		o.speed(n, e)
	}
	n.joined = e.Time
}

// measure notes how long a PE took to join after its own return, or that of a manager above it.
func (o *observer) measure(pe *observedNode, at float64) {
	last := pe
	for n := pe; n != nil; n = n.parent {
		if n.Degraded {
			return // the twin adds the network's delays itself
		}
		if n.troubled > last.troubled {
			last = n
		}
	}
	switch {
	case last.returned <= pe.joined || !last.Healthy() || last.packed:
	case last.booted:
		o.startups = append(o.startups, at-last.returned)
	default:
		o.reconnects = append(o.reconnects, at-last.returned)
	}
}

// speed notes a speed that no slow fault on record accounts for.
func (o *observer) speed(n *observedNode, e grid.Event) {
	factor := n.mips / e.Value
	switch {
	case e.Value == 0 || math.Abs(factor/n.factor-1) < 1e-6:
	case factor >= 1 && factor <= grid.MaxSlowdown:
		o.do(n, grid.Fault{At: e.Time, Do: grid.Slow, FaultSettings: grid.FaultSettings{Factor: factor}})
	default:
		n.factor = factor
		o.notes = append(o.notes, fmt.Sprintf("%s came back with %g MIPS, which a scenario cannot express; the twin keeps its %g", n.name, e.Value, n.mips))
	}
}

// checkAwaited takes for dead the children that did not follow their manager back. They were lost
// while it was away, when nobody could report it.
func (o *observer) checkAwaited(now float64) {
	for ; len(o.awaited) > 0 && o.awaited[0].since+o.timeout < now; o.awaited = o.awaited[1:] {
		manager, since := o.awaited[0].node, o.awaited[0].since
		for _, n := range manager.children {
			delayed := n.Degraded || manager.Degraded
			if manager.Healthy() && manager.troubled <= since && n.Healthy() && !delayed && n.joined < manager.lastReturn() && n.troubled < since {
				o.infer(n, grid.Kill, since)
			}
		}
	}
}

// lastReturn is a time that no child's joining of a manager's present process can precede.
func (n *observedNode) lastReturn() float64 {
	if n.parent == nil { // its sites may find it before its client does
		return n.wentDown
	}
	return n.joined
}

// outage takes a client's report that it has lost its LGM, or found it again.
func (o *observer) outage(n *observedNode, e grid.Event) {
	switch {
	case e.Kind == grid.Unreachable:
		// A client dates a silence from the last message, which may come before the fault that is on record.
		if !n.Healthy() || n.troubled > n.joined && e.Time < n.troubled+o.timeout || o.scriptedSoon(n, e.Time) {
			return
		}
		if e.Detail == grid.Silent {
			o.infer(n, grid.Freeze, e.Time)
		} else {
			o.infer(n, grid.Kill, e.Time)
		}
	case n.Frozen && n.inferred && e.Detail != grid.Restarted:
		o.infer(n, grid.Thaw, e.Time)
	case n.Down || n.inferred:
		if !n.Down {
			o.infer(n, grid.Kill, e.Time-o.startup)
		}
		o.infer(n, grid.Start, e.Time-o.startup)
		n.returned = math.Inf(-1)
	}
	if e.Kind == grid.Reachable {
		n.joined = e.Time
	}
	if e.Detail == grid.Restarted {
		o.awaited = append(o.awaited, awaited{n, e.Time})
	}
}

func (o *observer) scriptedAdd(e grid.Event) {
	i := slices.IndexFunc(o.sc.Faults, func(f grid.Fault) bool { return f.Do == grid.Add && f.Node == e.Node })
	if i >= 0 && o.nodes[e.Node] == nil { // or else its joining will describe it
		f := o.sc.Faults[i]
		f.At = e.Time
		n := o.add(f)
		n.returned, n.troubled, n.booted = e.Time, e.Time, true
	}
}

// newcomer adds a PE that nobody announced. A scenario's site needs a PE, so a new site waits for its first.
func (o *observer) newcomer(e grid.Event) {
	site, pe := grid.SplitName(e.Node)
	if e.Kind != grid.Joined {
		return
	}
	if pe == "" {
		o.newSite[site] = e
		return
	}
	f := grid.Fault{At: e.Time - o.startup, Do: grid.Add, Node: e.Node, Site: grid.Site{Name: site, PEs: []grid.PE{e.PE()}}}
	if manager := o.nodes[site]; manager != nil {
		f.At = max(f.At, manager.lastFault)
	} else {
		f.Node, f.Site.Link, f.LGM = site, o.newSite[site].Link(), o.lgm(e.LGM).name
	}
	o.add(f).joined = e.Time
	o.nodes[e.Node].joined = e.Time
}

func (o *observer) add(f grid.Fault) *observedNode {
	o.addSite(f.Site, f.LGM)
	n := o.nodes[f.Node]
	at := o.do(n, f).At
	for _, pe := range f.Site.PEs {
		o.nodes[pe.Name].lastFault = at
	}
	return n
}

func (o *observer) policyChange(n *observedNode, e grid.Event) {
	next, err := n.policy.After(e)
	if err != nil {
		o.notes = append(o.notes, fmt.Sprintf("the change of policy to %q could not be read: %v", e.Detail, err))
		return
	}
	change := n.policy.ChangeTo(next)
	if n.policy = next; len(change) == 0 {
		return
	}
	f := o.do(n, grid.Fault{At: e.Time, Do: grid.SetPolicy, Policy: change})
	asked := func(c scenario.PolicyChange) bool { return c.At <= e.Time+o.timeout && len(c.ChangeTo(next)) == 0 }
	if i := slices.IndexFunc(n.script, asked); i >= 0 {
		n.script = n.script[i+1:]
	} else {
		o.unscripted = append(o.unscripted, f)
	}
}

// scriptedSoon reports whether a fault of the node is on record within a timeout of the present event.
func (o *observer) scriptedSoon(n *observedNode, now float64) bool {
	for _, e := range o.ahead {
		if e.Time > now+o.timeout {
			break
		}
		if e.Node == n.name && fault.TakesDown(grid.Verb(e.Kind)) {
			return true
		}
	}
	return false
}
