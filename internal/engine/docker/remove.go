package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"golang.org/x/sync/errgroup"
)

// The labels that Compose and Swarm put on what they make.
const (
	composeProject = "com.docker.compose.project"
	composeService = "com.docker.compose.service"
	swarmProject   = "com.docker.stack.namespace"
	swarmService   = "com.docker.swarm.service.name"
)

var projectName = regexp.MustCompile(`^gridrig-[a-z0-9]{8}$`)

func (r *record) label() string {
	if r.Swarm {
		return swarmProject
	}
	return composeProject
}

// own selects what belongs to the project.
func (r *record) own() client.Filters {
	return client.Filters{}.Add("label", r.label()+"="+r.Project)
}

// serviceOf is a container's service in the file, or empty for the proxy.
func (r *record) serviceOf(labels map[string]string) string {
	if r.Swarm {
		return strings.TrimPrefix(labels[swarmService], r.Project+"_")
	}
	return labels[composeService]
}

// remove saves logs and journals in dir, and then takes the project out of Docker.
func (r *record) remove(ctx context.Context, api *client.Client, dir string) error {
	var unsaved error
	if _, err := os.Stat(dir); err == nil {
		unsaved = r.saveLogs(ctx, api, dir)
		if err := r.saveJournals(ctx, api, dir); err != nil {
			return fmt.Errorf("the containers of %s stay, as a journal could not be saved: %w", r.Project, err)
		}
	}
	// Swarm lets go of a network only some time after its services, and a call that
	// was under way when the engine stopped may yet make something.
	var failure error
	limited, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if err := poll(limited, func() (bool, error) {
		var found int
		found, failure = r.removeFound(limited, api)
		if client.IsErrConnectionFailed(failure) {
			return false, failure
		}
		return found == 0 && failure == nil, nil
	}); err != nil {
		return fmt.Errorf("not all of %s could be removed from Docker: %w", r.Project, errors.Join(failure, err))
	}
	if _, err := api.ImageRemove(ctx, r.Project, client.ImageRemoveOptions{PruneChildren: true}); err != nil && !errdefs.IsNotFound(err) {
		return err
	}
	return errors.Join(unsaved, os.RemoveAll(filepath.Join(dir, RecordFile)))
}

// removeFound makes one pass. Services and containers go before the networks and volumes that they use.
func (r *record) removeFound(ctx context.Context, api *client.Client) (found int, err error) {
	var failures []error
	note := func(n int, errs ...error) { found, failures = found+n, append(failures, errs...) }
	if r.Swarm {
		services, err := api.ServiceList(ctx, client.ServiceListOptions{Filters: r.own()})
		note(len(services.Items), err)
		for _, s := range services.Items {
			note(0, errorOf(api.ServiceRemove(ctx, s.ID, client.ServiceRemoveOptions{})))
		}
		secrets, err := api.SecretList(ctx, client.SecretListOptions{Filters: r.own()})
		note(len(secrets.Items), err)
		for _, s := range secrets.Items {
			note(0, errorOf(api.SecretRemove(ctx, s.ID, client.SecretRemoveOptions{})))
		}
	}
	containers, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: r.own()})
	note(len(containers.Items), err, each(containers.Items, func(c container.Summary) error {
		return errorOf(api.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true}))
	}))
	networks, err := api.NetworkList(ctx, client.NetworkListOptions{Filters: r.own()})
	note(len(networks.Items), err)
	for _, n := range networks.Items {
		note(0, r.disconnectOthers(ctx, api, n.Name), errorOf(api.NetworkRemove(ctx, n.ID, client.NetworkRemoveOptions{})))
	}
	volumes, err := api.VolumeList(ctx, client.VolumeListOptions{Filters: r.own()})
	note(len(volumes.Items), err)
	for _, v := range volumes.Items {
		note(0, errorOf(api.VolumeRemove(ctx, v.Name, client.VolumeRemoveOptions{})))
	}
	return found, errors.Join(failures...)
}

// disconnectOthers takes other people's containers, such as a worker started by hand, off a network that is to go.
func (r *record) disconnectOthers(ctx context.Context, api *client.Client, network string) error {
	attached, err := api.ContainerList(ctx, client.ContainerListOptions{Filters: client.Filters{}.Add("network", network)})
	return errors.Join(err, each(attached.Items, func(c container.Summary) error {
		if c.Labels[r.label()] == r.Project {
			return nil
		}
		return errorOf(api.NetworkDisconnect(ctx, network, client.NetworkDisconnectOptions{Container: c.ID}))
	}))
}

func (r *record) saveLogs(ctx context.Context, api *client.Client, dir string) error {
	save := func(service string, log io.ReadCloser, err error) error {
		if err != nil {
			return fmt.Errorf("the log of %s: %w", service, err)
		}
		defer log.Close() //nolint:errcheck // only read
		f, err := os.OpenFile(filepath.Join(dir, "logs", filepath.Base(service)+".log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o640)
		if err != nil {
			return err
		}
		_, err = stdcopy.StdCopy(f, f, log)
		return errors.Join(err, f.Close())
	}
	if r.Swarm {
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second) // Swarm waits for ever for a host that is down
		defer cancel()
		services, err := api.ServiceList(ctx, client.ServiceListOptions{Filters: r.own()})
		return errors.Join(err, each(services.Items, func(s swarm.Service) error {
			log, err := api.ServiceLogs(ctx, s.ID, client.ServiceLogsOptions{ShowStdout: true, ShowStderr: true})
			return save(strings.TrimPrefix(s.Spec.Name, r.Project+"_"), log, err)
		}))
	}
	containers, err := api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: r.own()})
	return errors.Join(err, each(containers.Items, func(c container.Summary) error {
		if r.serviceOf(c.Labels) == "" {
			return nil
		}
		log, err := api.ContainerLogs(ctx, c.ID, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true})
		return save(r.serviceOf(c.Labels), log, err)
	}))
}

// each does something to all items, a few at once, and returns the first failure.
func each[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(maxConcurrent)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// errorOf drops the empty result that most of the API's calls return.
func errorOf[T any](_ T, err error) error { return err }
