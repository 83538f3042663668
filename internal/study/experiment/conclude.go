package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/input/faultplan"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/trace"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/sim"
	"github.com/gridrig/gridrig/internal/model/theory"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/rows"
	"github.com/gridrig/gridrig/internal/study/verdict"
)

// Measured is a real run or a recording whose jobs have all been given to its Judge.
type Measured struct {
	Dir      string
	Summary  *result.Summary
	Scenario *scenario.Scenario // the grid and the policy as found, and a workload that gives the same jobs
	Workload *workload.Workload // of Scenario; nil if there were no jobs
	Judge    *verdict.Judge
	verdict.Circumstances
}

// Conclude writes observed.yaml, and gives the summary the twin of that scenario, the verdict and their notes.
func Conclude(ctx context.Context, m Measured) error {
	s := m.Summary
	events, end := m.Judge.Finish()
	observed := faultplan.Observe(m.Scenario, events, end)
	s.Notes = append(s.Notes, observed.Notes...)
	if len(observed.Unscripted) > 0 {
		s.Notes = append(s.Notes, unscriptedNote(observed.Unscripted))
		if s.Theory.MeanResponse != nil { // it is the mean of another experiment
			s.Theory = theory.Solve(observed.Scenario, m.Workload)
		}
	}
	if m.OtherJobs > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the grid also had %s from other clients, which these results leave out", figure.Count(m.OtherJobs, "job")))
	}
	if s.Recording && s.Workflows != nil {
		s.Notes = append(s.Notes, "there is no twin: a recording's table of jobs does not hold its workflows' graphs")
	} else if s.Jobs.Submitted > 0 {
		var err error
		if s.Twin, err = Twin(ctx, observed.Scenario, m.Workload, s.Jobs.Submitted); err != nil {
			s.Notes = append(s.Notes, "there is no twin: "+err.Error())
		} else {
			m.Twin = &twins{ctx, observed, m}
		}
	}
	s.Verdict = m.Judge.Verdict(m.Circumstances)
	s.Verdict.Unscripted = len(observed.Unscripted)
	return writeObserved(m.Dir, observed.Scenario, m.Workload, s)
}

// ObserveFolder writes observed.yaml for a result folder whose run or recorder was killed.
func ObserveFolder(dir string) error {
	s, err := result.Load(dir)
	if err != nil {
		return err
	}
	sc, err := storedScenario(dir, s)
	if err != nil {
		return err
	}
	events, err := rows.ReadAll(filepath.Join(dir, result.EventsFile), rows.Event)
	if err != nil {
		return err
	}
	w, err := workload.New(sc)
	if err != nil {
		return err
	}
	return writeObserved(dir, faultplan.Observe(sc, events, s.Duration).Scenario, w, s)
}

// storedScenario loads a folder's scenario. A recording wrote it before it knew whether any job would be rigid.
func storedScenario(dir string, s *result.Summary) (*scenario.Scenario, error) {
	sc, err := scenario.Load(filepath.Join(dir, result.ScenarioFile), nil)
	if err == nil && s.Recording && s.Workload.Rigid {
		sc.Workload.Trace.Parallel = trace.Rigid
	}
	return sc, err
}

// writeObserved cuts a generated workload to the jobs that were offered, if the run ended before it did.
func writeObserved(dir string, sc *scenario.Scenario, w *workload.Workload, s *result.Summary) error {
	cut := *sc
	if s.Recording { // so that the folder can be moved, or leave a container
		cut.Workload.Trace = new(*sc.Workload.Trace)
		cut.Workload.Trace.Path = result.JobsFile
	}
	if s.Jobs.Submitted > 0 && sc.Workload.Trace == nil && sc.Workload.ETC == nil && hasMoreJobs(sc, w, s.Jobs.Submitted) {
		cut.Workload.Users = slices.Clone(sc.Workload.Users)
		for i := range cut.Workload.Users {
			u := &cut.Workload.Users[i]
			u.Jobs, u.Duration = 0, 1e-9 // it may have had none yet
			if j := slices.IndexFunc(s.Users, func(had result.User) bool { return had.Name == u.Name }); j >= 0 && s.Users[j].Jobs.Submitted > 0 {
				u.Jobs, u.Duration = s.Users[j].Jobs.Submitted, 0
				if len(u.Workflows) > 0 {
					u.Jobs = max(1, workflowsAmong(sc, w, s.Jobs.Submitted, u.Name))
				}
			}
		}
	}
	return outfile.Write(filepath.Join(dir, result.ObservedFile), cut.YAML())
}

// workflowsAmong counts a user's workflows among a workload's first jobs.
func workflowsAmong(sc *scenario.Scenario, w *workload.Workload, jobs int64, user string) (n int64) {
	var a workload.Arrival
	for stream := w.Stream(sc.Seed); jobs > 0 && stream.Next(&a); jobs-- {
		if a.Job.User == user && !a.Continues() {
			n++
		}
	}
	return n
}

// hasMoreJobs reports whether a workload has more than so many jobs.
func hasMoreJobs(sc *scenario.Scenario, w *workload.Workload, jobs int64) bool {
	var a workload.Arrival
	for stream := w.Stream(sc.Seed); jobs >= 0 && stream.Next(&a); {
		jobs--
	}
	return jobs < 0
}

func unscriptedNote(faults []grid.Fault) string {
	const most = 8
	var list []string
	for _, f := range faults[:min(most, len(faults))] {
		list = append(list, fmt.Sprintf("%s %s at %s", f.Do, cmp.Or(scheduler.Clip(f.Policy.String(), 100), f.Node), figure.Seconds(f.At)))
	}
	if len(faults) > most {
		list = append(list, fmt.Sprintf("and %d more", len(faults)-most))
	}
	return fmt.Sprintf("%s, which the twin has too: %s", figure.Count(len(faults), "unscripted event"), strings.Join(list, ", "))
}

// twins answers the verdict's questions with further simulations, which it asks only of a run that looks wrong.
type twins struct {
	ctx      context.Context //nolint:containedctx // it lives for one call of Conclude
	observed faultplan.Observed
	run      Measured
}

func (t *twins) Mean() float64 { return float64(t.run.Summary.Twin.MeanResponse) }

// Spread varies what no run can repeat: the policy's draws, the delay of a message, and
// where in a heartbeat a node falls silent or a returning node is next tried.
func (t *twins) Spread() (low, high float64, err error) {
	const runs = 8
	low, high = math.Inf(1), math.Inf(-1)
	for i := range uint64(runs) {
		sc, draw := *t.observed.Scenario, rng.Named(i, "chance").Stream()
		e := &sc.Emulation
		jitter := func(d time.Duration) time.Duration { return time.Duration(draw.Float64() * float64(d)) }
		e.Timing.Timeout -= jitter(e.Timing.Heartbeat)
		e.Startup, e.Reconnect = jitter(2*e.Startup), jitter(2*e.Reconnect)
		sc.Grid.LGMs = slices.Clone(sc.Grid.LGMs)
		for l := range sc.Grid.LGMs {
			sites := slices.Clone(sc.Grid.LGMs[l].Sites)
			for s := range sites {
				sites[s].Link.Latency += draw.Float64() * t.run.Judge.IdleRoundTrip() / 2
			}
			sc.Grid.LGMs[l].Sites = sites
		}
		var c count
		if err := t.simulate(&sc, i+1, &c); err != nil {
			return 0, 0, err
		}
		low, high = min(low, c.sum/c.done), max(high, c.sum/c.done)
	}
	return low, high, nil
}

// Unfinished leaves out an outage of an LGM that nobody asked for and that never ended. To its client
// that looks the same as a broken network, and must not excuse the loss of the rest of the run.
func (t *twins) Unfinished(by float64) (int64, error) {
	sc := *t.observed.Scenario
	sc.Faults = slices.Clone(sc.Faults)
	for _, l := range sc.Grid.LGMs {
		last := -1
		for i, f := range sc.Faults {
			if f.Node == l.Name && f.Do != grid.SetPolicy {
				last = i
			}
		}
		if last >= 0 && slices.ContainsFunc(t.observed.Unscripted, func(f grid.Fault) bool { return f.Node == l.Name && f.At == sc.Faults[last].At }) {
			sc.Faults = slices.Delete(sc.Faults, last, last+1)
		}
	}
	c := count{by: by}
	err := t.simulate(&sc, 0, &c)
	return c.unfinished, err
}

func (t *twins) simulate(sc *scenario.Scenario, redraw uint64, c *count) error {
	c.warmup = t.run.Workload.Warmup
	own := ownPolicy{progress: io.Discard}
	_, err := own.simulate(t.ctx, sc, t.run.Workload, c, sim.Options{Jobs: t.run.Summary.Jobs.Submitted, Redraw: redraw})
	return err
}

// count is a sim.Recorder of the few figures that twins needs.
type count struct {
	by                 float64
	warmup, unfinished int64
	sum, done          float64
}

func (c *count) Event(grid.Event) {}

func (c *count) Job(r *grid.Record) {
	if r.Status == grid.Unfinished || r.Arrival+r.Response > c.by {
		c.unfinished++
	}
	if c.warmup--; c.warmup < 0 && r.Status == grid.Done {
		c.sum, c.done = c.sum+r.Response, c.done+1
	}
}
