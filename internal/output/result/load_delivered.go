package result

import (
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/input/scenario"
)

// measureLoad notes the load that the jobs really brought, and says so if that is far from what was asked.
func (r *Recorder) measureLoad(s *Summary) {
	span, jobs, users := r.lastArrival-r.firstArrival, float64(s.Jobs.Submitted), r.setup.Scenario.Workload.Users
	if span <= 0 || s.Grid.MIPS == 0 || r.setup.Workload.Batch { // a batch of workflows releases its tasks over time
		return
	}
	span *= jobs / (jobs - 1) // n jobs have only n-1 gaps
	w := &s.Workload
	w.Rate, w.Load = jobs/span, r.all.mi/span/s.Grid.MIPS
	if r.workflows.open != nil {
		return // tasks are released long after their workflows arrive, so their span says little of what was asked
	}
	// A batch has no rate, and a log's load is not asked for but found.
	if r.setup.Window != nil || r.setup.Scenario.Workload.Trace != nil || slices.ContainsFunc(users, func(u scenario.User) bool { return u.Arrivals == scenario.Batch }) {
		return
	}
	if w.LoadAsked, w.RateAsked = r.setup.Workload.Offered/s.Grid.MIPS, r.setup.Workload.Rate; s.loadIsOff() {
		s.Notes = append(s.Notes, s.loadNote())
	}
}

// loadNote says that the load is off, and why.
func (s *Summary) loadNote() string {
	w := s.Workload
	text := fmt.Sprintf("the load delivered was %.3g, not the %.3g asked for: ", w.Load, w.LoadAsked)
	switch rate := w.Rate / w.RateAsked; {
	case len(s.Users) > 1 && rate < 1-loadTolerance/2:
		return text + "the users stopped one by one, and the load fell as they did; one workload.duration keeps all of them sending to the end"
	case math.Abs(rate-1) > loadTolerance/2:
		return text + "the arrivals drawn were far from their mean rate; more jobs bring the two closer"
	}
	return text + "the lengths drawn were far from their mean, as happens under a heavy tail"
}

const loadTolerance = 0.1

// loadIsOff allows for three standard deviations of Poisson arrivals with exponential lengths, so that short runs pass.
func (s *Summary) loadIsOff() bool {
	w := s.Workload
	return w.LoadAsked > 0 && math.Abs(math.Log(w.Load/w.LoadAsked)) > max(loadTolerance, 3*math.Sqrt(2/float64(s.Jobs.Submitted)))
}
