package server

import (
	"context"
	"net/netip"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/node"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Introduce answers a newcomer. It needs no lock.
func (m service) Introduce(ctx context.Context, request *pb.IntroduceRequest) (*pb.Introduction, error) {
	n := m.Node
	if !n.Gate.Pass(ctx) || !n.Gate.Delay(ctx, 2) {
		return nil, ctx.Err()
	}
	if request.Grid != n.Grid {
		return nil, status.Errorf(codes.FailedPrecondition, "%s belongs to another grid than %q; see --grid", n.Name, request.Grid)
	}
	ends, _ := peer.FromContext(ctx)
	pool, err := m.Pool(node.IP(ends.LocalAddr))
	if err != nil {
		return nil, status.Error(codes.Unavailable, err.Error())
	}
	answer := &pb.Introduction{Role: n.Role, Name: n.Name, GossipPort: uint32(pool.Port()), Boot: n.Boot}
	if n.Role == pb.Role_ROLE_SITE_MANAGER {
		answer.Lgms = n.Join // where its workers ask for it if it moves
	}
	if request.FindSite != "" {
		answer.Found = pool.Members(pb.Role_ROLE_SITE_MANAGER)[request.FindSite].Address
	}
	return answer, nil
}

// Pool returns the pool that children join. It opens at the first contact with
// another node, which shows at what address this one is reached, and again if
// that address is lost. It needs no lock.
func (m *Manager) Pool(via netip.Addr) (*membership.Pool, error) {
	m.poolMu.Lock()
	defer m.poolMu.Unlock()
	if m.pool != nil && !m.Node.Moved(m.pool) {
		return m.pool, nil
	}
	if m.pool != nil {
		m.pool.Close()
	}
	site := ""
	if m.Node.Role == pb.Role_ROLE_SITE_MANAGER {
		site = m.Node.Name
	}
	var err error
	m.pool, err = m.Node.OpenPool(site, via, m.Node.GossipPort)
	return m.pool, err
}

// CurrentPool is nil until some node has called. It needs no lock.
func (m *Manager) CurrentPool() *membership.Pool {
	m.poolMu.Lock()
	defer m.poolMu.Unlock()
	return m.pool
}
