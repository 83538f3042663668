package routing

import (
	"cmp"
	"math/bits"
	"slices"
	"sort"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
)

// SITA is size-interval task assignment. The slowest child takes the shortest jobs, and
// so on up, in bands that give each child work in proportion to its MIPS.
func SITA(r *childSet) Rule {
	s := &sita{set: r, fallback: newWeightedRandom(r, capacity), quantiles: r.Lengths}
	if len(s.quantiles) < 2 {
		s.recent, s.sorted = make([]float64, 0, recentJobs), make([]float64, 0, recentJobs)
		s.quantiles = nil
	}
	return s
}

// recentJobs is how many lengths sita remembers when it is not told the workload's.
const recentJobs = 1 << 15

type sita struct {
	set       *childSet
	fallback  *weightedRandom // for a job that its band's child cannot hold
	bySpeed   []int
	rank      []int     // each child's place in that
	ends      []float64 // the share of all work that is in the bands up to each of those
	pes       int
	quantiles Quantiles

	recent, sorted []float64 // nil if the quantiles are given
	seen           uint
}

func (s *sita) reset() {
	s.fallback.reset()
	children := s.set.children
	s.bySpeed = ranking.StableOrder(len(children), func(a, b int) int { return cmp.Compare(children[a].MeanMIPS(), children[b].MeanMIPS()) })
	s.rank, s.ends, s.pes = make([]int, len(children)), s.ends[:0], 0
	sum := 0.0
	for k, i := range s.bySpeed {
		sum += children[i].MIPS
		s.pes += len(children[i].PEs)
		s.rank[i], s.ends = k, append(s.ends, sum)
	}
	for k := range s.ends {
		s.ends[k] /= sum
	}
}

func (s *sita) loaded(int) {}

func (s *sita) shares() []float64 { return nil }

func (s *sita) pick(now float64, job *grid.Job, fit int) int {
	if s.recent != nil {
		s.learn(job.MI)
	}
	share := s.quantiles.shareBelow(job.MI, s.set.tieDraw(job, 0))
	band := sort.Search(len(s.ends)-1, func(k int) bool { return s.ends[k] > share })
	if child := s.bySpeed[band]; s.set.children[child].Holds(job.Memory) {
		return child
	}
	return s.fallback.pick(now, job, fit)
}

// learn remembers a length. It cuts the bands again whenever the jobs seen have doubled, and later at a steady rate.
func (s *sita) learn(mi float64) {
	if len(s.recent) < recentJobs {
		s.recent = append(s.recent, mi)
	} else {
		s.recent[s.seen%recentJobs] = mi
	}
	if s.seen++; bits.OnesCount(s.seen) == 1 || s.seen%(recentJobs/4) == 0 {
		s.sorted = append(s.sorted[:0], s.recent...)
		slices.Sort(s.sorted)
		s.quantiles = AppendQuantiles(s.quantiles[:0], s.sorted, s.pes)
	}
}

// Band is the shares of all work, counted from the shortest job up, between which a child's jobs lie.
// It is known only if the rule splits by length and was told the workload's.
func (r *Router) Band(child int) (from, to float64, known bool) {
	r.update(r.now)
	s, splits := r.rule.(*sita)
	if !splits || s.recent != nil {
		return 0, 0, false
	}
	k := s.rank[child]
	if k > 0 {
		from = s.ends[k-1]
	}
	return from, s.ends[k], true
}

// Lengths is the Quantiles of the jobs that a child is sent.
func (r *Router) Lengths(child int) Quantiles {
	from, to, known := r.Band(child)
	if !known {
		return r.set.Lengths
	}
	band := make(Quantiles, Intervals(len(r.set.children[child].PEs))+1)
	for i := range band {
		band[i] = r.set.Lengths.at(from + (to-from)*float64(i)/float64(len(band)-1))
	}
	return band
}

// Quantiles are rising job lengths that part a workload into equal shares of its work, from none to all.
type Quantiles []float64

// Intervals is how many shares are enough to cut bands for so many PEs.
func Intervals(pes int) int { return min(max(256, 16*pes), 1<<16) }

// AppendQuantiles appends the Quantiles of some sorted lengths, of which there must be one.
func AppendQuantiles(q Quantiles, sorted []float64, pes int) Quantiles {
	total := 0.0
	for _, mi := range sorted {
		total += mi
	}
	n, i, sum := Intervals(pes), 0, sorted[0]
	for k := range n + 1 {
		for i+1 < len(sorted) && sum < total*float64(k)/float64(n) {
			i++
			sum += sorted[i]
		}
		q = append(q, sorted[i])
	}
	return q
}

// shareBelow is the share of the work that is in shorter jobs. Where jobs of
// this very length hold much of the work, the random number u spreads them over it.
func (q Quantiles) shareBelow(mi, u float64) float64 {
	n := len(q) - 1
	first, _ := slices.BinarySearch(q, mi)
	switch {
	case first > n:
		return 1
	case q[first] == mi:
		equal := sort.Search(len(q)-first, func(i int) bool { return q[first+i] > mi })
		from, to := max(0, float64(first)-0.5), min(float64(n), float64(first+equal)-0.5)
		return (from + u*(to-from)) / float64(n)
	case first == 0:
		return 0
	}
	return (float64(first) - (q[first]-mi)/(q[first]-q[first-1])) / float64(n)
}

// at is the length below which that share of the work lies.
func (q Quantiles) at(share float64) float64 {
	x := share * float64(len(q)-1)
	i := min(int(x), len(q)-2)
	return min(q[i]+(x-float64(i))*(q[i+1]-q[i]), q[i+1])
}
