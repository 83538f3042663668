package docker

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/engine/stack"
)

// A grid that stays up has its journals on volumes while it runs, and in its folder when it is down.
const journalPath = stack.DataDir + "/" + stack.Journal

// restoreJournals gives each LGM what an earlier grid left in dir.
func (r *record) restoreJournals(ctx context.Context, api *client.Client, dir string) error {
	ctx = context.WithoutCancel(ctx) // if the copy were interrupted, half a journal would later replace the whole one
	for volume, name := range r.Journals {
		path := filepath.Join(dir, name)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := r.withVolume(ctx, api, volume, func(id string) error {
			return put(ctx, api, id, file{to: journalPath, from: path, mode: 0o600})
		}); err != nil {
			return err
		}
	}
	return nil
}

// saveJournals stops the LGMs, and copies out what they kept.
func (r *record) saveJournals(ctx context.Context, api *client.Client, dir string) error {
	for volume, name := range r.Journals {
		if err := errorOf(api.VolumeInspect(ctx, volume, client.VolumeInspectOptions{})); errdefs.IsNotFound(err) {
			continue
		}
		writers, err := api.ContainerList(ctx, client.ContainerListOptions{Filters: r.own().Add("volume", volume)})
		if err := errors.Join(err, each(writers.Items, func(c container.Summary) error {
			return errorOf(api.ContainerStop(ctx, c.ID, client.ContainerStopOptions{Timeout: new(2)}))
		})); err != nil {
			return err
		}
		if err := r.withVolume(ctx, api, volume, func(id string) error {
			return fetchJournal(ctx, api, id, filepath.Join(dir, filepath.Base(name)))
		}); err != nil {
			return err
		}
	}
	return nil
}

// withVolume reaches a volume through a container that never starts. The LGM's own
// container cannot be used, because on a swarm it may be gone.
func (r *record) withVolume(ctx context.Context, api *client.Client, volume string, do func(id string) error) error {
	labels := map[string]string{r.label(): r.Project}
	made, err := api.ContainerCreate(ctx, client.ContainerCreateOptions{
		Config: &container.Config{Image: r.Image, Cmd: []string{"gridrig"}, Labels: labels},
		HostConfig: &container.HostConfig{NetworkMode: "none", Mounts: []mount.Mount{
			{Type: mount.TypeVolume, Source: volume, Target: stack.DataDir, VolumeOptions: &mount.VolumeOptions{Labels: labels}},
		}},
	})
	if err != nil {
		return err
	}
	return errors.Join(do(made.ID), errorOf(api.ContainerRemove(ctx, made.ID, client.ContainerRemoveOptions{})))
}

func fetchJournal(ctx context.Context, api *client.Client, id, to string) error {
	copied, err := api.CopyFromContainer(ctx, id, client.CopyFromContainerOptions{SourcePath: journalPath})
	if errdefs.IsNotFound(err) {
		return nil // the LGM never started
	} else if err != nil {
		return err
	}
	defer copied.Content.Close() //nolint:errcheck // only read
	in := tar.NewReader(copied.Content)
	if _, err := in.Next(); err != nil {
		return err
	}
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	return outfile.Write(to, data)
}
