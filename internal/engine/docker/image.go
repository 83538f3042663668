package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/moby/client"

	"github.com/gridrig/gridrig/internal/engine/stack"
)

// importImage makes an image of a gridrig binary, which can be any of the daemons.
// So it takes no registry, Go or source, and the nodes are this very version.
func importImage(ctx context.Context, api *client.Client, program, name string) error {
	libraries, err := librariesOf(ctx, program)
	if err != nil {
		return err
	}
	var folders []string
	for _, library := range libraries {
		folders = append(folders, filepath.Dir(library))
	}
	changes := []string{"ENV PATH=/bin GODEBUG=netdns=go", fmt.Sprintf("USER %d:%[1]d", stack.User), "WORKDIR " + stack.DataDir}
	if len(folders) > 0 {
		changes = append(changes, "ENV LD_LIBRARY_PATH="+strings.Join(slices.Compact(folders), ":"))
	}
	files := []file{{to: "/bin/gridrig", from: program, mode: 0o555}, {to: stack.DataDir, mode: 0o755}}
	for _, library := range libraries {
		files = append(files, file{to: library, from: library, mode: 0o555})
	}
	content, err := archive(files...)
	if err != nil {
		return err
	}
	progress, err := api.ImageImport(ctx, client.ImageImportSource{Source: content, SourceName: "-"}, name, client.ImageImportOptions{Changes: changes})
	if err != nil {
		return fmt.Errorf("making the image: %w", err)
	}
	defer progress.Close() //nolint:errcheck // only read
	said, err := io.ReadAll(progress)
	if _, missing := api.ImageInspect(ctx, name); missing != nil {
		return errors.Join(fmt.Errorf("making the image: %s", said), err)
	}
	return nil
}

// librariesOf lists what a program needs to start. `go install` links to the C library where there is a C compiler.
func librariesOf(ctx context.Context, program string) ([]string, error) {
	const instead = "build one in a checkout of gridrig with 'docker build -t gridrig .', and give --image gridrig"
	binary, err := elf.Open(program)
	if err != nil {
		return nil, errors.New("this gridrig is not a Linux program, so it cannot make an image of itself: " + instead)
	}
	defer binary.Close() //nolint:errcheck // only read
	if !slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return nil, nil
	}
	out, err := exec.CommandContext(ctx, "ldd", program).Output()
	if err != nil {
		return nil, fmt.Errorf("ldd did not list the libraries for an image of this gridrig (%w): %s", err, instead)
	}
	paths := slices.DeleteFunc(strings.Fields(string(out)), func(word string) bool { return !filepath.IsAbs(word) })
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// file is one of this host's, or with no from a folder, that a container's user is to own.
type file struct {
	to, from string
	mode     int64
}

func archive(files ...file) (*bytes.Buffer, error) {
	var content bytes.Buffer
	out := tar.NewWriter(&content)
	for _, f := range files {
		header := &tar.Header{Name: strings.TrimPrefix(f.to, "/"), Typeflag: tar.TypeDir, Mode: f.mode, Uid: stack.User, Gid: stack.User}
		var data []byte
		var err error
		if f.from != "" {
			data, err = os.ReadFile(f.from)
			header.Typeflag, header.Size = tar.TypeReg, int64(len(data))
		}
		if err := cmp.Or(err, out.WriteHeader(header), errorOf(out.Write(data))); err != nil {
			return nil, err
		}
	}
	return &content, out.Close()
}

// put copies a file to a container, which need not have started.
func put(ctx context.Context, api *client.Client, container string, f file) error {
	content, err := archive(f)
	if err == nil {
		_, err = api.CopyToContainer(ctx, container, client.CopyToContainerOptions{DestinationPath: "/", Content: content})
	}
	return err
}
