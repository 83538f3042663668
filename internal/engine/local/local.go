// Package local is the engine that runs each process as a child of this one, on loopback.
package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/host"
	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/burn"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// MaxProcesses is the most that the local engine starts.
const MaxProcesses = 2000

type engine struct {
	layout  *cluster.Layout
	options cluster.Options
	grid    string // keeps two runs apart even if one takes a port that the other just lost
	burn    float64

	mu     sync.Mutex
	all    []*process
	byName map[string]*process
	failed error
	closed bool
}

// process is one daemon over all its boots.
type process struct {
	*cluster.Process
	grpc, http string // a manager keeps its ports, as its children know no other

	child   *child // nil unless running
	started bool   // it has been up at least once
}

// New is a cluster.Maker.
func New(layout *cluster.Layout, options cluster.Options) (cluster.Engine, error) {
	if n := len(layout.Processes); n > MaxProcesses {
		return nil, exit.Input(fmt.Errorf("this grid would take %d processes, and the limit is %d: raise emulation.pes_per_worker", n, MaxProcesses))
	}
	sc := layout.Scenario
	l := &engine{layout: layout, options: options, grid: "grid-" + rand.Text()[:10], burn: sc.Emulation.Burn, byName: map[string]*process{}}
	if options.Supervisor != "" {
		l.grid = "gridrig" // so that a node started by hand may join
	}
	if sc.Emulation.AutoBurn {
		l.burn = burn.Auto(host.Cores(), len(sc.Grid.PEs()), layout.Load)
	}
	return l, os.MkdirAll(filepath.Join(options.Dir, "logs"), 0o750)
}

func (l *engine) Launch(ctx context.Context, processes []*cluster.Process) error {
	l.mu.Lock()
	first, added := len(l.all) == 0, make([]*process, len(processes))
	for i, p := range processes {
		added[i] = &process{Process: p}
		l.all, l.byName[p.Name] = append(l.all, added[i]), added[i]
	}
	l.mu.Unlock()

	for _, role := range cluster.Tiers() {
		var starting errgroup.Group
		starting.SetLimit(2 * host.Cores())
		if role == cluster.LGM {
			starting.SetLimit(1) // each is given the addresses of those before it
		}
		for _, s := range added {
			if s.Role == role {
				// A worker added in mid-run is not waited for, so that it holds up no later fault.
				starting.Go(func() error { return cmp.Or(ctx.Err(), l.launch(s, first || role != cluster.Worker)) })
			}
		}
		if err := starting.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func (l *engine) launch(s *process, wait bool) error {
	for tries := 5; ; tries-- {
		l.mu.Lock()
		l.pickPorts(s)
		c, err := l.start(s)
		l.mu.Unlock()
		if err != nil || !wait {
			return err
		}
		if err = c.await(); err == nil || tries == 1 || !strings.Contains(err.Error(), syscall.EADDRINUSE.Error()) {
			return err
		}
	}
}

func (l *engine) pickPorts(s *process) {
	s.grpc, s.http = "127.0.0.1:0", "127.0.0.1:0"
	if s.Role != cluster.Worker {
		s.grpc = FreePort()
	}
	if s.Role == cluster.LGM {
		s.http = FreePort()
	}
	if s == l.all[0] {
		s.grpc, s.http = cmp.Or(l.options.Listen, s.grpc), cmp.Or(l.options.HTTP, s.http)
	}
}

// FreePort finds a loopback address below the range that the kernel lends to
// outgoing connections, so that it is still free when a killed node returns.
func FreePort() string {
	var address string
	for range 100 {
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(20000+mathrand.IntN(12000)))
		if probe, err := net.Listen("tcp", address); err == nil && probe.Close() == nil {
			break
		}
	}
	return address
}

func (l *engine) args(s *process) []string {
	args := l.layout.Args(s.Process)
	args.Add("grid", l.grid, "")
	args.Add("listen", s.grpc, "")
	args.Add("http", s.http, "")
	args.Add("keys", l.options.Keys, "")
	args.Add("insecure", strconv.FormatBool(l.options.Insecure), "false")
	for _, name := range l.layout.Parents(s.Process) {
		args.Add("join", l.byName[name].grpc, "")
	}
	switch s.Role {
	case cluster.LGM:
		journal := "off"
		if l.layout.Scenario.Emulation.Journal {
			journal = l.journal(s)
		}
		args.Add("journal", journal, "")
		args.Add("supervisor", l.options.Supervisor, "")
	case cluster.Worker:
		args.Add("burn", units.FormatNumber(l.burn), "")
	}
	return slices.Concat([]string{string(s.Role), "--tethered"}, args)
}

func (l *engine) journal(s *process) string { return filepath.Join(l.options.Dir, s.Name+".journal") }

// start is called with the lock held.
func (l *engine) start(s *process) (*child, error) {
	log := filepath.Join(l.options.Dir, "logs", strings.ReplaceAll(s.Name, "/", "-")+".log")
	c, err := spawn(l.options.Program, s.Name, l.args(s), log)
	if err != nil {
		return nil, err
	}
	s.child = c
	go l.follow(s, c)
	return c, nil
}

// follow reports when a child listens, and when it ends.
func (l *engine) follow(s *process, c *child) {
	if c.await() == nil {
		l.mu.Lock()
		s.started = true
		l.mu.Unlock()
		l.options.Changed()
	}
	<-c.gone
	defer l.options.Changed()
	l.mu.Lock()
	defer l.mu.Unlock()
	if s.child != c || l.closed {
		return
	}
	s.child = nil
	if !c.stopping && s.started {
		l.failed = c.failure()
		l.options.Warn(l.failed.Error())
	}
}

func (l *engine) Observe(_ context.Context, p *cluster.Process, believed fault.State) (fault.State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	believed.Down = believed.Down || l.byName[p.Name].child == nil
	return believed, nil
}

func (l *engine) Do(ctx context.Context, p *cluster.Process, verb grid.Verb, action fault.Action, next fault.State) error {
	l.mu.Lock()
	s := l.byName[p.Name]
	c := s.child
	if c != nil && (next.Down || next.Leaving) {
		c.stopping = true
	}
	l.mu.Unlock()
	switch {
	case action == fault.Boot:
		if c != nil {
			<-c.gone // it was killed a moment ago, and still has its ports
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		_, err := l.start(s)
		return err
	case c == nil:
	case action == fault.Terminate:
		c.signal(syscall.SIGKILL)
	case action == fault.Drain:
		if c.await() == nil { // until then it has no handler for the signal
			c.signal(syscall.SIGTERM)
		}
	case action == fault.Pause:
		// A stopped process cannot be told of a partition, so it is cut off beforehand until it is known to be healed.
		defer c.signal(syscall.SIGSTOP)
		return errors.Join(l.tellPE(ctx, c, p, verb), l.tell(ctx, c, grid.Partition))
	case action == fault.Resume:
		c.signal(syscall.SIGCONT)
		if err := l.tellPE(ctx, c, p, verb); err != nil || next.Cut {
			return err
		}
		_, err := c.ask(ctx, l.options.Client, &pb.Fault{Verb: string(grid.Heal), StaysDegraded: next.Degraded})
		return err
	case !next.Frozen: // or else Resume settles whether it is cut off
		return l.tell(ctx, c, verb)
	}
	return nil
}

func (l *engine) tell(ctx context.Context, c *child, verb grid.Verb) error {
	_, err := c.ask(ctx, l.options.Client, &pb.Fault{Verb: string(verb)})
	return err
}

// tellPE lets a worker know exactly how long its PE stands still, which it could otherwise only estimate.
func (l *engine) tellPE(ctx context.Context, c *child, p *cluster.Process, verb grid.Verb) (err error) {
	if p.Role == cluster.Worker {
		_, err = c.ask(ctx, l.options.Client, &pb.Fault{Verb: string(verb), Node: p.Name})
	}
	return err
}

func (l *engine) Ask(ctx context.Context, p *cluster.Process, f *pb.Fault) (bool, error) {
	l.mu.Lock()
	c := l.byName[p.Name].child
	l.mu.Unlock()
	if c == nil {
		return false, nil
	}
	return c.ask(ctx, l.options.Client, f)
}

func (l *engine) Nodes() []cluster.Node {
	l.mu.Lock()
	defer l.mu.Unlock()
	var nodes []cluster.Node
	for _, s := range l.all {
		if s.child != nil && s.child.listening() {
			n := s.Node()
			n.PID, n.GRPC, n.HTTP = s.child.cmd.Process.Pid, s.child.addresses.GRPC, s.child.addresses.HTTP
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func (l *engine) Check() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.failed
}

// Close stops one tier after another from the bottom, so that the logs show leaves rather than deaths.
func (l *engine) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for _, role := range slices.Backward(cluster.Tiers()) {
		var children []*child
		for _, s := range l.all {
			if s.Role == role && s.child != nil {
				children = append(children, s.child)
				s.child.signal(syscall.SIGTERM)
				s.child.signal(syscall.SIGCONT)
			}
		}
		deadline, cancel := context.WithTimeout(context.Background(), time.Second)
		for _, c := range children {
			select {
			case <-c.gone:
			case <-deadline.Done():
				c.signal(syscall.SIGKILL)
				<-c.gone
			}
		}
		cancel()
	}
	var failures []error
	for _, s := range l.all {
		// The journal of a grid that stays up outlasts it; that of a run has nothing to add to its results.
		if s.Role == cluster.LGM && l.options.Supervisor == "" {
			failures = append(failures, os.RemoveAll(l.journal(s)))
		}
	}
	return errors.Join(failures...)
}
