package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/output/report"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/study/experiment"
)

// Runner takes one scenario to its summary.
type Runner func(context.Context, *scenario.Scenario, experiment.Options) (*result.Summary, error)

// Options say how a sweep is run.
type Options struct {
	Dir      string    // new, empty or this sweep's own
	Parallel int       // simulations at once; 0 is one a core
	KeepJobs bool      // give each simulation a result folder too
	Resume   bool      // keep the folder's runs of an external policy
	Progress io.Writer // nil is silent
	Runner   Runner    // for real runs
}

// ErrInterrupted says that the context ended before the last run did.
var ErrInterrupted = errors.New("interrupted")

// execution is one call of Run.
type execution struct {
	*Plan
	Options

	mu       sync.Mutex // guards the rest
	results  *Results
	folder   *folder
	progress *progress
}

// Run does the runs that the folder lacks: simulations first, and then real runs
// with the host to themselves. Once it has begun, it returns the finished runs
// beside any error.
func (p *Plan) Run(ctx context.Context, options Options) (_ *Results, err error) {
	s := &execution{Plan: p, Options: options, results: newResults(p.Design)}
	s.Progress = cmp.Or(s.Progress, io.Discard)
	if s.folder, err = openFolder(s.Dir, s.results, s.keepReusable); err != nil {
		return nil, err
	}
	parallel := cmp.Or(s.Parallel, runtime.GOMAXPROCS(0))
	if p.external {
		parallel = 1 // the user's policy may keep state, and cannot tell runs apart
	}
	if done := len(s.results.records); done > 0 {
		fmt.Fprintf(s.Progress, "%s already has %d of the %s\n", s.Dir, done, figure.Count(p.size(), "run"))
	}
	if err = s.runAll(ctx, result.Sim, parallel); err == nil {
		err = s.runAll(ctx, result.Real, 1)
	}
	return s.results, cmp.Or(s.folder.close(s.results), err)
}

// keepReusable picks the folder's finished runs that need not be done again.
func (s *execution) keepReusable(old map[runID]*Record) error {
	if s.external && !s.Resume && len(old) > 0 {
		return exit.Input(fmt.Errorf("%s has %s of an external policy, which may have been edited since. Give --resume to keep them, or --out a new folder",
			s.Dir, figure.Count(len(old), "run")))
	}
	maps.DeleteFunc(old, func(at runID, _ *Record) bool {
		_, err := os.Stat(filepath.Join(s.Dir, at.dir(), result.SummaryFile))
		return s.KeepJobs && at.Mode == result.Sim && err != nil
	})
	return nil
}

// missing lists the runs still to do, one replication of every point before the next of any.
func (s *execution) missing(mode string) (runIDs []runID) {
	for point := range s.Points {
		for rep := range s.reps(point, mode) {
			if at := (runID{point, mode, rep + 1}); s.results.records[at] == nil {
				runIDs = append(runIDs, at)
			}
		}
	}
	slices.SortStableFunc(runIDs, func(a, b runID) int { return a.Rep - b.Rep })
	return runIDs
}

func (s *execution) runAll(ctx context.Context, mode string, parallel int) error {
	runIDs := s.missing(mode)
	if len(runIDs) == 0 {
		return nil
	}
	s.progress = newProgress(s.Progress, mode, len(runIDs))
	defer s.progress.end()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, at := range runIDs {
		group.Go(func() error { return s.runOne(running, at) })
	}
	return group.Wait()
}

func (s *execution) runOne(ctx context.Context, at runID) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	sc, run := *s.sims[at.Point], Runner(experiment.Simulate)
	var options experiment.Options
	if at.Mode == result.Real {
		sc, run = *s.reals[at.Point], s.Runner
	}
	if at.Mode == result.Real || s.KeepJobs {
		options.Dir = filepath.Join(s.Dir, at.dir())
		if err := os.RemoveAll(options.Dir); err != nil { // what an interrupted run left
			return err
		}
	}
	if sc.Seed = s.seed(at.Rep); s.Windows > 0 {
		sc.Workload.Trace = s.window(*sc.Workload.Trace, at.Rep)
	}
	summary, err := run(ctx, &sc, options)
	if ctx.Err() != nil {
		return ErrInterrupted // a run that was cut short is not the run asked for
	}
	if err == nil && at.Mode == result.Real {
		err = report.Write(options.Dir)
	}
	if err != nil {
		return fmt.Errorf("at %s, replication %d: %w", s.title(at.Point), at.Rep, err)
	}
	return s.keep(s.record(at, summary))
}

func (s *execution) keep(r *Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results.records[r.runID] = r
	if r.Mode == result.Real {
		s.progress.say(fmt.Sprintf("real run at %s: mean response %s, %s", s.title(r.Point), figure.Seconds(r.Response.Mean), r.verdict()))
	}
	s.progress.step()
	return s.folder.add(r, s.results)
}

// dir is a run's own folder, within the sweep's.
func (s runID) dir() string { return fmt.Sprintf("%s/point%d-rep%d", s.Mode, s.Point+1, s.Rep) }
