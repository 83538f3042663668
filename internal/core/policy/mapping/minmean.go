package mapping

import (
	"cmp"

	"github.com/gridrig/gridrig/internal/core/ranking"
)

// minMean is min-min, and then machines above the mean load hand tasks to
// those that can take them without passing it.
func minMean(p *Problem) *partial {
	d := minMin(p)
	mean := 0.0
	for _, load := range d.load {
		mean += load
	}
	mean /= float64(len(d.load))

	held := make([][]int, len(d.load))
	for t, j := range d.Assignment {
		held[j] = append(held[j], t)
	}
	machines := ranking.StableOrder(len(d.load), func(a, b int) int { return cmp.Compare(d.load[b], d.load[a]) })
	for _, from := range machines {
		for _, t := range held[from] {
			if d.load[from] <= mean {
				break
			}
			// An end at or below the mean cannot be on the task's own machine.
			if to, end := earliest(p.ETC.Row(t), d.load); end <= mean {
				d.move(t, to)
			}
		}
	}
	d.dropMoved()
	return d
}
