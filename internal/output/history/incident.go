// Package history follows a run's events. It tells causes, such as a kill, from their
// consequences, such as the death that a manager then records, and it knows which PEs are in service.
package history

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// Incident is an event that no earlier one explains: a fault, a change of policy,
// or a death, return or outage that nobody scripted.
type Incident struct {
	grid.Event
	Notice float64 // how long a manager or the client took to notice a fault; NaN if none did
}

// Scripted reports whether the incident is a fault that gridrig caused.
func (i *Incident) Scripted() bool { return grid.Verb(i.Kind).IsFault() }

// TakesDown reports whether the incident takes its node out of service.
func (i *Incident) TakesDown() bool { return takesDown(i.Kind) }

// String names the incident: kill site1, site1/pe2 dead, policy sed.
func (i *Incident) String() string {
	switch {
	case i.Kind == string(grid.SetPolicy):
		s, err := policy.Defaults().After(i.Event)
		if err != nil {
			return "policy " + i.Detail
		}
		return "policy " + NameOf(s)
	case i.Kind == string(grid.Slow) && i.Value > 0:
		return fmt.Sprintf("slow %s × %g", i.Node, i.Value)
	case i.Kind == string(grid.Degrade):
		return fmt.Sprintf("degrade %s (%s)", i.Node, i.Settings())
	case i.Scripted():
		return i.Kind + " " + i.Node
	}
	return i.Node + " " + i.Kind
}

// Settings are those of a fault, as in delay 40ms, loss 0.02.
func (i *Incident) Settings() string {
	settings, _, _ := strings.Cut(i.Detail, ", seed ")
	return figure.Label(settings)
}

// NameOf is the PolicyName of some settings.
func NameOf(s policy.Settings) string {
	return PolicyName(s.Label(policy.GridTier), s.Label(policy.SiteTier), Variant(s))
}

// PolicyName names a policy: sed, or sed/jsq where the tiers differ, and then its Variant in brackets.
func PolicyName(grid, site, variant string) string {
	if site != "" && site != grid {
		grid += "/" + site
	}
	if variant != "" {
		grid += " (" + variant + ")"
	}
	return grid
}

// Variant lists the settings that make a policy a different one from its name alone, such as discipline srpt.
func Variant(s policy.Settings) string {
	const longestValue = 40
	var parts []string
	for _, p := range s.Changed() {
		if p.Original || p.Derived || !s.Reads(p) || p.Key == "script" || p.Key == "source" { // a script's file is in its name
			continue
		}
		if value := p.String(); len(value) <= longestValue {
			parts = append(parts, p.Key+" "+value)
		} else {
			parts = append(parts, p.Key+" as in the scenario")
		}
	}
	return strings.Join(parts, ", ")
}

func isGone(kind string) bool { return kind == grid.Dead || kind == grid.Left }

func takesDown(kind string) bool {
	return isGone(kind) || kind == grid.Unreachable || fault.TakesDown(grid.Verb(kind))
}

// Sort puts events into the order that a Tracker needs. A simulated manager
// may notice a fault in the same instant, so faults come first among equals.
func Sort(events []grid.Event) {
	rank := func(e *grid.Event) int {
		if e.Time > 0 && grid.Verb(e.Kind).IsFault() || e.Time <= 0 && e.Kind == grid.Joined {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(events, func(a, b grid.Event) int {
		if a.Time != b.Time {
			return cmp.Compare(a.Time, b.Time)
		}
		return rank(&a) - rank(&b)
	})
}

// pending is what faults have done to one node, and the incidents whose consequences are still to come.
type pending struct {
	state                  fault.State
	going, coming, slowing *Incident
	returned               float64 // when the node last came back, or +Inf while it is away
}

func newPending() pending { return pending{returned: math.Inf(-1)} }

// away reports whether faults have the node out of service, whether or not a manager has noticed.
func (p *pending) away() bool { return !p.state.Healthy() }

// fault notes a scripted fault.
func (p *pending) fault(i *Incident) {
	verb, wasAway := grid.Verb(i.Kind), p.away()
	if p.state.Do(verb); p.state.Restart { // no event says when a node that leaves has exited
		p.state, _ = p.state.Exit()
	}
	switch {
	case i.TakesDown():
		p.going, p.coming, p.returned = cmp.Or(p.going, i), nil, math.Inf(1) // a manager's timer runs from the first
	case verb == grid.Slow:
		p.slowing = i
	case verb == grid.Start || verb == grid.Add:
		p.coming, p.returned = i, i.Time
	case wasAway && !p.away():
		p.going, p.coming, p.returned = nil, i, i.Time
	}
}

// noticed settles a pending incident by an event, and reports whether there was one.
func noticed(incident **Incident, e *grid.Event) bool {
	i := *incident
	if i != nil && i.Scripted() {
		i.Notice = max(0, e.Time-i.Time)
	}
	*incident = nil
	return i != nil
}
