package docker

import (
	"context"
	"fmt"
	"slices"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func (c *compose) Observe(ctx context.Context, p *cluster.Process, believed fault.State) (fault.State, error) {
	_, now, err := c.await(ctx, p)
	believed.Down, believed.Frozen, believed.Cut = !now.running, now.frozen, len(now.missing) > 0
	return believed, err
}

// Do returns once the fault has taken effect. Starting a container and clearing up after one
// take Docker far longer, and go on in the background, so that they hold up no other node's fault.
func (c *compose) Do(ctx context.Context, p *cluster.Process, _ grid.Verb, action fault.Action, _ fault.State) (err error) {
	c.mu.Lock()
	inst := c.byName[p.Name]
	c.mu.Unlock()
	switch action {
	case fault.Boot:
		c.enqueue(inst, func(ctx context.Context) error { return c.start(ctx, inst) })
	case fault.Terminate:
		err = c.signal(ctx, inst, "KILL")
	case fault.Drain:
		err = c.signal(ctx, inst, "TERM")
	case fault.Pause:
		err = errorOf(c.api.ContainerPause(ctx, inst.id, client.ContainerPauseOptions{}))
	case fault.Resume:
		err = errorOf(c.api.ContainerUnpause(ctx, inst.id, client.ContainerUnpauseOptions{}))
	case fault.Disconnect:
		err = c.disconnect(ctx, inst)
	case fault.Reconnect:
		err = c.reconnect(ctx, inst)
	default:
	}
	if errdefs.IsConflict(err) {
		return nil // it ended in the meantime
	}
	return err
}

// await waits for the queued tasks of a process's container, and then inspects it.
func (c *compose) await(ctx context.Context, p *cluster.Process) (*instance, condition, error) {
	c.mu.Lock()
	inst := c.byName[p.Name]
	settled := inst.settled
	c.mu.Unlock()
	select {
	case <-settled:
	case <-ctx.Done():
		return nil, condition{}, ctx.Err()
	}
	now, err := c.inspect(ctx, inst)
	return inst, now, err
}

// enqueue does a task in the background, after those that the container already has.
func (c *compose) enqueue(inst *instance, task func(context.Context) error) {
	done := make(chan struct{})
	c.mu.Lock()
	before := inst.settled
	inst.settled = done
	c.mu.Unlock()
	c.background(func(ctx context.Context) error {
		defer close(done)
		<-before
		return task(ctx)
	})
}

func (c *compose) signal(ctx context.Context, inst *instance, signal string) error {
	c.mu.Lock()
	inst.stopping = true
	c.mu.Unlock()
	select {
	case <-inst.signals: // an old one
	default:
	}
	answer := make(chan error, 1)
	c.enqueue(inst, func(ctx context.Context) error {
		answer <- errorOf(c.api.ContainerKill(ctx, inst.id, client.ContainerKillOptions{Signal: signal}))
		return nil
	})
	select {
	case <-inst.signals:
		return nil
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// disconnect cuts an LGM off from its clients too, and first, so that the grid's traffic cannot take that route.
func (c *compose) disconnect(ctx context.Context, inst *instance) error {
	for _, name := range slices.Backward(c.networks(inst)) {
		if err := errorOf(c.api.NetworkDisconnect(ctx, name, client.NetworkDisconnectOptions{Container: inst.id})); err != nil {
			return err
		}
	}
	return errorOf(c.inspect(ctx, inst))
}

func (c *compose) reconnect(ctx context.Context, inst *instance) error {
	now, err := c.inspect(ctx, inst)
	if err != nil {
		return err
	}
	for _, name := range now.missing {
		if err := errorOf(c.api.NetworkConnect(ctx, name, client.NetworkConnectOptions{Container: inst.id, EndpointConfig: inst.endpoint()})); err != nil {
			return err
		}
	}
	return errorOf(c.inspect(ctx, inst))
}

func (c *compose) Ask(ctx context.Context, p *cluster.Process, f *pb.Fault) (bool, error) {
	inst, now, err := c.await(ctx, p)
	switch {
	case !now.running || now.frozen:
		return false, err
	case len(now.missing) > 0:
		c.options.Warn(fmt.Sprintf("%s %s was left out: its container is off the network, and cannot be told", f.Verb, f.Node))
		return false, nil
	}
	return c.proxy.call(inst.Service, f)
}
