package client

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/idmap"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const jobsPerMessage = 1024

// Session submits jobs and gets one record for each, over as many streams as it
// takes. Set the exported fields, call Start, and hold Lock for the other methods.
// The callbacks run with Lock held, and their times are on Clock.
type Session struct {
	LGM    *LGM
	State  *pb.GridState // a recent description, for the LGM's heartbeat, timeout and event position
	Lock   sync.Locker
	Clock  *pace.Clock
	Policy *policy.Settings // to set on each new boot of the LGM, if not nil
	Sealed bool             // the jobs are one batch, which Seal ends

	// OnRecord is called once for each job. late says that the job was
	// submitted again, or only after a delay, because the LGM had been unreachable.
	// The record is good only during the call.
	OnRecord func(now float64, r *grid.Record, late bool)
	// OnEvent, if set, is given the LGM's events, and the start and the end of each outage.
	OnEvent func(grid.Event)

	keyPrefix    string                    // keeps this session's keys apart from other sessions'
	open         idmap.Map[openJob]        // by index
	unsent       []wire.List               // the jobs of one request each
	filled       int                       // the size of the last of those, roughly in jobs
	endedTasks   map[uint64]map[int32]bool // by their workflow's first index and their places
	allSubmitted bool                      // Seal has been called
	sealSent     bool
	record       grid.Record // the one that OnRecord is being given

	pump      *stream.Pump[wire.Request, wire.Response]
	request   *wire.Request // what to send beside jobs
	mark      *pb.EventMark
	boot      uint64
	reachable bool
	outage    outage  // the latest
	mips      float64 // of the whole grid, as last heard
	busy      bool
	idleSince time.Time

	pinged    time.Time
	bestTrip  time.Duration
	offset    float64 // the session's clock less the LGM's
	echoes    chan uint64
	withdrawn chan struct{}
	ready     chan struct{}
}

type openJob struct {
	submission []byte // encoded, which takes a tenth of the memory
	late       bool
}

// Start connects, and keeps the session going until ctx ends. The channel gets an
// error if the LGM refuses the session, so that trying again is useless.
func (s *Session) Start(ctx context.Context) (<-chan error, error) {
	s.init()
	ready, failed := s.ready, make(chan error, 1)
	go func() { failed <- s.run(ctx) }()
	select {
	case <-ready:
		return failed, nil
	case err := <-failed:
		return nil, err
	}
}

func (s *Session) init() {
	if s.OnEvent == nil {
		s.OnEvent = func(grid.Event) {}
	}
	s.endedTasks = map[uint64]map[int32]bool{}
	s.keyPrefix, s.mark, s.mips = rand.Text()[:12]+"-", s.State.Mark, wire.GridMIPS(s.State)
	s.echoes, s.withdrawn, s.ready = make(chan uint64, 1), make(chan struct{}, 1), make(chan struct{})
}

func (s *Session) run(ctx context.Context) error {
	for first := true; ; first = false {
		err := s.runStream(ctx, first)
		neverConnected := s.disconnected(ctx, err)
		if code := status.Code(err); neverConnected || code == codes.InvalidArgument || code == codes.ResourceExhausted {
			return s.LGM.explain(err)
		}
		if !pace.Sleep(ctx, retryDelay) {
			return ctx.Err()
		}
	}
}

func (s *Session) runStream(life context.Context, first bool) error {
	// gRPC sends a deadline to the server. The LGM would end the stream at it, which would look like an outage.
	ctx, cancel := context.WithCancel(context.WithoutCancel(life))
	defer cancel()
	defer context.AfterFunc(life, cancel)()
	timeout := seconds(s.State.Timeout)
	if first { // this try is the only one
		timeout = callTimeout
	}
	conn, state, err := s.LGM.reach(ctx, timeout)
	if err != nil {
		return err
	}
	settings, backlog := s.reached()
	if settings != nil && (first || state.Mark.Boot != s.boot) {
		if err := s.LGM.SetPolicy(ctx, *settings); err != nil {
			return err
		}
	}
	if backlog {
		s.awaitSites(ctx, pb.NewGridClient(conn), state)
	}
	call, err := pb.NewGridClient(conn).Session(ctx)
	if err != nil {
		return err
	}
	pump := &stream.Pump[wire.Request, wire.Response]{
		Lock: s.Lock, Gate: &stream.Gate{}, Next: s.next, Handle: s.handle,
		Timing: grid.Timing{Heartbeat: seconds(s.State.Heartbeat), Timeout: seconds(s.State.Timeout)},
	}
	ctx = pump.Prepare(ctx)
	s.connected(pump, state.Mark.Boot)
	return pump.Run(ctx, &grpc.GenericClientStream[wire.Request, wire.Response]{ClientStream: call})
}

// reached notes that the LGM answers. It returns a copy of Policy, which may change under the lock, and whether jobs are waiting.
func (s *Session) reached() (settings *policy.Settings, backlog bool) {
	s.Lock.Lock()
	defer s.Lock.Unlock()
	if s.outage.To = s.Clock.Now(); s.Policy != nil {
		settings = new(*s.Policy)
	}
	return settings, s.open.Len() > 0
}

// connected starts a stream with a ping. Jobs follow once its answer has set the clock.
func (s *Session) connected(pump *stream.Pump[wire.Request, wire.Response], boot uint64) {
	s.Lock.Lock()
	defer s.Lock.Unlock()
	s.outage.Restarted, s.boot = s.outage.Restarted || boot != s.boot, boot
	s.pump, s.request, s.pinged, s.bestTrip = pump, &wire.Request{SessionRequest: pb.SessionRequest{Ping: true}}, time.Time{}, 0
}

// disconnected notes the end of a stream, and reports whether none has ever worked.
func (s *Session) disconnected(ctx context.Context, cause error) bool {
	s.Lock.Lock()
	defer s.Lock.Unlock()
	if s.reachable && ctx.Err() == nil {
		s.outage = newOutage(s.Clock, cause, s.pump.Heard())
		s.OnEvent(s.outage.began(s.State.Name))
	}
	s.pump, s.reachable, s.unsent = nil, false, nil
	s.setBusy(false)
	return s.ready != nil
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// Submit sends a job, whose Index must be new to the session.
func (s *Session) Submit(j *grid.Job) {
	sub := wire.MarshalSubmission(j, s.Key(j.Index))
	s.open.Set(j.Index, openJob{submission: sub})
	s.setBusy(s.reachable)
	if s.reachable {
		s.enqueue(sub)
		s.pump.Wake()
	}
}

func (s *Session) enqueue(submission []byte) {
	if len(s.unsent) == 0 || s.filled >= jobsPerMessage {
		s.unsent, s.filled = append(s.unsent, nil), 0
	}
	last := &s.unsent[len(s.unsent)-1]
	*last, s.filled = last.WithSubmission(submission), s.filled+1+len(submission)/64
}

// Seal ends a sealed batch.
func (s *Session) Seal() {
	s.allSubmitted = true
	if s.reachable {
		s.pump.Wake()
	}
}

// Key is the key under which the LGM knows a job of this session's.
func (s *Session) Key(index uint64) string { return s.keyPrefix + strconv.FormatUint(index, 10) }

// Spec returns what was submitted of a job that has no record yet.
func (s *Session) Spec(index uint64) grid.JobSpec {
	var sub wire.Submission
	j, _ := s.open.Get(index)
	if err := sub.Unmarshal(j.submission); err != nil {
		panic(err) // Submit encoded it
	}
	return sub.Job.JobSpec
}

// Idle is how long the LGM has been out of reach or had nothing under way.
func (s *Session) Idle() time.Duration {
	if s.busy {
		return 0
	}
	return time.Since(s.idleSince)
}

func (s *Session) setBusy(busy bool) {
	if !busy && (s.busy || s.idleSince.IsZero()) {
		s.idleSince = time.Now()
	}
	s.busy = busy
}

// amendRequest edits the next request. It reports false if there is no stream to send it on.
func (s *Session) amendRequest(edit func(*pb.SessionRequest)) bool {
	s.Lock.Lock()
	defer s.Lock.Unlock()
	if !s.reachable {
		return false
	}
	if s.request == nil {
		s.request = &wire.Request{}
	}
	edit(&s.request.SessionRequest)
	s.pump.Wake()
	return true
}

// Echo times a token's trip to a worker and back. It takes the lock itself.
func (s *Session) Echo(token uint64) (time.Duration, bool) {
	sent := time.Now()
	if !s.amendRequest(func(r *pb.SessionRequest) { r.Echo = token }) {
		return 0, false
	}
	for limit := time.After(seconds(s.State.Heartbeat)); ; {
		select {
		case back := <-s.echoes:
			if back == token {
				return time.Since(sent), true
			}
		case <-limit:
			return 0, false
		}
	}
}

// Withdraw cancels the session's open jobs, and waits a moment for their records. It takes the lock itself.
func (s *Session) Withdraw() {
	if s.amendRequest(func(r *pb.SessionRequest) { r.Withdraw, s.unsent, s.sealSent = true, nil, true }) {
		select {
		case <-s.withdrawn:
		case <-time.After(seconds(s.State.Timeout)):
		}
	}
}

func (s *Session) next(beat bool) *wire.Request {
	request := s.request
	s.request = nil
	seal := s.Sealed && s.allSubmitted && !s.sealSent && s.reachable
	if request == nil {
		if !beat && !seal && len(s.unsent) == 0 {
			return nil
		}
		request = &wire.Request{}
	}
	if request.Ping = request.Ping || beat && s.pinged.IsZero(); request.Ping {
		s.pinged = time.Now()
	}
	if len(s.unsent) > 0 {
		request.Jobs, s.unsent[0], s.unsent = s.unsent[0], nil, s.unsent[1:]
	}
	if seal && len(s.unsent) == 0 {
		request.Batch, s.sealSent = pb.SessionRequest_BATCH_SEALED, true
	} else if s.Sealed && len(request.Jobs) > 0 {
		request.Batch = pb.SessionRequest_BATCH_MORE
	}
	return request
}

func (s *Session) handle(response *wire.Response) error {
	at := time.Now()
	now := s.Clock.At(at)
	if response.Pong {
		s.setClock(at, response.Now)
	}
	for _, p := range response.Events {
		e := wire.ToEvent(p)
		e.Time = min(now, e.Time+s.offset)
		s.OnEvent(e)
	}
	if response.Mark != nil {
		s.mark = response.Mark
	}
	for data := range response.Records.All() {
		r := &s.record
		key, err := wire.UnmarshalRecord(r, data)
		if err != nil {
			return status.Errorf(codes.InvalidArgument, "it sent a record that cannot be read: %v", err)
		}
		if j, open := s.open.Get(r.Index); open && strings.HasPrefix(key, s.keyPrefix) && s.closeJob(r) { // a job that is submitted again may be answered twice
			wire.Shift(r, s.offset)
			s.OnRecord(now, r, j.late)
		}
	}
	if response.Busy != nil {
		s.setBusy(*response.Busy)
	}
	if response.GridMips != nil {
		s.mips = *response.GridMips
	}
	if response.Echo != 0 {
		pace.Offer(s.echoes, response.Echo)
	}
	if response.Withdrawn {
		pace.Offer(s.withdrawn, struct{}{})
	}
	return nil
}

// setClock estimates the offset of the LGM's clock from a ping, if its round trip
// was among the fastest. The hosts' wall clocks are not used, so they need not agree.
func (s *Session) setClock(at time.Time, lgmNow float64) {
	trip := at.Sub(s.pinged)
	s.pinged = time.Time{}
	if s.bestTrip == 0 || trip < 2*s.bestTrip {
		s.offset = s.Clock.At(at.Add(-trip/2)) - lgmNow
	}
	if s.bestTrip == 0 || trip < s.bestTrip {
		s.bestTrip = trip
	}
	if !s.reachable {
		s.resume()
	}
}

// resume submits every job that has no record. The LGM knows by their keys which it has already.
func (s *Session) resume() {
	s.reachable, s.unsent, s.sealSent = true, nil, false
	for index, j := range s.open.All() {
		s.open.Set(index, openJob{j.submission, true})
		s.enqueue(j.submission)
	}
	s.setBusy(s.open.Len() > 0)
	s.request = &wire.Request{SessionRequest: pb.SessionRequest{EventsAfter: s.mark}}
	s.pump.Wake()
	if s.ready != nil {
		close(s.ready)
		s.ready = nil
	} else {
		s.OnEvent(s.outage.ended(s.State.Name))
	}
}
