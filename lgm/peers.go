package lgm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// maxPeers bounds the other LGMs that one keeps calling.
const maxPeers = 256

var errSameName = errors.New("give each LGM its own --name")

// peers is what an LGM knows of the others. Each attaches to every other as a
// child, so forwarding is one more attempt over one more stream.
type peers struct {
	addresses map[string]string
	uplinks   []*peerUplink // by dispatch.Parent
	news      chan struct{} // wakes gossip
}

// shareCapacity tells the peers of a change in this LGM's PEs. The news goes ahead of the jobs
// that the change returns to them, which they would otherwise send here again.
func (s *daemon) shareCapacity() {
	if len(s.peers.uplinks) == 0 {
		return
	}
	capacity := &pb.Capacity{}
	capacity.Mips, capacity.Memory = s.Core.Capacity()
	for _, l := range s.peers.uplinks {
		l.up.Capacity(capacity)
	}
}

// gridMIPS is the capacity of this LGM and its peers.
func (s *daemon) gridMIPS() float64 {
	defer s.Flush() // looking at the children may bring their policy up to date
	mips, _ := s.Core.Capacity()
	for c := range s.sites {
		if c.IsPeer() {
			mips += c.MIPS
		}
	}
	return mips
}

func (s *daemon) startPeers(ctx context.Context, quit context.CancelCauseFunc) {
	s.peers.addresses, s.peers.news = map[string]string{}, make(chan struct{}, 1)
	for _, seed := range s.cfg.Join {
		go s.callSeed(ctx, seed, quit)
	}
	go s.gossip(ctx)
}

// callSeed calls an address for ever, since it may come to stand for a new host.
func (s *daemon) callSeed(ctx context.Context, address string, quit context.CancelCauseFunc) {
	var retry node.Retry
	for first := true; ctx.Err() == nil; first = false {
		peer, err := s.Node.Call(ctx, address, pb.Role_ROLE_LGM, "")
		if err == nil {
			peer.Close()
			if peer.Name == s.cfg.Name && peer.Boot != s.Node.Boot {
				err = fmt.Errorf("the LGM at %s is also named %s; %w", address, peer.Name, errSameName)
			}
		}
		if first && errors.Is(err, errSameName) {
			quit(err) // the other was there before this one
		}
		if err != nil {
			retry.Pause(ctx, s.Node.Log, err)
			continue
		}
		s.Lock()
		s.addPeer(ctx, peer.Name, address)
		s.Unlock()
		pace.Sleep(ctx, s.cfg.Timing.Timeout)
	}
}

// addPeer notes where a peer is, and starts taking its work if it is new.
func (s *daemon) addPeer(ctx context.Context, name, address string) {
	_, known := s.peers.addresses[name]
	if name == s.cfg.Name || !known && len(s.peers.uplinks) == maxPeers {
		return
	}
	s.peers.addresses[name] = address
	if !known {
		l := &peerUplink{server: s, name: name, parent: dispatch.Parent(len(s.peers.uplinks))}
		l.up = stream.Uplink{Lock: s, Gate: &s.Node.Gate, Timing: s.cfg.Timing, Child: l}
		s.peers.uplinks = append(s.peers.uplinks, l)
		s.shareCapacity()
		s.Flush() // looking at the capacity may bring the children's policy up to date
		go l.follow(ctx)
		if len(s.peers.uplinks) == 1 {
			go s.keepSiteNamesUnique(ctx)
		}
	}
}

// gossip finds the other LGMs. It also carries capacities, for peers of the first release, whose streams do not.
func (s *daemon) gossip(ctx context.Context) {
	for {
		var changed <-chan struct{}
		if pool := s.CurrentPool(); pool != nil {
			changed = pool.Changed()
			if members := pool.Members(pb.Role_ROLE_LGM); len(members) > 1 {
				pool.Announce(s.applyGossip(ctx, members))
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-s.peers.news:
		}
	}
}

// applyGossip applies what gossip says of the other LGMs, and returns this one's capacity.
func (s *daemon) applyGossip(ctx context.Context, members map[string]membership.Member) (mips float64, memory int64) {
	s.Lock()
	defer s.Unlock()
	defer s.Flush()
	for name, m := range members {
		s.addPeer(ctx, name, m.Address)
	}
	for c, t := range s.sites {
		byGossip := c.IsPeer() && !t.toldCapacity
		if m, ok := members[c.Name]; ok && byGossip && m.MIPS >= 0 && (m.MIPS != c.MIPS || m.Memory != c.Memory) {
			s.Core.SetPeer(s.Clock.Now(), c, m.MIPS, m.Memory)
		}
	}
	return s.Core.Capacity()
}

// peerUplink is this LGM's stream to a peer, over which the peer forwards jobs here.
type peerUplink struct {
	server *daemon
	name   string
	parent dispatch.Parent
	up     stream.Uplink
}

func (l *peerUplink) follow(ctx context.Context) {
	var retry node.Retry
	for ctx.Err() == nil {
		retry.Pause(ctx, l.server.Node.Log, l.attach(ctx, &retry))
	}
}

func (l *peerUplink) attach(ctx context.Context, retry *node.Retry) error {
	s, n := l.server, l.server.Node
	s.Lock()
	address := s.peers.addresses[l.name]
	s.Unlock()
	peer, err := n.Call(ctx, address, pb.Role_ROLE_LGM, "")
	if err != nil {
		return err
	}
	defer peer.Close()
	defer n.Gate.Pass(ctx) // the other end must not see the stream close while this node is partitioned
	if peer.Name != l.name {
		return fmt.Errorf("%s is now %s, not %s", address, peer.Name, l.name)
	}
	pool, err := s.Pool(peer.Via)
	if err != nil {
		return err
	}
	if err := cmp.Or(pool.Reconcile(peer.Gossip), ctx.Err()); err != nil {
		return err
	}
	pace.Offer(s.peers.news, struct{}{})
	// The stream outlasts ctx, to carry the goodbye.
	return l.up.Serve(context.WithoutCancel(ctx), peer.Conn, peer.Introduction, n.Hello(pool.ID()), func() {
		n.Log.Info("taking work from a peer", zap.String("lgm", l.name))
		*retry = node.Retry{}
	})
}

// Begin implements stream.Child. A peer is told of capacity, and not of PEs.
func (l *peerUplink) Begin(*pb.Introduction) []grid.PE { return nil }

// Queues implements stream.Child.
func (l *peerUplink) Queues() *pb.Queues { return nil }

// Receive implements stream.Child.
func (l *peerUplink) Receive(message *pb.Down, jobs []grid.Job) error {
	if t, own := message.Terms, l.server.cfg.Speedup; t != nil && t.Speedup != own {
		return fmt.Errorf("%s runs at speedup %v and this LGM at %v; they must agree", l.name, t.Speedup, own)
	}
	l.server.AcceptFromParent(l.parent, message, jobs)
	return nil
}

// End implements stream.Child.
func (l *peerUplink) End() {
	l.server.Core.Orphan(l.server.Clock.Now(), l.parent)
	l.server.Flush()
	l.server.progress.Broadcast()
}
