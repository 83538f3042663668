package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

var (
	errClosing   = status.Error(codes.Unavailable, "the manager is stopping")
	errGoodbye   = errors.New("said goodbye")
	errReplaced  = status.Error(codes.Aborted, "it opened a new stream")
	errNotMember = status.Error(codes.Unavailable, "gossip no longer counts it a member")
)

// Stream is one child process's stream.
type Stream struct {
	stream.Downlink
	Port int // to put on each dispatch.Child that it carries

	handler StreamHandler
	gossip  netip.AddrPort
	contact contact
	missing time.Time // since when gossip has not known it
	results []grid.Result
	ended   chan struct{}
}

// StreamHandler is what one tier does with a child's messages. It is called with the lock held.
type StreamHandler interface {
	// Take applies a message, whose changes and results come decoded and checked.
	Take(now float64, message *pb.Up, changes []grid.Change, results []grid.Result) error
	// Acked says how many results the child may discard.
	Acked() uint64
	// End detaches whatever the stream carried.
	End(now float64, why string)
}

// Admission is how a tier admits children.
type Admission struct {
	// Names checks a first message and returns the names that it claims.
	Names func(first *pb.Up) ([]string, error)
	// Open is called with the lock held, once the names are the stream's.
	Open func(now float64, s *Stream) StreamHandler
}

// service is a manager's gRPC service for its children.
type service struct {
	pb.UnimplementedManagerServer
	*Manager
	admission Admission
}

// ServeChildren registers the service through which children join. It needs no lock.
func (m *Manager) ServeChildren(admission Admission) {
	pb.RegisterManagerServer(m.Node.GRPC, service{Manager: m, admission: admission})
}

// Attach serves a child's stream to its end. It takes the lock itself, as do Admit and Detach.
func (m service) Attach(raw pb.Manager_AttachServer) error {
	call := &grpc.GenericServerStream[wire.Up, wire.Down]{ServerStream: raw}
	defer m.Node.Gate.Pass(call.Context()) // the other end must not see the stream close while this node is partitioned
	first, member, err := m.awaitHello(call)
	if err != nil {
		return err
	}
	ctx, s, err := m.Admit(call.Context(), first, m.admission)
	if err != nil {
		m.Node.Log.Warn("refused", zap.String("node", first.Hello.Name), zap.String("cause", status.Convert(err).Message()))
		return err
	}
	m.Lock()
	s.gossip, s.contact = member.Gossip, contact{member.Address, s.Hello.Boot, s.Hello.Role}
	m.Unlock()
	err = s.Run(ctx, call)
	m.Detach(s, err)
	if errors.Is(err, errGoodbye) {
		return nil
	}
	return err
}

// Detach ends a stream that Admit opened, and routes its work again.
func (m *Manager) Detach(s *Stream, cause error) {
	m.Lock()
	defer m.Unlock()
	delete(m.streams, s.Port)
	m.Release(s)
	s.handler.End(m.Clock.Now(), why(cause))
	m.Flush()
	close(s.ended)
}

func why(err error) string {
	if code := status.Code(err); code == codes.Canceled || errors.Is(err, context.Canceled) {
		return "its connection broke"
	}
	return status.Convert(err).Message()
}

// awaitHello waits for a hello from a member of the pool, and finds that member.
func (m *Manager) awaitHello(call grpc.BidiStreamingServer[wire.Up, wire.Down]) (first *wire.Up, member membership.Member, err error) {
	ctx, cancel := context.WithTimeout(call.Context(), m.Node.Timing.Timeout)
	defer cancel()
	arrived := make(chan *wire.Up, 1)
	go func() {
		first, _ := call.Recv() // after an error it is nil
		arrived <- first
	}()
	select {
	case first = <-arrived:
	case <-ctx.Done():
	}
	if !m.Node.Gate.Pass(ctx) || !m.Node.Gate.Delay(ctx, 1) || first == nil || first.Hello == nil {
		return nil, member, status.Error(codes.FailedPrecondition, "a stream must begin with a hello")
	}
	if pool := m.CurrentPool(); pool != nil {
		if member, ok := pool.Await(ctx, first.Hello.Member); ok {
			return first, member, nil
		}
	}
	return nil, member, status.Errorf(codes.FailedPrecondition, "%q is not in the gossip pool of %s", first.Hello.Member, m.Node.Name)
}

// Admit opens a stream with its first message. The context ends when the stream is stopped.
func (m *Manager) Admit(ctx context.Context, first *wire.Up, admission Admission) (context.Context, *Stream, error) {
	names, err := admission.Names(&first.Up)
	if err != nil {
		return nil, nil, status.Errorf(codes.InvalidArgument, "%s refuses this node: %v", m.Node.Name, err)
	}
	s := &Stream{ended: make(chan struct{})}
	s.Hello, s.Lock, s.Gate, s.Timing = first.Hello, m, &m.Node.Gate, m.Node.Timing
	s.Next = func(beat bool) *wire.Down { return m.next(s, beat) }
	s.Handle = func(message *wire.Up) error { return m.handle(s, message) }
	ctx = s.Prepare(ctx)

	m.Lock()
	defer m.Unlock()
	if err := m.claimAll(ctx, s, names); err != nil {
		return nil, nil, err
	}
	m.lastPort++
	s.Port, m.streams[m.lastPort] = m.lastPort, s
	s.Terms(m.terms)
	s.handler = admission.Open(m.Clock.Now(), s)
	s.Acked = s.handler.Acked
	if err := m.handle(s, first); err != nil {
		s.Stop(err)
	}
	return ctx, s, nil
}

// claimAll gives s its names. One that another stream holds goes to s if that
// stream ends or falls silent, as after a restart, and is refused if it speaks.
func (m *Manager) claimAll(ctx context.Context, s *Stream, names []string) error {
	aliveAfter := time.Now().Add(s.Timing.Heartbeat / 2) // later than any message a dead process left on the way
	for name, holder := m.holder(names); holder != nil; name, holder = m.holder(names) {
		if holder.Hello.Boot == s.Hello.Boot {
			holder.Stop(errReplaced)
		} else if holder.Heard().After(aliveAfter) {
			return m.taken(name)
		}
		m.Unlock()
		select {
		case <-holder.ended:
		case <-time.After(s.Timing.Heartbeat / 10):
		case <-ctx.Done():
		}
		m.Lock()
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if m.closed {
		return errClosing
	}
	for _, name := range names {
		m.claims[name] = s
	}
	return nil
}

func (m *Manager) holder(names []string) (string, *Stream) {
	for _, name := range names {
		if s := m.claims[name]; s != nil {
			return name, s
		}
	}
	return "", nil
}

func (m *Manager) taken(name string) error {
	return status.Errorf(codes.AlreadyExists, "%s already has a live node named %s; stop that one, or give this one another --name", m.Node.Name, name)
}

// Claim gives a running stream one more name.
func (m *Manager) Claim(s *Stream, name string) error {
	if holder := m.claims[name]; holder != nil && holder != s {
		return m.taken(name)
	}
	m.claims[name] = s
	return nil
}

// Release frees a stream's names.
func (m *Manager) Release(s *Stream) {
	for name, holder := range m.claims {
		if holder == s {
			delete(m.claims, name)
			m.remember(name, s.contact)
		}
	}
}

func (m *Manager) next(s *Stream, beat bool) *wire.Down {
	if beat {
		m.checkMember(s)
	}
	return s.Pack(beat)
}

// checkMember ends the stream of a child that gossip counts as dead. The node that
// said so may only have been cut off itself, so the child is first told, and has time to refute it.
func (m *Manager) checkMember(s *Stream) {
	if pool := m.CurrentPool(); pool != nil {
		if _, ok := pool.Member(s.Hello.Member); ok {
			s.missing = time.Time{}
			return
		}
		go pool.Reconcile(s.gossip) //nolint:errcheck // if it fails, the child stays missing
	}
	if s.missing.IsZero() {
		s.missing = time.Now()
	} else if time.Since(s.missing) > s.Timing.Timeout {
		s.Stop(errNotMember)
	}
}

func (m *Manager) handle(s *Stream, message *wire.Up) error {
	changes, err := Changes(&message.Up)
	if err == nil {
		s.results, err = message.Decode(s.results)
	}
	for i := 0; err == nil && i < len(s.results); i++ {
		err = checkResult(&s.results[i])
	}
	if err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	if message.Leaving {
		m.Release(s)
	}
	err = s.handler.Take(m.Clock.Now(), &message.Up, changes, s.results)
	m.Flush()
	if err == nil && message.Goodbye {
		return errGoodbye
	}
	return err
}

// Changes decodes a message's news of PEs, and refuses absurd ones.
func Changes(message *pb.Up) ([]grid.Change, error) {
	var changes []grid.Change
	for _, p := range message.Changes {
		c := wire.ToChange(p)
		if c.Kind == grid.Joined || c.Kind == grid.Changed {
			if err := c.PE.Check(); err != nil {
				return nil, err
			}
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func checkResult(r *grid.Result) error {
	for _, x := range [...]float64{r.Wait, r.Service, r.Busy, r.Cost, r.CPU, r.CPUAsked, r.Seconds, r.Held, float64(r.Output)} {
		if !(x >= 0 && x < 1e100) {
			return fmt.Errorf("a result from %q holds the impossible figure %v", r.PE, x)
		}
	}
	if r.Outcome == "" {
		return fmt.Errorf("a result from %q has no outcome", r.PE)
	}
	return nil
}
