// Package sim is the twin. It hosts the cores of every LGM, site manager and PE
// on one event queue, in place of the daemons' sockets, clocks and disks, and
// decides nothing itself. One seed gives one history. Where the managers would do
// nothing but route, it hosts only their routers.
package sim

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/pe"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/remote"
	"github.com/gridrig/gridrig/internal/input/faultplan"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

const (
	// MaxOpen bounds the span of jobs, from the oldest still out to the newest, that
	// the twin keeps. Only a huge batch or a grid that cannot carry its load gets there.
	MaxOpen = 4_000_000

	// A run in which faults undo all work stops after this many retries in which no job ends.
	futileRetries, futileRetriesEach = 10_000, 100

	eventsPerCheck = 1 << 12
)

var tooManyOpen = fmt.Sprintf("over %d jobs were out at once, the most that the twin holds", MaxOpen)

// Recorder takes what happens. Jobs come once each, in arrival order, and the
// pointer is good only during the call. An event comes before any job that ended after it.
type Recorder interface {
	Job(*grid.Record)
	Event(grid.Event)
}

// Options are the choices that a scenario does not make.
type Options struct {
	// Jobs, if above 0, cuts the workload to its first arrivals.
	Jobs int64

	// Redraw is added to the seed of the policy alone, to show how much of a result is chance.
	Redraw uint64

	// External asks the policy named `external`. A failure makes `proportional` stand in.
	External func(manager string, ask *dispatch.Ask) (plan policy.Plan, failure string)

	// Consult asks the policy named `external-stream`. An error ends the run.
	Consult func(manager string, q *dispatch.Consult) (remote.Answer, error)

	// Check, if set, is called now and then with the number of jobs ended. An error ends the run.
	Check func(ended int64) error

	hostManagers bool // also where their routers would do, so that a test can compare the two
}

// twin is one run.
type twin struct {
	clock
	scenario *scenario.Scenario
	workload *workload.Workload
	options  Options
	out      Recorder
	policy   policy.Settings

	heartbeat, timeout, grace, startup, reconnect, drain float64 // in model time

	faulty           bool             // the scenario has faults or churn
	nodes            map[string]*node // only if it does
	lgms, lgmsByName []*lgm
	sites            []*site
	workers          []*worker
	boots            uint64
	greeting         []*node // those that have tried to open a stream through a bad network
	draws            uint64

	asked     bool // the external policy, which takes real time, since the last check
	dirty     []*node
	undecided []*manager    // their schedulers are owed a pass
	failure   error         // of a policy, which ends the run
	results   []grid.Result // scratch for one message
	spares    pe.Spares

	stream  *workload.Stream
	arrival workload.Arrival // the next; at +Inf after the last
	arrived int64            // jobs, counting that one
	jobs    jobTable
	ended   int64

	oldRetries   uint64 // those of LGMs' earlier boots
	lastProgress struct {
		ended   int64
		retries uint64
	}
}

// Run simulates a scenario. It ends when every job has; or early, when ctx is
// cancelled or no more can be done, and then records the jobs still out as
// unfinished and says why.
func Run(ctx context.Context, sc *scenario.Scenario, w *workload.Workload, out Recorder, options Options) (early string, err error) {
	model := func(d time.Duration) float64 { return d.Seconds() * sc.Emulation.Speedup }
	timing := sc.Emulation.Timing
	t := &twin{
		scenario: sc, workload: w, options: options, out: out, policy: w.Policy(sc),
		heartbeat: model(timing.Heartbeat), timeout: model(timing.Timeout), grace: model(timing.Grace),
		startup: model(sc.Emulation.Startup), reconnect: model(sc.Emulation.Reconnect), drain: model(sc.Emulation.Drain),
		faulty: len(sc.Faults) > 0 || sc.Churn != nil, nodes: map[string]*node{}, stream: w.Stream(sc.Seed), jobs: jobTable{places: w.Places},
	}
	if options.External == nil && t.policy.CallsOut() {
		return "", errors.New("the twin was given no way to ask the external policy")
	}
	if w.Workflows {
		ordered := &inReleaseOrder{Recorder: out}
		defer ordered.order.Close(out.Job)
		t.out = ordered
	}
	if t.policy.Seed += options.Redraw; t.canRunDirect() && !options.hostManagers {
		return t.runDirect(ctx)
	}
	t.build()
	if early, err = t.loop(ctx); err == nil {
		t.abandon(early)
	}
	return early, err
}

// build starts the grid whole at time 0.
func (t *twin) build() {
	for _, spec := range t.scenario.Grid.LGMs {
		l := t.addLGM(spec.Name)
		for _, spec := range spec.Sites {
			s := t.addSite(l, spec.Name, spec.Link)
			for _, w := range t.addWorkers(s, spec.PEs) {
				w.dial()
			}
			t.settle()
			s.dial()
			t.settle()
		}
	}
	t.lgmsByName = slices.SortedFunc(slices.Values(t.lgms), func(a, b *lgm) int { return grid.CompareNames(a.name, b.name) })
	for _, l := range t.lgms {
		l.dial()
	}
	t.settle()
}

// loop takes events in time order. On a tie, what the grid was doing comes first, then faults, then arrivals.
func (t *twin) loop(ctx context.Context) (early string, err error) {
	schedule := faultplan.New(t.scenario)
	nextFault := func() grid.Fault {
		f, ok := schedule.Next()
		if !ok {
			f.At = math.Inf(1)
		}
		return f
	}
	fault := nextFault()
	t.nextArrival()
	lastBusy := 0.0
	for events := 0; ; events++ {
		due, arriving := t.next(), t.arriving()
		busy := arriving || t.working > 0
		switch {
		case t.failure != nil:
			return "", t.failure
		case !arriving && t.jobs.len() == 0:
			return "", nil
		case !busy && len(t.undecided) == 0 && min(due, fault.At) > lastBusy+t.drain:
			t.now = lastBusy + t.drain
			early = fmt.Sprintf("nothing ran for %v after the last arrival (emulation.drain)", t.scenario.Emulation.Drain)
			return early, t.stalled(early)
		case t.jobs.len() > MaxOpen:
			return tooManyOpen, nil
		case t.asked || events%eventsPerCheck == eventsPerCheck-1:
			t.asked = false
			if early, err := t.check(ctx); early != "" || err != nil {
				return early, err
			}
		}
		switch {
		case len(t.undecided) > 0 && min(due, fault.At, t.arrival.At) > t.now:
			t.decide()
		case due <= fault.At && due <= t.arrival.At:
			t.step()
		case fault.At <= t.arrival.At:
			t.now = fault.At
			t.cause(fault)
			fault = nextFault()
		default:
			t.now = t.arrival.At
			t.arrive()
		}
		t.settle()
		t.jobs.release(t.out)
		if busy {
			lastBusy = t.now
		}
	}
}

func (t *twin) check(ctx context.Context) (early string, err error) {
	if ctx.Err() != nil {
		return "the run was interrupted", nil
	}
	retries := t.oldRetries + t.boots
	for _, l := range t.lgms {
		retries += l.core.Counts().Retries
	}
	if t.ended > t.lastProgress.ended || t.arriving() {
		t.lastProgress.ended, t.lastProgress.retries = t.ended, retries
	}
	if futile := retries - t.lastProgress.retries; futile > futileRetries+futileRetriesEach*(t.jobs.next-uint64(t.ended)) {
		return fmt.Sprintf("no job ended in %d retries: nodes fail sooner than these jobs finish", futile), nil
	}
	if t.options.Check != nil {
		err = t.options.Check(t.ended)
	}
	return "", err
}

// settle lets every message that can arrive at this instant arrive.
func (t *twin) settle() {
	for next := 0; next < len(t.dirty); { // a flush adds to the list
		n := t.dirty[next]
		next++
		n.dirty = false
		if !n.Down && !n.Frozen { // a flush would restart its timers; it is flushed when it thaws
			n.role.flush()
		}
	}
	t.dirty = t.dirty[:0]
}

// arriving reports whether any job is still to arrive.
func (t *twin) arriving() bool { return t.arrival.At <= math.MaxFloat64 }

func (t *twin) nextArrival() {
	cut := t.options.Jobs > 0 && t.arrived >= t.options.Jobs
	if t.arrived++; !t.stream.Next(&t.arrival) || cut && !t.arrival.Continues() {
		t.arrival.At = math.Inf(1)
	}
}

// arrive is the client's part. A batch is kept until it is whole, and then sealed.
func (t *twin) arrive() {
	l, job, sealed := t.lgms[t.arrival.LGM], &t.arrival.Job, t.workload.Sealed()
	if job.Task != nil {
		t.arriveWorkflow()
		return
	}
	s, atOnce := t.jobs.add(t.now, l), l.servesClient() && !sealed
	if t.faulty || !atOnce {
		t.jobs.keep(s, job)
	}
	if atOnce {
		s.accept(t.now, l.core.Submit(t.now, job))
		l.touch()
	} else {
		l.waiting = append(l.waiting, job.Index)
	}
	t.nextArrival()
	if sealed && !t.arriving() {
		for _, l := range t.lgms {
			l.serve()
		}
	}
}

func (t *twin) deliver(s *jobEntry) {
	s.stage = delivered
	t.ended++
}

// deliverLate delivers a result that its LGM has kept. A task has ended when the LGM has its result, which is what releases its children.
func (t *twin) deliverLate(s *jobEntry, index uint64) {
	if r := s.whole(index); r.Task == nil {
		r.Response = t.now - r.Arrival
	}
	t.deliver(s)
}

// abandon records the jobs that are still out.
func (t *twin) abandon(why string) {
	for place, s := range t.jobs.open() {
		if s.stage != ended {
			r, known := s.lgm.core.Lookup(t.now, s.id)
			if !known {
				r = grid.Record{JobSpec: s.kept.JobSpec, Task: s.kept.Task}
			}
			t.jobs.end(s, t.now, &r)
		}
		r := s.whole(place)
		r.Status, r.Reason = grid.Unfinished, why
		t.deliverLate(s, place)
	}
	t.jobs.release(t.out)
}
