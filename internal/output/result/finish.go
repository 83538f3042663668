package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/version"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/output/history"
)

// start is the summary as far as it is known before the first job.
func (r *Recorder) start() *Summary {
	sc, w := r.setup.Scenario, r.setup.Workload
	return &Summary{
		Format: Format, Name: sc.Name, Mode: r.setup.Mode, Seed: sc.Seed,
		Policy:  Policy{Grid: sc.Policy.Grid, Site: sc.Policy.Site, Plans: w.Policy(sc).Plans(policy.GridTier)},
		Version: version.String(), Host: thisHost(), Speedup: sc.Emulation.Speedup, Timeout: r.phases.window,
		Recording: r.setup.Recording, Window: r.setup.Window, PlannedMakespan: figure.None(),
		Workload: Workload{Batch: w.Batch, Warmup: w.Warmup, InfiniteVariance: math.IsInf(w.MeanSquareMI, 1)},
		Grid:     Grid{len(sc.Grid.Sites()), r.firstPEs, sc.Grid.MIPS()},
		Notes:    slices.Concat(sc.Notes, w.Notes),
		Theory:   r.setup.Theory,
	}
}

// Finish sums the run up. The caller may add to the summary before Close.
func (r *Recorder) Finish() *Summary {
	s, w := r.start(), r.setup.Workload
	r.finishPhases(s)
	r.separateOnlyUser()
	r.all.responses.histogram = r.phases.histogram()
	peSeconds := r.duration * float64(len(r.pes))
	s.Figures = r.figures(&r.all, peSeconds)
	s.Duration, s.Faults, s.WorkLost, s.Fallbacks = r.duration, r.faults, r.workLost, r.fallbacks
	s.Workload.Digest, s.Workload.Warmup, s.Workload.WarmupEnd = fmt.Sprintf("%016x", r.digest+r.workflows.digest), min(w.Warmup, s.Jobs.Submitted), r.warmupEnd
	s.Users, s.PEs = make([]User, len(r.users)), make([]PE, len(r.pes))
	r.measureLoad(s)
	for _, e := range r.plans {
		if w.Batch {
			e.Time = 0 // the time that a real batch took to reach the LGM is no part of its plan
		}
		if end := figure.Value(e.Time + e.Value); !s.PlannedMakespan.Known() || end > s.PlannedMakespan {
			s.PlannedMakespan = end
		}
	}
	for i, t := range r.users {
		s.Users[i] = User{t.Name, r.figures(t, peSeconds)}
	}
	for i, t := range r.pes {
		s.PEs[i] = PE{t.Name, t.MIPS, ratio(float64(t.counts.Done), float64(s.Jobs.Done)), r.setup.Theory.Share(t.Name), r.figures(t, r.duration)}
	}
	r.finishWorkflows(s)
	s.Fairness, s.Split, s.Workload.Rigid = fairness(s.Users), r.pieces.finish(), r.rigid || r.setup.Scenario.Policy.Backfills()
	if s.Window == nil { // a window's jobs also run outside it
		r.addEnergy(s)
		s.Idle = r.idleBesideBacklog(s)
	}
	return s
}

func (r *Recorder) finishPhases(s *Summary) {
	// Nodes that go after the last job are the grid being stopped, unless jobs were left waiting for them.
	eventsUntil, end := r.duration, min(r.duration, r.setup.Window.end())
	if r.all.counts.Unfinished > 0 || r.setup.Recording {
		eventsUntil = math.Inf(1)
	}
	s.Phases = r.phases.finish(eventsUntil, end)
	first := r.phases.list[0].policy
	s.Policy.Grid, s.Policy.Site, s.Policy.Variant = first.Label(policy.GridTier), first.Label(policy.SiteTier), history.Variant(first)
	for i, p := range s.Phases[1:] {
		if p.Policy != s.Phases[i].Policy {
			s.Policy.Then = append(s.Policy.Then, p.Policy)
		}
	}
	switch {
	case len(s.Phases) > 1 && s.Theory.MeanResponse != nil:
		s.Theory.MeanResponse, s.Theory.Note = nil, "no formula applies to the whole run: the grid or its policy changed"
	case len(s.Phases) == 1 && s.Window != nil:
		if answer, ok := r.phases.solve(r.phases.list[0]); ok {
			s.Theory, r.setup.Theory = answer, answer
		}
	}
}
