package routing

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/ranking"
)

// cumulativeWeights is a weight for each child, summed along the order by memory.
type cumulativeWeights struct {
	set     *childSet
	weights []float64 // beside Order
	sums    []float64 // sums[k] is the weight of Order[:k]
}

func (w *cumulativeWeights) fill(weight func(*Child) float64) { w.patch(ranking.Kept{}, weight) }

// patch asks only for the weights that may have changed. The sums from there on are added up afresh, so that they round as after a fill.
func (w *cumulativeWeights) patch(kept ranking.Kept, weight func(*Child) float64) {
	n, before := len(w.set.Order), len(w.weights)
	w.weights = slices.Grow(w.weights, max(0, n-before))[:n]
	copy(w.weights[n-kept.Tail:], w.weights[before-kept.Tail:before])
	for k := kept.Head; k < n-kept.Tail; k++ {
		w.weights[k] = weight(w.set.children[w.set.Order[k]])
	}
	w.sums = slices.Grow(w.sums, max(0, n+1-len(w.sums)))[:n+1]
	sum, sums := w.sums[kept.Head], w.sums[kept.Head+1:]
	for k, each := range w.weights[kept.Head:] {
		sum += each
		sums[k] = sum
	}
}

// at returns the place, below fit, whose interval holds x.
func (w *cumulativeWeights) at(x float64, fit int) int {
	place := 0
	for ; fit > 1; fit -= fit / 2 {
		past := 0
		if w.sums[place+fit/2] <= x { // unlike sort.Search this needs no branch, which a random x would defeat
			past = 1
		}
		place += past * (fit / 2)
	}
	return place
}

// draw turns a random number in [0, 1) into a place below fit.
func (w *cumulativeWeights) draw(u float64, fit int) int { return w.at(u*w.sums[fit], fit) }

// loaded does nothing, since weights do not depend on load.
func (w *cumulativeWeights) loaded(int) {}

func (w *cumulativeWeights) shares() []float64 {
	shares := make([]float64, len(w.set.Order))
	for k, i := range w.set.Order {
		shares[i] = (w.sums[k+1] - w.sums[k]) / w.sums[len(shares)]
	}
	return shares
}

func capacity(c *Child) float64 { return c.MIPS }
