package experiment

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/input/scenario"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Running is a grid that is already up.
type Running struct {
	LGMs   []*client.LGM // in name order
	States []*pb.GridState

	delayedFaults bool // as checkFaults found
}

// Connect describes the grid of the LGMs at these addresses, and of any peers that they know.
func Connect(ctx context.Context, addresses []string, k *keys.Keys) (*Running, error) {
	r := &Running{}
	for _, address := range addresses {
		if err := r.add(ctx, address, k); err != nil {
			return nil, err
		}
	}
	for _, state := range slices.Clone(r.States) { // every LGM knows every other
		for _, peer := range state.Peers {
			if _, known := r.find(peer.Name); !known {
				if err := r.add(ctx, peer.Address, k); err != nil {
					return nil, fmt.Errorf("%w; give the address of %s in --lgm too", err, peer.Name)
				}
			}
		}
	}
	return r, nil
}

// AwaitGrid is Connect for a grid that may still be starting. It returns once the grid
// has PEs, and its capacity has not changed for two seconds.
func AwaitGrid(ctx context.Context, addresses []string, k *keys.Keys, progress io.Writer) (*Running, error) {
	const steady = 2 * time.Second
	var mips float64
	var lastErr error
	for since := time.Now(); ctx.Err() == nil; time.Sleep(steady / 10) {
		var g scenario.Grid
		r, err := Connect(ctx, addresses, k)
		if err == nil {
			if g, err = r.Grid(); err == nil && g.MIPS() == mips && time.Since(since) >= steady {
				return r, nil
			}
		}
		if g.MIPS() != mips {
			mips, since = g.MIPS(), time.Now()
		}
		if err != nil && lastErr == nil {
			fmt.Fprintln(progress, "Waiting for the grid:", err)
		}
		lastErr = err
	}
	return nil, errors.New("interrupted while waiting for the grid")
}

func (r *Running) find(name string) (int, bool) {
	return slices.BinarySearchFunc(r.States, name, func(s *pb.GridState, name string) int { return grid.CompareNames(s.Name, name) })
}

func (r *Running) add(ctx context.Context, address string, k *keys.Keys) error {
	lgm, err := client.Dial(address, k)
	if err != nil {
		return err
	}
	state, err := lgm.Describe(ctx)
	if err != nil {
		return err
	}
	if i, known := r.find(state.Name); !known {
		r.LGMs, r.States = slices.Insert(r.LGMs, i, lgm), slices.Insert(r.States, i, state)
	}
	return nil
}

// Grid is the running grid as a scenario would describe it.
func (r *Running) Grid() (scenario.Grid, error) {
	g := scenario.Grid{Overhead: r.States[0].Overhead}
	for _, state := range r.States {
		lgm := scenario.LGM{Name: state.Name}
		for _, s := range state.Sites {
			site := grid.Site{Name: s.Name, Link: wire.ToLink(s.Link)}
			for _, p := range s.Pes {
				site.PEs = append(site.PEs, grid.PE{Name: p.Pe.Name, MIPS: p.Pe.Mips, Memory: p.Pe.Memory, Price: p.Pe.Price})
			}
			if len(site.PEs) > 0 {
				lgm.Sites = append(lgm.Sites, site)
			}
		}
		for _, peer := range state.Peers {
			g.LGMLatency = peer.Latency
		}
		g.LGMs = append(g.LGMs, lgm)
	}
	if g.MIPS() == 0 {
		return g, errors.New("that grid has no PE yet; start a site manager and a worker")
	}
	return g, nil
}

// Policy is the policy that the grid has now, without what it was told of an earlier load.
func (r *Running) Policy() policy.Settings {
	s := wire.ToPolicy(r.States[0].Policy)
	s.Seed, s.MeanMI, s.Offered, s.Columns = 0, 0, 0, nil
	return s
}

// Adopt replaces what a scenario says of the host with what the grid was started with.
func (r *Running) Adopt(sc *scenario.Scenario) {
	state, e := r.States[0], &sc.Emulation
	e.Speedup, e.Payload, e.AutoBurn = state.Speedup, state.Payload, false
	sc.Notes = append(sc.Notes, "the grid was already up, so emulation.journal, grace and pes_per_worker are whatever it was started with")
	e.Burn, _ = burnOf(r.States)
	e.Timing.Heartbeat, e.Timing.Timeout = time.Duration(state.Heartbeat*1e9), time.Duration(state.Timeout*1e9)
}
