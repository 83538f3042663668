// Package lgm is the Local Grid Manager: it accepts jobs, owns each until it has
// its one result, and routes them among its sites.
package lgm

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/journal"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/server"
	"github.com/gridrig/gridrig/internal/daemon/web"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

var errStopping = status.Error(codes.Unavailable, "the LGM is stopping")

// daemon is a running LGM, and the manager's lock guards all of it. The exported methods implement pb.GridServer
// and web.LGM, and take the lock themselves. The others want it held unless they say otherwise.
type daemon struct {
	*server.Manager
	pb.UnimplementedGridServer
	cfg  Config
	life context.Context // ends when the LGM begins to leave; a steady load outlasts its request

	submitting sync.Mutex // held from finding room for an HTTP batch until all of it is accepted

	store     *jobstore.Store
	journal   *journal.Journal // nil if there is none
	nextIndex uint64           // for a job that comes with no index
	workflows workflowList
	stats     stats
	events    eventLog // for sessions
	watched   eventLog // for watchers
	watchers  int
	joining   map[string]string // the Detail of each Joined event that the core is about to make
	feed      eventFeed
	load      load
	sessions  map[*session]bool
	sites     map[*dispatch.Child]*site
	peers     peers

	supervisor supervisorLink

	// progress is signalled when jobs end, the journal commits, or the LGM stops.
	progress *sync.Cond
	stopped  error
	stopping chan struct{} // closed when stopped is set
}

// Run serves until the journal fails, or until ctx ends and it has left gracefully.
// Open jobs stay in the journal for the next boot.
func Run(ctx context.Context, cfg Config) error {
	if err := cfg.check(); err != nil {
		return exit.Input(err)
	}
	var (
		file    *journal.Journal
		log     jobstore.Log
		entries []jobstore.Entry
		err     error
	)
	if cfg.Journal != "" {
		if file, entries, err = journal.Open(cfg.Journal); err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // every commit was synced
		log = file
	}
	n, err := node.Open(cfg.Config, pb.Role_ROLE_LGM)
	if err != nil {
		return err
	}
	defer n.Close()
	s, err := newDaemon(cfg, n)
	if err != nil {
		return err
	}
	defer s.Close()
	s.journal = file
	if err = s.restore(log, entries); err == nil && file != nil {
		var seq uint64
		seq, err = file.Commit(s) // a journal that cannot be written stops the start
		s.committed(seq)
	}
	if err != nil {
		return err
	}
	return s.serve(ctx)
}

func newDaemon(cfg Config, n *node.Node) (s *daemon, err error) {
	s = &daemon{cfg: cfg, feed: newEventFeed(), load: newLoad(cfg.Keep), sessions: map[*session]bool{}, sites: map[*dispatch.Child]*site{}}
	s.Manager, err = server.New(n, dispatch.Config{
		Name: cfg.Name, Tier: policy.GridTier, Policy: cfg.Policy, Overhead: cfg.Overhead,
		Boot: uint32(n.Boot), Base: uint64(rand.Uint32()>>1) << 32, Heartbeat: cfg.Timing.Heartbeat.Seconds() * cfg.Speedup,
	}, &pb.Terms{Speedup: cfg.Speedup, Payload: cfg.Payload})
	if err != nil {
		return nil, err
	}
	s.joining, s.workflows.byID, s.stopping = map[string]string{}, map[uint64]*web.Workflow{}, make(chan struct{})
	s.Deliver, s.progress, s.stats = s.deliver, sync.NewCond(s), newStats(&s.Clock)
	return s, nil
}

func (s *daemon) serve(ctx context.Context) (err error) {
	n := s.Node
	ctx, quit := context.WithCancelCause(ctx)
	defer quit(nil)
	s.life = ctx
	if err := s.linkSupervisor(ctx); err != nil {
		return err
	}
	s.startPeers(ctx, quit)
	s.ServeChildren(s.admission())
	pb.RegisterGridServer(n.GRPC, s)
	n.ServeControl(s.Cause)
	n.ServeMetrics(s.scrape)
	n.Mux.Handle("/", web.Handler(s, slices.Concat([]string{s.cfg.Name}, s.cfg.Hosts, n.Keys.Hosts())))
	n.SetServing(true)
	n.Serve()

	// The journal ends last, so that it has every result that was delivered.
	writing, endJournal := context.WithCancel(context.WithoutCancel(ctx))
	defer endJournal()
	written := make(chan error, 1)
	go func() {
		err := s.runJournal(writing)
		if err != nil {
			s.stop(err)
		}
		written <- err
	}()
	select {
	case err = <-written:
		return err
	case <-ctx.Done():
	}
	s.finishRunning(writing)
	s.sayGoodbye(writing)
	s.stop(nil)
	s.Close()
	endJournal()
	if cause := context.Cause(ctx); errors.Is(cause, errSameName) {
		err = cause
	}
	return errors.Join(err, <-written)
}

// stop refuses every client from now on, with the journal's error if that is the cause.
func (s *daemon) stop(cause error) {
	s.Lock()
	defer s.Unlock()
	if s.stopped != nil {
		return
	}
	s.stopped = errStopping
	close(s.stopping)
	if cause != nil {
		s.stopped = status.Errorf(codes.Unavailable, "the LGM is stopping: %v", cause)
	}
	s.Node.Log.Info("stopping", zap.Int("open", s.Core.Open()), zap.Error(cause))
	for c := range s.sessions {
		c.Wake() // it ends once it has sent its records
	}
	s.progress.Broadcast()
}

// await waits, letting go of the lock meanwhile, until ready or ctx or the LGM ends.
func (s *daemon) await(ctx context.Context, ready func() bool) error {
	if ready() {
		return s.stopped
	}
	defer context.AfterFunc(ctx, func() {
		s.Lock()
		defer s.Unlock()
		s.progress.Broadcast()
	})()
	for s.stopped == nil && !ready() {
		if ctx.Err() != nil {
			return status.FromContextError(ctx.Err()).Err()
		}
		s.progress.Wait()
	}
	return s.stopped
}

func (s *daemon) deliver(fx *dispatch.Effects) {
	for i := range fx.Replies {
		s.peers.uplinks[fx.Replies[i].To].up.Result(&fx.Replies[i].Result)
	}
	for _, e := range fx.Events {
		s.announce(e)
	}
	if len(fx.Records) > 0 {
		at := time.Now()
		for i := range fx.Records {
			s.finish(&fx.Records[i], at)
		}
	}
	if len(fx.Records)+len(fx.Replies) > 0 || s.Core.Drained() {
		s.progress.Broadcast()
	}
}
