package lgm

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Cause does a fault to the nodes that it names: through the supervisor if that has them, and otherwise by asking
// each to do it to itself. It does not wait at the gate, so that a partitioned LGM can be healed.
func (s *daemon) Cause(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if f.Node == "" {
		return s.Node.Cause(ctx, f)
	}
	request := wire.ToFault(f)
	if err := request.Normalize(); err != nil && f.Verb != node.Check {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	asked := s.Clock.Now()
	caused, err := s.askSupervisor(ctx, f)
	if status.Code(err) == codes.NotFound {
		return s.askNodes(ctx, f)
	}
	s.noteFault(f, asked, caused.GetNodes()...)
	return caused, err
}

// noteFault tells watchers and pages of a fault that this LGM had done. It takes the lock itself.
func (s *daemon) noteFault(f *pb.Fault, at float64, changed ...string) {
	s.Lock()
	defer s.Unlock()
	request := wire.ToFault(f)
	if len(changed) == 0 && request.Do == grid.Heal { // it was restarted by hand, which ended its degrade
		s.feed.track(request.Event(at))
	}
	for _, request.Node = range changed {
		if f.Verb != node.Check {
			s.noteRequest(request.Event(at))
		}
	}
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

func (s *daemon) askSupervisor(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if s.supervisor.conn == nil || f.FromPeer {
		return nil, status.Error(codes.NotFound, "there is no supervisor")
	}
	caused, err := pb.NewControlClient(s.supervisor.conn).Cause(ctx, f)
	if node.Unreachable(err) { // a caller would take that code for this LGM's own end
		return nil, status.Errorf(codes.FailedPrecondition, "%s cannot reach its supervisor: %s", s.cfg.Name, status.Convert(err).Message())
	}
	if err != nil || f.Verb != node.Check {
		return caused, err
	}
	caused.Delayed = s.cfg.Supervisor == stream.Inbound
	for _, verb := range grid.Verbs() {
		// An LGM that is stopped, or off the network, cannot pass on the call that would bring it back.
		strands := !fault.OfProcess(verb) || verb == grid.Partition && caused.Delayed
		if !strands || f.Node != s.cfg.Name {
			caused.Verbs = append(caused.Verbs, string(verb))
		}
	}
	return caused, nil
}

// target is a node that is to do a fault to itself.
type target struct {
	name  string
	verbs []grid.Verb
	moved bool // its site has left this LGM, and may be another's now
}

// targets lists the nodes that a pattern stands for, and this LGM's peers. PEs come
// first and this LGM last, since each fault passes through the tiers above. It takes the lock itself.
func (s *daemon) targets(pattern string, fromPeer bool) (targets []target, peers []string) {
	s.Lock()
	defer s.Unlock()
	rank := func(name string) int {
		if name == s.cfg.Name {
			return 2
		} else if s.feed.nodes[name].Peer {
			return 1
		}
		return -strings.Count(name, "/")
	}
	for _, name := range append(slices.Collect(maps.Keys(s.feed.nodes)), s.cfg.Name) {
		// A malformed pattern matches nothing. The LGM that was asked first does all LGMs, once they have passed the fault on.
		if ok, _ := path.Match(pattern, name); ok && (rank(name) <= 0 || !fromPeer) {
			site, _ := grid.SplitName(name)
			moved := rank(name) <= 0 && s.feed.nodes[site].Gone != ""
			targets = append(targets, target{name, fault.SelfVerbs(rank(name) < 0, s.feed.nodes[name].Packed), moved})
		}
	}
	slices.SortFunc(targets, func(a, b target) int { return cmp.Or(rank(a.name)-rank(b.name), grid.CompareNames(a.name, b.name)) })
	return targets, slices.SortedFunc(maps.Keys(s.peers.addresses), grid.CompareNames)
}

// askNodes does nothing unless every node that this LGM finds can do the verb. After that, it goes on past those that fail.
func (s *daemon) askNodes(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	verb, pattern := grid.Verb(f.Verb), f.Node
	if verb == grid.Add {
		return nil, status.Error(codes.Unimplemented, fault.Refusal(verb, "a node")+"; or start a worker yourself")
	}
	if verb.Info().PEOnly && !strings.Contains(pattern, "/") {
		pattern += "/*"
	}
	targets, peers := s.targets(pattern, f.FromPeer)
	for _, t := range targets {
		if f.Verb != node.Check && !slices.Contains(t.verbs, verb) {
			return nil, status.Error(codes.Unimplemented, fault.Refusal(verb, t.name))
		}
	}

	var (
		all     = &pb.Caused{}
		atPeer  bool
		failure error
	)
	if !f.FromPeer && (len(targets) == 0 || isPattern(pattern) || targets[0].moved) {
		atPeer, failure = s.askPeers(ctx, peers, f, all)
	}
	if len(targets) == 0 && !atPeer {
		return nil, status.Errorf(codes.NotFound, "no node is named %s; they are named like lgm, site1 and site1/pe2", f.Node)
	}
	for _, t := range targets {
		if t.moved && slices.Contains(all.Nodes, t.name) {
			continue
		}
		changed, err := s.askNode(ctx, t.name, f)
		if all.Nodes, all.Verbs = append(all.Nodes, changed...), nil; !t.moved || !atPeer {
			failure = cmp.Or(failure, err)
		}
		for i := 0; i < len(t.verbs) && f.Verb == node.Check; i++ {
			all.Verbs = append(all.Verbs, string(t.verbs[i]))
		}
	}
	return all, failure
}

// askNode returns the node's name if the fault changed it.
func (s *daemon) askNode(ctx context.Context, name string, f *pb.Fault) (changed []string, err error) {
	site, pe := grid.SplitName(name)
	f, asked := proto.CloneOf(f), s.Clock.Now()
	if f.Node, f.FromPeer = "", false; pe != "" {
		f.Node = name
	}
	var caused *pb.Caused
	if name == s.cfg.Name {
		caused, err = s.Node.Cause(ctx, f)
	} else if caused, err = s.Relay(ctx, site, f); err != nil {
		return nil, err
	}
	if f.Node = name; len(caused.GetNodes()) > 0 {
		changed = []string{name}
	}
	s.noteFault(f, asked, changed...)
	return changed, err
}

// askPeers adds to all what the other LGMs do to their own sites and PEs, and reports whether any has such a node.
func (s *daemon) askPeers(ctx context.Context, peers []string, f *pb.Fault, all *pb.Caused) (found bool, failure error) {
	f = proto.CloneOf(f)
	f.FromPeer = true
	for _, name := range peers {
		caused, err := s.Relay(ctx, name, f)
		if code := status.Code(err); code != codes.NotFound {
			found, failure = true, cmp.Or(failure, err)
			all.Nodes, all.Verbs = append(all.Nodes, caused.GetNodes()...), append(all.Verbs, caused.GetVerbs()...)
		}
	}
	return found, failure
}
