// Package recording follows a running grid, whoever offers its load, and
// passes its jobs and events on as a run's driver would.
package recording

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/study/driver"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// AfterStop is how long the jobs that are under way get to end once a recording is stopped.
const AfterStop = 10 * time.Second

// Options describe one recording.
type Options struct {
	LGMs []*client.LGM
	For  time.Duration // 0 for as long as the context lasts

	// Begin is given each LGM's state at the start. No job is missed while it runs.
	Begin func([]*pb.GridState) (driver.Sink, error)
	// Progress is called a few times a second.
	Progress func(driver.Progress)
}

// Outcome is what a recording knows beside its records.
type Outcome struct {
	Earlier                    int64  // jobs that were in the grid at the start, and are left out
	Lost                       int64  // jobs that are recorded as failed because their LGM lost them
	Simplified                 int64  // tasks of workflows and rows of ETC matrices, of which a table of jobs holds only a part
	SkippedJobs, SkippedEvents uint64 // that an LGM forgot before the recorder could read them
}

type update struct {
	lgm int
	*client.Update
}

type follower struct {
	Options
	clock   pace.Clock
	updates chan update
	failed  chan error
}

// Follow records until ctx ends or Options.For has passed. Neither is an error.
func Follow(ctx context.Context, options Options) (Outcome, error) {
	states := make([]*pb.GridState, len(options.LGMs))
	for i, lgm := range options.LGMs {
		var err error
		if states[i], err = lgm.Describe(ctx); err != nil {
			return Outcome{}, err
		}
	}
	f := &follower{Options: options, clock: pace.NewClock(states[0].Speedup), updates: make(chan update, 64), failed: make(chan error, len(options.LGMs))}
	// The streams outlast ctx, to collect what is under way.
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer cancel()
	for i, lgm := range f.LGMs {
		watchers.Go(func() {
			f.failed <- lgm.Watch(life, states[i], &f.clock, func(u *client.Update) {
				select {
				case f.updates <- update{i, u}:
				case <-life.Done():
				}
			})
		})
	}
	o, err := f.begin()
	if err != nil {
		return Outcome{}, err
	}
	err = f.follow(ctx, o)
	o.close(f.clock.Now())
	return o.Outcome, err
}

// begin starts the recording's clock when the last LGM has described itself.
func (f *follower) begin() (*order, error) {
	var first []update
	states, start := make([]*pb.GridState, len(f.LGMs)), 0.0
	for slices.Contains(states, nil) {
		select {
		case err := <-f.failed:
			return nil, err
		case u := <-f.updates:
			if first = append(first, u); states[u.lgm] == nil {
				states[u.lgm], start = u.State, max(start, u.Now)
			}
		}
	}
	sink, err := f.Begin(states)
	if err != nil {
		return nil, err
	}
	o := newOrder(sink, len(states), start)
	if f.For > 0 {
		o.stop = start + f.clock.Model(f.For)
	}
	for _, u := range first {
		o.take(u.lgm, u.Update)
	}
	return o, nil
}

func (f *follower) follow(ctx context.Context, o *order) error {
	tick := time.NewTicker(200 * time.Millisecond)
	defer tick.Stop()
	for interrupt := ctx.Done(); !o.finished() && f.clock.Now() < o.stop+f.clock.Model(AfterStop); {
		select {
		case err := <-f.failed:
			return err
		case <-interrupt:
			o.stop, interrupt = min(o.stop, f.clock.Now()), nil
		case u := <-f.updates:
			if o.take(u.lgm, u.Update); o.jobs.Len() > driver.MaxOut {
				return fmt.Errorf("the oldest job with no result is %d jobs back, which is as far as a recording keeps track", driver.MaxOut)
			}
		case <-tick.C:
			if err := o.sink.Flush(); err != nil {
				return err
			}
			o.progress.Now = f.clock.Now() - o.start
			f.Progress(o.progress)
		}
	}
	return nil
}
