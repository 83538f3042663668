package policy

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/policy/grouping"
	"github.com/gridrig/gridrig/internal/core/rng"
)

func newUFF(s Settings) Planner { return grouper{s, grouping.UFF} }

func newURS(s Settings) Planner { return grouper{s, new(grouping.URS).Plan} }

func newRMQ(s Settings) Planner {
	if s.Ties != TiesRandom {
		return grouper{s, grouping.RMQ}
	}
	random := rng.Named(s.Seed, "ties").Stream()
	return grouper{s, func(b *grouping.Batch) []grouping.Group { // it takes PEs of equal load and speed in the order given
		pes, order := slices.Clone(b.PEs), random.Perm(len(b.PEs))
		for place, i := range order {
			b.PEs[place] = pes[i]
		}
		groups := grouping.RMQ(b)
		for i := range groups {
			groups[i].Target = order[groups[i].Target]
		}
		return groups
	}}
}

func newAdaptive(s Settings) Planner { return grouper{s, new(grouping.Adaptive).Plan} }

// grouper makes a Planner of a grouping algorithm.
type grouper struct {
	settings Settings
	plan     func(*grouping.Batch) []grouping.Group
}

func (g grouper) Plan(p *Problem) Plan {
	if len(p.Jobs) == 0 {
		return Plan{}
	}
	batch := grouping.Batch{
		Jobs:        p.Jobs,
		PEs:         make([]grouping.PE, len(p.Targets)),
		Granularity: g.settings.Granularity,
		Ascending:   g.settings.Order == OrderText,
	}
	for i := range p.Targets {
		t := &p.Targets[i]
		batch.PEs[i] = grouping.PE{PE: t.PE, Link: t.Link, Groups: t.Groups, Ready: t.free(1)}
	}
	return Plan{Groups: g.plan(&batch)}
}

// free is when the LGM would hear of a job of no length that it sent the target
// now, if work there takes stretch times what was announced. Latency counts once
// a plan and not once a job, since messages overlap.
func (t *Target) free(stretch float64) float64 {
	return max(t.Ready*stretch, t.Link.Latency) + t.Link.Latency
}
