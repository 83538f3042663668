package result

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/outfile"
)

// Window is a span of a run's time. To is null for the rest of the run.
type Window struct {
	From float64      `json:"from_s"`
	To   figure.Value `json:"to_s"`
}

// Start is From. A nil window is the whole run.
func (w *Window) Start() float64 {
	if w == nil {
		return 0
	}
	return w.From
}

func (w *Window) end() float64 {
	if w == nil || !w.To.Known() {
		return math.Inf(1)
	}
	return float64(w.To)
}

func (w Window) String() string {
	if !w.To.Known() {
		return "from " + figure.Seconds(w.From) + " on"
	}
	return "from " + figure.Seconds(w.From) + " to " + figure.Seconds(w.To)
}

// Extract writes to a new folder the results of the jobs that arrived in a window of a run. Times stay on the run's clock.
func Extract(dir string, window Window, out string) error {
	whole, err := Load(dir)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dir, JobsFile)); err != nil {
		return exit.Input(fmt.Errorf("%s has no %s; a run under --summary-only cannot be cut to a window", dir, JobsFile))
	}
	// The same window of the same run may be made again, and anything else is kept.
	if old, err := Load(out); err != nil || old.Window == nil || old.Window.String() != window.String() || filepath.Dir(out) != filepath.Clean(dir) {
		if err := outfile.PrepareDir(out); err != nil {
			return err
		}
	}
	r, err := replayRows(dir, whole, Setup{Dir: out, Window: &window}, Events(dir))
	if err != nil {
		return err
	}
	defer r.Discard()
	if r.all.counts.Submitted == 0 {
		r.Discard()
		for _, path := range []string{filepath.Join(out, ScenarioFile), filepath.Join(out, ScriptFile), out} {
			_ = os.Remove(path) // an empty window leaves no folder
		}
		return exit.Input(fmt.Errorf("no job of %s arrived %s; the run lasted %s", dir, window, figure.Seconds(whole.Duration)))
	}
	s := r.finishAs(whole)
	r.activity.setRates(s)
	s.Verdict, s.Fallbacks, s.PolicyError, s.Killed = whole.Verdict, whole.Fallbacks, whole.PolicyError, whole.Killed
	return r.Close(s)
}
