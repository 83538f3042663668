package lgm

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/daemon/server"
	"github.com/gridrig/gridrig/internal/daemon/web"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// admission admits sites, and peers that take this LGM's work.
func (s *daemon) admission() server.Admission {
	return server.Admission{Names: s.childName, Open: s.admit}
}

func (s *daemon) childName(first *pb.Up) ([]string, error) {
	hello, link := first.Hello, wire.ToLink(first.Hello.Link)
	switch {
	case hello.Role != pb.Role_ROLE_SITE_MANAGER && hello.Role != pb.Role_ROLE_LGM:
		return nil, errors.New("only site managers and LGMs join an LGM")
	case hello.Name == s.cfg.Name:
		return nil, fmt.Errorf("%s is the LGM's own name", hello.Name)
	case !(link.Latency >= 0 && link.Latency < 1e12 && (link.Bandwidth == 0 || link.Bandwidth > 1e-6)):
		return nil, fmt.Errorf("a link cannot have latency %v and bandwidth %v", link.Latency, link.Bandwidth)
	}
	return []string{hello.Name}, cmp.Or(grid.CheckName(hello.Name), s.checkSiteName(hello))
}

// site is the stream of a site, or of a peer.
type site struct {
	server  *daemon
	stream  *server.Stream
	child   *dispatch.Child
	queues  map[string]uint32
	held    uint32
	receipt jobstore.Receipt

	toldCapacity bool // it is a peer that has done so on this stream
}

func (s *daemon) admit(now float64, stream *server.Stream) server.StreamHandler {
	t := &site{server: s, stream: stream}
	if hello := stream.Hello; hello.Role == pb.Role_ROLE_LGM {
		t.child = s.Core.AttachPeer(hello.Name, s.cfg.PeerLatency)
		s.announce(grid.Event{Time: now, Node: hello.Name, Kind: grid.Joined})
		s.feed.amend(hello.Name, func(seen *web.Sighting) { seen.Peer = true })
	} else {
		s.joining[hello.Name] = wire.ToLink(hello.Link).Detail()
		t.child = s.Core.AttachSite(now, hello.Name, wire.ToLink(hello.Link))
	}
	t.child.Port = stream.Port
	s.sites[t.child] = t
	return t
}

func (t *site) Take(now float64, message *pb.Up, changes []grid.Change, results []grid.Result) error {
	s := t.server
	if message.Leaving {
		s.Core.Leave(now, t.child)
	}
	for _, change := range changes {
		if site, _ := grid.SplitName(change.PE.Name); site != t.child.Name || t.child.IsPeer() {
			return status.Errorf(codes.InvalidArgument, "PE %s is not of %s", change.PE.Name, t.child.Name)
		}
		if change.Kind == grid.Joined && !t.child.Leaving() {
			s.joining[change.PE.Name] = change.PE.Detail()
			s.feed.amend(change.PE.Name, func(seen *web.Sighting) { seen.Packed = change.PE.Packed })
		}
		s.Core.Change(now, t.child, change)
	}
	if c := message.Capacity; c != nil && t.child.IsPeer() {
		if !(c.Mips >= 0 && c.Mips <= math.MaxFloat64 && c.Memory >= 0) {
			return status.Errorf(codes.InvalidArgument, "%s cannot have %v MIPS and %d bytes", t.child.Name, c.Mips, c.Memory)
		}
		t.toldCapacity = true
		s.Core.SetPeer(now, t.child, c.Mips, c.Memory)
	}
	s.Core.Results(now, t.child, results)
	if len(changes) > 0 || message.Leaving {
		s.shareCapacity()
	}
	if message.Queues != nil {
		t.queues, t.held = message.Queues.Jobs, message.Queues.Held
		reasons := map[grid.Ref]string{}
		for _, wait := range message.Queues.Waits {
			reasons[wire.ToRef(wait.Ref)] = wait.Reason
		}
		t.child.NoteHeld(reasons)
	}
	if message.Echo != 0 {
		for c := range s.sessions {
			if c.echo == message.Echo {
				c.echoed = c.echo
				c.Wake()
			}
		}
	}
	return nil
}

func (t *site) Acked() uint64 { return t.receipt.Update(t.server.store, t.child.Taken()) }

func (t *site) End(now float64, why string) {
	delete(t.server.sites, t.child)
	t.server.Core.Detach(now, t.child, why)
	t.server.shareCapacity()
}
