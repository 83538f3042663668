package stream

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/wire"
)

// A degraded network holds this many bytes of each direction of a stream, and then the sender
// waits, as for a full window. A message counts as its payload and a kilobyte.
const (
	maxHeld     = 64 << 20
	messageSize = 1 << 10
)

// HoldFor is how many model seconds a network keeps a message between nodes, and whether that has jobs or results.
func HoldFor(n fault.Network, jobs []grid.Job, results []grid.Result, sending bool) (hold float64, work bool) {
	add := func(in, out fault.Leg, group uint64) {
		if sending {
			in = out
		}
		hold, work = max(hold, n.Hold(in, uint64(uint32(group)))), true // the high half is the LGM's boot
	}
	for i := range jobs {
		add(fault.DownIn, fault.DownOut, jobs[i].Group)
	}
	for i := range results {
		if results[i].Outcome == grid.Finished {
			add(fault.UpIn, fault.UpOut, results[i].Group)
		}
	}
	if !work {
		hold = n.Draw(rand.Uint64())
	}
	return hold, work
}

// nodeMessage is a wire.Up or a wire.Down.
type nodeMessage interface{ GetPayload() []byte }

// degraded delays a stream's messages while its gate is degraded, and otherwise only passes calls on.
type degraded[Out, In any] struct {
	ctx    context.Context
	gate   *Gate
	stream Stream[Out, In]

	out *delayLine[Out] // nil until it is needed
	in  *delayLine[In]  // nil while Recv reads the stream itself
}

// degradable wraps a stream between two nodes. A client's stream is never delayed, since the client measures the grid.
func degradable[Out, In any](ctx context.Context, gate *Gate, stream Stream[Out, In]) Stream[Out, In] {
	if _, betweenNodes := any(new(Out)).(nodeMessage); betweenNodes {
		return &degraded[Out, In]{ctx: ctx, gate: gate, stream: stream}
	}
	return stream
}

func (d *degraded[Out, In]) Send(message *Out) (err error) {
	if !d.gate.IsDegraded() && (d.out == nil || d.out.unsent.Load() == 0) {
		return d.stream.Send(message)
	}
	if d.out == nil {
		if d.out, err = newDelayLine[Out](d.ctx, d.gate, true); err != nil {
			return err
		}
		go d.write(d.out)
	}
	d.out.unsent.Add(1)
	d.out.put(delayed[Out]{message: message})
	return d.ctx.Err()
}

func (d *degraded[Out, In]) write(line *delayLine[Out]) {
	for next := line.take(); next.err == nil && d.gate.Pass(d.ctx); next = line.take() {
		_ = d.stream.Send(next.message) // Recv has the reason
		line.unsent.Add(-1)
	}
}

func (d *degraded[Out, In]) Recv() (*In, error) {
	if d.in == nil {
		message, ended := d.stream.Recv()
		if !d.gate.IsDegraded() {
			return message, ended
		}
		line, err := newDelayLine[In](d.ctx, d.gate, false)
		if err != nil {
			return nil, err
		}
		d.in = line
		go d.read(line, delayed[In]{message: message, err: ended})
	}
	next := d.in.take()
	if next.last {
		d.in.close()
		d.in = nil
	}
	return next.message, next.err
}

// read fills the line until the stream ends or the network is good again.
func (d *degraded[Out, In]) read(line *delayLine[In], next delayed[In]) {
	for line.put(next); next.err == nil && !next.last; line.put(next) {
		next.message, next.err = d.stream.Recv()
		next.last = !d.gate.IsDegraded()
	}
}

// delayed is a message, or the end of its stream.
type delayed[M any] struct {
	message *M
	err     error
	last    bool // the line is not needed after it
}

func (d delayed[M]) size() int {
	if d.message == nil {
		return messageSize
	}
	return messageSize + len(any(d.message).(nodeMessage).GetPayload())
}

// work is the message's jobs and results. If they cannot be decoded, its receiver says so.
func (d delayed[M]) work() (jobs []grid.Job, results []grid.Result) {
	if m, ok := any(d.message).(*wire.Down); ok && m != nil {
		jobs, _ = m.Decode(nil)
	}
	if m, ok := any(d.message).(*wire.Up); ok && m != nil {
		results, _ = m.Decode(nil)
	}
	return jobs, results
}

// delayLine is a fault.Line in real time, for one goroutine that puts and one that takes.
type delayLine[M any] struct {
	ctx     context.Context
	close   context.CancelFunc
	gate    *Gate
	sending bool
	unsent  atomic.Int64

	mu     sync.Mutex
	room   sync.Cond
	line   fault.Line[delayed[M]]
	size   int
	alarm  *pace.Alarm
	healed context.Context // the heal that will release the line
}

func newDelayLine[M any](ctx context.Context, gate *Gate, sending bool) (*delayLine[M], error) {
	alarm, err := pace.NewAlarm()
	if err != nil {
		return nil, err
	}
	l := &delayLine[M]{gate: gate, sending: sending, alarm: alarm}
	l.room.L = &l.mu
	l.ctx, l.close = context.WithCancel(ctx)
	context.AfterFunc(l.ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		alarm.Close()
		l.room.Signal()
	})
	return l, nil
}

func (l *delayLine[M]) put(d delayed[M]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.size > maxHeld && l.ctx.Err() == nil {
		l.room.Wait()
	}
	due, work := time.Since(start), false
	if bad := l.gate.bad.Load(); bad != nil {
		var hold float64
		jobs, results := d.work()
		hold, work = HoldFor(bad.Network, jobs, results, l.sending)
		due += l.gate.real(hold)
		l.releaseAt(bad.healed)
	}
	l.line.Push(d, due.Seconds(), work)
	l.size += d.size()
	l.setAlarm()
}

func (l *delayLine[M]) releaseAt(healed context.Context) {
	if l.healed == healed {
		return
	}
	l.healed = healed
	stop := context.AfterFunc(healed, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.line.Release()
		l.setAlarm()
	})
	context.AfterFunc(l.ctx, func() { stop() })
}

func (l *delayLine[M]) setAlarm() {
	if l.line.Len() > 0 {
		l.alarm.Set(start.Add(time.Duration(l.line.Due() * 1e9)))
	}
}

// take waits for the next message to be due.
func (l *delayLine[M]) take() delayed[M] {
	for {
		l.mu.Lock()
		if l.line.Due() <= time.Since(start).Seconds() {
			defer l.mu.Unlock()
			next := l.line.Pop()
			l.size -= next.size()
			l.room.Signal()
			return next
		}
		l.setAlarm()
		l.mu.Unlock()
		if !l.alarm.Wait() {
			return delayed[M]{err: context.Cause(l.ctx)}
		}
	}
}
