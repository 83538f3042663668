package mapping

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/ranking"
)

// maxMin repeatedly maps the task whose earliest completion is greatest.
func maxMin(p *Problem) *partial { return newCompletions(p, false, longerRows).run(p, latest) }

func latest(candidates []candidate) int {
	return greatest(candidates, func(r *candidate) float64 { return r.first })
}

// longerRows lines each task up behind one that is longer everywhere. Where
// times are lengths over speeds, that makes a single line.
func longerRows(m Matrix) [][]int {
	const tries = 256 // lines to look at for each task
	tasks := ranking.StableOrder(m.Tasks, func(a, b int) int { return slices.Compare(m.Row(b), m.Row(a)) })
	var lines [][]int
	for _, t := range tasks {
		recent := lines[max(0, len(lines)-tries):]
		if i := slices.IndexFunc(recent, func(line []int) bool { return dominates(m, line[len(line)-1], t) }); i >= 0 {
			recent[i] = append(recent[i], t)
		} else {
			lines = append(lines, []int{t})
		}
	}
	return lines
}

// dominates reports whether max-min takes a before b whatever the machines' loads.
func dominates(m Matrix, a, b int) bool {
	other := m.Row(b)
	for j, time := range m.Row(a) {
		if time < other[j] || time == other[j] && time != never && b < a {
			return false
		}
	}
	return true
}

// duplex is the better of min-min and max-min.
func duplex(p *Problem) *partial {
	short, long := minMin(p), maxMin(p)
	if long == nil || p.makespanOf(long) < p.makespanOf(short) {
		return long
	}
	return short
}
