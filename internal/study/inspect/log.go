package inspect

import (
	"cmp"
	"math"

	"github.com/gridrig/gridrig/internal/input/trace"
)

// Log describes a job log: first its records as the file has them, then the jobs that they make.
type Log struct {
	Format  trace.Format   `json:"format"`
	Dialect trace.Format   `json:"dialect,omitempty"` // of a table, whose format is CSV
	Columns []trace.Column `json:"columns,omitempty"`
	trace.RecordStats
	Skipped int64 `json:"skipped"`

	Parallel      string  `json:"parallel"`
	Jobs          int64   `json:"jobs"`
	Users         int     `json:"users"`
	Rate          float64 `json:"rate"` // 0 if all are submitted at once
	Gaps          *Spread `json:"gap_s,omitempty"`
	Unit          string  `json:"length_unit"` // s or MI
	Lengths       Spread  `json:"length"`
	MaxMemory     int64   `json:"max_memory"`
	ReferenceMIPS float64 `json:"reference_mips"`
	TotalMI       float64 `json:"total_mi"`

	lengths sample  // sorted
	mi      float64 // in a unit of length
	ownGrid bool    // the user named a grid
}

func (r *Report) readLog(o Options) (err error) {
	if r.Grid, err = otherGrid(o.Grid); err != nil {
		return err
	}
	o.Trace.ReferenceMIPS = cmp.Or(o.Trace.ReferenceMIPS, r.Grid.MIPS/float64(r.Grid.PEs))
	log, err := trace.Read(r.File, o.Trace)
	if err != nil {
		return err
	}
	l := &Log{
		Format: log.Format, Columns: log.Columns, RecordStats: log.RecordStats, Skipped: log.Records - log.Kept,
		Parallel: cmp.Or(o.Trace.Parallel, trace.Split), Jobs: log.Jobs, Users: len(log.Users),
		Unit: "s", ReferenceMIPS: o.Trace.ReferenceMIPS, mi: log.UnitMI, ownGrid: o.Grid != "",
	}
	if log.InMI {
		l.Unit = "MI"
	}
	l.TotalMI = log.Work * l.mi
	if log.Format.IsTable() {
		l.Format, l.Dialect = trace.CSV, log.Format
	}
	r.Log, r.Notes = l, log.Notes

	if log.Span >= leastSpan {
		var gaps sample
		last := math.NaN()
		for s := range log.Submissions {
			if !math.IsNaN(last) {
				gaps.add(s.Submit-last, 1)
			}
			last = s.Submit
		}
		if pieces := log.Jobs - log.Kept; pieces > 0 { // those of a split job arrive together
			gaps.add(0, float64(pieces))
		}
		l.Gaps, l.Rate = new(gaps.spread()), float64(log.Jobs)/log.Span
		r.Load = new(l.TotalMI / log.Span / r.Grid.MIPS)
	}
	for s := range log.Submissions {
		l.lengths.add(s.Length, float64(s.Jobs))
		l.MaxMemory = max(l.MaxMemory, s.Memory)
	}
	l.Lengths = l.lengths.spread()
	return nil
}

// leastSpan is the time within which jobs count as submitted at once.
const leastSpan = 1e-9
