// Package sitemanager is the middle tier: it routes an LGM's jobs among the
// PEs of one site, and reports their capacity.
package sitemanager

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/server"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Config is a site manager's settings. Start from DefaultConfig; "sitemanager --help" explains the fields.
type Config struct {
	node.Config
	Link     grid.Link
	Home     string
	HomeWait time.Duration
}

// DefaultConfig is what Main runs with when it is given no flags.
func DefaultConfig() Config {
	return Config{Config: node.DefaultConfig("site1", "127.0.0.1:7710", "127.0.0.1:0", "127.0.0.1:7700")}
}

func (c *Config) check() error {
	if len(c.Join) == 0 {
		return errors.New("--join needs the address of an LGM")
	}
	if !node.IsQuantity(c.Link.Latency) || !node.IsQuantity(c.Link.Bandwidth) {
		return fmt.Errorf("--latency and --bandwidth are finite and not negative, not %v and %v", c.Link.Latency, c.Link.Bandwidth)
	}
	return c.Check()
}

type daemon struct {
	*server.Manager
	cfg    Config
	up     stream.Uplink
	homeBy time.Time // until then, no LGM but the home one will do
}

// Run serves until ctx ends, then leaves gracefully.
func Run(ctx context.Context, cfg Config) error {
	if err := cfg.check(); err != nil {
		return exit.Input(err)
	}
	n, err := node.Open(cfg.Config, pb.Role_ROLE_SITE_MANAGER)
	if err != nil {
		return err
	}
	defer n.Close()
	m, err := server.New(n, dispatch.Config{Name: cfg.Name, Tier: policy.SiteTier, Policy: policy.Defaults()}, &pb.Terms{Speedup: 1})
	if err != nil {
		return err
	}
	defer m.Close()
	s := &daemon{Manager: m, cfg: cfg, homeBy: time.Now().Add(cfg.HomeWait)}
	s.up = stream.Uplink{Lock: m, Gate: &n.Gate, Timing: n.Timing, Child: s, Link: cfg.Link}
	m.Deliver = s.deliver
	m.ServeChildren(server.Admission{Names: peNames, Open: s.admit})
	n.ServeControl(s.cause)
	n.ServeMetrics(s.scrape)
	n.Serve()

	return n.Follow(ctx, &s.up, s.nearestLGM, s.leave)
}

// cause does a fault to this manager, or passes it to the worker of the PE that it names.
func (s *daemon) cause(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if f.Node == "" || f.Node == s.cfg.Name {
		return s.Node.Cause(ctx, f)
	}
	return s.Relay(ctx, f.Node, f)
}

// leave hands back what has not started, and says goodbye when the rest has ended.
func (s *daemon) leave() {
	s.up.Leaving()
	s.Core.Drain(s.Clock.Now())
	s.Flush()
}

func (s *daemon) deliver(fx *dispatch.Effects) {
	for _, c := range fx.Changes {
		s.up.Change(c)
	}
	for i := range fx.Replies {
		s.up.Result(&fx.Replies[i].Result)
	}
	if s.Core.Drained() {
		s.up.Goodbye()
	}
}

// Begin implements stream.Child.
func (s *daemon) Begin(*pb.Introduction) []grid.PE { return s.Core.PEs() }

// Receive implements stream.Child.
func (s *daemon) Receive(message *pb.Down, jobs []grid.Job) error {
	if message.Terms != nil {
		s.SetTerms(message.Terms)
	}
	if message.Policy != nil {
		settings := wire.ToPolicy(message.Policy)
		if err := settings.Check(); err != nil {
			return fmt.Errorf("this site cannot follow the LGM's policy: %w", err)
		}
		if settings.Site != s.Core.Policy().Site {
			s.Node.Log.Info("policy", zap.String("grid", settings.Grid), zap.String("site", settings.Site))
		}
		s.Core.SetPolicy(s.Clock.Now(), settings)
	}
	s.AcceptFromParent(0, message, jobs)
	if message.Recall {
		s.Core.Recall()
		s.Flush()
	}
	for _, steal := range message.Steals {
		s.Core.Steal(s.Clock.Now(), steal.Memory)
		s.Flush()
	}
	if message.Echo != 0 && !s.Echo(message.Echo) {
		s.up.Echo(message.Echo)
	}
	return nil
}

// Queues implements stream.Child.
func (s *daemon) Queues() *pb.Queues {
	q := &pb.Queues{Jobs: map[string]uint32{}, Held: uint32(s.Core.Held())}
	for ref, reason := range s.Core.ExplainHeld(s.Clock.Now()) {
		q.Waits = append(q.Waits, &pb.Wait{Ref: wire.Ref(ref), Reason: reason})
	}
	for _, c := range s.Core.Children() {
		if c.Jobs > 0 {
			q.Jobs[c.Name] = uint32(c.Jobs)
		}
	}
	return q
}

// End implements stream.Child.
func (s *daemon) End() {
	s.Core.Orphan(s.Clock.Now(), 0)
	s.Flush()
}
