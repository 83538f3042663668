package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/stack"
)

// swarmEngine runs each process as a service of one task, wherever Swarm puts it.
type swarmEngine struct {
	*project
	self  string              // this host in the swarm
	hosts []map[string]string // the labels of those that take tasks

	inspecting sync.Mutex // held from asking Docker to acting on its answer
	byName     map[string]*deployment
}

// deployment is a process's service, over all its tasks.
type deployment struct {
	member
	boot           uint64 // the service's ForceUpdate, which tells its present task from old ones
	ended, restart bool   // its task has ended; is to be replaced once it has
	pendingReason  string // why Swarm has not placed it
}

// Swarm is the Maker of the engine that runs a grid as a stack on the swarm that
// this host manages. Only on a swarm of one can it do without an image.
func Swarm(image string) cluster.Maker {
	return func(layout *cluster.Layout, options cluster.Options) (cluster.Engine, error) {
		if err := checkSwarmFaults(layout); err != nil {
			return nil, exit.Input(err)
		}
		if options.Keys == "" && options.Supervisor != "" {
			return nil, exit.Input(errors.New("a grid on a swarm has keys: make them with 'gridrig keys keys', and give --keys keys"))
		}
		p, err := newProject(layout, options, image, true)
		if err != nil {
			return nil, err
		}
		s := &swarmEngine{project: p, byName: map[string]*deployment{}}
		if err := s.findHosts(p.life); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		return s, nil
	}
}

func (s *swarmEngine) findHosts(ctx context.Context) error {
	about, err := s.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return err
	}
	if !about.Info.Swarm.ControlAvailable {
		return errors.New("this host does not manage a swarm: run gridrig on one that does, or make one with 'docker swarm init'")
	}
	all, err := s.api.NodeList(ctx, client.NodeListOptions{})
	s.self, s.hosts = about.Info.Swarm.NodeID, readyHosts(all.Items)
	if len(s.hosts) > 1 && s.Image == "" {
		return exit.Input(fmt.Errorf("this swarm has %d hosts, so give an --image that they all have or can pull", len(s.hosts)))
	}
	return err
}

// ClientKeys implements cluster.Keyed.
func (s *swarmEngine) ClientKeys() *keys.Keys { return s.options.Client }

func (s *swarmEngine) Launch(ctx context.Context, processes []*cluster.Process) error {
	if s.file == nil {
		return s.up(ctx)
	}
	for _, p := range processes {
		if err := s.clone(ctx, s.file.Describe(p)); err != nil {
			return fmt.Errorf("adding %s: %w", p.Name, err)
		}
	}
	return nil
}

func (s *swarmEngine) up(ctx context.Context) error {
	var err error
	if s.options.Keys == "" { // a run's own, which only Docker and this process keep
		if s.options.Keys, err = os.MkdirTemp("", s.Project); err != nil {
			return err
		}
		defer os.RemoveAll(s.options.Keys) //nolint:errcheck // only its owner can read it
		if err := keys.Make(s.options.Keys, nil, time.Now().AddDate(1, 0, 0)); err != nil {
			return err
		}
		if s.options.Client, err = keys.Load(s.options.Keys, keys.Client); err != nil {
			return err
		}
	}
	if s.options.Keys, err = filepath.Abs(s.options.Keys); err != nil {
		return err
	}
	if err := s.deployStack(ctx); err != nil {
		return err
	}
	made, err := s.api.ServiceList(ctx, client.ServiceListOptions{Filters: s.own()})
	if err != nil {
		return err
	}
	ids := map[string]string{}
	for _, service := range made.Items {
		ids[service.Spec.Name] = service.ID
	}
	for _, service := range s.file.Services {
		s.add(service, ids[s.named(service.Service)])
	}
	if err := s.awaitTasks(ctx); err != nil {
		return err
	}
	s.background(s.watch)
	return s.startProxy(ctx)
}

func (s *swarmEngine) deployStack(ctx context.Context) error {
	if err := s.prepare(ctx, &stack.Run{Self: s.self, Hosts: s.hosts}); err != nil {
		return err
	}
	image, err := s.api.ImageInspect(ctx, s.Image)
	if err != nil {
		return err
	}
	if len(s.hosts) == 1 {
		s.file.Image = image.ID // Swarm asks a registry for any other name
	}
	if err := s.restoreJournals(ctx, s.api, s.options.Dir); err != nil {
		return err
	}
	return s.deploy(ctx, "stack.yml", func(path string) []string {
		command := []string{"docker", "stack", "deploy", "--compose-file", path, s.Project}
		if s.file.Image == image.ID {
			return append(command, "--resolve-image=never")
		}
		return append(command, "--with-registry-auth")
	})
}

func (s *swarmEngine) add(service *stack.Service, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &deployment{member: member{Service: service, id: id}}
	s.members, s.byName[service.Name] = append(s.members, &p.member), p
}

// clone makes a new node's service like the first of its role.
func (s *swarmEngine) clone(ctx context.Context, service *stack.Service) error {
	model, err := s.api.ServiceInspect(ctx, s.named(s.file.Role(service.Role)[0].Service), client.ServiceInspectOptions{})
	if err != nil {
		return err
	}
	spec := model.Service.Spec
	task := &spec.TaskTemplate
	spec.Name, task.ContainerSpec.Args, task.ForceUpdate = s.named(service.Service), service.Command, 0
	task.Networks[0].Aliases, task.Placement = []string{service.Service}, &swarm.Placement{}
	if service.Constraint != "" {
		task.Placement.Constraints = []string{service.Constraint}
	}
	made, err := s.api.ServiceCreate(ctx, client.ServiceCreateOptions{Spec: spec})
	if err == nil {
		s.add(service, made.ID)
	}
	return err
}

// awaitTasks waits as long as hosts take to pull the image, but not for a task that has no host.
func (s *swarmEngine) awaitTasks(ctx context.Context) error {
	const maxBlocked = 20 * time.Second
	began := time.Now()
	return poll(ctx, func() (bool, error) {
		if err := cmp.Or(s.inspect(ctx), s.Check()); err != nil {
			return false, err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, p := range s.byName {
			if p.pendingReason != "" && time.Since(began) > maxBlocked {
				return false, fmt.Errorf("the swarm has no place for %s: %s", p.Name, p.pendingReason)
			}
		}
		return !slices.ContainsFunc(s.members, func(m *member) bool { return m.node == nil }), nil
	})
}

// watch polls, since Docker has no events for tasks on other hosts.
func (s *swarmEngine) watch(ctx context.Context) error {
	for pace.Sleep(ctx, 500*time.Millisecond) {
		if err := s.inspect(ctx); err != nil && ctx.Err() == nil {
			s.options.Warn(err.Error())
		}
	}
	return nil
}

// inspect notes the state of each service's present task, and replaces those that were waited for.
func (s *swarmEngine) inspect(ctx context.Context) error {
	s.inspecting.Lock()
	defer s.inspecting.Unlock()
	tasks, err := s.api.TaskList(ctx, client.TaskListOptions{Filters: s.own()})
	if err != nil {
		return err
	}
	before := s.Nodes()
	var due []*deployment
	s.mu.Lock()
	for _, p := range s.byName {
		if i := slices.IndexFunc(tasks.Items, func(t swarm.Task) bool { return t.ServiceID == p.id && t.Spec.ForceUpdate == p.boot }); i >= 0 {
			s.note(p, &tasks.Items[i])
		}
		if p.ended && p.restart {
			due = append(due, p)
		}
	}
	s.mu.Unlock()
	if !reflect.DeepEqual(before, s.Nodes()) {
		s.options.Changed()
	}
	return each(due, func(p *deployment) error { return s.replace(ctx, p) })
}

// note is called with the lock held.
func (s *swarmEngine) note(p *deployment, task *swarm.Task) {
	p.node, p.pendingReason = nil, ""
	switch status := task.Status; status.State {
	case swarm.TaskStatePending:
		p.pendingReason = status.Err
	case swarm.TaskStateRunning:
		var ip netip.Addr
		for _, a := range task.NetworksAttachments {
			if a.Network.Spec.Name == s.named(stack.Network) && len(a.Addresses) > 0 {
				ip = a.Addresses[0].Addr()
			}
		}
		p.node = new(describe(p.Service, status.ContainerStatus.ContainerID, status.ContainerStatus.PID, ip))
	case swarm.TaskStateComplete, swarm.TaskStateFailed, swarm.TaskStateRejected, swarm.TaskStateShutdown, swarm.TaskStateOrphaned:
		if !p.ended && !p.stopping {
			s.failed = fmt.Errorf("%s ended (%s); see %s", p.Name, cmp.Or(status.Err, status.Message), filepath.Join(s.options.Dir, "logs"))
			s.options.Warn(s.failed.Error())
		}
		p.ended = true
	default:
	}
}

// replace has Swarm start a new task in place of one that has ended.
func (s *swarmEngine) replace(ctx context.Context, p *deployment) error {
	found, err := s.api.ServiceInspect(ctx, p.id, client.ServiceInspectOptions{})
	if err != nil {
		return err
	}
	spec := found.Service.Spec
	task := &spec.TaskTemplate
	task.ForceUpdate++
	// A site manager that returns takes any LGM that is up.
	task.ContainerSpec.Args = slices.DeleteFunc(task.ContainerSpec.Args, func(arg string) bool { return strings.HasPrefix(arg, stack.HomeWait) })
	if err := errorOf(s.api.ServiceUpdate(ctx, p.id, client.ServiceUpdateOptions{Version: found.Service.Version, Spec: spec})); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.boot, p.ended, p.stopping, p.restart = task.ForceUpdate, false, false, false
	return nil
}
