package stream

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
)

// ErrSilent ends a stream whose other end has stopped sending heartbeats.
var ErrSilent = errors.New(grid.Silent)

// Stream is either end of a two-way gRPC stream.
type Stream[Out, In any] interface {
	Send(*Out) error
	Recv() (*In, error)
}

// Pump moves messages between one stream and a node's state. Its callbacks run
// with Lock held, and never after Run has returned.
type Pump[Out, In any] struct {
	Lock   sync.Locker
	Gate   *Gate
	Timing grid.Timing // with no Timeout, the other end may stay silent

	// Next returns all that is waiting, or nil. On a beat it must return a message.
	Next func(beat bool) *Out
	// Handle takes a message. An error ends the stream.
	Handle func(*In) error

	sleep func(until time.Time) bool // a test's, on its fake clock
	wake  chan struct{}
	stop  context.CancelCauseFunc
	heard atomic.Int64 // since start
	beat  atomic.Bool
	over  bool
}

var start = time.Now()

// Prepare readies the pump, so that Wake and Stop may be called before Run, which takes the context returned.
func (p *Pump[Out, In]) Prepare(ctx context.Context) context.Context {
	p.wake = make(chan struct{}, 1)
	ctx, p.stop = context.WithCancelCause(ctx)
	p.hear()
	return ctx
}

// Wake says that Next has something.
func (p *Pump[Out, In]) Wake() {
	pace.Offer(p.wake, struct{}{})
}

// Stop makes Run return the cause.
func (p *Pump[Out, In]) Stop(cause error) { p.stop(cause) }

// Heard is when the last message came.
func (p *Pump[Out, In]) Heard() time.Time { return start.Add(time.Duration(p.heard.Load())) }

func (p *Pump[Out, In]) hear() { p.heard.Store(int64(time.Since(start))) }

// Run pumps until the stream ends, and says why it did. The caller must then
// close the stream, which frees the goroutines blocked on it.
func (p *Pump[Out, In]) Run(ctx context.Context, stream Stream[Out, In]) error {
	stream = degradable(ctx, p.Gate, stream)
	go p.send(ctx, stream)
	go func() { p.stop(p.receive(ctx, stream)) }()
	p.stop(p.watch(ctx))

	p.Lock.Lock()
	defer p.Lock.Unlock()
	p.over = true
	return context.Cause(ctx)
}

func (p *Pump[Out, In]) send(ctx context.Context, stream Stream[Out, In]) {
	for p.Gate.Pass(ctx) {
		var message *Out
		p.Lock.Lock()
		if !p.over {
			message = p.Next(p.beat.Swap(false))
		}
		p.Lock.Unlock()
		if message != nil {
			if stream.Send(message) != nil {
				return // Recv has the reason
			}
			continue
		}
		select {
		case <-p.wake:
		case <-ctx.Done():
			return
		}
	}
}

func (p *Pump[Out, In]) receive(ctx context.Context, stream Stream[Out, In]) error {
	for {
		message, err := stream.Recv()
		if !p.Gate.Pass(ctx) || err != nil {
			return err
		}
		p.hear()
		p.Lock.Lock()
		if !p.over {
			err = p.Handle(message)
		}
		p.Lock.Unlock()
		if err != nil {
			return err
		}
		p.hear() // a long message is not the sender's silence
	}
}

// watch schedules heartbeats and times out a silent peer. It has a goroutine apart from send,
// which flow control blocks when the other end is frozen.
func (p *Pump[Out, In]) watch(ctx context.Context) error {
	sleep := p.sleep
	if sleep == nil {
		// One of Go's timers would also wake the runtime's monitor, and double an idle grid's CPU.
		sleeper, err := pace.NewSleeper(ctx)
		if err != nil {
			return err
		}
		sleep = sleeper.Until
	}
	t := p.Timing
	listeningSince := time.Now()
	nextBeat := listeningSince.Add(rand.N(t.Heartbeat)) // nodes that started together must not beat together
	for due := nextBeat; sleep(due); {
		// Waiting for the lock counts as standing still: nothing is heard meanwhile.
		p.Lock.Lock()
		now := time.Now()
		p.Lock.Unlock()
		if now.Sub(due) > t.Heartbeat/2 {
			listeningSince = now // this process stood still, so the silence may be its own
		}
		if !now.Before(nextBeat) {
			nextBeat = now.Add(t.Heartbeat)
			p.beat.Store(true)
			p.Wake()
		}
		due = nextBeat
		if t.Timeout > 0 {
			limit := later(p.Heard(), listeningSince).Add(t.Timeout)
			if !now.Before(limit) {
				return fmt.Errorf("%w for %v", ErrSilent, t.Timeout)
			}
			if limit.Before(due) {
				due = limit
			}
		}
	}
	return ctx.Err()
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
