// Package pe is the core of a Processing Element: a queue under a discipline, paced to
// absolute deadlines. A job's turn begins at the deadline of the job before it, not when
// its host gets round to it, so lateness never adds up.
package pe

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/spare"
)

// Queue is one PE's work. Its host calls Finish once Deadline has passed.
//
// A turn is a stretch in which the PE divides its time in one way. The running job is the
// one that will end it. Under processor sharing, that is the job with the least left to do.
type Queue struct {
	spec       grid.PE
	slowdown   float64
	discipline discipline.Discipline

	spares  *Spares
	jobs    []*job // in order of arrival, with some that have gone
	live    int
	running int // its place in jobs
	seq     uint64
	order   *order            // nil while jobs are simply served as they came
	byRef   map[grid.Ref]*job // nil until a job is cancelled in a long queue

	turn     uint64
	start    float64 // of the turn
	deadline float64
	paused   float64 // the time that the PE stood still in this turn
	lastEnd  float64

	held []grid.Result // finished, waiting for the rest of their group
	out  []grid.Result
}

type job struct {
	ref            grid.Ref
	group          uint64
	output, memory int64
	seconds        float64 // at the PE's first speed
	arrival        float64
	rank           discipline.Rank // its Size is the seconds left, as of its last turn
	had            float64         // its service in earlier turns
	entry          *discipline.Entry[uint64]

	timed, report, gone bool
}

// Spares is memory that queues have done with. The queues of one goroutine can share it,
// so that a million idle PEs do not each keep room for their busiest moment. The zero value is ready to use.
type Spares struct {
	jobs    spare.List[job]
	results []grid.Result // empty
}

// New returns an idle PE that serves first come, first served.
func New(spec grid.PE) *Queue {
	q := new(Queue)
	q.Init(spec, new(Spares))
	return q
}

// Init makes q a new PE, which shares its spare memory with others.
func (q *Queue) Init(spec grid.PE, spares *Spares) {
	*q = Queue{spec: spec, spares: spares, slowdown: 1, discipline: discipline.FIFO, deadline: math.Inf(1), lastEnd: math.Inf(-1)}
}

// Spec is the PE at its present speed.
func (q *Queue) Spec() grid.PE {
	spec := q.spec
	if q.slowdown != 1 {
		spec.MIPS, spec.Slowdown = max(grid.MinMIPS, spec.MIPS/q.slowdown), q.slowdown
	}
	return spec
}

// Slowed reports whether the PE is not at its first speed.
func (q *Queue) Slowed() bool { return q.slowdown != 1 }

// Len counts the jobs waiting and running.
func (q *Queue) Len() int { return q.live }

// Deadline is when the running job ends; +Inf when idle.
func (q *Queue) Deadline() float64 { return q.deadline }

// Turn changes whenever a turn begins or the PE falls idle.
func (q *Queue) Turn() uint64 { return q.turn }

// Service is how long the running job will have had the PE when it ends.
func (q *Queue) Service() float64 { return q.serviceAt(q.jobs[q.running], q.deadline) }

// Served is the service that all unfinished jobs together will have had by a time within this turn.
func (q *Queue) Served(at float64) float64 {
	if q.live == 0 {
		return 0
	}
	if q.order == nil {
		return q.elapsed(at)
	}
	return q.order.served + q.elapsed(at)
}

// elapsed is how long the PE has worked in this turn.
func (q *Queue) elapsed(now float64) float64 { return max(0, min(now, q.deadline)-q.start-q.paused) }

// Add queues a job. All jobs of a group must be added before the next Finish.
func (q *Queue) Add(now float64, spec *grid.Job) {
	seconds := spec.Seconds
	if !spec.Timed {
		seconds = spec.MI / q.spec.MIPS
	}
	q.seq++
	j := q.spares.jobs.Get()
	j.had, j.entry, j.gone = 0, nil, false
	q.jobs = append(q.jobs, j)
	j.ref, j.group, j.output, j.memory, j.seconds, j.arrival = spec.Ref, spec.Group, spec.Output, spec.Memory, seconds, now
	j.timed, j.report, j.rank = spec.Timed, spec.Report, discipline.RankOf(&spec.JobSpec, now-spec.Age, q.seq)
	if j.rank.Size = seconds; q.byRef != nil {
		q.byRef[j.ref] = j
	}

	if q.order != nil {
		q.admit(now, j)
	} else if q.live++; q.live == 1 {
		q.next(now)
	}
}

// Finish ends the running job, which burned cpu of the asked real CPU seconds. Its Wait is all
// its time here that was not service. A group's results come out of Results together, when its last job ends.
func (q *Queue) Finish(now, cpu, asked float64) {
	j := q.jobs[q.running]
	extra := -q.paused // what to add to the length of this turn to get the job's service
	if q.order != nil {
		extra += q.Service() - q.elapsed(q.deadline)
	}
	busy := max(0, now-max(q.start, q.lastEnd)+extra)
	if cap(q.held) == 0 {
		q.held, q.spares.results = q.spares.results, nil
	}
	q.held = append(q.held, grid.Result{})
	r := &q.held[len(q.held)-1] // filled in place, since a copy of it shows in the twin's profile
	r.Ref, r.Outcome, r.PE, r.Group, r.Output = j.ref, grid.Finished, q.spec.Name, j.group, j.output
	r.Wait, r.Service, r.Busy, r.Cost = max(0, q.start-j.arrival-extra), max(0, now-q.start+extra), busy, busy*q.spec.Price
	if r.CPU, r.CPUAsked = cpu, asked; j.timed {
		r.Seconds, r.Timed = j.seconds, true
	}
	if q.lastEnd = now; q.order != nil {
		q.endTurn(q.deadline)
	}
	q.remove(j)
	q.next(q.deadline)
}

// Results takes what is ready to go to the site manager. The slice is good until the next call on q, or on a queue that shares its Spares.
func (q *Queue) Results() []grid.Result {
	out := q.out
	if q.out = out[:0]; cap(q.spares.results) == 0 {
		q.spares.results, q.out = q.out, nil
	}
	return out
}

// Recall hands back every job that has not started.
func (q *Queue) Recall() {
	for i := range q.jobs {
		if q.unstarted(i) {
			q.handBack(q.jobs[i], grid.Returned)
		}
	}
	q.compact()
}

// Steal hands back the newest job that has not started and fits the memory, where 0 is unlimited.
// If there is none, it answers with a result that names no attempt.
func (q *Queue) Steal(memory int64) {
	for i := len(q.jobs) - 1; i >= 0 && !q.sharing(); i-- {
		if j := q.jobs[i]; q.unstarted(i) && grid.Holds(memory, j.memory) {
			q.handBack(j, grid.Stolen)
			q.compact()
			return
		}
	}
	q.out = append(q.out, grid.Result{Outcome: grid.Stolen, PE: q.spec.Name})
}

func (q *Queue) unstarted(i int) bool {
	return !q.jobs[i].gone && i != q.running && q.jobs[i].had == 0 && !q.sharing()
}

func (q *Queue) handBack(j *job, outcome grid.Outcome) {
	q.out = append(q.out, grid.Result{Ref: j.ref, Outcome: outcome, PE: q.spec.Name, Group: j.group})
	q.remove(j)
}

// Shift moves the deadlines by the time the PE stood still.
func (q *Queue) Shift(by float64) {
	q.deadline += by
	q.paused += by
}

// Slow makes jobs take factor times as long as at first, the running one's remainder too.
func (q *Queue) Slow(now, factor float64) {
	if q.deadline > now {
		q.deadline = now + (q.deadline-now)*factor/q.slowdown
	}
	if q.slowdown = factor; q.live > 0 && !q.sharing() {
		q.report(q.jobs[q.running], now, 1)
	}
}

// remove marks a job as gone. Its place stays until compact.
func (q *Queue) remove(j *job) {
	j.gone = true
	if q.live--; q.byRef != nil {
		delete(q.byRef, j.ref)
	}
	if q.order != nil {
		q.unlist(j)
	}
}

// compact frees the places of jobs that have gone, once they are half of all.
func (q *Queue) compact() {
	if len(q.jobs) < 2*q.live {
		for last := len(q.jobs) - 1; q.jobs[last].gone; last-- {
			q.spares.jobs.Put(q.jobs[last])
			q.jobs[last], q.jobs = nil, q.jobs[:last]
		}
		return
	}
	kept, running := 0, 0
	for i, j := range q.jobs {
		if q.jobs[i] = nil; i == q.running {
			running = kept
		}
		if j.gone {
			q.spares.jobs.Put(j)
		} else {
			q.jobs[kept] = j
			kept++
		}
	}
	q.jobs, q.running = q.jobs[:kept], running
}

// next chooses the job to run on a PE that is free from the given time.
func (q *Queue) next(free float64) {
	q.compact()
	switch {
	case q.live == 0:
		q.turn, q.paused, q.deadline, q.byRef = q.turn+1, 0, math.Inf(1), nil
		q.release()
		if q.order != nil {
			q.restartOrder()
		}
		return
	case q.order != nil:
		q.running = q.find(q.order.waiting.Pop())
	default:
		for q.jobs[q.running].gone {
			q.running++
		}
		if len(q.held) > 0 && q.held[0].Group != q.jobs[q.running].group {
			q.release()
		}
	}
	q.begin(free)
}

func (q *Queue) release() {
	if len(q.out) == 0 {
		q.out, q.held = q.held, q.out
		return
	}
	q.out = append(q.out, q.held...)
	q.held = q.held[:0]
}

// begin starts a turn of the running job.
func (q *Queue) begin(free float64) {
	j := q.jobs[q.running]
	q.turn, q.paused, q.start = q.turn+1, 0, max(free, j.arrival)
	if q.sharing() {
		q.beginShared(j)
		return
	}
	q.deadline = q.start + j.rank.Size*q.slowdown
	if j.report || q.slowdown != 1 { // a slowdown may be unannounced, and the site then cannot tell which job is running
		q.report(j, q.start, 1)
	}
}

// report tells the site what service a job has had, and what share of the PE it gets from now on.
// A job that has been reported once is reported at every change.
func (q *Queue) report(j *job, now, share float64) {
	j.report = true
	q.out = append(q.out, grid.Result{
		Ref: j.ref, Outcome: grid.Running, PE: q.spec.Name, Group: j.group, Share: share, Usage: grid.Usage{Service: q.serviceAt(j, now)},
	})
}
