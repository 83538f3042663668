package faultplan

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// Observed is what really happened to a grid.
type Observed struct {
	// Scenario is the run's, with the faults that happened in place of its script and its
	// churn, and with the times that its nodes took to return.
	Scenario *scenario.Scenario
	// Unscripted are the deaths, leaves, outages and changes of policy that the run's scenario did not ask for.
	Unscripted []grid.Fault
	Notes      []string // what a scenario cannot express
}

// Observe turns the events of a real run or a recording into faults. sc has the grid and the policy as
// they were at time 0, and end is when the events stop. Whatever the managers concluded that no fault
// on record explains is taken for a fault too: the one that makes the twin conclude the same.
func Observe(sc *scenario.Scenario, events []grid.Event, end float64) Observed {
	events = slices.SortedStableFunc(slices.Values(events), func(a, b grid.Event) int { return cmp.Compare(a.Time, b.Time) })
	observed := *sc
	// The first pass measures how long returns take, which the second needs to date the unscripted ones.
	first := observe(sc, events, end)
	e := &observed.Emulation
	e.Startup, e.Reconnect = median(first.startups, e.Speedup, e.Startup), median(first.reconnects, e.Speedup, e.Reconnect)
	o := observe(&observed, events, end)
	observed.Faults, observed.Churn = o.faults, nil
	return Observed{&observed, o.unscripted, o.notes}
}

// median is in real time, to the microsecond.
func median(samples []float64, speedup float64, fallback time.Duration) time.Duration {
	if len(samples) == 0 {
		return fallback
	}
	slices.Sort(samples)
	return time.Duration(samples[len(samples)/2] / speedup * 1e9).Round(time.Microsecond)
}

// observer follows the state of every node through a run's events.
type observer struct {
	sc      *scenario.Scenario
	nodes   map[string]*observedNode
	awaited []awaited             // by deadline
	newSite map[string]grid.Event // the joining of each site that has had no PE yet
	ahead   []grid.Event          // those after the present one

	timeout, startup, reconnect float64 // the scenario's, in model seconds

	faults, unscripted   []grid.Fault
	notes                []string
	startups, reconnects []float64 // how long PEs took to join again
}

type observedNode struct {
	name     string
	parent   *observedNode // nil for an LGM
	children []*observedNode
	fault.State
	network grid.Degradation // of its last degrade

	inferred   bool    // no script put it out of service, so there may be no event for what brings it back
	troubled   float64 // when a fault last changed its state
	returned   float64 // when it was last started, thawed or healed
	booted     bool    // that was a start
	joined     float64
	wentDown   float64 // when it was last killed or began to leave
	unreported int     // scripted kills and leaves of which its manager has yet to tell
	lastFault  float64

	mips, factor float64 // of a PE: at first, and its announced slowdown
	packed       bool
	policy       policy.Settings         // of an LGM
	script       []scenario.PolicyChange // those that it has yet to take up
}

func (n *observedNode) lgm() *observedNode {
	for n.parent != nil {
		n = n.parent
	}
	return n
}

// awaited is a manager that has just come back, whose children should follow.
type awaited struct {
	node  *observedNode
	since float64
}

func observe(sc *scenario.Scenario, events []grid.Event, end float64) *observer {
	o := &observer{sc: sc, nodes: map[string]*observedNode{}, newSite: map[string]grid.Event{}}
	o.timeout, o.startup, o.reconnect = o.model(sc.Emulation.Timing.Timeout), o.model(sc.Emulation.Startup), o.model(sc.Emulation.Reconnect)
	for _, l := range sc.Grid.LGMs {
		n := o.addNode(l.Name, nil)
		n.policy, n.script = sc.Policy, sc.PolicyChanges(l.Name)
		for _, site := range l.Sites {
			o.addSite(site, l.Name)
		}
	}
	for i, e := range events {
		o.ahead = events[i+1:]
		o.checkAwaited(e.Time)
		o.event(e)
	}
	o.checkAwaited(end)
	for _, list := range [][]grid.Fault{o.faults, o.unscripted} {
		slices.SortStableFunc(list, func(a, b grid.Fault) int { return cmp.Compare(a.At, b.At) })
	}
	return o
}

func (o *observer) model(d time.Duration) float64 { return d.Seconds() * o.sc.Emulation.Speedup }

func (o *observer) addNode(name string, parent *observedNode) *observedNode {
	n := &observedNode{name: name, parent: parent, troubled: math.Inf(-1), returned: math.Inf(-1), factor: 1}
	if o.nodes[name] = n; parent != nil {
		parent.children = append(parent.children, n)
	}
	return n
}

// addSite takes in a new site, or new PEs of a known one.
func (o *observer) addSite(site grid.Site, lgm string) {
	manager := o.nodes[site.Name]
	if manager == nil {
		manager = o.addNode(site.Name, o.lgm(lgm))
	}
	for worker := range slices.Chunk(site.PEs, o.sc.Emulation.PEsPerWorker) {
		for _, pe := range worker {
			n := o.addNode(pe.Name, manager)
			n.mips, n.packed = pe.MIPS, len(worker) > 1
		}
	}
}

func (o *observer) lgm(name string) *observedNode {
	if n := o.nodes[name]; n != nil && n.parent == nil {
		return n
	}
	return o.nodes[o.sc.Grid.LGMs[0].Name]
}

func (o *observer) event(e grid.Event) {
	n, verb := o.nodes[e.Node], grid.Verb(e.Kind)
	switch {
	case verb == grid.Add:
		o.scriptedAdd(e)
	case n == nil:
		o.newcomer(e)
	case verb == grid.SetPolicy:
		o.policyChange(n, e)
	case verb.IsFault():
		o.onRecord(n, e)
	case e.Kind == grid.Unreachable || e.Kind == grid.Reachable:
		o.outage(n, e)
	case n.parent == nil: // clients see more of an LGM than its peers do
	case e.Kind == grid.Joined:
		o.joined(n, e)
	case e.Kind == grid.Changed:
		o.speed(n, e)
	case e.Kind != grid.Dead && e.Kind != grid.Left:
	case e.LGM != "" && e.LGM != n.lgm().name: // its site has moved on, and the LGM that it left is late to notice
	case o.reportIsPending(n, e.Time):
		n.unreported--
	case !o.explained(n, e.Time):
		o.lost(n, e)
	}
}

// onRecord takes a fault that has an event of its own.
func (o *observer) onRecord(n *observedNode, e grid.Event) {
	f := e.Fault()
	if f.Do == grid.Start && !n.Down && !n.Leaving { // it must have ended unseen, since it could be started
		o.infer(n, grid.Kill, f.At)
	}
	if n.troubled+o.timeout < f.At {
		n.unreported = 0
	}
	if f.Do == grid.Leave || f.Do == grid.Kill {
		n.unreported++
	}
	healthy := n.Healthy()
	if f = o.do(n, f); healthy && !n.Healthy() && e.LGM != "" {
		o.unscripted = append(o.unscripted, f) // someone asked an LGM for it; a script's events name none
		n.inferred = n.parent != nil
	}
}

// do records a fault, and no earlier than the node's last one.
func (o *observer) do(n *observedNode, f grid.Fault) grid.Fault {
	f.Node, f.At = n.name, max(n.lastFault, math.Round(f.At*1e6)/1e6)
	n.lastFault, o.faults = f.At, append(o.faults, f)
	before := n.State
	action, _ := n.Do(f.Do)
	if n.Restart { // no event marks the end of a leave, so how long the start then takes is unknown
		n.State, n.returned, n.factor = fault.State{}, math.Inf(-1), 1
	} else if n.Healthy() && !before.Healthy() {
		n.returned, n.booted = f.At, action == fault.Boot
	}
	if action == fault.Degrade {
		n.network = f.Degradation
	}
	if before.Degraded && !n.Degraded && o.mayBreak(n.network) {
		n.troubled = f.At
	}
	if before.Degraded = n.Degraded; n.State != before {
		n.troubled, n.inferred = f.At, n.inferred && !n.Healthy()
	}
	if action == fault.Boot {
		n.factor = 1
	} else if action == fault.SetSpeed && !f.Silent {
		n.factor = f.Factor
	}
	if action == fault.Terminate || action == fault.Drain {
		n.wentDown = f.At
	}
	return f
}
