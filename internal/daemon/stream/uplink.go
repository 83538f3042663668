package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/outbox"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// The fields of an Up, in the order they take effect.
const (
	upHello = iota + 1
	upLeaving
	upChanges
	upResults
	upGoodbye
	upEcho
)

// MaxSpeedup keeps model time finite and finer than a job.
const MaxSpeedup = 1e9

// Child is the node behind an Uplink. Its methods are called with the lock held.
type Child interface {
	// Begin starts a stream to the given parent, and returns the PEs to announce.
	Begin(parent *pb.Introduction) []grid.PE
	// Receive takes a message of the parent's, and its jobs, which are good only during the call.
	Receive(*pb.Down, []grid.Job) error
	// Queues is sent with each heartbeat, if it is not nil.
	Queues() *pb.Queues
	// End says that the stream is over, and its work is the parent's again.
	End()
}

// Uplink is a child's end of one stream after another. Call its methods, but
// for Serve, Open and Close, with Lock held.
type Uplink struct {
	Lock   sync.Locker
	Gate   *Gate
	Timing grid.Timing
	Child  Child
	Link   grid.Link

	pump     *Pump[wire.Up, wire.Down] // nil between streams
	queue    queue[wire.Up]
	outbox   outbox.Outbox
	jobs     []grid.Job // of the last message
	payload  bool
	group    uint64
	room     int // for the next message's results
	admitted func()
	capacity *pb.Capacity // of a peer LGM
}

// Attached reports whether there is a stream.
func (u *Uplink) Attached() bool { return u.pump != nil }

// Change reports news of a PE. Between streams there is no need: Begin tells all.
func (u *Uplink) Change(c grid.Change) {
	if u.Attached() {
		m := u.add(upChanges, false).message
		m.Changes = append(m.Changes, wire.Change(c))
	}
}

// Capacity reports a peer LGM's capacity if it is news, and keeps it for the next stream.
func (u *Uplink) Capacity(c *pb.Capacity) {
	if news := !proto.Equal(c, u.capacity); news && u.Attached() {
		u.add(upChanges, false).message.Capacity = c
	}
	u.capacity = c
}

// Result sends a result, and keeps it until it is acknowledged.
func (u *Uplink) Result(r *grid.Result) {
	u.outbox.Keep(*r)
	if u.Attached() {
		u.pack(r)
	}
}

func (u *Uplink) pack(r *grid.Result) {
	p := u.add(upResults, r.Group == u.group)
	u.group = r.Group
	if p.message.Results == nil {
		p.message.Results = make(wire.List, 0, u.room)
	}
	p.message.Add(r)
	u.room = roomAfter(p.message.Results)
	if u.payload && r.Outcome == grid.Finished {
		p.payloadLeft += r.Output
	}
}

// Leaving tells the parent to send no more work.
func (u *Uplink) Leaving() {
	if u.Attached() {
		u.add(upLeaving, false).message.Leaving = true
	}
}

// Goodbye asks the parent to end the stream once it has read all that was sent.
func (u *Uplink) Goodbye() {
	if u.Attached() {
		u.add(upGoodbye, false).message.Goodbye = true
	}
}

// Echo returns a token.
func (u *Uplink) Echo(token uint64) {
	if u.Attached() {
		u.add(upEcho, false).message.Echo = token
	}
}

func (u *Uplink) add(field int, sameGroup bool) *unsent[wire.Up] {
	u.pump.Wake()
	return u.queue.open(field, sameGroup)
}

// Serve runs one stream. It calls admitted when the parent first answers, and
// returns nil if the parent ended the stream in good order.
func (u *Uplink) Serve(ctx context.Context, conn *grpc.ClientConn, parent *pb.Introduction, hello *pb.Hello, admitted func()) error {
	// The stream lasts until the caller closes conn, which a partition puts off.
	stream, err := pb.NewManagerClient(conn).Attach(ctx)
	if err != nil {
		return err
	}
	ctx, pump := u.Open(ctx, parent, hello, admitted)
	defer u.Close()
	if err := pump.Run(ctx, &grpc.GenericClientStream[wire.Up, wire.Down]{ClientStream: stream}); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// Open begins a stream with the hello, the PEs and the results that were never acknowledged.
func (u *Uplink) Open(ctx context.Context, parent *pb.Introduction, hello *pb.Hello, admitted func()) (context.Context, *Pump[wire.Up, wire.Down]) {
	u.Lock.Lock()
	defer u.Lock.Unlock()
	hello.Link = wire.Link(u.Link)
	pes := u.Child.Begin(parent)
	u.pump = &Pump[wire.Up, wire.Down]{Lock: u.Lock, Gate: u.Gate, Timing: u.Timing, Next: u.next, Handle: u.handle}
	ctx = u.pump.Prepare(ctx)
	u.queue, u.admitted = queue[wire.Up]{}, admitted
	opening := u.add(upHello, false).message
	opening.Hello, opening.Capacity = hello, u.capacity
	for _, pe := range pes {
		first := u.add(upChanges, true).message
		first.Changes = append(first.Changes, wire.Change(grid.Change{Kind: grid.Joined, PE: pe}))
	}
	for _, r := range u.outbox.Restart() {
		u.pack(&r)
	}
	return ctx, u.pump
}

// Close ends the stream that Open began.
func (u *Uplink) Close() {
	u.Lock.Lock()
	defer u.Lock.Unlock()
	u.pump = nil
	u.Child.End()
}

func (u *Uplink) next(beat bool) *wire.Up {
	message, chunk := u.queue.next()
	if message == nil && (beat || chunk != nil) {
		message = &wire.Up{Up: pb.Up{Payload: chunk}}
	}
	if beat {
		message.Queues = u.Child.Queues()
	}
	return message
}

func (u *Uplink) handle(message *wire.Down) (err error) {
	if u.jobs, err = message.Decode(u.jobs); err != nil {
		return err
	}
	if t := message.Terms; t != nil {
		if !(t.Speedup > 0 && t.Speedup <= MaxSpeedup) {
			return fmt.Errorf("the parent's speedup, %v, is not above 0 and at most %g", t.Speedup, MaxSpeedup)
		}
		u.payload = t.Payload
		u.Gate.SetSpeedup(t.Speedup)
		if u.admitted != nil {
			u.admitted()
			u.admitted = nil
		}
	}
	u.outbox.Ack(message.Acked)
	return u.Child.Receive(&message.Down, u.jobs)
}
