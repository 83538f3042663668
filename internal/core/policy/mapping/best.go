package mapping

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// DefaultSteps is the budget of best when a Problem sets no limit. A step is a
// fixed amount of counted work, near a millisecond of one core.
const DefaultSteps = 100

const (
	stepWork = 1_000_000
	// Under a step budget a round has at most this many searches, whatever the
	// number of cores, so that the schedule does not depend on it.
	budgetedSearches = 4
	// A schedule this close to the bound is not worth another step.
	closeEnough = 1e-6
)

// searcher looks for a schedule that beats the one it holds.
type searcher struct {
	*Problem
	prices []float64
	bound  float64 // the linear program's lower bound on the makespan
	floor  float64 // the greater of bound and the earliest end of the longest task

	assignment []int // replaced, never changed in place, so searchers may share it
	makespan   float64
	metTarget  bool // the last beam met its target

	draws *rand.Rand
	work  int // counted, not timed; a unit is near a nanosecond
}

// best starts from LoBa's schedule and improves on it in rounds of independent
// searches, each round with more effort than the last.
func best(p *Problem) *partial {
	start := loba(p)
	s := &searcher{Problem: p, assignment: start.Assignment, makespan: p.makespanOf(start)}
	s.prices, s.bound = findPrices(p)
	s.floor = s.bound
	for t := range p.ETC.Tasks {
		_, end := earliest(p.ETC.Row(t), p.Ready)
		s.floor = max(s.floor, end)
	}

	bound, optimal := s.bound, s.makespan <= s.floor
	if !optimal {
		s.keepIfBetter(s.fillAtPrices())
		optimal = s.searchAll() || s.improve()
	}

	d := newPartial(p.ETC, p.Ready)
	for t, j := range s.assignment {
		d.place(t, j)
	}
	// Sums in another order may round differently, and must not make it worse than LoBa's.
	if p.makespanOf(start) <= p.makespanOf(d) {
		d = start
	}
	d.LowerBound, d.Optimal, d.Steps = bound, optimal, (s.work+stepWork-1)/stepWork
	return d
}

// improve searches until the budget is spent, and reports whether it reached the floor.
func (s *searcher) improve() bool {
	budget, workers := min(cmp.Or(s.Steps, DefaultSteps), math.MaxInt/stepWork)*stepWork, max(s.Workers, 1)
	timed := s.Steps == 0 && s.Stop != nil
	if timed {
		budget = math.MaxInt
	}
	s.metTarget = true
	for round, depth := 0, 0; s.work < budget && !s.solved() && !s.stopped(); round++ {
		if s.coarse() && (round == 3 || round == 12 || round == 24) {
			s.reprice()
		}
		searches := workers
		if !timed {
			searches = min(1+round/4, budgetedSearches)
		}
		// Depth is the work along one chain of rounds. Effort follows it, so
		// that little is lost in the round that the clock cuts short.
		effort := min(max(depth/5, 2*stepWork), (budget-s.work)/searches+stepWork, 2000*stepWork)
		searchers := make([]searcher, searches)
		var group errgroup.Group
		group.SetLimit(workers)
		for i := range searchers {
			searchers[i] = *s
			searchers[i].work = 0
			searchers[i].draws = rng.Named(s.Seed, "best").With(uint64(round)).With(uint64(i)).Stream()
			group.Go(func() error {
				searchers[i].search(round, effort)
				return nil
			})
		}
		_ = group.Wait() // a search has no errors
		winner := slices.MinFunc(searchers, func(a, b searcher) int { return cmp.Compare(a.makespan, b.makespan) })
		s.assignment, s.makespan, s.metTarget = winner.assignment, winner.makespan, winner.metTarget
		for _, member := range searchers {
			s.work += member.work
		}
		depth += winner.work
	}
	return s.makespan <= s.floor
}

// reprice finds prices again, without the pairs too long for a better schedule.
// With few tasks a machine, the first bound is loose because it splits exactly those long pairs.
func (s *searcher) reprice() {
	p := *s.Problem
	p.ETC.Times = slices.Clone(p.ETC.Times)
	for t := range p.ETC.Tasks {
		for j, time := range p.ETC.Row(t) {
			if p.Ready[j]+time > s.makespan {
				p.ETC.Row(t)[j] = never
			}
		}
	}
	s.work += 1000 * len(p.ETC.Times)
	// The schedule held is still allowed, so this bound too holds for the optimum.
	if prices, bound := findPrices(&p); bound > s.bound {
		s.prices, s.bound, s.floor = prices, bound, max(s.floor, bound)
	}
}

// coarse reports whether a machine gets so few tasks that prices are a rough guide.
func (s *searcher) coarse() bool { return s.ETC.Tasks < 12*s.ETC.Machines }

func (s *searcher) solved() bool { return s.makespan <= s.floor*(1+closeEnough)+1e-100 }

// largestFirst lists the tasks by falling cost at their cheapest, and gives those costs.
func (s *searcher) largestFirst() (tasks []int, costs []float64) {
	costs = make([]float64, s.ETC.Tasks)
	for t := range costs {
		costs[t] = cheapest(s.ETC.Row(t), s.prices)
	}
	return ranking.StableOrder(len(costs), func(a, b int) int { return cmp.Compare(costs[b], costs[a]) }), costs
}

// fillAtPrices puts each task, largest first, where it is cheapest. Fuller
// machines count as a little dearer, and time past the floor as much dearer.
func (s *searcher) fillAtPrices() []int {
	assignment, load := make([]int, s.ETC.Tasks), slices.Clone(s.Ready)
	tasks, _ := s.largestFirst()
	for _, t := range tasks {
		least := never
		for j, time := range s.ETC.Row(t) {
			end := load[j] + time
			if cost := s.prices[j]*time*(1+1e-4*end/(s.floor+1e-300)) + max(0, end-s.floor); cost < least {
				assignment[t], least = j, cost
			}
		}
		load[assignment[t]] += s.ETC.At(t, assignment[t])
	}
	return assignment
}
