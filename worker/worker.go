// Package worker is the bottom tier: a process that runs one or more PEs.
package worker

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// clockCheck is how often a busy worker reads its clock. It notices any stop of its process that lasts twice as long.
const clockCheck = 50 * time.Millisecond

// server is a running worker. Its lock guards all of it, and only burning happens outside the lock.
type server struct {
	sync.Mutex
	cfg  Config
	node *node.Node
	up   stream.Uplink

	site     string
	lgms     []string
	elements []*element
	byName   map[string]*element // by full name
	degraded []*element
	leaving  bool

	discipline discipline.Discipline // as the site last gave it on this stream

	clock  pace.Clock
	alarm  *pace.Alarm
	armed  time.Time // zero if it is not set
	awake  time.Time // when the process was last seen running
	totals totals
}

// totals count from the start of the process.
type totals struct {
	done          uint64
	cpu, cpuAsked float64
}

// Run serves until ctx ends, then leaves gracefully.
func Run(ctx context.Context, cfg Config) error {
	if err := cfg.check(); err != nil {
		return exit.Input(err)
	}
	n, err := node.Open(cfg.Config, pb.Role_ROLE_WORKER)
	if err != nil {
		return err
	}
	defer n.Close()
	s, err := newServer(cfg, n)
	if err != nil {
		return err
	}
	defer s.alarm.Close()
	go s.keepTime()
	n.ServeControl(s.cause)
	n.ServeMetrics(s.scrape)
	n.Serve()
	n.Log.Info("serving", zap.Int("pes", len(cfg.PEs)), zap.Float64("burn", cfg.Burn))

	return n.Follow(ctx, &s.up, s.findSite, s.leave)
}

func newServer(cfg Config, n *node.Node) (*server, error) {
	alarm, err := pace.NewAlarm()
	if err != nil {
		return nil, err
	}
	s := &server{cfg: cfg, node: n, clock: pace.NewClock(1), alarm: alarm, discipline: discipline.FIFO}
	s.up = stream.Uplink{Lock: s, Gate: &n.Gate, Timing: n.Timing, Child: s}
	for _, spec := range cfg.PEs {
		spec.Burn, spec.Packed = cfg.Burn, len(cfg.PEs) > 1
		s.elements = append(s.elements, &element{spec: spec})
	}
	s.setSite("")
	return s, nil
}

// findSite tries the addresses given, then asks the LGMs whether the site has moved.
func (s *server) findSite(ctx context.Context) (*node.Parent, error) {
	var failures []error
	for _, address := range s.cfg.Join {
		parent, err := s.node.Call(ctx, address, pb.Role_ROLE_SITE_MANAGER, "")
		if err == nil {
			return parent, nil
		}
		failures = append(failures, err)
	}
	s.Lock()
	site, lgms := s.site, s.lgms
	s.Unlock()
	for _, address := range lgms {
		if parent := s.askLGM(ctx, address, site); parent != nil {
			return parent, nil
		}
	}
	return nil, errors.Join(failures...)
}

func (s *server) askLGM(ctx context.Context, address, site string) *node.Parent {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timing.Heartbeat) // the site may be back where it was meanwhile
	defer cancel()
	lgm, err := s.node.Call(ctx, address, pb.Role_ROLE_LGM, site)
	if err != nil {
		return nil
	}
	lgm.Close()
	if lgm.Found == "" {
		return nil
	}
	parent, _ := s.node.Call(ctx, lgm.Found, pb.Role_ROLE_SITE_MANAGER, "") // the failure that matters is that of --join
	return parent
}

// setSite resets the PEs, and names them after their site.
func (s *server) setSite(site string) {
	s.site, s.byName = site, map[string]*element{}
	for _, e := range s.elements {
		e.reset(site)
		s.byName[e.name] = e
	}
}

// leave hands back the queues. settle says goodbye once the running jobs have ended.
func (s *server) leave() {
	s.now()
	s.leaving = true
	s.up.Leaving()
	for _, e := range s.elements {
		e.queue.Recall()
	}
	s.settle()
}

// Begin implements stream.Child.
func (s *server) Begin(parent *pb.Introduction) []grid.PE {
	if parent.Name != s.site {
		s.setSite(parent.Name)
	}
	s.lgms, s.discipline = parent.Lgms, discipline.FIFO
	now := s.now()
	var pes []grid.PE
	for _, e := range s.elements {
		s.followDiscipline(e, now)
		if e.listed = e.Healthy() && e.link == nil; e.listed {
			pes = append(pes, e.announced)
		}
	}
	return pes
}

// Receive implements stream.Child.
func (s *server) Receive(message *pb.Down, jobs []grid.Job) error {
	if t := message.Terms; t != nil && t.Speedup != s.clock.Speedup() {
		s.clock.SetSpeedup(t.Speedup)
	}
	if message.Echo != 0 {
		s.up.Echo(message.Echo)
	}
	now := s.now()
	if message.Policy != nil {
		s.discipline = wire.ToPolicy(message.Policy).Discipline
	}
	s.divert(message, jobs, now)
	s.take(message, jobs, now, nil)
	s.settle()
	return nil
}

// take applies a message to the PE that is behind a link or, with nil, to all those that are not degraded.
func (s *server) take(message *pb.Down, jobs []grid.Job, now float64, link *badLink) {
	// A job that is overdue has ended, so nothing in the message may preempt it or share its time.
	for i := 0; i < len(s.elements) && (message.Policy != nil || s.discipline.Preempts()); i++ {
		s.followDiscipline(s.elements[i], now)
	}
	for i := range jobs {
		if e := s.byName[jobs[i].PE]; e != nil && e.listed && e.link == link {
			s.accept(e, now, &jobs[i])
		}
	}
	for _, name := range message.Dismissed {
		if e := s.byName[name]; e != nil && e.link == link {
			e.dismissed = s.leaving || e.Leaving
		}
	}
	for _, steal := range message.Steals {
		if e := s.byName[steal.From]; e != nil && e.listed && e.link == link {
			e.steals = append(e.steals, steal.Memory)
		}
	}
	var cancelled map[grid.Ref]bool
	if len(message.Cancels) > 0 {
		cancelled = make(map[grid.Ref]bool, len(message.Cancels))
	}
	for _, ref := range message.Cancels {
		cancelled[wire.ToRef(ref)] = true
	}
	for _, e := range s.elements {
		if cancelled != nil && e.link == link {
			s.cancel(e, now, cancelled)
		}
		if message.Recall && !e.Silent() && e.link == link {
			e.queue.Recall()
		}
	}
}

// Queues implements stream.Child. A site knows them already.
func (s *server) Queues() *pb.Queues { return nil }

// End implements stream.Child.
func (s *server) End() {
	now := s.now()
	for _, e := range s.elements {
		e.drop(now)
	}
	s.settle()
}

func (s *server) keepTime() {
	for s.alarm.Wait() {
		s.tick()
	}
}

func (s *server) tick() {
	s.Lock()
	defer s.Unlock()
	s.armed = time.Time{}
	s.now()
	s.settle()
}

// now reads the model clock at the start of an event. If the process has stood
// still for longer than a busy host explains, so have its PEs, and their deadlines move.
func (s *server) now() float64 {
	t := time.Now()
	if still := t.Sub(s.awake); still > 2*clockCheck {
		for _, e := range s.elements {
			if e.queue.Len() > 0 && !e.Frozen {
				e.queue.Shift(s.clock.Model(still))
			}
		}
	}
	s.awake = t
	return s.clock.At(t)
}

// timeout is the model time for which a PE may be silent.
func (s *server) timeout() float64 { return s.clock.Model(s.cfg.Timing.Timeout) }

// settle ends an event: it finishes the jobs that are due, reports them, and sets the alarm.
func (s *server) settle() {
	now, next, busy, owed := s.clock.At(s.awake), math.Inf(1), false, false
	timeout := s.timeout()
	for _, e := range s.elements {
		s.advance(e, now)
		next, busy = min(next, e.due(timeout)), busy || e.queue.Len() > 0
		owed = owed || e.listed && !e.dismissed || e.inTransit() // a job may be on its way
	}
	if s.leaving && !busy && !owed {
		s.up.Goodbye()
	}
	if !busy && math.IsInf(next, 1) {
		return
	}
	// A busy worker also wakes regularly, so that after a freeze it can tell how long it was stopped.
	at := s.clock.When(next)
	if check := s.awake.Add(clockCheck); check.Before(at) {
		at = check
	}
	if s.armed.IsZero() || at.Before(s.armed) || s.armed.Before(s.awake) {
		s.armed = at
		s.alarm.Set(at)
	}
}
