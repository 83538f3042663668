package stream

import (
	"context"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/gridrig/gridrig/internal/core/fault"
)

// Gate applies network faults to a node. While it is cut, streams stall
// in both directions, as TCP does, and gossip is dropped. While
// it is degraded, both are delayed.
type Gate struct {
	healed  atomic.Pointer[chan struct{}] // nil while open
	bad     atomic.Pointer[badNetwork]    // nil unless degraded
	speedup atomic.Pointer[float64]       // nil until the node has been told
}

type badNetwork struct {
	fault.Network
	healed context.Context
	heal   context.CancelFunc
}

// Degrade gives the node a bad network, in place of any other.
func (g *Gate) Degrade(n fault.Network) {
	for {
		old, bad := g.bad.Load(), &badNetwork{Network: n}
		if old != nil {
			bad.healed, bad.heal = old.healed, old.heal
		} else {
			bad.healed, bad.heal = context.WithCancel(context.Background())
		}
		if g.bad.CompareAndSwap(old, bad) {
			return
		}
	}
}

// IsDegraded reports whether the node has a bad network.
func (g *Gate) IsDegraded() bool { return g.bad.Load() != nil }

// SetSpeedup is needed because a bad network's times are model times.
func (g *Gate) SetSpeedup(speedup float64) { g.speedup.Store(&speedup) }

func (g *Gate) real(seconds float64) time.Duration {
	const year = 365 * 24 * 3600
	if speedup := g.speedup.Load(); speedup != nil {
		seconds /= *speedup
	}
	return time.Duration(min(seconds, year) * 1e9)
}

// Packet says how long a packet of gossip takes to pass, and whether it does.
func (g *Gate) Packet() (delay time.Duration, passes bool) {
	if bad := g.bad.Load(); bad != nil {
		seconds, lost := bad.Packet(rand.Uint64())
		return g.real(seconds), !lost && !g.IsCut()
	}
	return 0, !g.IsCut()
}

// Delay waits for as long as a bad network holds so many messages, each sent when the last has arrived.
// It reports false if ctx ends first.
func (g *Gate) Delay(ctx context.Context, messages int) bool {
	bad, hold := g.bad.Load(), 0.0
	if bad == nil {
		return true
	}
	for range messages {
		hold += bad.Draw(rand.Uint64())
	}
	select {
	case <-time.After(g.real(hold)):
	case <-bad.healed.Done():
	case <-ctx.Done():
		return false
	}
	return true
}

// Cut partitions the node, and reports whether that is a change.
func (g *Gate) Cut() bool { return g.healed.CompareAndSwap(nil, new(make(chan struct{}))) }

// Reconnect undoes Cut, and reports whether that is a change.
func (g *Gate) Reconnect() bool {
	healed := g.healed.Swap(nil)
	if healed != nil {
		close(*healed)
	}
	return healed != nil
}

// Heal undoes Cut and Degrade, and reports whether that is a change.
func (g *Gate) Heal() bool {
	bad := g.bad.Swap(nil)
	if bad != nil {
		bad.heal()
	}
	return g.Reconnect() || bad != nil
}

// IsCut reports whether the node is partitioned.
func (g *Gate) IsCut() bool { return g.healed.Load() != nil }

// Pass waits for the gate to be open. It reports false if ctx ends first.
func (g *Gate) Pass(ctx context.Context) bool {
	for healed := g.healed.Load(); healed != nil; healed = g.healed.Load() {
		select {
		case <-*healed:
		case <-ctx.Done():
			return false
		}
	}
	return true
}
