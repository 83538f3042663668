package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/gridrig/gridrig/internal/base/exit"
)

const (
	// CleanupCommand is the subcommand of gridrig that calls CleanUpAfter.
	CleanupCommand = "docker-cleanup"

	// RecordFile is in a grid's folder for as long as Docker may hold something of it.
	// The engine and its cleaner share a lock on it.
	RecordFile   = "docker.json"
	recordFormat = 1
)

// record is the content of RecordFile: enough to find and remove all that an engine made.
type record struct {
	Format   int               `json:"format"`
	Host     string            `json:"host"`
	Project  string            `json:"project"`
	Image    string            `json:"image"`
	Swarm    bool              `json:"swarm"`
	Journals map[string]string `json:"journals"` // the files in which to keep them, by volume
}

// cleaner is a process that removes the containers if this one is killed. They are not our children, so they would outlive us.
type cleaner struct {
	cmd        *exec.Cmd
	parentPipe *os.File // the cleaner starts work when every process has closed this
	lock       *os.File
}

func startCleaner(ctx context.Context, program, dir string, r record) (*cleaner, error) {
	if err := RemoveLeftovers(ctx, dir); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, RecordFile), os.O_CREATE|os.O_EXCL|os.O_RDWR, 0o640)
	if err != nil {
		return nil, err
	}
	end, parentPipe, err := os.Pipe()
	cmd := exec.Command(program, CleanupCommand, dir)
	cmd.Stdin, cmd.ExtraFiles, cmd.SysProcAttr = end, []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
	if err = errors.Join(err, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), json.NewEncoder(lock).Encode(r)); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, end.Close(), parentPipe.Close(), lock.Close(), os.Remove(lock.Name()))
	}
	_ = end.Close() // the cleaner has its own
	return &cleaner{cmd, parentPipe, lock}, nil
}

func (r *cleaner) stop() {
	_, _ = r.cmd.Process.Kill(), r.cmd.Wait()
	_, _ = r.parentPipe.Close(), r.lock.Close()
}

// CleanUpAfter runs in the cleaner, and waits for the pipe to close. It inherits the open record, so the folder may be deleted meanwhile.
func CleanUpAfter(parentPipe io.Reader, dir string) error {
	_, _ = io.Copy(io.Discard, parentPipe)
	lock := os.NewFile(3, filepath.Join(dir, RecordFile))
	defer lock.Close() //nolint:errcheck // only read
	return removeRecorded(context.Background(), lock, dir)
}

// RemoveLeftovers removes what a grid in dir left in Docker, if anything. It waits for whoever is doing so already.
func RemoveLeftovers(ctx context.Context, dir string) error {
	lock, err := os.OpenFile(filepath.Join(dir, RecordFile), os.O_RDWR, 0) // NFS gives an exclusive lock only to a writer
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // only read
	if err := poll(ctx, func() (bool, error) {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	}); err != nil {
		return err
	}
	if _, err := os.Stat(lock.Name()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return removeRecorded(ctx, lock, dir)
}

func removeRecorded(ctx context.Context, f *os.File, dir string) error {
	var r record
	err := json.NewDecoder(io.NewSectionReader(f, 0, 1<<20)).Decode(&r)
	switch {
	case errors.Is(err, io.EOF): // nothing is made before the record is written
		return os.Remove(f.Name())
	case r.Format > recordFormat:
		return exit.Input(fmt.Errorf("%s has format %d, from a later gridrig", f.Name(), r.Format))
	case err != nil || !projectName.MatchString(r.Project):
		return exit.Input(fmt.Errorf("%s is damaged; see what is left with 'docker ps --all --filter name=gridrig-', and delete the file", f.Name()))
	}
	api, err := dial(ctx, r.Host)
	if err != nil {
		return err
	}
	return errors.Join(r.remove(ctx, api, dir), api.Close())
}
