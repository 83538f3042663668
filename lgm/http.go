package lgm

import (
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/daemon/web"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func (s *daemon) State(ctx context.Context) (*web.State, error) {
	state := &web.State{Supervised: s.cfg.Supervisor != "", Pages: map[string]string{}, Forwarded: map[string]uint64{}}
	if pool := s.CurrentPool(); pool != nil {
		for name, m := range pool.Members(pb.Role_ROLE_LGM) {
			state.Pages[name] = m.HTTP
		}
	}
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	state.GridState, state.Seen = s.describe(), maps.Clone(s.feed.nodes)
	for _, peer := range state.Peers {
		state.Forwarded[peer.Name] = s.stats.older.byPeer[peer.Name] + s.stats.newer.byPeer[peer.Name]
	}
	state.Shortfall, state.Percentiles = s.stats.shortfall(), s.stats.percentiles()
	finished := s.store.Finished()
	state.Submitted = web.Submitted{Open: s.store.Open(), Ended: len(finished)}
	state.Mixed = state.Submitted.Open > 0 || len(finished) > 0 && time.Since(time.Unix(0, finished[len(finished)-1].At)) < period
	if s.load.running != nil {
		state.Load = new(*s.load.running)
	}
	return state, nil
}

func (s *daemon) Submit(ctx context.Context, jobs []wire.Submission) ([]uint64, error) {
	if err := check(jobs); err != nil {
		return nil, err
	}
	ids, err := s.acceptAll(ctx, jobs)
	if err != nil {
		return nil, err
	}
	s.Lock()
	defer s.Unlock()
	return ids, s.commit(ctx)
}

// acceptAll accepts all the jobs or none. It takes the lock itself.
func (s *daemon) acceptAll(ctx context.Context, jobs []wire.Submission) ([]uint64, error) {
	accept, partSize := s.accept, recordsPerMessage
	if slices.ContainsFunc(jobs, isTask) {
		g, err := checkWorkflow(jobs)
		if err != nil {
			return nil, err
		}
		accept = func(tasks []wire.Submission) []*jobstore.Job { return s.acceptWorkflow(tasks, g) }
		partSize = len(jobs)
	}
	s.submitting.Lock()
	defer s.submitting.Unlock()
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	if err := s.checkRoom(s.unknown(jobs)); err != nil {
		return nil, err
	}
	ids := make([]uint64, 0, len(jobs))
	for part := range slices.Chunk(jobs, partSize) {
		for _, j := range accept(part) {
			ids = append(ids, j.ID)
		}
		s.Flush()
		s.Unlock() // results and heartbeats get a turn
		s.Lock()
	}
	return ids, nil
}

func (s *daemon) checkRoom(n int) error {
	switch {
	case n == 0 || s.fits(n):
		return nil
	case n > s.cfg.MaxJobs:
		return status.Errorf(codes.OutOfRange, "%d new jobs can never fit the LGM's --max-jobs of %d; send them in parts; no job was accepted", n, s.cfg.MaxJobs)
	case s.journalIsBehind():
		return status.Error(codes.ResourceExhausted, "the LGM is full: its journal is too far behind; no job was accepted")
	}
	return status.Errorf(codes.ResourceExhausted, "the LGM is full: it has %d open jobs, and %d more would pass its --max-jobs of %d; no job was accepted",
		s.Core.Open(), n, s.cfg.MaxJobs)
}

// endSignal is closed when the job that it watches ends.
type endSignal chan struct{}

func (c endSignal) Ended(*jobstore.Job) { close(c) }

func (s *daemon) Await(ctx context.Context, id uint64) {
	if s.lockToServe(ctx) != nil {
		return
	}
	defer s.Unlock()
	if j, ended := s.byID(id), make(endSignal); j != nil && j.Open() {
		j.Watchers = append(j.Watchers, ended)
		s.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
		}
		s.Lock()
		j.Unwatch(ended)
	}
}

func (s *daemon) Jobs(ctx context.Context, list web.List) (iter.Seq2[uint64, *pb.Record], error) {
	store := s.store
	if list.Load {
		store = s.load.store
	}
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	store.Expire(time.Now().UnixNano())
	jobs := store.Jobs()
	if list.Before > 0 {
		jobs = store.JobsBefore(list.Before)
	}
	s.Unlock()
	order := slices.Backward(jobs)
	if list.OldestFirst {
		order = slices.All(jobs)
	}
	return func(yield func(uint64, *pb.Record) bool) {
		for _, j := range order {
			if place, record := s.recordIfKept(j); ctx.Err() != nil || record != nil && !yield(place, record) {
				return
			}
		}
	}, nil
}

// recordIfKept takes the lock for one job, so that a long list holds up no other.
func (s *daemon) recordIfKept(j *jobstore.Job) (place uint64, record *pb.Record) {
	s.Lock()
	defer s.Unlock()
	if j.Forgotten {
		return 0, nil
	}
	return j.Place, wire.Record(s.encodedRecord(j))
}

func (s *daemon) Events(after *pb.EventMark, most uint64) ([]*pb.Event, *pb.EventMark, <-chan struct{}) {
	s.Lock()
	defer s.Unlock()
	feed := &s.feed
	from := feed.count - min(feed.count, most)
	if after.GetBoot() == s.Node.Boot {
		from = after.Count
	}
	if feed.news == nil {
		feed.news = make(chan struct{})
	}
	return feed.after(from), &pb.EventMark{Boot: s.Node.Boot, Count: feed.count}, feed.news
}
