package client

import (
	"context"
	"time"

	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// awaitSites holds a backlog back after an outage, while the LGM's sites and peers are still joining it again.
// The first of them would otherwise get it all. It goes a fifth of a heartbeat after the capacity of before the outage
// is back, behind the older jobs that the LGM holds for the same reason; and after a heartbeat at the latest.
func (s *Session) awaitSites(ctx context.Context, api pb.GridClient, state *pb.GridState) {
	heartbeat := seconds(s.State.Heartbeat)
	ctx, cancel := context.WithTimeout(ctx, heartbeat)
	defer cancel()
	for changed := time.Now(); time.Since(changed) < heartbeat/5 || !s.capacityIsBack(state) || state.Waiting > 0; {
		time.Sleep(heartbeat / 40)
		next, err := api.Describe(ctx, &pb.DescribeRequest{})
		if err != nil {
			return
		}
		if !wire.SameMIPS(wire.GridMIPS(next), wire.GridMIPS(state)) {
			changed = time.Now()
		}
		state = next
	}
}

func (s *Session) capacityIsBack(state *pb.GridState) bool {
	mips := wire.GridMIPS(state)
	return mips > s.mips || wire.SameMIPS(mips, s.mips)
}
