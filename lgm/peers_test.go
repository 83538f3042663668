package lgm

import (
	"context"
	"errors"
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func TestAPeerThatLosesItsLastPEIsNotSentTheJobAgain(t *testing.T) {
	owner, client := scripted(t, func(c *Config) { c.Name = "owner" })
	peer, _ := scripted(t, func(c *Config) { c.Name = "peer" })
	link := &peerUplink{server: peer.daemon, name: "owner"}
	link.up = stream.Uplink{Lock: peer, Gate: &stream.Gate{}, Child: link}
	peer.peers.uplinks = append(peer.peers.uplinks, link)
	site := peer.newSite("a")
	site.attach()

	_, up := link.up.Open(context.Background(), nil, &pb.Hello{Role: pb.Role_ROLE_LGM, Name: "peer"}, nil)
	_, down, err := owner.Admit(context.Background(), carried(up.Next(false)), owner.admission())
	must(t, err)
	exchange := func() {
		for {
			var toOwner *wire.Up
			var toPeer *wire.Down
			if peer.do(func() { toOwner = up.Next(false) }); toOwner != nil {
				owner.do(func() { must(t, down.Handle(carried(toOwner))) })
			}
			if owner.do(func() { toPeer = down.Pack(false) }); toPeer != nil {
				peer.do(func() { must(t, up.Handle(carried(toPeer))) })
			}
			if toOwner == nil && toPeer == nil {
				return
			}
		}
	}
	client.send(submissions("job"))
	exchange()
	want(t, "the jobs at the peer", peer.Core.Open(), 1)
	want(t, "the capacity that clients are told", client.Next(true).GetGridMips(), 1)

	peer.Detach(site.stream, errors.New("cut"))
	exchange()
	record, _ := owner.Core.Lookup(0, owner.store.Jobs()[0].ID)
	want(t, "the job's status", record.Status, grid.Waiting)
	want(t, "its attempts", record.Attempts, 1)
	want(t, "the capacity that clients are told", client.Next(true).GetGridMips(), 0)
}
