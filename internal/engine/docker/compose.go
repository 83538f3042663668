package docker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/gridrig/gridrig/internal/daemon/pace"
	lgmclient "github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/stack"
)

// compose runs each process in a container on this host.
type compose struct {
	*project
	program []string
	byName  map[string]*instance
}

// instance is a process's container.
type instance struct {
	member
	inspecting sync.Mutex    // held from asking Docker to noting its answer
	settled    chan struct{} // closed once Docker has finished the last thing asked of it
	signals    chan struct{} // receives when Docker has signalled the container
}

// Compose is the Maker of the engine that runs a grid under Docker Compose. With
// no image it makes one of this program.
func Compose(image string) cluster.Maker {
	return func(layout *cluster.Layout, options cluster.Options) (cluster.Engine, error) {
		p, err := newProject(layout, options, image, false)
		if err != nil {
			return nil, err
		}
		c := &compose{project: p, byName: map[string]*instance{}}
		if c.program, err = findCompose(p.life); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		return c, nil
	}
}

func (c *compose) Launch(ctx context.Context, processes []*cluster.Process) error {
	if c.file == nil {
		return c.up(ctx)
	}
	for _, p := range processes {
		inst := c.add(c.file.Describe(p))
		c.enqueue(inst, func(ctx context.Context) error { return c.clone(ctx, inst) })
	}
	return nil
}

func (c *compose) add(s *stack.Service) *instance {
	inst := &instance{member: member{Service: s}, settled: make(chan struct{}), signals: make(chan struct{}, 1)}
	close(inst.settled)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.members, c.byName[s.Name] = append(c.members, &inst.member), inst
	return inst
}

func (c *compose) up(ctx context.Context) error {
	if err := c.prepare(ctx, &stack.Run{}); err != nil {
		return err
	}
	// Containers get their keys and journals before they start.
	if err := c.deploy(ctx, "docker-compose.yml", func(path string) []string {
		return append(c.program, "--project-name", c.Project, "--file", path, "up", "--no-start")
	}); err != nil {
		return err
	}
	made, err := c.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: c.own()})
	if err != nil {
		return err
	}
	ids := map[string]string{}
	for _, summary := range made.Items {
		ids[c.serviceOf(summary.Labels)] = summary.ID
	}
	tiers := map[cluster.Role][]*instance{}
	for _, s := range c.file.Services {
		inst := c.add(s)
		inst.id, tiers[s.Role] = ids[s.Service], append(tiers[s.Role], inst)
	}
	if err := c.restoreJournals(ctx, c.api, c.options.Dir); err != nil {
		return err
	}
	c.watch()
	for _, role := range cluster.Tiers() {
		if err := each(tiers[role], func(inst *instance) error { return c.firstStart(ctx, inst) }); err != nil {
			return err
		}
	}
	return c.startProxy(ctx)
}

func (c *compose) firstStart(ctx context.Context, inst *instance) error {
	if err := c.giveKeys(ctx, inst.id, inst.Role); err != nil {
		return err
	}
	if err := c.start(ctx, inst); err != nil || inst.Role != cluster.LGM {
		return err
	}
	// A site manager that finds its own LGM missing would join another.
	lgm, err := lgmclient.Dial(inst.Published.GRPC, c.options.Client)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	var silence error
	if err := poll(ctx, func() (bool, error) {
		_, silence = lgm.Describe(ctx)
		return silence == nil, c.Check()
	}); err != nil {
		return cmp.Or(c.Check(), silence, err)
	}
	return nil
}

// start first puts a container on its networks. It may have been cut off when it
// ended, and docker-compose 1.29 leaves all but one until it starts a container itself.
func (c *compose) start(ctx context.Context, inst *instance) error {
	if err := c.reconnect(ctx, inst); err != nil {
		return err
	}
	if err := errorOf(c.api.ContainerStart(ctx, inst.id, client.ContainerStartOptions{})); err != nil {
		return fmt.Errorf("starting %s: %w", inst.Name, err)
	}
	return errorOf(c.inspect(ctx, inst))
}

// clone makes a new node's container like the first of its role. Compose would take seconds of a core from the run.
func (c *compose) clone(ctx context.Context, inst *instance) error {
	c.mu.Lock()
	like := c.byName[c.file.Role(inst.Role)[0].Name].id
	c.mu.Unlock()
	model, err := c.api.ContainerInspect(ctx, like, client.ContainerInspectOptions{})
	if err != nil {
		return err
	}
	config := model.Container.Config
	config.Cmd, config.Hostname, config.Labels[composeService] = inst.Command, "", inst.Service.Service
	made, err := c.api.ContainerCreate(context.WithoutCancel(ctx), client.ContainerCreateOptions{
		Name: c.named(inst.Service.Service + "_1"), Config: config, HostConfig: model.Container.HostConfig,
		NetworkingConfig: &network.NetworkingConfig{EndpointsConfig: map[string]*network.EndpointSettings{c.named(stack.Network): inst.endpoint()}},
	})
	if err != nil {
		return fmt.Errorf("adding %s: %w", inst.Name, err)
	}
	c.mu.Lock()
	inst.id = made.ID
	c.mu.Unlock()
	return c.firstStart(ctx, inst)
}

func (inst *instance) endpoint() *network.EndpointSettings {
	return &network.EndpointSettings{Aliases: []string{inst.Service.Service}}
}

// watch follows what happens to the containers, whoever causes it.
func (c *compose) watch() {
	filters := c.own().Add("type", "container").Add("event", "start", "kill", "die")
	stream := c.api.Events(c.life, client.EventsListOptions{Filters: filters})
	c.background(func(context.Context) error {
		for {
			select {
			case err := <-stream.Err:
				return fmt.Errorf("the stream of events from Docker has ended: %w", err)
			case e := <-stream.Messages:
				c.handleEvent(e)
			}
		}
	})
}

func (c *compose) handleEvent(e events.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.id == e.Actor.ID })
	if i < 0 {
		return
	}
	inst := c.byName[c.members[i].Name]
	if e.Action == events.ActionKill {
		pace.Offer(inst.signals, struct{}{})
		return
	}
	unexpected := e.Action == events.ActionDie && !inst.stopping
	inst.stopping = inst.stopping && e.Action != events.ActionStart
	c.background(func(ctx context.Context) error {
		if err := errorOf(c.inspect(ctx, inst)); err != nil || !unexpected {
			return err
		}
		failure := fmt.Errorf("%s ended (exit status %s)%s", inst.Name, e.Actor.Attributes["exitCode"], c.lastLogLine(ctx, inst))
		c.mu.Lock()
		defer c.mu.Unlock()
		c.failed = failure
		return failure
	})
}

func (c *compose) lastLogLine(ctx context.Context, inst *instance) string {
	log, err := c.api.ContainerLogs(ctx, inst.id, client.ContainerLogsOptions{ShowStderr: true, Tail: "1"})
	if err != nil {
		return ""
	}
	defer log.Close() //nolint:errcheck // only read
	var line bytes.Buffer
	_, _ = stdcopy.StdCopy(&line, &line, log) // without it, the status has to do
	return "; it last said: " + string(lastLine(line.Bytes()))
}

// condition is how Docker sees a container.
type condition struct {
	running, frozen bool
	missing         []string // the networks that it has been taken off, the grid's first
}

// inspect asks Docker about a container, and keeps Nodes current.
func (c *compose) inspect(ctx context.Context, inst *instance) (condition, error) {
	inst.inspecting.Lock()
	defer inst.inspecting.Unlock()
	found, err := c.api.ContainerInspect(ctx, inst.id, client.ContainerInspectOptions{})
	if err != nil {
		return condition{}, fmt.Errorf("the container of %s: %w", inst.Name, err)
	}
	state, networks := found.Container.State, found.Container.NetworkSettings.Networks
	var node *cluster.Node
	if state.Running {
		var ip netip.Addr
		if endpoint := networks[c.named(stack.Network)]; endpoint != nil {
			ip = endpoint.IPAddress
		}
		node = new(describe(inst.Service, inst.id, state.Pid, ip))
	}
	c.mu.Lock()
	old := inst.node
	inst.node = node
	c.mu.Unlock()
	if !reflect.DeepEqual(old, node) {
		c.options.Changed()
	}
	missing := slices.DeleteFunc(c.networks(inst), func(name string) bool { return networks[name] != nil })
	return condition{state.Running, state.Status == container.StatePaused, missing}, nil
}

func (c *compose) networks(inst *instance) []string {
	if inst.Role == cluster.LGM {
		return []string{c.named(stack.Network), c.named(inst.PublicNetwork())}
	}
	return []string{c.named(stack.Network)}
}
