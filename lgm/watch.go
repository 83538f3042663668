package lgm

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/daemon/rawio"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const (
	maxWatchers = 64

	// A watcher wakes on its own timer and never for a job, so that it disturbs the grid no more than a page does.
	watchPeriod = 100 * time.Millisecond
	durablePoll = 20 * time.Millisecond
)

// watcher is one Watch stream.
type watcher struct {
	server *daemon
	mark   *pb.WatchMark     // of the last response
	placed [2]uint64         // the last Place in each of stores that it has looked at
	next   *pb.WatchResponse // what the next response says beside jobs

	// What it has collected and not yet sent. None of it may go before entry seq is
	// durable, or a restart could give one of these jobs a second result.
	ended [2][]*jobstore.Job
	open  []*jobstore.Job
	at    float64
	seq   uint64
}

func (s *daemon) stores() [2]*jobstore.Store { return [...]*jobstore.Store{s.store, s.load.store} }

func (w *watcher) endedMarks() [2]*uint64 { return [...]*uint64{&w.mark.Ended, &w.mark.LoadEnded} }

func (s *daemon) newWatcher(after *pb.WatchMark) *watcher {
	now := &pb.WatchMark{Journal: s.store.ID(), Ended: s.store.Ended(), Boot: s.Node.Boot, LoadEnded: s.load.store.Ended(), Events: s.watched.count}
	w := &watcher{server: s, mark: now, next: &pb.WatchResponse{State: s.describe()}}
	if after == nil {
		return w
	}
	if after.Boot == now.Boot {
		now.LoadEnded, now.Events = min(now.LoadEnded, after.LoadEnded), min(now.Events, after.Events)
	} else {
		now.LoadEnded, now.Events, w.next.Restarted = 0, 0, true
	}
	if after.Journal == now.Journal { // it is behind the mark only if it was put back from a copy
		now.Ended, w.next.JournalLost = min(now.Ended, after.Ended), now.Ended < after.Ended
	} else {
		now.Ended, w.next.JournalLost = 0, true
	}
	return w
}

// collect notes all that has happened since the last time, and reports whether anything has.
func (w *watcher) collect() bool {
	s := w.server
	w.at, w.seq = s.Clock.Now(), s.store.Appended()
	for i, store := range s.stores() {
		mark, kept := w.endedMarks()[i], store.Finished()
		n := min(store.Ended()-*mark, uint64(len(kept)))
		skipped := store.Ended() - *mark - n
		w.next.SkippedJobs += skipped
		*mark += skipped
		w.ended[i] = slices.Clone(kept[uint64(len(kept))-n:])
		for _, j := range store.JobsFrom(w.placed[i] + 1) {
			if j.Open() {
				w.open = append(w.open, j)
			}
		}
		w.placed[i] = store.LastPlace()
	}
	w.next.Events = s.watched.after(w.mark.Events)
	w.next.SkippedEvents = s.watched.count - w.mark.Events - uint64(len(w.next.Events))
	w.mark.Events = s.watched.count
	return w.left() > 0 || proto.Size(w.next) > 0
}

func (w *watcher) left() int { return len(w.ended[0]) + len(w.ended[1]) + len(w.open) }

// response takes a message's worth of what was collected. The last one has CompleteTo.
// It returns nil until that is durable.
func (w *watcher) response() *pb.WatchResponse {
	s, response := w.server, w.next
	if !s.store.Durable(w.seq) {
		return nil
	}
	var records [][]byte
	for i, mark := range w.endedMarks() {
		for ; len(w.ended[i]) > 0 && len(records) < recordsPerMessage; w.ended[i] = w.ended[i][1:] {
			records = append(records, s.encodedRecord(w.ended[i][0]))
			*mark++
		}
	}
	wire.SetEncoded(response, "records", records)
	for ; len(w.open) > 0 && len(records)+len(response.Open) < recordsPerMessage; w.open = w.open[1:] {
		response.Open = append(response.Open, s.asAccepted(w.open[0]))
	}
	if w.left() == 0 {
		response.CompleteTo, w.open, w.ended = new(w.at), nil, [2][]*jobstore.Job{}
	}
	response.Now, response.Mark, w.next = s.Clock.Now(), proto.CloneOf(w.mark), &pb.WatchResponse{}
	return response
}

// asAccepted is a job's record less all that became of it, which may not be durable yet.
func (s *daemon) asAccepted(j *jobstore.Job) *pb.Record {
	r := s.recordOf(j)
	if planned, isLoad := s.load.planned[j.ID]; isLoad {
		r.Arrival = planned
	}
	return wire.Record(wire.MarshalRecord(&grid.Record{ID: r.ID, JobSpec: r.JobSpec, Status: grid.Waiting, Arrival: r.Arrival}, j.Key))
}

func (s *daemon) Watch(request *pb.WatchRequest, call pb.Grid_WatchServer) error {
	ctx := call.Context()
	if err := s.lockToServe(ctx); err != nil {
		return err
	}
	defer s.Unlock()
	if s.watchers == maxWatchers {
		return status.Errorf(codes.ResourceExhausted, "the LGM has %d watchers, which is its limit", maxWatchers)
	}
	s.watchers++
	defer func() { s.watchers-- }()

	w := s.newWatcher(request.After)
	for sent := time.Now(); ctx.Err() == nil; s.pause(ctx, min(watchPeriod, s.cfg.Timing.Heartbeat/2), s.stopping) {
		stopped := s.stopped
		if w.collect() || time.Since(sent) >= s.cfg.Timing.Heartbeat/2 {
			if err := w.send(call); err != nil {
				return err
			}
			sent = time.Now()
		}
		if stopped != nil {
			return stopped
		}
	}
	return status.FromContextError(ctx.Err()).Err()
}

// send waits for the journal, and sends all that was collected. It lets go of the lock meanwhile.
func (w *watcher) send(call pb.Grid_WatchServer) (err error) {
	s, ctx := w.server, call.Context()
	for alive := time.Now(); err == nil; {
		response := w.response()
		switch {
		case ctx.Err() != nil:
			return status.FromContextError(ctx.Err()).Err()
		case response != nil:
		case time.Since(alive) >= s.cfg.Timing.Heartbeat/2: // a slow disk must not look like a dead LGM
			response, alive = &pb.WatchResponse{Now: s.Clock.Now()}, time.Now()
		default:
			s.pause(ctx, durablePoll, nil)
			continue
		}
		s.Unlock()
		if s.Node.Gate.Pass(ctx) {
			err = call.Send(response)
		}
		if response.CompleteTo == nil {
			rawio.Yield() // jobs must not wait for a long backlog
		}
		if s.Lock(); response.CompleteTo != nil {
			break
		}
	}
	return err
}

// pause lets go of the lock for a time, or until ctx ends or cut is closed.
func (s *daemon) pause(ctx context.Context, d time.Duration, cut <-chan struct{}) {
	s.Unlock()
	defer s.Lock()
	select {
	case <-time.After(d):
	case <-cut:
	case <-ctx.Done():
	}
}
