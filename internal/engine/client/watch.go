package client

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Update is what a watcher has heard from an LGM since the last one. Its times are on the watcher's clock.
type Update struct {
	Now   float64
	State *pb.GridState // in the first update of each stream, which then names every open job again

	Open, Ended []grid.Record
	Events      []grid.Event // the start and the end of an outage among them
	CompleteTo  float64      // every job accepted by then has been named; -Inf if that is not known

	SkippedJobs, SkippedEvents uint64 // that the LGM forgot before it could send them
}

var errSkipped = errors.New("the LGM has forgotten jobs")

// watcher follows one LGM over as many streams as it takes.
type watcher struct {
	lgm     *LGM
	name    string
	timing  grid.Timing
	clock   *pace.Clock
	deliver func(*Update)

	mark   *pb.WatchMark
	boot   uint64
	offset float64 // the watcher's clock less this boot's
	outage *outage // nil unless one is under way
}

// Watch passes every job and event of the LGM that state describes to deliver, through its restarts,
// until ctx ends. It returns early only if the LGM refuses, or cannot be reached at the first try.
func (l *LGM) Watch(ctx context.Context, state *pb.GridState, clock *pace.Clock, deliver func(*Update)) error {
	w := &watcher{lgm: l, name: state.Name, clock: clock, deliver: deliver}
	w.timing = grid.Timing{Heartbeat: seconds(state.Heartbeat), Timeout: seconds(state.Timeout)}
	for {
		lastHeard, err := w.runStream(ctx)
		switch code := status.Code(err); {
		case ctx.Err() != nil:
			return ctx.Err()
		case code == codes.Unimplemented:
			return l.explain(errors.New("it is of an earlier release, which cannot be recorded"))
		case w.mark == nil || code == codes.PermissionDenied:
			return l.explain(err)
		case w.outage == nil && !errors.Is(err, errSkipped):
			w.outage = new(newOutage(clock, err, lastHeard))
			deliver(&Update{Now: clock.Now(), Events: []grid.Event{w.outage.began(w.name)}, CompleteTo: math.Inf(-1)})
		}
		if !pace.Sleep(ctx, retryDelay) {
			return ctx.Err()
		}
	}
}

// receiveOnly lets a Pump listen for silence on a stream that takes no heartbeats.
type receiveOnly struct{ pb.Grid_WatchClient }

func (receiveOnly) Send(*struct{}) error { return nil }

func (w *watcher) runStream(life context.Context) (lastHeard time.Time, err error) {
	ctx, cancel := context.WithCancel(life)
	defer cancel()
	timeout := w.timing.Timeout
	if w.mark == nil {
		timeout = callTimeout
	}
	conn, state, err := w.lgm.reach(ctx, timeout)
	if err != nil {
		return time.Now(), err
	}
	described := w.clock.Now()
	call, err := pb.NewGridClient(conn).Watch(ctx, &pb.WatchRequest{After: w.mark})
	if err != nil {
		return time.Now(), err
	}
	pump := &stream.Pump[struct{}, pb.WatchResponse]{
		Lock: new(sync.Mutex), Gate: &stream.Gate{}, Timing: w.timing, Next: func(bool) *struct{} { return nil },
		Handle: func(response *pb.WatchResponse) error {
			if response.Mark == nil {
				return nil // only a heartbeat
			}
			// The quicker of two answers sets the clock. It then stays, so that every time is the LGM's own.
			if boot := response.Mark.Boot; boot != w.boot {
				if w.boot, w.offset = boot, w.clock.Now()-response.Now; boot == state.Mark.Boot {
					w.offset = min(w.offset, described-state.Now)
				}
			}
			return w.handle(response)
		},
	}
	err = pump.Run(pump.Prepare(ctx), receiveOnly{call})
	return pump.Heard(), err
}

func (w *watcher) handle(response *pb.WatchResponse) error {
	u := &Update{
		Now: response.Now + w.offset, State: response.State, Open: w.records(response.Open), Ended: w.records(response.Records),
		CompleteTo: math.Inf(-1), SkippedJobs: response.SkippedJobs, SkippedEvents: response.SkippedEvents,
	}
	if response.CompleteTo != nil {
		u.CompleteTo = *response.CompleteTo + w.offset
	}
	if o := w.outage; o != nil {
		if o.To, o.Restarted = u.Now, response.Restarted; o.Restarted {
			o.To = max(o.From, w.offset) // the new process's start, which comes before its events
		}
		u.Events, w.outage = append(u.Events, o.ended(w.name)), nil
	}
	for _, p := range response.Events {
		e := wire.ToEvent(p)
		e.Time += w.offset
		u.Events = append(u.Events, e)
	}
	w.mark = response.Mark
	w.deliver(u)
	if u.SkippedJobs > 0 && u.State == nil {
		return errSkipped // a new stream tells which jobs are still open
	}
	return nil
}

func (w *watcher) records(all []*pb.Record) []grid.Record {
	records := make([]grid.Record, len(all))
	for i, p := range all {
		records[i] = wire.ToRecord(p)
		wire.Shift(&records[i], w.offset)
	}
	return records
}
