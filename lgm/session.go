package lgm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/rawio"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const (
	maxSessions = 1024

	// maxUnread records stop a session's submissions, so a slow reader holds up only itself.
	maxUnread = 1 << 16

	recordsPerMessage = 1024

	// Before it accepts more jobs than this at once, the LGM reads the results that wait.
	// That keeps the open jobs few enough for the processor's cache, and other clients served.
	yieldAbove = 256
)

var errSessionOver = errors.New("the client has had all its records")

// session is one client's stream.
type session struct {
	stream.Pump[wire.Response, wire.Request]
	server *daemon
	ctx    context.Context

	latest   []wire.Submission   // of the last request
	batch    [][]wire.Submission // of a batch not yet sealed, by request
	unsealed int                 // counts those
	tasks    []wire.Submission   // of a workflow that is not yet whole
	taken    uint64              // submissions
	receipt  jobstore.Receipt
	acked    uint64

	open    int      // jobs that it watches
	records [][]byte // encoded, and not yet sent

	wantsEvents bool
	eventsSent  uint64

	pong, withdrawn bool
	echo, echoed    uint64
	lastRequest     bool
}

// halfClosable keeps a session going after the client has closed its side, until it has its records.
type halfClosable struct {
	pb.Grid_SessionServer
	session *session
}

func (l halfClosable) Send(response *wire.Response) error { return l.SendMsg(response) }

func (l halfClosable) Recv() (*wire.Request, error) {
	request := &wire.Request{}
	err := l.RecvMsg(request)
	if errors.Is(err, io.EOF) {
		c := l.session
		c.Lock.Lock()
		c.lastRequest = true
		unsealed := c.unsealed + len(c.tasks)
		c.Lock.Unlock()
		if unsealed > 0 {
			return nil, status.Errorf(codes.InvalidArgument, "the stream ended before its batch of %d jobs was sealed, so none was accepted", unsealed)
		}
		c.Wake()
		<-c.ctx.Done()
	}
	return request, err
}

func (s *daemon) Session(call pb.Grid_SessionServer) error {
	c, err := s.openSession(call.Context())
	if err != nil {
		return err
	}
	defer c.close()
	if err := c.Run(c.ctx, halfClosable{call, c}); !errors.Is(err, errSessionOver) {
		return err
	}
	return nil
}

// openSession takes the lock itself, as does close.
func (s *daemon) openSession(ctx context.Context) (*session, error) {
	s.Lock()
	defer s.Unlock()
	if len(s.sessions) >= maxSessions {
		return nil, status.Errorf(codes.ResourceExhausted, "the LGM has %d sessions, which is its limit", maxSessions)
	}
	c := &session{server: s}
	c.Lock, c.Gate, c.Timing = s, &s.Node.Gate, grid.Timing{Heartbeat: s.cfg.Timing.Heartbeat}
	c.Next, c.Handle = c.next, c.handle
	c.ctx = c.Prepare(ctx)
	s.sessions[c] = true
	return c, nil
}

func (c *session) close() {
	c.server.Lock()
	defer c.server.Unlock()
	delete(c.server.sessions, c)
	for _, j := range c.openJobs() {
		j.Unwatch(c)
	}
}

func (c *session) openJobs() (open []*jobstore.Job) {
	for _, j := range slices.Backward(c.server.store.Jobs()) {
		if len(open) == c.open {
			break
		}
		if c.watches(j) {
			open = append(open, j)
		}
	}
	return open
}

func (c *session) watches(j *jobstore.Job) bool {
	return slices.Contains(j.Watchers, jobstore.Watcher(c))
}

func (c *session) handle(request *wire.Request) error {
	s := c.server
	if mark := request.EventsAfter; mark != nil {
		c.wantsEvents, c.eventsSent = true, 0
		if mark.Boot == s.Node.Boot {
			c.eventsSent = mark.Count
		}
		c.Wake()
	}
	if err := c.submit(request); err != nil {
		return err
	}
	if request.Withdraw {
		for _, j := range c.openJobs() {
			s.Core.CancelJob(s.Clock.Now(), j.ID)
		}
		s.Flush()
		c.withdrawn = true
	}
	if request.Echo != 0 {
		if c.echo = request.Echo; !s.Echo(c.echo) {
			c.echoed = c.echo
		}
	}
	if c.pong = c.pong || request.Ping; c.pong || c.withdrawn || c.echoed != 0 {
		c.Wake()
	}
	return nil
}

func (c *session) submit(request *wire.Request) (err error) {
	if c.latest, err = request.Decode(c.latest); err != nil {
		return status.Error(codes.InvalidArgument, err.Error())
	}
	s, jobs := c.server, c.latest
	if err := check(jobs); err != nil {
		return err
	}
	if len(c.tasks) > 0 || slices.ContainsFunc(jobs, isTask) {
		return c.submitWithTasks(jobs)
	}
	// A router takes jobs as they come, so only a planner's batch need be held.
	if request.Batch != pb.SessionRequest_BATCH_UNSPECIFIED && (c.unsealed > 0 || s.Core.Policy().Plans(policy.GridTier)) {
		if len(jobs) > 0 {
			c.batch = append(c.batch, slices.Clone(jobs))
		}
		if c.unsealed += len(jobs); c.unsealed > s.cfg.MaxJobs {
			return status.Errorf(codes.ResourceExhausted, "a sealed batch holds at most %d jobs; see the LGM's --max-jobs", s.cfg.MaxJobs)
		}
		if request.Batch == pb.SessionRequest_BATCH_MORE {
			return nil
		}
		jobs, c.batch, c.unsealed = slices.Concat(c.batch...), nil, 0
		return c.take(jobs, s.acceptSealed)
	}
	return c.takeSingly(jobs)
}

func (c *session) takeSingly(jobs []wire.Submission) error {
	s := c.server
	for len(jobs) > 0 {
		n := min(len(jobs), max(1, s.cfg.MaxJobs-s.Core.Open()), recordsPerMessage)
		if err := c.take(jobs[:n], s.accept); err != nil {
			return err
		}
		jobs = jobs[n:]
	}
	return nil
}

// take accepts jobs once there is room for them.
func (c *session) take(jobs []wire.Submission, accept func([]wire.Submission) []*jobstore.Job) error {
	s := c.server
	if len(jobs) > yieldAbove {
		s.Unlock()
		rawio.Yield()
		s.Lock()
	}
	if !s.fits(len(jobs)) || len(c.records) > maxUnread {
		unknown := s.unknown(jobs)
		if err := s.await(c.ctx, func() bool { return (unknown == 0 || s.fits(unknown)) && len(c.records) <= maxUnread }); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.stopped, c.ctx.Err()); err != nil {
		return err
	}
	for _, j := range accept(jobs) {
		switch {
		case !j.Open():
			c.deliver(j)
		case !c.watches(j):
			j.Watchers = append(j.Watchers, c)
			c.open++
		}
	}
	c.taken += uint64(len(jobs))
	s.Flush()
	return nil
}

// Ended implements jobstore.Watcher.
func (c *session) Ended(j *jobstore.Job) {
	c.open--
	c.deliver(j)
}

func (c *session) deliver(j *jobstore.Job) {
	c.records = append(c.records, c.server.encodedRecord(j))
	c.Wake()
}

func (c *session) next(beat bool) *wire.Response {
	s := c.server
	var gridMIPS *float64
	if beat { // first, since its flush may end jobs
		gridMIPS = new(s.gridMIPS())
	}
	acked := c.receipt.Update(s.store, c.taken)
	news := c.wantsEvents && c.eventsSent < s.events.count
	if !beat && !news && len(c.records) == 0 && acked == c.acked && !c.pong && !c.withdrawn && c.echoed == 0 {
		if c.lastRequest && c.open == 0 && acked == c.taken {
			c.Stop(errSessionOver)
		} else if s.stopped != nil {
			c.Stop(s.stopped)
		}
		return nil
	}
	n := min(len(c.records), recordsPerMessage)
	response := &wire.Response{SessionResponse: pb.SessionResponse{Now: s.Clock.Now(), Acked: acked, Pong: c.pong, Echo: c.echoed, GridMips: gridMIPS}}
	response.SetRecords(c.records[:n])
	if len(c.records) > maxUnread {
		s.progress.Broadcast()
	}
	if c.records = c.records[n:]; len(c.records) == 0 {
		c.records, response.Withdrawn, c.withdrawn = nil, c.withdrawn, false
	}
	if news {
		response.Events, c.eventsSent = s.events.after(c.eventsSent), s.events.count
		response.Mark = &pb.EventMark{Boot: s.Node.Boot, Count: c.eventsSent}
	}
	if beat {
		response.Busy = new(s.Pending() || s.Core.Open() > s.Core.Waiting())
	}
	c.acked, c.pong, c.echoed = acked, false, 0
	return response
}
