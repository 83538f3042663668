package workload

import (
	"math"
	"reflect"
	"slices"
	"sort"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/routing"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// Law is one law of job lengths, and the share of all jobs that follow it.
type Law struct {
	scenario.Dist
	Share float64
}

// Laws lists the distinct laws that lengths are drawn from. It is nil unless all jobs are drawn, and arrive at a rate.
func (w *Workload) Laws(sc *scenario.Scenario) []Law {
	users := sc.Workload.Users
	if sc.Workload.Trace != nil || w.Rate == 0 || len(users) != len(w.Users) {
		return nil
	}
	var laws []Law
	for i, u := range users {
		if u.Length.Law == "" || u.Length.Law == scenario.Listed || w.Users[i].Rate == 0 {
			return nil
		}
		k := slices.IndexFunc(laws, func(l Law) bool { return reflect.DeepEqual(l.Dist, u.Length) })
		if k < 0 {
			k, laws = len(laws), append(laws, Law{Dist: u.Length})
		}
		laws[k].Share += w.Users[i].Rate / w.Rate
	}
	return laws
}

// maxSampled is how many jobs of a log or a batch are read to find their quantiles.
const maxSampled = 1 << 20

// quantiles divides the workload by length into equal shares of its work.
func (w *Workload) quantiles(sc *scenario.Scenario) routing.Quantiles {
	pes := sc.Grid.CountPEs()
	if laws := w.Laws(sc); laws != nil {
		return quantilesOf(laws, routing.Intervals(pes))
	}
	if w.open == nil {
		return nil
	}
	var lengths []float64
	var a Arrival
	for jobs := w.Stream(sc.Seed); len(lengths) < maxSampled && jobs.Next(&a); {
		lengths = append(lengths, a.Job.MI)
	}
	if slices.Sort(lengths); len(lengths) == 0 {
		return nil
	}
	return routing.AppendQuantiles(nil, lengths, pes)
}

func quantilesOf(laws []Law, intervals int) routing.Quantiles {
	workBelow := func(mi float64) (sum float64) {
		for _, l := range laws {
			sum += l.Share * l.Partial(1, mi)
		}
		return sum
	}
	q, total := make(routing.Quantiles, intervals+1), workBelow(grid.MaxMI)
	for k := range q {
		share := min(max(float64(k), 0.01), float64(intervals)-0.01) / float64(intervals) // a law may have no least or greatest value
		// Positive floats are in the order of their bits, so this finds a constant length exactly.
		bits := sort.Search(int(math.Float64bits(grid.MaxMI)), func(bits int) bool { return workBelow(math.Float64frombits(uint64(bits))) >= share*total })
		q[k] = math.Float64frombits(uint64(bits))
	}
	slices.Sort(q) // against rounding
	return q
}
