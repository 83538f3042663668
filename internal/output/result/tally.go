package result

import (
	"cmp"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// tally adds up the jobs of the whole run, of a user or of a PE.
type tally struct {
	counts         Counts
	mi, busy, cost float64
	makespan       float64
	groups         int64
	responses      responses

	waiting, bounded float64 // over the jobs that responses has
	slowdown, missed mean
	crashed          float64 // of a PE: service that was lost with it, which used energy but is not busy time

	next    *tally // of a PE: the one after it in the grid
	grid.PE        // only a name, for a user
}

// mean adds up values that only some jobs have.
type mean struct{ sum, count float64 }

func (m *mean) add(x float64) { m.sum, m.count = m.sum+x, m.count+1 }

func (m mean) value() *float64 {
	if !figure.Value(m.sum / m.count).Known() {
		return nil
	}
	return new(m.sum / m.count)
}

// sample is what a job gives each of its tallies beside its record, worked out once.
type sample struct {
	measured          bool // it came after the warm-up
	slowdown, bounded float64
}

func sampleOf(rec *grid.Record, measured bool, bound float64) sample {
	s := sample{measured, rec.Response / rec.Service, 1}
	if rec.Service < bound && rec.Response > bound {
		s.bounded = rec.Response / bound
	} else if rec.Service >= bound && s.slowdown > 1 {
		s.bounded = s.slowdown
	}
	return s
}

// responses adds up the response times of the jobs done after the warm-up.
type responses struct {
	count        int64
	sum, slowest float64

	// These are nil where only the mean and the maximum are kept.
	batches   *stats.BatchMeans
	histogram *stats.Histogram
}

func newResponses() responses {
	return responses{batches: new(stats.BatchMeans), histogram: new(stats.Histogram)}
}

// add counts a job. What it used of its PEs is added by use.
func (t *tally) add(rec *grid.Record, s sample) {
	t.counts.Submitted++
	if rec.Attempts > 1 && rec.Retried() {
		t.counts.Retried++
	}
	switch rec.Status {
	case grid.Done:
		t.counts.Done++
		if end := rec.Arrival + rec.Response; end > t.makespan {
			t.makespan = end
		}
		if s.measured {
			t.responses.add(rec.Response)
			t.waiting += rec.Response - rec.Service
			if t.bounded += s.bounded; rec.Service > 0 {
				t.slowdown.add(s.slowdown)
			}
		}
	case grid.Rejected:
		t.counts.Rejected++
	case grid.Failed, grid.Cancelled:
		t.counts.Failed++
	default:
		t.counts.Unfinished++
	}
	switch {
	case rec.Deadline == 0 || !s.measured:
	case rec.Status == grid.Done && rec.Response <= rec.Deadline*(1+1e-12):
		t.missed.add(0)
	case rec.Status != grid.Unfinished || rec.Response > rec.Deadline: // an unfinished job may still have had time
		t.missed.add(1)
	}
}

func (t *tally) use(mi, busy, cost float64) { t.mi, t.busy, t.cost = t.mi+mi, t.busy+busy, t.cost+cost }

func (t *responses) add(response float64) {
	t.count++
	t.sum += response
	if response > t.slowest { // max would also test for NaN, which costs time on every job
		t.slowest = response
	}
	if t.batches != nil {
		t.batches.Add(response)
	}
	if t.histogram != nil {
		t.histogram.Add(response)
	}
}

// figures sums t up for a run whose PEs were there to be used for peSeconds.
func (r *Recorder) figures(t *tally, peSeconds float64) Figures {
	measured := float64(t.responses.count)
	return Figures{
		Jobs:           t.counts,
		TotalMI:        t.mi,
		Response:       t.responses.describe(r.setup.Workload.Batch || r.setup.Theory.InfiniteMean, overloaded(r.setup.Theory)),
		Throughput:     ratio(float64(t.counts.Done), r.duration),
		Makespan:       t.makespan,
		Groups:         t.groups,
		ProcessingTime: float64(t.groups)*r.setup.Scenario.Grid.Overhead + t.busy,
		Cost:           t.cost,
		Busy:           t.busy,
		Utilization:    ratio(t.busy, peSeconds),
		Waiting:        Waiting{mean{max(0, t.waiting), measured}.value()},
		Slowdown:       Slowdown{t.slowdown.value(), mean{t.bounded, measured}.value()},
		Missed:         t.missed.value(),
	}
}

// addEnergy gives each PE that has watts its energy, and the run their sum.
func (r *Recorder) addEnergy(s *Summary) {
	unknown := 0
	for i, t := range r.pes {
		powered := min(r.phases.tracker.Powered(t.Name, r.duration), r.duration) // events go on while jobs are unfinished
		if t.Watts == (grid.Watts{}) {
			if powered > 0 {
				unknown++
			}
			continue
		}
		working := t.busy + t.crashed
		idle := max(0, powered-working)
		s.PEs[i].Energy = new(working*t.Watts.Busy + idle*t.Watts.Idle)
		s.Energy = new(*cmp.Or(s.Energy, new(0.0)) + *s.PEs[i].Energy)
	}
	if s.Energy != nil && unknown > 0 {
		s.Notes = append(s.Notes, energyTooLow+"it leaves out "+figure.Count(unknown, "PE")+" with no watts")
	}
	if s.Energy != nil && r.phases.lostAManager {
		s.Notes = append(s.Notes, energyTooLow+"service that was lost with a site or an LGM is not known, and counts as idle time")
	}
}

// energyTooLow begins the notes that are also cautions.
const energyTooLow = "the energy may be too low: "

// fairness is Jain's index of the users' mean slowdowns: 1 if all are equal, and 1/n at worst.
func fairness(users []User) *float64 {
	var sum, squares, n float64
	for _, u := range users {
		if x := u.Slowdown.Mean; x != nil {
			sum, squares, n = sum+*x, squares+*x**x, n+1
		}
	}
	if n == 0 || !figure.Value(sum*sum/squares).Known() {
		return nil
	}
	return new(sum * sum / (n * squares))
}

// describe gives no interval where there is no steady state, as in a batch, which drains once.
func (t *responses) describe(noSteadyState, overloaded bool) Response {
	r := Response{Jobs: t.count, Mean: figure.None(), CI95: figure.None(), P50: figure.None(), P95: figure.None(), P99: figure.None(), Max: figure.None()}
	if t.count == 0 {
		return r
	}
	r.Mean, r.Max = figure.Value(t.sum/float64(t.count)), figure.Value(t.slowest)
	if t.histogram == nil {
		return r
	}
	h := t.histogram
	r.P50, r.P95, r.P99 = figure.Value(h.Quantile(0.5)), figure.Value(h.Quantile(0.95)), figure.Value(h.Quantile(0.99))
	if !noSteadyState {
		estimate, warning := t.batches.Estimate()
		r.CI95, r.Warning = figure.Value(estimate.Half), warning
	}
	if overloaded { // there is no steady mean to cover, even if the run was too short to show it
		r.CI95 = figure.None()
		if r.Warning == stats.Correlated {
			r.Warning = stats.NoWarning
		}
	}
	return r
}

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
