package stream

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// The fields of a Down, in the order they take effect.
const (
	downTerms = iota + 1
	downPolicy
	downJobs
	downCancels
	downRecall
	downEcho
	downDismissed
	downSteals
)

// Downlink is a parent's end of one stream. Call its methods with the pump's Lock held.
// It holds no more jobs than the parent has in flight.
type Downlink struct {
	Pump[wire.Down, wire.Up]
	Hello *pb.Hello

	// Acked says how many of the stream's results the child may discard.
	// It goes with every message, and is never the reason for one.
	Acked func() uint64

	queue   queue[wire.Down]
	payload bool
	group   uint64
	room    int // for the next message's jobs
}

// Terms sends the grid's terms.
func (d *Downlink) Terms(t *pb.Terms) {
	d.payload = t.Payload
	d.add(downTerms, false).message.Terms = t
}

// Policy sends a site its policy.
func (d *Downlink) Policy(s policy.Settings) {
	d.add(downPolicy, false).message.Policy = wire.Policy(s)
}

// Job sends a job, in one message with the rest of its group.
func (d *Downlink) Job(job *grid.Job) {
	p := d.add(downJobs, job.Group == d.group)
	d.group = job.Group
	if p.message.Jobs == nil {
		p.message.Jobs = make(wire.List, 0, d.room)
	}
	p.message.Add(job)
	d.room = roomAfter(p.message.Jobs)
	if job.Times != nil {
		p.size += len(job.Times.Base) / 8
	}
	if d.payload {
		p.payloadLeft += job.Input
	}
}

// Cancel tells the child to forget an attempt.
func (d *Downlink) Cancel(ref grid.Ref) {
	m := d.add(downCancels, false).message
	m.Cancels = append(m.Cancels, wire.Ref(ref))
}

// Recall asks for every job that has not started.
func (d *Downlink) Recall() { d.add(downRecall, false).message.Recall = true }

// Steal asks a PE or a site for its newest job that has not started.
func (d *Downlink) Steal(from string, memory int64) {
	m := d.add(downSteals, false).message
	m.Steals = append(m.Steals, &pb.Steal{From: from, Memory: memory})
}

// Echo sends a token that a worker will return.
func (d *Downlink) Echo(token uint64) { d.add(downEcho, false).message.Echo = token }

// Dismiss tells a leaving PE that it has had its last job.
func (d *Downlink) Dismiss(pe string) {
	m := d.add(downDismissed, false).message
	m.Dismissed = append(m.Dismissed, pe)
}

func (d *Downlink) add(field int, sameGroup bool) *unsent[wire.Down] {
	d.Wake()
	return d.queue.open(field, sameGroup)
}

// Pack returns the next message, as Pump.Next does.
func (d *Downlink) Pack(beat bool) *wire.Down {
	message, chunk := d.queue.next()
	if message == nil {
		if !beat && chunk == nil {
			return nil
		}
		message = &wire.Down{Down: pb.Down{Payload: chunk}}
	}
	message.Acked = d.Acked()
	return message
}
