// Package server wires the dispatch core to streams, gossip and the clock. It
// is the half that the LGM and the site manager have in common.
package server

import (
	"context"
	"math"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/external"
	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Manager is a dispatch core behind a lock. Whichever goroutine has an event
// takes the lock, calls the core and then Flush, so a job passes through on
// one goroutine. Methods want the lock held unless they say otherwise.
type Manager struct {
	sync.Mutex
	Node  *node.Node
	Core  *dispatch.Manager
	Clock pace.Clock

	// Deliver takes the effects that are not for children, such as replies, records and events.
	Deliver func(*dispatch.Effects)

	terms    *pb.Terms
	streams  map[int]*Stream // by the Port of their children
	claims   map[string]*Stream
	former   map[string]contact // of the names that were claimed once
	lastPort int
	lastEcho int

	alarm  *pace.Alarm
	armed  float64
	closed bool

	external    external.Client
	consulted   *external.Stream // the last
	plans       int              // being made; more than one only after a change of policy
	lastWarning time.Time

	poolMu sync.Mutex
	pool   *membership.Pool
}

// New starts a manager's clock.
func New(n *node.Node, cfg dispatch.Config, terms *pb.Terms) (*Manager, error) {
	alarm, err := pace.NewAlarm()
	if err != nil {
		return nil, err
	}
	m := &Manager{
		Node: n, Core: dispatch.New(cfg), Clock: pace.NewClock(terms.Speedup), terms: terms,
		streams: map[int]*Stream{}, claims: map[string]*Stream{}, former: map[string]contact{}, alarm: alarm, armed: math.Inf(1),
	}
	n.Gate.SetSpeedup(terms.Speedup)
	m.external.Relay = n.PolicyRelay
	go m.tick()
	return m, nil
}

func (m *Manager) tick() {
	for m.alarm.Wait() {
		m.Lock()
		m.armed = math.Inf(1)
		m.Core.Tick(m.Clock.Now())
		m.Flush()
		m.Unlock()
	}
}

// Close stops the manager, and drops all further effects. It takes the lock itself.
func (m *Manager) Close() {
	m.Lock()
	m.closed = true
	m.alarm.Close()
	m.external.Close()
	for _, s := range m.streams {
		s.Stop(errClosing)
	}
	m.Unlock()
	if pool := m.CurrentPool(); pool != nil {
		pool.Close()
	}
}

// SetTerms takes on a parent's terms and hands them down.
func (m *Manager) SetTerms(t *pb.Terms) {
	m.terms = t
	m.Clock.SetSpeedup(t.Speedup)
	for _, s := range m.streams {
		s.Terms(t)
	}
}

// AcceptFromParent takes the jobs and cancellations in a parent's message.
func (m *Manager) AcceptFromParent(parent dispatch.Parent, message *pb.Down, jobs []grid.Job) {
	now := m.Clock.Now()
	for i := range jobs {
		m.Core.Accept(now, parent, &jobs[i])
	}
	for _, ref := range message.Cancels {
		m.Core.Cancel(now, wire.ToRef(ref))
	}
	m.Flush()
}

// Echo passes a token to each child in turn, and reports whether there was one.
func (m *Manager) Echo(token uint64) bool {
	for range m.lastPort {
		m.lastEcho = m.lastEcho%m.lastPort + 1
		if s := m.streams[m.lastEcho]; s != nil && s.Hello.Role != pb.Role_ROLE_LGM {
			s.Echo(token)
			return true
		}
	}
	return false
}

// Pending reports whether a plan or a timer is bound to move some job on.
func (m *Manager) Pending() bool { return m.plans > 0 || m.Core.Pending() }

// Flush ends an event: it lets the scheduler decide, and carries out the core's effects.
func (m *Manager) Flush() {
	if m.Core.Undecided() {
		for now := m.Clock.Now(); m.Core.Undecided(); {
			m.Core.Decide(now)
		}
	}
	fx := m.Core.Effects()
	defer fx.Reset()
	if m.closed {
		return
	}
	for _, t := range fx.PolicyUpdates {
		if d := m.downlink(t.To); d != nil {
			d.Policy(t.Policy)
		}
	}
	for i := range fx.Sends {
		if d := m.downlink(fx.Sends[i].To); d != nil {
			d.Job(&fx.Sends[i].Job)
		}
	}
	for _, c := range fx.Cancels {
		if d := m.downlink(c.To); d != nil {
			d.Cancel(c.Ref)
		}
	}
	var recalled *stream.Downlink
	for _, c := range fx.Recalls {
		if d := m.downlink(c); d != nil && d != recalled {
			d.Recall()
			recalled = d
		}
	}
	for _, steal := range fx.Steals {
		if d := m.downlink(steal.To); d != nil {
			d.Steal(steal.To.Name, steal.Memory)
		}
	}
	if fx.Failure != nil {
		m.Node.Log.Error("proportional stands in for the policy", zap.Error(fx.Failure))
	}
	for _, e := range fx.Events {
		m.log(e)
	}
	m.Deliver(fx)
	if fx.Ask != nil {
		m.plans++
		go m.plan(fx.Ask)
	}
	m.consult(fx.Consult)
	if next := m.Core.Next(); next < m.armed {
		m.armed = next
		m.alarm.Set(m.Clock.When(next))
	}
}

func (m *Manager) downlink(c *dispatch.Child) *stream.Downlink {
	if s := m.streams[c.Port]; s != nil {
		return &s.Downlink
	}
	return nil
}

func (m *Manager) log(e grid.Event) {
	level := zap.InfoLevel
	switch e.Kind {
	case grid.Dead:
		level = zap.WarnLevel
	case grid.Planned, grid.PolicyFailed: // the latter has been logged by the manager that had it
		level = zap.DebugLevel
	}
	fields := []zap.Field{zap.String("node", e.Node)}
	if e.Kind == grid.Joined && e.Value > 0 || e.Kind == grid.Changed {
		fields = append(fields, zap.Float64("mips", e.Value))
	}
	if e.Detail != "" {
		fields = append(fields, zap.String("detail", e.Detail))
	}
	m.Node.Log.Log(level, e.Kind, fields...)
}

// plan runs without the lock, so heartbeats and results never wait for it.
func (m *Manager) plan(ask *dispatch.Ask) {
	var (
		plan    policy.Plan
		failure string
		cause   error
	)
	if ask.Planner != nil {
		plan, failure, cause = ask.Plan()
	} else {
		plan, failure, cause = m.external.Place(context.Background(), m.Node.Name, ask.Policy, &ask.Problem)
	}

	m.Lock()
	defer m.Unlock()
	if cause != nil && time.Since(m.lastWarning) > time.Second {
		m.lastWarning = time.Now()
		m.Node.Log.Warn("the policy failed; proportional stands in", zap.String("answer", failure), zap.Error(cause))
	}
	m.plans--
	m.Core.Answer(m.Clock.Now(), ask, plan, failure)
	m.Flush()
}
