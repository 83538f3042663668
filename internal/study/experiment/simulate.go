package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/sim"
	"github.com/gridrig/gridrig/internal/output/result"
)

// Simulate runs a scenario on the twin. A run that ends early, as it does when ctx
// is cancelled, is no error: its results are written, with a note that says why.
func Simulate(ctx context.Context, sc *scenario.Scenario, options Options) (*result.Summary, error) {
	setup, err := options.begin(ctx, sc, FitsTwin)
	if err == nil && options.Dir != "" {
		err = outfile.PrepareDir(options.Dir)
	}
	if err != nil {
		return nil, err
	}
	return simulate(ctx, setup, 0, options.Progress)
}

// FitsTwin refuses, as bad input, a workload that cannot be simulated to its end.
func FitsTwin(w *workload.Workload) error {
	switch {
	case w.Jobs < 0:
		return exit.Input(errors.New("a simulation cannot last forever: give workload.jobs or a workload.duration such as 10m"))
	case w.Batch && w.Jobs > sim.MaxOpen:
		return exit.Input(fmt.Errorf("a batch of %d jobs is more than the %d that the twin holds at once", w.Jobs, sim.MaxOpen))
	}
	return nil
}

// Twin simulates the first jobs arrivals of a workload, or all of them if jobs is 0.
func Twin(ctx context.Context, sc *scenario.Scenario, w *workload.Workload, jobs int64) (*result.Twin, error) {
	summary, err := simulate(ctx, result.Setup{Scenario: sc, Workload: w}, jobs, io.Discard)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("the twin did not finish: %w", err)
	}
	if len(summary.Fallbacks) > 0 {
		return nil, errors.New("the external policy did not place every job of the twin")
	}
	return result.TwinOf(summary), nil
}

func simulate(ctx context.Context, setup result.Setup, jobs int64, progress io.Writer) (*result.Summary, error) {
	setup.Mode = result.Sim
	recorder, err := result.NewRecorder(setup)
	if err != nil {
		return nil, err
	}
	defer recorder.Discard()

	own := ownPolicy{progress: progress}
	show, hide := simulationBar(progress, setup.Workload.Jobs)
	early, err := own.simulate(ctx, setup.Scenario, setup.Workload, printing{recorder, progress}, sim.Options{
		Jobs: jobs,
		Check: func(ended int64) error {
			show(ended)
			return recorder.Flush()
		},
	})
	hide()
	if err != nil {
		return nil, err
	}
	summary := recorder.Finish()
	summary.Notes = append(summary.Notes, own.notes...)
	if early != "" {
		note := "the simulation stopped early: " + early
		summary.Notes = append(summary.Notes, note)
		fmt.Fprintln(progress, "note:", note)
	}
	return summary, recorder.Close(summary)
}

// simulationBar draws progress on a terminal, once a run has proved long.
func simulationBar(to io.Writer, jobs int64) (show func(ended int64), hide func()) {
	if file, ok := to.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func(int64) {}, func() {}
	}
	began := time.Now()
	bar := progressbar.NewOptions64(jobs+1, progressbar.OptionSetWriter(to), progressbar.OptionSetDescription("simulating"),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	show = func(ended int64) {
		if time.Since(began) > time.Second {
			_ = bar.Set64(min(ended, jobs)) // a bar that cannot be drawn is no reason to stop
		}
	}
	return show, func() { _ = bar.Clear() }
}
