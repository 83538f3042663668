package lgm

import (
	"testing"

	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/daemon/wire/wiretest"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func TestAPeerThatIsLeavingDoesNotRegainItsCapacity(t *testing.T) {
	r, client := scripted(t, func(*Config) {})
	hello := &pb.Up{Hello: &pb.Hello{Role: pb.Role_ROLE_LGM, Name: "peer"}, Capacity: &pb.Capacity{Mips: 2}}
	_, peer, err := r.Admit(t.Context(), wiretest.Carry[wire.Up](hello), r.admission())
	must(t, err)
	want(t, "the grid's capacity", client.Next(true).GetGridMips(), 2)

	for _, message := range []*pb.Up{{Leaving: true}, {Capacity: &pb.Capacity{Mips: 1}}} {
		r.do(func() { must(t, peer.Handle(wiretest.Carry[wire.Up](message))) })
		want(t, "the grid's capacity once the peer is leaving", client.Next(true).GetGridMips(), 0)
	}
}
