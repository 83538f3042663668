package routing

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// sqrtRule gives a PE of speed m a rate of m - c·sqrt(m) MI a second, or nothing if that is negative.
// One c serves the whole grid, so a site that solves for its own part finds the same split.
type sqrtRule struct {
	cumulativeWeights
	fallback *weightedRandom // for a job that only PEs with no share can hold
	speeds   []float64       // of every PE, falling
	meter    rateMeter
}

// Sqrt is the static split with the least mean response.
func Sqrt(r *childSet) Rule {
	return &sqrtRule{cumulativeWeights: cumulativeWeights{set: r}, fallback: newWeightedRandom(r, capacity)}
}

func (s *sqrtRule) reset() {
	s.fallback.reset()
	s.speeds = s.speeds[:0]
	for _, c := range s.set.children {
		for _, pe := range c.PEs {
			s.speeds = append(s.speeds, pe.MIPS)
		}
	}
	slices.SortFunc(s.speeds, func(a, b float64) int { return cmp.Compare(b, a) })
	s.solve()
}

// solve finds c. With an unknown load, or one beyond the capacity, c is 0: the
// proportional split, which overloads no PE before the others.
func (s *sqrtRule) solve() {
	offered, c := cmp.Or(s.set.Offered, s.meter.rate), 0.0
	if offered > 0 {
		// A smaller load would be lost in rounding, and gets the same split.
		offered = max(offered, s.speeds[0]*1e-9)
		sum, roots := 0.0, 0.0
		for _, m := range s.speeds {
			root := math.Sqrt(m)
			if root <= c {
				break
			}
			sum, roots = sum+m, roots+root
			c = (sum - offered) / roots
		}
		c = max(c, 0)
	}
	s.fill(func(child *Child) float64 {
		rate := 0.0
		for i := range child.PEs {
			m := child.PEs[i].MIPS
			rate += max(0, m-c*math.Sqrt(m))
		}
		return rate
	})
}

func (s *sqrtRule) pick(now float64, job *grid.Job, fit int) int {
	// Solving takes a step for each PE, so it waits for at least as many jobs.
	if s.set.Offered == 0 && s.meter.add(now, job.MI, max(meterJobs, len(s.speeds))) {
		s.solve()
	}
	if s.sums[fit] == 0 {
		return s.fallback.pick(now, job, fit)
	}
	return s.set.Order[s.draw(s.set.jobKey(job).Float(), fit)]
}

const (
	meterJobs  = 128  // the fewest jobs between two readings
	meterDecay = 0.75 // the weight that the past keeps at each reading
)

// rateMeter measures the recent rate of work. It forgets by jobs and not by
// seconds, so it suits any time scale.
type rateMeter struct {
	rate        float64 // MI a second at the last reading; 0 before the first, +Inf for a batch
	mi, seconds float64
	jobs        int // since the last reading
	last        float64
	started     bool
}

// add counts a job, and reports whether it completed a reading of that many jobs.
func (m *rateMeter) add(now, mi float64, jobs int) bool {
	if m.started {
		m.mi, m.seconds, m.jobs = m.mi+mi, m.seconds+max(0, now-m.last), m.jobs+1
	}
	m.last, m.started = now, true
	if m.jobs < jobs {
		return false
	}
	m.rate = math.Inf(1)
	if m.seconds > 0 {
		m.rate = m.mi / m.seconds
	}
	m.mi, m.seconds, m.jobs = m.mi*meterDecay, m.seconds*meterDecay, 0
	return true
}
