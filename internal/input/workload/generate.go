package workload

import (
	"cmp"
	"fmt"
	"math"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/heap"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// maxSpan is the limit on how long the jobs take to arrive, in seconds.
const maxSpan = 1e12

// plan is a user with its load turned into a rate.
type plan struct {
	*scenario.User
	lgm    int
	rate   float64     // 0 for a batch
	graphs []dag.Graph // if it sends workflows, which its rate and count are then of

	// Its jobs end at whichever comes first.
	count int64
	until float64

	jobs, span float64 // expected
}

func generated(sc *scenario.Scenario) (*Workload, error) {
	w := &Workload{Poisson: true, Batch: true}
	plans := make([]plan, len(sc.Workload.Users))
	widths := make([]float64, len(plans))
	mips := sc.Grid.MIPS()
	jobs, shortest := 0.0, math.Inf(1)
	reader := graphReader{sc: sc, read: map[string]dag.Graph{}}
	for i := range plans {
		u := &sc.Workload.Users[i]
		graphs, err := reader.graphs(u)
		if err != nil {
			return nil, err
		}
		each, rate := sizeOf(u, graphs), u.Rate
		if u.Load > 0 {
			rate = u.Load * mips / (each.jobs * each.mean * each.width)
		}
		p, err := newPlan(&sc.Grid, u, rate)
		if err != nil {
			return nil, err
		}
		p.graphs, p.jobs = graphs, p.jobs*each.jobs
		plans[i], widths[i] = p, each.width
		w.Workflows, w.Rigid = w.Workflows || len(graphs) > 0, w.Rigid || each.width > 1
		w.Users = append(w.Users, User{Name: u.Name, Rate: p.rate * each.jobs, MeanMI: each.mean, MeanSquareMI: each.square})
		w.Rate += p.rate * each.jobs
		w.Poisson = w.Poisson && u.Arrivals == scenario.Poisson && u.Length.Law != scenario.Listed && len(graphs) == 0
		jobs += p.jobs
		if u.Arrivals != scenario.Batch {
			w.Batch, w.Span, shortest = false, max(w.Span, p.span), min(shortest, p.span)
		}
	}
	w.Notes = reader.notes
	for i, u := range w.Users {
		share := u.Rate / w.Rate
		if w.Batch {
			share = plans[i].jobs / jobs
		}
		if share > 0 { // 0 times an infinite moment is not a number
			w.MeanMI += share * u.MeanMI
			w.MeanWork += share * u.MeanMI * widths[i]
			w.MeanSquareMI += share * u.MeanSquareMI
		}
	}
	if w.Jobs = -1; !math.IsInf(jobs, 1) {
		w.Jobs = int64(math.Round(jobs))
	}
	if w.Uneven = shortest < 0.9*w.Span; w.Uneven {
		w.Notes = append(w.Notes, fmt.Sprintf("the first user stops after about %.4g s and others go on, so the stated load holds only until then; "+
			"one workload.duration keeps all of them sending to the end", shortest))
	}
	w.open = func(seed uint64) source { return merge(plans, seed) }
	return w, nil
}

func newPlan(g *scenario.Grid, u *scenario.User, rate float64) (plan, error) {
	p := plan{User: u, lgm: g.LGMIndex(u.LGM), rate: rate, count: u.Jobs, until: math.Inf(1), jobs: float64(u.Jobs)}
	if u.Duration > 0 {
		p.count, p.until, p.jobs = math.MaxInt64, u.Duration, rate*u.Duration
	}
	if rate > 0 {
		p.span = cmp.Or(u.Duration, p.jobs/rate)
	}
	switch forever := math.IsInf(u.Duration, 1); {
	case u.Arrivals != scenario.Batch && !(rate > 0 && rate <= scenario.MaxRate):
		return p, fmt.Errorf("workload.load comes to %.3g jobs a second for %s; it must be above 0 and at most %g", rate, u.Name, scenario.MaxRate)
	case forever:
	case p.jobs > scenario.MaxJobs:
		return p, fmt.Errorf("workload.duration comes to %.3g jobs for %s; the limit is %g", p.jobs, u.Name, scenario.MaxJobs)
	case p.span > maxSpan:
		return p, fmt.Errorf("workload.jobs would take %.3g s to arrive for %s; the limit is %g", p.span, u.Name, maxSpan)
	case u.Arrivals == scenario.Regular && u.Duration > 0:
		// Counted, so that rounding in the rate cannot let in the job due at the very end.
		p.jobs = math.Ceil(p.jobs * (1 - 1e-14))
		p.count, p.until = int64(p.jobs), math.Inf(1)
	}
	return p, nil
}

// sender draws one user's jobs. Its streams are named after it, so other users do not disturb them.
type sender struct {
	*plan
	at    float64 // of its next job
	left  int64
	clock func() float64
	draws draws
	tasks taskSource
}

// advance moves to the next job and reports whether there is one.
func (s *sender) advance() bool {
	if s.rate > 0 {
		s.at = s.clock() / s.rate
	}
	s.left--
	return s.left >= 0 && s.at < s.until
}

// merge gives all users' jobs in time order. Users tie in the file's order, so a batch lists user after user.
func merge(plans []plan, seed uint64) source {
	var senders heap.Heap[*sender] // those that still have jobs
	for i := range plans {
		p := &plans[i]
		s := &sender{
			plan: p, left: p.count,
			clock: clock(p.User, rng.Named(seed, "arrivals", p.Name)),
			draws: newDraws(p.User, seed), tasks: taskSource{graphs: p.graphs},
		}
		if p.rate > 0 && len(p.graphs) > 1 {
			s.tasks.random = rng.Named(seed, "workflows", p.Name).Stream()
		}
		if s.advance() {
			senders.Push(s.at, s)
		}
	}
	return func(a *Arrival) bool {
		if senders.Len() == 0 {
			return false
		}
		s := senders.Min()
		more := len(s.graphs) > 0 && s.tasks.next(&a.Job)
		a.At, a.LGM, a.Job.User = s.at, s.lgm, s.Name
		s.draws.fill(&a.Job.JobSpec)
		switch {
		case more:
		case s.advance():
			senders.RekeyMin(s.at)
		default:
			senders.Pop()
		}
		return true
	}
}
