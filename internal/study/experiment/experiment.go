// Package experiment takes a scenario to its results, in simulated or in real time.
package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/theory"
	"github.com/gridrig/gridrig/internal/output/result"
)

// Options say where a run's output goes.
type Options struct {
	Dir         string    // "" writes nothing
	SummaryOnly bool      // write no file that has a row a job
	Progress    io.Writer // notes, warnings and progress; nil is silent
}

// begin does what comes before any run: it prepares the scenario, refuses a workload that does not
// fit and a policy that does not listen, and prints warnings and notes.
func (o *Options) begin(ctx context.Context, given *scenario.Scenario, fits func(*workload.Workload) error) (result.Setup, error) {
	o.Progress = cmp.Or(o.Progress, io.Discard)
	sc, w, err := Prepare(ctx, given)
	if err == nil {
		err = cmp.Or(fits(w), ProbePolicies(ctx, sc))
	}
	if err != nil {
		return result.Setup{}, err
	}
	answer := theory.Solve(sc, w)
	if answer.Warning != "" {
		fmt.Fprintln(o.Progress, "warning:", answer.Warning)
	}
	printNotes(o.Progress, slices.Concat(w.Notes, sc.Notes[len(given.Notes):]))
	return result.Setup{Dir: o.Dir, SummaryOnly: o.SummaryOnly, Scenario: sc, Workload: w, Theory: answer}, nil
}

func printNotes(to io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(to, "note:", note)
	}
}

// Prepare reads a scenario's workload and settles `granularity: auto`. It leaves
// sc as it is; the scenario that it returns has the choice, and a note of it.
func Prepare(ctx context.Context, sc *scenario.Scenario) (*scenario.Scenario, *workload.Workload, error) {
	w, err := workload.New(sc)
	if err == nil {
		err = w.CheckPlans(sc)
	}
	if err != nil {
		return nil, nil, err
	}
	if sc.AutoGranularity {
		if sc, err = chooseGranularity(ctx, sc, w); err != nil {
			return nil, nil, err
		}
	}
	if e := sc.Emulation; e.Speedup != 1 && (len(sc.Faults) > 0 || sc.Churn != nil) {
		model := func(d time.Duration) string { return figure.Seconds(d.Seconds() * e.Speedup) }
		noted := *sc
		noted.Notes = append(slices.Clip(sc.Notes), fmt.Sprintf(
			"failure detection runs in real time: at speedup %s, the heartbeat is %s of model time, the timeout %s and the grace %s; "+
				"in the twin a process takes %s to start (emulation.startup) and %s to reconnect (emulation.reconnect)",
			figure.Number(e.Speedup), model(e.Timing.Heartbeat), model(e.Timing.Timeout), model(e.Timing.Grace), model(e.Startup), model(e.Reconnect)))
		sc = &noted
	}
	return sc, w, nil
}
