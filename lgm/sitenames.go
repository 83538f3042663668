package lgm

import (
	"context"
	"fmt"
	"slices"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/server"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// checkSiteName refuses a site whose name a live site of another LGM has. It takes no lock.
func (s *daemon) checkSiteName(hello *pb.Hello) error {
	pool := s.CurrentPool()
	if hello.Role != pb.Role_ROLE_SITE_MANAGER || pool == nil || len(pool.Members(pb.Role_ROLE_LGM)) < 2 {
		return nil
	}
	self, _ := pool.Member(hello.Member)
	return s.checkNoneServes(context.Background(), self, pool.Entries(pb.Role_ROLE_SITE_MANAGER)[hello.Name])
}

// keepSiteNamesUnique catches two sites of one name that joined their LGMs at the same moment,
// or before those had met. The LGM of the later one refuses it. It takes the lock itself.
func (s *daemon) keepSiteNamesUnique(ctx context.Context) {
	for pace.Sleep(ctx, 2*s.cfg.Timing.Heartbeat) {
		pool := s.CurrentPool()
		if pool == nil {
			continue
		}
		entries := pool.Entries(pb.Role_ROLE_SITE_MANAGER)
		var duplicated []*server.Stream
		s.Lock()
		for _, t := range s.sites {
			if !t.child.Leaving() && len(entries[t.child.Name]) > 1 {
				duplicated = append(duplicated, t.stream)
			}
		}
		s.Unlock()
		for _, stream := range duplicated {
			self, _ := pool.Member(stream.Hello.Member)
			earlier := slices.DeleteFunc(entries[self.Name], func(m membership.Member) bool { return m.Since >= self.Since })
			if err := s.checkNoneServes(ctx, self, earlier); err != nil {
				stream.Stop(status.Errorf(codes.InvalidArgument, "%s refuses this node: %v", s.cfg.Name, err))
			}
		}
	}
}

// checkNoneServes fails if another site of the same name is serving. It asks each, since gossip keeps a dead node's entry for a while.
func (s *daemon) checkNoneServes(ctx context.Context, self membership.Member, others []membership.Member) error {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timing.Heartbeat)
	defer cancel()
	for _, other := range others {
		if other.Address == self.Address {
			continue
		}
		site, err := s.Node.Call(ctx, other.Address, pb.Role_ROLE_SITE_MANAGER, "")
		if err != nil {
			continue
		}
		health, _ := healthpb.NewHealthClient(site.Conn).Check(ctx, &healthpb.HealthCheckRequest{}) // with no answer, it is not serving
		site.Close()
		if site.Name == self.Name && health.GetStatus() == healthpb.HealthCheckResponse_SERVING {
			return fmt.Errorf("the grid already has a live node named %s, at %s; stop that one, or give this one another --name", site.Name, other.Address)
		}
	}
	return nil
}
