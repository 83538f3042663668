package routing

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// weightedRandom draws each job's child with a chance in proportion to a fixed, positive weight.
type weightedRandom struct {
	cumulativeWeights
	weight func(*Child) float64
}

func newWeightedRandom(r *childSet, weight func(*Child) float64) *weightedRandom {
	return &weightedRandom{cumulativeWeights{set: r}, weight}
}

// Proportional draws a child by its capacity.
func Proportional(r *childSet) Rule { return newWeightedRandom(r, capacity) }

// Uniform draws every child alike.
func Uniform(r *childSet) Rule { return newWeightedRandom(r, func(*Child) float64 { return 1 }) }

// Random draws every PE alike.
func Random(r *childSet) Rule {
	return newWeightedRandom(r, func(c *Child) float64 { return float64(len(c.PEs)) })
}

// RandomWeights draws each child's weight from its name, so that it keeps it when others come and go.
func RandomWeights(r *childSet) Rule {
	return newWeightedRandom(r, func(c *Child) float64 {
		name := c.Name
		if r.AtSite {
			name = c.PEs[0].Name
		}
		return 1 - rng.Named(r.Seed, "weights", name).Float()
	})
}

func (l *weightedRandom) reset() { l.patch(l.set.kept, l.weight) }

func (l *weightedRandom) pick(_ float64, job *grid.Job, fit int) int {
	return l.set.Order[l.draw(l.set.jobKey(job).Float(), fit)]
}
