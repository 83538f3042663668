package lgm

import (
	"context"
	"net/netip"
	"slices"

	"go.uber.org/zap"

	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// finishRunning gives running jobs the grace. Clients are served meanwhile, and
// what they submit waits in the journal with the jobs that were queued.
func (s *daemon) finishRunning(ctx context.Context) {
	s.Node.Log.Info("leaving", zap.Duration("grace", s.cfg.Timing.Grace))
	s.Node.SetServing(false)
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timing.Grace)
	defer cancel()
	s.Lock()
	defer s.Unlock()
	for _, l := range s.peers.uplinks {
		l.up.Leaving()
	}
	s.Core.Drain(s.Clock.Now())
	s.Flush()
	_ = s.await(ctx, s.Core.Drained) // what outlasts the grace runs again
}

// sayGoodbye gives the other LGMs a heartbeat to read this one's last results, and to hear that it has left the pool.
func (s *daemon) sayGoodbye(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timing.Heartbeat)
	defer cancel()
	defer s.leavePool(ctx)
	s.Lock()
	defer s.Unlock()
	for _, l := range s.peers.uplinks {
		l.up.Goodbye()
	}
	_ = s.await(ctx, func() bool { // one that does not answer will take this one for dead
		return !slices.ContainsFunc(s.peers.uplinks, func(l *peerUplink) bool { return l.up.Attached() })
	})
}

// leavePool takes no lock.
func (s *daemon) leavePool(ctx context.Context) {
	pool := s.CurrentPool()
	if pool == nil {
		return
	}
	var others []netip.AddrPort
	for name, m := range pool.Members(pb.Role_ROLE_LGM) {
		if name != s.cfg.Name {
			others = append(others, m.Gossip)
		}
	}
	pool.Leave(ctx, others...)
}
