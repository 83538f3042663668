package mapping

import (
	"errors"
	"fmt"
	"math"
)

// MaxTime is the longest time a matrix may hold. It keeps every sum finite.
const MaxTime = 1e18

var never = math.Inf(1)

// Matrix holds the expected time to compute (ETC) of each task on each machine.
type Matrix struct {
	Tasks, Machines int
	Times           []float64 // task after task; +Inf forbids a pair
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(tasks, machines int) Matrix {
	return Matrix{Tasks: tasks, Machines: machines, Times: make([]float64, tasks*machines)}
}

// Row is task t's time on each machine. It shares the matrix's memory.
func (m Matrix) Row(t int) []float64 {
	return m.Times[t*m.Machines : (t+1)*m.Machines]
}

// At is the time of a task on a machine.
func (m Matrix) At(task, machine int) float64 { return m.Times[task*m.Machines+machine] }

func (m Matrix) check() error {
	if m.Machines < 1 {
		return errors.New("there are no machines")
	}
	if m.Tasks < 0 || len(m.Times) != m.Tasks*m.Machines {
		return fmt.Errorf("%d times do not make a matrix of %d x %d", len(m.Times), m.Tasks, m.Machines)
	}
	for t := range m.Tasks {
		allowed := false
		for j, time := range m.Row(t) {
			if time == never {
				continue
			}
			if !isTime(time) {
				return fmt.Errorf("task %d takes %g on machine %d: a time is from 0 to %g", t, time, j, MaxTime)
			}
			allowed = true
		}
		if !allowed {
			return fmt.Errorf("task %d may run on no machine", t)
		}
	}
	return nil
}

func isTime(x float64) bool { return x >= 0 && x <= MaxTime }

// earliest is the machine that would complete a task first, and when.
func earliest(row, ready []float64) (machine int, end float64) {
	end = never
	for j, time := range row {
		if c := ready[j] + time; c < end {
			machine, end = j, c
		}
	}
	return machine, end
}
