// Package workload turns a scenario into the jobs that arrive, one at a time and
// in flat memory. The jobs depend on the seed and never on the policy.
package workload

import (
	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// Workload is a scenario's load, ready to stream. It does not change, so runs may share it.
type Workload struct {
	Rate         float64 // jobs a second while every user is sending; 0 for a batch
	MeanMI       float64
	MeanSquareMI float64 // +Inf where the lengths have no second moment
	MeanWork     float64 // MI of a job on all of its PEs together
	Offered      float64 // MI a second; 0 for a batch

	Poisson   bool // arrivals are Poisson, and lengths independent of them and of each other
	Batch     bool // every job arrives at time 0
	Rigid     bool // jobs may need several PEs at once, and MeanMI is then for each
	Workflows bool // some jobs are tasks; those of one workflow arrive together, in order of place
	Uneven    bool // some users stop well before others, so Rate holds only at first

	Jobs   int64   // exact, or expected for a duration; -1 for ever
	Span   float64 // when the last job arrives, or is expected to; +Inf for ever
	Warmup int64   // jobs left out of the statistics

	Places Places
	Users  []User
	Notes  []string // what was left out or assumed, to show to the user

	columns []string // of a matrix
	open    func(seed uint64) source
	indexes []uint64 // by place, if Places is not nil
}

// User is one submitter's part of the load.
type User struct {
	Name         string
	Rate         float64
	MeanMI       float64
	MeanSquareMI float64
}

// New works out the load of sc, and reads its trace or matrix. Errors are marked as bad input.
func New(sc *scenario.Scenario) (*Workload, error) {
	build := generated
	if sc.Workload.Trace != nil {
		build = fromTrace
	} else if sc.Workload.ETC != nil {
		build = fromMatrix
	}
	w, err := build(sc)
	if err != nil {
		return nil, exit.Input(err)
	}
	w.Offered, w.Rigid = w.Rate*w.MeanWork, w.Rigid || sc.Workload.Rigid()
	// The factor keeps 0.29 of 100 jobs from being rounded down to 28.
	w.Warmup = int64(sc.Workload.Warmup * float64(max(w.Jobs, 0)) * (1 + 1e-15))
	return w, nil
}

// Policy is the policy of sc with what it needs to know of the load.
func (w *Workload) Policy(sc *scenario.Scenario) policy.Settings {
	s := sc.Policy
	s.Seed, s.MeanMI, s.Offered, s.Columns = sc.Seed, w.MeanMI, w.Offered, w.columns
	if len(sc.Grid.LGMs) > 1 {
		s.Offered = 0 // each LGM measures its own part
	}
	if s.SplitsByLength() {
		s.Lengths = w.quantiles(sc)
	}
	return s
}

// Places tells where the job of an Index comes in the stream, from 0. It is nil where the two are the same,
// as they are unless a table of gridrig's own keeps the indexes that its jobs had, and so their draws.
type Places map[uint64]uint64

// Of gives the place of the job that has this Index.
func (p Places) Of(index uint64) uint64 {
	if p == nil {
		return index
	}
	return p[index]
}

// Arrival is one job and when it is due.
type Arrival struct {
	At  float64
	LGM int // index in Grid.LGMs
	Job grid.Job
}

// source fills in a cleared Arrival, all but the job's Index, and reports whether there was a job left.
type source func(*Arrival) bool

// Stream is one pass over the jobs, for one goroutine.
type Stream struct {
	next    source
	place   uint64
	indexes []uint64
}

// Stream starts the jobs that the seed gives.
func (w *Workload) Stream(seed uint64) *Stream {
	return &Stream{next: w.open(seed), indexes: w.indexes}
}

// Next overwrites a with the next job in time order, and reports whether there was one.
func (s *Stream) Next(a *Arrival) bool {
	*a = Arrival{}
	if !s.next(a) {
		return false
	}
	if a.Job.Index = s.place; s.indexes != nil {
		a.Job.Index = s.indexes[s.place]
	}
	s.place++
	return true
}
