package stream

import (
	"testing"
	"time"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/daemon/wire/wiretest"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// mirror is a stream that returns what is sent on it.
type mirror chan *wire.Down

func (m mirror) Send(message *wire.Down) error { m <- message; return nil }
func (m mirror) Recv() (*wire.Down, error)     { return <-m, nil }

func TestADegradedStreamKeepsItsOrderAndAHealDeliversAll(t *testing.T) {
	var gate Gate
	s := degradable[wire.Down, wire.Down](t.Context(), &gate, make(mirror, 1000))
	sent, received := uint64(0), uint64(0)
	send := func(n int) {
		for range n {
			sent++
			jobs := []*pb.Job{{Group: sent}}
			if err := s.Send(wiretest.Carry[wire.Down](&pb.Down{Echo: sent, Jobs: jobs[:sent%2]})); err != nil {
				t.Fatal(err)
			}
		}
	}
	receiveAll := func() {
		for ; received < sent; received++ {
			if m, err := s.Recv(); err != nil || m.Echo != received+1 {
				t.Fatalf("message %d came as %v, %v", received+1, m, err)
			}
		}
	}
	for range 2 { // a stream may be degraded again
		gate.SetSpeedup(100)
		gate.Degrade(fault.Network{Degradation: grid.Degradation{Delay: 2, Jitter: 1, Loss: 0.1}})
		began := time.Now()
		send(100)
		receiveAll()
		if took := time.Since(began); took < 20*time.Millisecond {
			t.Errorf("two passes of at least 10 ms took %v", took)
		}

		gate.Degrade(fault.Network{Degradation: grid.Degradation{Loss: 1}})
		send(100)
		gate.Heal()
		send(100)
		receiveAll()
	}
}
