package lgm

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/base/version"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// assumedMI is the job length that capacities are quoted for until a job or the policy gives one.
const assumedMI = 10

// lockToServe takes the lock once no partition is in the way. Unless it fails, the caller unlocks.
func (s *daemon) lockToServe(ctx context.Context) error {
	if !s.Node.Gate.Pass(ctx) {
		return status.FromContextError(ctx.Err()).Err()
	}
	s.Lock()
	if s.stopped != nil {
		defer s.Unlock()
		return s.stopped
	}
	return nil
}

func (s *daemon) GetJob(ctx context.Context, query *pb.JobQuery) (*pb.Record, error) {
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	j, err := s.find(query)
	if err != nil {
		return nil, err
	}
	return wire.Record(s.encodedRecord(j)), nil
}

func (s *daemon) CancelJob(ctx context.Context, query *pb.JobQuery) (*pb.Record, error) {
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	j, err := s.find(query)
	if err != nil {
		return nil, err
	}
	s.Core.CancelJob(s.Clock.Now(), j.ID)
	s.Flush()
	return wire.Record(s.encodedRecord(j)), s.commit(ctx)
}

func (s *daemon) Describe(ctx context.Context, request *pb.DescribeRequest) (*pb.GridState, error) {
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	state := s.describe()
	if state.Waiting > 0 || slices.ContainsFunc(state.Sites, func(site *pb.SiteState) bool { return site.Held > 0 }) {
		state.WaitingJobs = s.waitingJobs(min(int(request.WaitingJobs), 100))
	}
	return state, nil
}

// waitingJobs returns the oldest jobs that wait at a manager. It looks at a limited number, since it holds the lock.
func (s *daemon) waitingJobs(most int) (records []*pb.Record) {
	lookups := 1000 * most
	for _, store := range s.stores() {
		for _, j := range store.Jobs() {
			if len(records) == most || lookups == 0 {
				return records
			}
			if j.Open() {
				if r, _ := s.Core.Lookup(s.Clock.Now(), j.ID); r.Status == grid.Waiting {
					records = append(records, wire.Record(wire.MarshalRecord(&r, j.Key)))
				}
				lookups--
			}
		}
	}
	return records
}

func (s *daemon) describe() *pb.GridState {
	defer s.Flush() // looking at the children may bring their policy up to date
	counts := s.Core.Counts()
	totals := proto.CloneOf(s.stats.totals)
	totals.Retries, totals.Duplicates, totals.Fallbacks, totals.Messages = counts.Retries, counts.Duplicates, counts.Fallbacks, counts.Messages
	state := &pb.GridState{
		Name: s.cfg.Name, Version: version.String(), Now: s.Clock.Now(), Speedup: s.cfg.Speedup, Overhead: s.cfg.Overhead,
		Policy: wire.Policy(s.Core.Policy()), MeanMi: s.meanMI(), Payload: s.cfg.Payload,
		Open: uint64(s.Core.Open()), Waiting: uint64(s.Core.Waiting()), Totals: totals, Recent: s.stats.recent(time.Now()),
		Mark:      &pb.EventMark{Boot: s.Node.Boot, Count: s.events.count},
		Heartbeat: s.cfg.Timing.Heartbeat.Seconds(), Timeout: s.cfg.Timing.Timeout.Seconds(),
	}
	state.Mips, _ = s.Core.Capacity()
	state.Lpc = state.Mips / state.MeanMi
	for _, c := range s.Core.Children() {
		if c.IsPeer() {
			state.Peers = append(state.Peers, &pb.PeerState{
				Name: c.Name, Lpc: c.MIPS / state.MeanMi, Jobs: uint64(c.Jobs), Latency: c.Link.Latency, Address: s.peers.addresses[c.Name],
			})
			continue
		}
		site := &pb.SiteState{Name: c.Name, Link: wire.Link(c.Link), Spc: c.MIPS / state.MeanMi, Jobs: uint64(c.Jobs), Leaving: c.Leaving(), Held: s.sites[c].held}
		for _, pe := range c.PEs {
			site.Pes = append(site.Pes, &pb.PEState{
				Pe: wire.PE(pe), Pec: pe.MIPS / state.MeanMi, Jobs: s.sites[c].queues[pe.Name],
				Done: s.stats.done[pe.Name], Recent: s.stats.older.byPE[pe.Name] + s.stats.newer.byPE[pe.Name],
			})
		}
		state.Sites = append(state.Sites, site)
	}
	return state
}

func (s *daemon) meanMI() float64 {
	if stated := s.Core.Policy().MeanMI; stated > 0 {
		return stated
	}
	if t := s.stats.totals; t.Mi > 1e-9*float64(t.Accepted) {
		return t.Mi / float64(t.Accepted)
	}
	return assumedMI
}
