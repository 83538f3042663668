// Package mapping places a batch of independent tasks on unlike machines so
// that the last ends early. It holds the classic heuristics, a search of our
// own (best) and a lower bound. Ties go to the lowest index throughout.
//
// The package reads no clock: a caller that has one supplies Problem.Stop.
package mapping

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Problem is a batch to be mapped. Map changes none of it.
type Problem struct {
	ETC   Matrix
	Ready []float64 // when each machine comes free; nil is 0 for all

	Spread *Matrix // the b of uncertain times a + b·i; nil draws it with DrawSpread
	K      float64 // the two heuristics for uncertain times (-spa) compare them by a + K·b

	Seed    uint64
	Steps   int // the budget of best; 0 is DefaultSteps, or no limit if there is a Stop
	Workers int // goroutines that best may use; 0 is 1

	// Stop, if not nil, is polled from any goroutine. Once it is true, best
	// returns what it has, and a heuristic whose time is quadratic ErrStopped.
	Stop func() bool
}

// Schedule says where each task runs. A machine runs its tasks as they come in Order.
type Schedule struct {
	Assignment []int   // each task's machine
	Order      []int   // the tasks as they were placed; one that was moved counts from its last move
	Makespan   float64 // when the last task ends; a machine given no task does not count

	WorstMakespan float64 // -spa heuristics: the makespan at i = 1, Makespan being that at i = 0

	LowerBound float64 // best: as the function LowerBound gives it
	Optimal    bool    // best: no schedule ends sooner
	Steps      int     // best: the steps it took
}

// ErrStopped says that Problem.Stop ended a heuristic before it had a schedule.
var ErrStopped = errors.New("stopped before every task was mapped")

type heuristic struct {
	name      string
	run       func(*Problem) *partial // gives nil if it was stopped
	uncertain bool
}

var heuristics = []heuristic{
	{name: "olb", run: olb},
	{name: "met", run: met},
	{name: "mct", run: mct},
	{name: "min-min", run: minMin},
	{name: "max-min", run: maxMin},
	{name: "sufferage", run: sufferage},
	{name: "duplex", run: duplex},
	{name: "qps", run: qps},
	{name: "min-mean", run: minMean},
	{name: "loba-min-min", run: loba},
	{name: "min-min-spa", run: minMinSPA, uncertain: true},
	{name: "loba-min-min-spa", run: lobaSPA, uncertain: true},
	{name: "best", run: best},
}

// Names lists the heuristics that Map knows.
func Names() []string {
	names := make([]string, len(heuristics))
	for i, h := range heuristics {
		names[i] = h.name
	}
	return names
}

// Uncertain reports whether the named heuristic reads Spread and K.
func Uncertain(name string) bool {
	return slices.ContainsFunc(heuristics, func(h heuristic) bool { return h.name == name && h.uncertain })
}

// Map schedules p with the named heuristic.
func Map(name string, p Problem) (Schedule, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Schedule{}, fmt.Errorf("no heuristic is called %q; there are %s", name, strings.Join(Names(), ", "))
	}
	h := heuristics[i]
	if err := p.prepare(); err != nil {
		return Schedule{}, err
	}
	if h.uncertain {
		if err := p.prepareSpread(); err != nil {
			return Schedule{}, err
		}
	}
	d := h.run(&p)
	if d == nil {
		return Schedule{}, ErrStopped
	}
	d.Makespan = p.makespanOf(d)
	if h.uncertain {
		d.WorstMakespan = d.makespan(p.Ready, func(t, j int) float64 { return p.ETC.At(t, j) + p.Spread.At(t, j) })
	}
	return d.Schedule, nil
}

// prepare checks the problem and fills in its ready times.
func (p *Problem) prepare() error {
	if err := p.ETC.check(); err != nil {
		return err
	}
	if p.Ready == nil {
		p.Ready = make([]float64, p.ETC.Machines)
	}
	if len(p.Ready) != p.ETC.Machines {
		return fmt.Errorf("there are %d ready times for %d machines", len(p.Ready), p.ETC.Machines)
	}
	for j, ready := range p.Ready {
		if !isTime(ready) {
			return fmt.Errorf("machine %d is ready at %g: a time is from 0 to %g", j, ready, MaxTime)
		}
	}
	if p.Steps < 0 {
		return fmt.Errorf("a budget of %d steps is negative", p.Steps)
	}
	return nil
}

func (p *Problem) stopped() bool { return p.Stop != nil && p.Stop() }

// partial is a schedule in the making.
type partial struct {
	Schedule
	etc  Matrix
	load []float64 // when each machine ends what it has so far
}

func newPartial(etc Matrix, ready []float64) *partial {
	return &partial{
		Schedule: Schedule{Assignment: make([]int, etc.Tasks), Order: make([]int, 0, etc.Tasks)},
		etc:      etc,
		load:     slices.Clone(ready),
	}
}

func (d *partial) place(task, machine int) {
	d.Assignment[task] = machine
	d.Order = append(d.Order, task)
	d.load[machine] += d.etc.At(task, machine)
}

// move places a task again. Order holds it twice until dropMoved is called.
func (d *partial) move(task, machine int) {
	from := d.Assignment[task]
	d.load[from] -= d.etc.At(task, from)
	d.place(task, machine)
}

// dropMoved keeps only the last placing of each task in Order.
func (d *partial) dropMoved() {
	placings := make([]int, d.etc.Tasks)
	for _, t := range d.Order {
		placings[t]++
	}
	kept := d.Order[:0]
	for _, t := range d.Order {
		if placings[t]--; placings[t] == 0 {
			kept = append(kept, t)
		}
	}
	d.Order = kept
}

// makespanOf is when a schedule ends, at the problem's expected times.
func (p *Problem) makespanOf(d *partial) float64 { return d.makespan(p.Ready, p.ETC.At) }

// makespan adds the times up afresh, as machines running the schedule would.
func (s *Schedule) makespan(ready []float64, time func(task, machine int) float64) float64 {
	load, last := slices.Clone(ready), 0.0
	for _, t := range s.Order {
		j := s.Assignment[t]
		load[j] += time(t, j)
		last = max(last, load[j])
	}
	return last
}
