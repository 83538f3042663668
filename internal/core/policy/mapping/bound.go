package mapping

import (
	"cmp"

	"github.com/gridrig/gridrig/internal/core/ranking"
)

// LowerBound is a time before which no schedule of p can end. It approaches,
// from below, the optimum of the linear program in which tasks may be split.
// If p.Stop cuts the work short, the bound is looser but still holds.
func LowerBound(p Problem) (float64, error) {
	if err := p.prepare(); err != nil {
		return 0, err
	}
	_, bound := findPrices(&p)
	return bound, nil
}

// proveBound turns any positive prices for machines' time into a lower bound.
// Each task costs at least its cheapest price × time, and a schedule that ends
// at T has only price × (T − ready) to spend on each machine.
func proveBound(etc Matrix, ready, prices []float64) float64 {
	cost := 0.0
	for t := range etc.Tasks {
		cost += cheapest(etc.Row(t), prices)
	}
	if cost < 1e-250 { // products may have underflowed, and rounding is then not relative
		return 0
	}
	// Only terms of one sign are added, so each operation errs by at most 2⁻⁵³
	// of the result. The margin covers these, and the sums in any makespan.
	operations := float64(2*etc.Tasks + 3*etc.Machines + 8)
	return timeToSupply(cost, ready, prices) * (1 - operations*0x1p-52)
}

func cheapest(row, prices []float64) float64 {
	least := never
	for j, price := range prices[:len(row)] {
		if c := price * row[j]; c < least {
			least = c
		}
	}
	return least
}

// timeToSupply is the time by which the machines together have supplied that much price × time.
func timeToSupply(cost float64, ready, prices []float64) float64 {
	machines := ranking.StableOrder(len(ready), func(a, b int) int { return cmp.Compare(ready[a], ready[b]) })
	when, rate := never, 0.0
	for _, j := range machines {
		cost += prices[j] * ready[j]
		rate += prices[j]
		when = min(when, cost/rate)
	}
	return when
}
