package mapping

import (
	"fmt"

	"github.com/gridrig/gridrig/internal/core/rng"
)

// SpreadShare is b over a for one uncertain time a + b·i, uniform in [0, 1).
func SpreadShare(seed, task uint64, machine int) float64 {
	return rng.Key(seed).With(uint64(spreadKey)).With(task).With(uint64(machine)).Float()
}

var spreadKey = rng.Named(0, "spread")

// DrawSpread draws the b of every time in a matrix.
func DrawSpread(etc Matrix, seed uint64) Matrix {
	spread := NewMatrix(etc.Tasks, etc.Machines)
	for t := range etc.Tasks {
		for j, a := range etc.Row(t) {
			if a != never {
				spread.Row(t)[j] = a * SpreadShare(seed, uint64(t), j)
			}
		}
	}
	return spread
}

func (p *Problem) prepareSpread() error {
	if !(p.K >= -1 && p.K <= 1) {
		return fmt.Errorf("k is %g, and must be from -1 to 1", p.K)
	}
	if p.Spread == nil {
		p.Spread = new(DrawSpread(p.ETC, p.Seed))
	}
	s := p.Spread
	if s.Tasks != p.ETC.Tasks || s.Machines != p.ETC.Machines || len(s.Times) != len(p.ETC.Times) {
		return fmt.Errorf("the spread is %d x %d and the matrix %d x %d", s.Tasks, s.Machines, p.ETC.Tasks, p.ETC.Machines)
	}
	for i, a := range p.ETC.Times {
		if b := s.Times[i]; a != never && (!isTime(b) || a+p.K*b < 0) {
			return fmt.Errorf("task %d on machine %d takes %g + %g i, which at k = %g is not a time",
				i/s.Machines, i%s.Machines, a, b, p.K)
		}
	}
	return nil
}

// uncertainTime is a + b·i as it is compared: by a + k·b, then by b. Both parts
// are linear, so two such times are added part by part.
type uncertainTime struct{ value, spread float64 }

func (s uncertainTime) plus(o uncertainTime) uncertainTime {
	return uncertainTime{s.value + o.value, s.spread + o.spread}
}

func (s uncertainTime) less(o uncertainTime) bool {
	return s.value < o.value || s.value == o.value && s.spread < o.spread
}

// uncertainMatrix holds an uncertainTime for each pair. Without spreads its times are the plain ones.
type uncertainMatrix struct {
	Matrix
	spread []float64
}

func (m *uncertainMatrix) at(task, machine int) uncertainTime {
	i := task*m.Machines + machine
	if m.spread == nil {
		return uncertainTime{value: m.Times[i]}
	}
	return uncertainTime{m.Times[i], m.spread[i]}
}

func (p *Problem) plain() *uncertainMatrix { return &uncertainMatrix{Matrix: p.ETC} }

// uncertain weighs the spread by K. At 0 the spread does not even break ties, so that
// min-min-spa and loba-min-min-spa are then exactly the plain heuristics.
func (p *Problem) uncertain() *uncertainMatrix {
	m := p.plain()
	if p.K == 0 {
		return m
	}
	m.Times, m.spread = make([]float64, len(m.Times)), p.Spread.Times
	for i, a := range p.ETC.Times {
		if m.Times[i] = a; a != never {
			m.Times[i] += p.K * m.spread[i]
		}
	}
	return m
}

func minMinSPA(p *Problem) *partial { return shortestFirst(p.uncertain(), p.Ready) }

func lobaSPA(p *Problem) *partial {
	m := p.uncertain()
	return unload(m, p.Ready, shortestFirst(m, p.Ready))
}
