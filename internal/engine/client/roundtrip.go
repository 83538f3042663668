package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gridrig/gridrig/internal/daemon/pace"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// IdleRoundTrip is the median of some echoes from a client to a worker and back, or 0 if none
// returns. They are spaced so that each finds the nodes asleep, as a job would.
func IdleRoundTrip(sessions ...*Session) time.Duration {
	var trips []time.Duration
	for i, began := 0, time.Now(); i < 60 && time.Since(began) < time.Second; i++ {
		time.Sleep(time.Millisecond)
		if trip, ok := sessions[i%len(sessions)].Echo(uint64(began.UnixNano()) + uint64(i)); ok {
			trips = append(trips, trip)
		}
	}
	if len(trips) == 0 {
		return 0
	}
	slices.Sort(trips)
	return trips[len(trips)/2]
}

// GridRoundTrip is IdleRoundTrip less the way between this client and the LGM, in model seconds.
func (l *LGM) GridRoundTrip(ctx context.Context, state *pb.GridState) float64 {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &Session{LGM: l, State: state, Lock: new(sync.Mutex), Clock: new(pace.NewClock(state.Speedup))}
	if _, err := s.Start(ctx); err != nil {
		return 0
	}
	for range 20 { // one ping may have been slow
		s.amendRequest(func(r *pb.SessionRequest) { r.Ping = r.Ping || s.pinged.IsZero() })
		time.Sleep(time.Millisecond)
	}
	trip := IdleRoundTrip(s)
	s.Lock.Lock()
	defer s.Lock.Unlock()
	return s.Clock.Model(max(0, trip-s.bestTrip))
}
