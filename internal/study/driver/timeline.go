package driver

import (
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// timeline puts records on the load's clock and back into arrival order.
type timeline struct {
	sink  Sink
	order dag.ReleaseOrder // in front of the sink
	start float64          // of the load, on the driver's clock

	places  workload.Places
	first   uint64 // place of jobs[0] in the workload
	jobs    []pendingJob
	held    bool // pass nothing on for now
	closing bool // jobs cancelled from now on were unfinished
	closed  bool

	ended, done int64
	response    float64
	groups      GroupNumbers
}

// pendingJob is a job that has not been passed on. While it is out, its LGM's session has the rest of it.
type pendingJob struct {
	index   uint64
	lgm     int
	task    *grid.Task
	planned float64
	record  *grid.Record // nil while it is out
}

// begin starts the load's clock, with every node there.
func (l *timeline) begin(start float64, sc *scenario.Scenario) {
	l.start = start
	AnnounceNodes(l.sink, sc)
}

// AnnounceNodes gives a sink the events at time 0 that say which nodes are there.
func AnnounceNodes(sink Sink, sc *scenario.Scenario) {
	for _, site := range sc.Grid.Sites() {
		sink.Event(grid.Event{Node: site.Name, Kind: grid.Joined})
		for _, pe := range site.PEs {
			sink.Event(grid.Event{Node: pe.Name, Kind: grid.Joined, Value: pe.MIPS})
		}
	}
}

func (l *timeline) out() int         { return len(l.jobs) }
func (l *timeline) submitted() int64 { return int64(l.first) + int64(len(l.jobs)) }

func (l *timeline) add(a *workload.Arrival) {
	l.jobs = append(l.jobs, pendingJob{index: a.Job.Index, lgm: a.LGM, task: a.Job.Task, planned: a.At})
}

func (l *timeline) event(e grid.Event) {
	if !l.closed && !math.IsInf(l.start, 1) {
		e.Time = max(0, e.Time-l.start)
		l.sink.Event(e)
	}
}

// record takes a job's result, which reached the client now.
func (l *timeline) record(now float64, r *grid.Record, late bool) {
	if l.closed {
		return
	}
	pending, job := &l.jobs[l.places.Of(r.Index)-l.first], new(*r)
	planned, accepted := pending.planned, r.Arrival
	pending.record = job
	job.Arrival, job.Response = planned, now-l.start-planned
	if job.Task = pending.task; job.Task != nil {
		// A task ends when the LGM has its result, which is what releases its children.
		if job.Response = max(0, accepted+r.Response-l.start-planned); len(job.Task.Parents) > 0 {
			planned = max(planned, accepted-l.start)
		}
	}
	if l.closing && job.Status == grid.Cancelled {
		job.Status, job.Reason = grid.Unfinished, ""
	}
	if job.Attempts > 0 {
		l.convert(&job.Attempt, planned, accepted, late)
	}
	for i := range job.History {
		l.convert(&job.History[i], planned, accepted, late)
	}
	l.ended++
	if job.Status == grid.Done {
		l.done, l.response = l.done+1, l.response+job.Arrival+job.Response-planned
	}
	l.flush()
}

func (l *timeline) convert(a *grid.Attempt, planned, accepted float64, late bool) {
	// A job that the LGM let go at once was due at its planned arrival. Whatever
	// time it took to get there is the host's doing, and must show in the verdict.
	atOnce := math.Abs(a.Released-a.Held-accepted) <= 1e-12*(1+math.Abs(accepted))
	switch {
	case atOnce && !late && a.Number == 1:
		a.Released = planned + a.Held
	case a.Copy && !late: // it is timed from the job's first attempt
		a.Released += planned - accepted
	default:
		a.Released = max(planned, a.Released-l.start)
	}
	a.Sent = max(planned, a.Sent-l.start)
	a.Ended = max(a.Sent, a.Ended-l.start)
	a.Group = l.groups.Shorten(a.Group)
}

// GroupNumbers makes LGMs' message numbers small: the first boot's count from 1, the next one's from 10^10.
type GroupNumbers struct{ boots []uint64 }

// Shorten returns the small form of a number.
func (g *GroupNumbers) Shorten(number uint64) uint64 {
	if number == 0 {
		return 0
	}
	boot := slices.Index(g.boots, number>>32)
	if boot < 0 {
		boot, g.boots = len(g.boots), append(g.boots, number>>32)
	}
	return uint64(boot)*1e10 + number&math.MaxUint32
}

func (l *timeline) flush() {
	for !l.held && len(l.jobs) > 0 && l.jobs[0].record != nil {
		l.order.Job(l.jobs[0].record, l.sink.Job)
		l.jobs[0], l.jobs = pendingJob{}, l.jobs[1:]
		l.first++
	}
}

// close ends the run: jobs still out are unfinished.
func (l *timeline) close(now float64, specOf func(lgm int, index uint64) grid.JobSpec) {
	l.held = false
	for l.flush(); len(l.jobs) > 0; l.flush() {
		j := &l.jobs[0]
		j.record = &grid.Record{JobSpec: specOf(j.lgm, j.index), Task: j.task, Arrival: j.planned, Status: grid.Unfinished, Response: now - l.start - j.planned}
	}
	l.order.Close(l.sink.Job)
	l.closed = true
}

func (l *timeline) progress(now float64) Progress {
	return Progress{Now: now - l.start, Submitted: l.submitted(), Ended: l.ended, MeanResponse: l.response / float64(l.done)}
}
