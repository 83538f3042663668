package client

import (
	"testing"

	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func TestABacklogWaitsForTheCapacityOfJustBeforeTheOutage(t *testing.T) {
	sc := newScript(t, false)
	sc.answer(&pb.SessionResponse{GridMips: new(2440.0)})
	sc.answer(&pb.SessionResponse{GridMips: new(1440.0)})
	state := &pb.GridState{Mips: 770, MeanMi: 3}
	equal(t, "back without the peer", sc.s.capacityIsBack(state), false)
	state.Peers = []*pb.PeerState{{Lpc: 670.0 / 3}}
	equal(t, "back with it", sc.s.capacityIsBack(state), true)
}
