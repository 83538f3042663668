package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Cause does a fault to one node, and reports whether that changed anything.
func (c *Cluster) Cause(ctx context.Context, f grid.Fault) (bool, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.byNode[f.Node]
	switch {
	case f.Do == grid.Add:
		return true, c.add(ctx, f)
	case p == nil:
		return false, fmt.Errorf("there is no node %s", f.Node)
	case f.Do.Info().PEOnly && p.Role != Worker:
		return false, fmt.Errorf("%s is only for PEs, and %s is not one", f.Do, f.Node)
	}
	if err := c.observe(ctx, p); err != nil {
		return false, err
	}
	if len(p.PEs) > 1 && !p.state.Down { // the worker keeps a state for each of its PEs
		return c.engine.Ask(ctx, p, wire.Fault(f))
	}
	next := p.state
	action, applied := next.Do(f.Do)
	switch action {
	case fault.None:
	case fault.Boot, fault.Terminate, fault.Drain, fault.Pause, fault.Resume, fault.Disconnect, fault.Reconnect:
		if err := c.engine.Do(ctx, p, f.Do, action, next); err != nil {
			return false, err
		}
	case fault.Degrade:
		if applied, err := c.engine.Ask(ctx, p, wholeProcess(f)); !applied {
			return false, err
		}
		p.degraded = true
	case fault.Restore:
	default: // a node does every other action to itself
		p.state = next
		return c.engine.Ask(ctx, p, wire.Fault(f))
	}
	p.state = next
	return applied, c.endDegrade(ctx, p, action)
}

func wholeProcess(f grid.Fault) *pb.Fault {
	f.Node = ""
	return wire.Fault(f)
}

// endDegrade tells a process that its degrade is over, once it can be told. It cannot be
// while it is frozen, and an engine may end a partition without a word to it.
func (c *Cluster) endDegrade(ctx context.Context, p *Process, action fault.Action) (err error) {
	switch {
	case !p.degraded || p.state.Frozen:
	case p.state.Down || action == fault.Boot:
		p.degraded = false
	case !p.state.Degraded && !p.state.Cut:
		p.degraded = false
		_, err = c.engine.Ask(ctx, p, wholeProcess(grid.Fault{Do: grid.Heal}))
	}
	return err
}

// observe brings a process's state up to date, and boots it if it has left and was to start again.
func (c *Cluster) observe(ctx context.Context, p *Process) error {
	seen, err := c.engine.Observe(ctx, p, p.state)
	if err != nil {
		return err
	}
	action := fault.None
	if seen.Down {
		seen, action = p.state.Exit()
	}
	if p.state = seen; action == fault.None {
		return nil
	}
	return c.engine.Do(ctx, p, grid.Start, action, seen)
}

// restartLeavers boots the processes that were started while they were still leaving, once they have left.
func (c *Cluster) restartLeavers(ctx context.Context, warn func(string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.layout.Processes {
		if p.state.Restart && !c.closed {
			if err := c.observe(ctx, p); err != nil {
				warn(err.Error())
			}
		}
	}
}

func (c *Cluster) add(ctx context.Context, f grid.Fault) error {
	if c.byNode[f.Node] != nil {
		return fmt.Errorf("there is already a node %s", f.Node)
	}
	if manager := c.byNode[f.Site.Name]; manager != nil {
		if manager.Role != SiteManager {
			return fmt.Errorf("%s is not a site", f.Site.Name)
		}
		return c.launch(ctx, c.layout.addWorkers(f.Site))
	}
	if f.Node != f.Site.Name {
		return fmt.Errorf("there is no site %s", f.Site.Name)
	}
	home := f.LGM
	if home == "" {
		home = c.layout.Processes[0].Name
	} else if p := c.byNode[home]; p == nil || p.Role != LGM {
		return fmt.Errorf("there is no LGM %s", home)
	}
	return c.launch(ctx, c.layout.addSite(f.Site, home))
}

// Call has the node at an address do a fault to itself.
func Call(ctx context.Context, address string, k *keys.Keys, f *pb.Fault) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	caused, err := node.Ask(ctx, address, k, f, Tiers()...)
	if node.Unreachable(err) {
		return false, k.Expired() // or else it has just been killed or stopped from outside
	} else if err != nil {
		return false, errors.New(status.Convert(err).Message())
	}
	return len(caused.Nodes) > 0, nil
}
