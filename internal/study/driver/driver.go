// Package driver offers a workload to a real grid, open loop, and times each job
// on its one clock from the planned arrival to the result.
package driver

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/input/faultplan"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const (
	// MaxOut bounds the span from the oldest job with no result to the newest.
	MaxOut = 4_000_000

	// overdue is how late a fault must be to count as missed, and not as one that fell after the last job.
	overdue = 100 * time.Millisecond

	// afterInterrupt is how long jobs under way get to finish after Ctrl-C.
	afterInterrupt = 2 * time.Second
)

// Sink takes a run's records in arrival order, and its events as they come, on the load's clock.
type Sink interface {
	Job(*grid.Record)
	Event(grid.Event)
	Flush() error
}

// Load is one run.
type Load struct {
	Scenario *scenario.Scenario
	Workload *workload.Workload
	Policy   policy.Settings
	LGMs     []*client.LGM   // in the scenario's order
	States   []*pb.GridState // of each, just before the load
	Sink     Sink

	// Cause does a fault, and reports whether it changed anything.
	Cause func(context.Context, grid.Fault) (bool, error)
	// DelayedFaults has each fault's event say how long Cause took.
	DelayedFaults bool
	// Idle is told, before the load, how many model seconds a message takes through the three tiers and back.
	Idle func(roundTrip float64)
	// Ready is called just before the first job.
	Ready func() error
	// Progress is called a few times a second.
	Progress func(Progress)
}

// Progress is how far a run has got.
type Progress struct {
	Now              float64
	Submitted, Ended int64
	MeanResponse     float64 // of the jobs done
}

// Outcome is what a run measured beside its records.
type Outcome struct {
	Submitted int64
	Early     string // why the run stopped before its end, if it did
	Stalled   bool   // nothing was running then, and a user's own policy held jobs

	// Missed is the first fault that was overdue when the run ended, because earlier ones took so long.
	Missed *grid.Fault
}

type driver struct {
	sync.Mutex
	Load
	clock    pace.Clock
	sessions []*client.Session
	policies map[string]*lgmPolicy // by LGM
	tasks    sync.WaitGroup
	timeline timeline
	allEnded chan struct{} // closed when arrivals are over and every job has ended
	offered  bool
	outcome  Outcome
}

// Run offers the load. When ctx ends, so do the arrivals; that is no error.
func Run(ctx context.Context, load Load) (Outcome, error) {
	d := &driver{Load: load, clock: pace.NewClock(load.Scenario.Emulation.Speedup), allEnded: make(chan struct{}), policies: map[string]*lgmPolicy{}}
	d.timeline = timeline{sink: load.Sink, start: math.Inf(1), places: load.Workload.Places}
	// Sessions outlive an interrupt, to collect what is under way.
	life, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	defer fail(nil)
	if err := d.connect(life, fail); err != nil {
		return Outcome{}, err
	}
	load.Idle(d.clock.Model(client.IdleRoundTrip(d.sessions...)))
	if err := load.Ready(); err != nil {
		return Outcome{}, err
	}

	running, stop := context.WithCancel(ctx)
	defer context.AfterFunc(life, stop)()
	d.Lock()
	d.timeline.begin(d.clock.Now()+d.clock.Model(time.Millisecond), load.Scenario)
	d.Unlock()
	for _, task := range []func(context.Context) error{d.offer, d.causeFaults} {
		d.tasks.Go(func() {
			if err := task(running); err != nil {
				fail(err)
			}
		})
	}
	d.outcome.Early = d.watch(ctx, life, fail)
	stop()
	d.tasks.Wait()

	d.withdraw()
	d.Lock()
	defer d.Unlock()
	d.timeline.close(d.clock.Now(), func(lgm int, index uint64) grid.JobSpec { return d.sessions[lgm].Spec(index) })
	d.outcome.Submitted = d.timeline.submitted()
	return d.outcome, context.Cause(life)
}

func (d *driver) connect(ctx context.Context, fail context.CancelCauseFunc) error {
	for i, lgm := range d.LGMs {
		p := &lgmPolicy{lgm: lgm, settings: d.Policy}
		d.policies[d.States[i].Name] = p
		s := &client.Session{
			LGM: lgm, State: d.States[i], Lock: d, Clock: &d.clock, Policy: &p.settings, Sealed: d.Workload.Sealed(),
			OnRecord: d.record, OnEvent: func(e grid.Event) { d.event(p, e) },
		}
		failed, err := s.Start(ctx)
		if err != nil {
			return err
		}
		go func() { fail(<-failed) }()
		d.sessions = append(d.sessions, s)
	}
	return nil
}

func (d *driver) record(now float64, r *grid.Record, late bool) {
	d.timeline.record(now, r, late)
	d.checkAllEnded()
}

// event records an LGM's event, and keeps up with a change of policy that someone else has made.
func (d *driver) event(p *lgmPolicy, e grid.Event) {
	if e.Kind == string(grid.SetPolicy) && p.unsent == 0 && !math.IsInf(d.timeline.start, 1) {
		if changed, err := p.settings.After(e); err == nil { // or else the summary has a note of it
			p.settings = changed
		}
	}
	d.timeline.event(e)
}

// offer submits each job at its planned time, however far behind the grid is.
func (d *driver) offer(ctx context.Context) error {
	defer func() {
		d.Lock()
		defer d.Unlock()
		for _, s := range d.sessions {
			s.Seal()
		}
		d.offered = true
		d.checkAllEnded()
	}()
	sleeper, err := pace.NewSleeper(ctx)
	if err != nil {
		return err
	}
	stream := d.Workload.Stream(d.Scenario.Seed)
	var a workload.Arrival
	for stream.Next(&a) && sleeper.Until(d.clock.When(d.timeline.start+a.At)) {
		d.Lock()
		full := d.timeline.out() >= MaxOut
		if !full {
			d.timeline.add(&a)
			d.sessions[a.LGM].Submit(&a.Job)
		}
		d.Unlock()
		if full {
			return fmt.Errorf("the oldest job with no result is %d jobs back, which is as far as a run keeps track", MaxOut)
		}
	}
	return nil
}

func (d *driver) checkAllEnded() {
	if d.offered && d.timeline.out() == 0 {
		d.offered = false
		close(d.allEnded)
	}
}

func (d *driver) causeFaults(ctx context.Context) error {
	sleeper, err := pace.NewSleeper(ctx)
	if err != nil {
		return err
	}
	schedule := faultplan.New(d.Scenario)
	for f, ok := schedule.Next(); ok; f, ok = schedule.Next() {
		if due := d.clock.When(d.timeline.start + f.At); !sleeper.Until(due) {
			if time.Since(due) > overdue {
				d.outcome.Missed = &f
			}
			break
		}
		if f.Do == grid.SetPolicy {
			if err := d.changePolicy(ctx, f); err != nil {
				return fmt.Errorf("changing the policy: %w", err)
			}
			continue
		}
		// Until the fault is on record, no job that it may have touched must be.
		d.Lock()
		d.timeline.held = true
		d.Unlock()
		at := d.clock.Now()
		changed, err := d.Cause(ctx, f)
		event := f.Event(at)
		if d.DelayedFaults {
			event = f.EventBetween(at, d.clock.Now())
		}
		d.Lock()
		if changed {
			d.timeline.event(event)
		}
		d.timeline.held = false
		d.timeline.flush()
		d.checkAllEnded()
		d.Unlock()
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("%s %s: %w", f.Do, f.Node, err)
		}
	}
	return nil
}

// watch waits for the end of the run, and says why if it came early.
func (d *driver) watch(ctx, life context.Context, fail context.CancelCauseFunc) string {
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case <-d.allEnded:
		case <-life.Done():
		case <-ctx.Done():
			select {
			case <-d.allEnded:
			case <-time.After(afterInterrupt):
			}
		case <-tick.C:
			progress, drained, err := d.poll()
			if err != nil {
				fail(err)
			} else if drained {
				d.outcome.Stalled = d.policyHoldsJobs(life)
				return fmt.Sprintf("nothing had been running for %v (emulation.drain)", d.Scenario.Emulation.Drain)
			}
			d.Progress(progress)
			continue
		}
		switch {
		case life.Err() != nil:
			return context.Cause(life).Error()
		case ctx.Err() != nil:
			return "it was interrupted"
		}
		return ""
	}
}

func (d *driver) poll() (progress Progress, drained bool, err error) {
	d.Lock()
	defer d.Unlock()
	drained = d.offered
	for _, s := range d.sessions {
		drained = drained && s.Idle() > d.Scenario.Emulation.Drain
	}
	return d.timeline.progress(d.clock.Now()), drained, d.Sink.Flush()
}

// withdraw takes unfinished jobs off a grid that may go on running, and learns where they were.
func (d *driver) withdraw() {
	d.Lock()
	d.timeline.closing = true
	out := d.timeline.out()
	d.Unlock()
	if out > 0 {
		for _, s := range d.sessions {
			s.Withdraw()
		}
	}
}
