package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/docker"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const (
	// stateFile marks a grid's folder. The supervisor holds a lock on it, and the
	// kernel names the holder, so a process id that has been reused is never signalled.
	stateFile   = "up.json"
	stateFormat = 1
)

type state struct {
	Format int    `json:"format"`
	Socket string `json:"socket"`
}

// PrepareDir creates a grid's folder. The folder of a grid that is down may be used
// again, and the new grid then resumes the jobs in its journal.
func PrepareDir(dir string) error {
	_, pid, err := readState(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return outfile.PrepareDir(dir)
	case pid != 0:
		return exit.Input(fmt.Errorf("a grid is already up in %s; stop it with 'gridrig down %[1]s', or give another --out", dir))
	}
	return err
}

func lockDir(dir, socket string) (release func(), err error) {
	f, err := os.OpenFile(filepath.Join(dir, stateFile), os.O_CREATE|os.O_WRONLY, 0o640)
	if err != nil {
		return nil, err
	}
	if err = unix.FcntlFlock(f.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		err = fmt.Errorf("a grid is already up in %s", dir)
	} else if err = f.Truncate(0); err == nil {
		err = json.NewEncoder(f).Encode(state{stateFormat, socket})
	}
	release = func() { _ = f.Close() }
	if err != nil {
		release()
	}
	return release, err
}

// readState reads a folder's state, and the id of its supervisor if that is running.
// The supervisor itself must not call it: closing the file would drop its lock.
func readState(dir string) (s state, pid int, err error) {
	f, err := os.Open(filepath.Join(dir, stateFile))
	if err != nil {
		return s, 0, exit.Input(fmt.Errorf("%s is not the folder of a 'gridrig up': %w", dir, err))
	}
	defer f.Close() //nolint:errcheck // only read
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock); err != nil {
		return s, 0, fmt.Errorf("%s: %w", f.Name(), err)
	}
	if lock.Type != unix.F_UNLCK {
		if pid = int(lock.Pid); pid <= 0 {
			return s, 0, fmt.Errorf("the grid in %s was started on another host or in another container", dir)
		}
	}
	if json.NewDecoder(f).Decode(&s) == nil && s.Format > stateFormat {
		return s, 0, exit.Input(fmt.Errorf("%s has format %d, from a later gridrig", f.Name(), s.Format))
	}
	return s, pid, nil
}

// Down stops the grid in dir and clears up, also after a crash. It reports whether the grid was up.
func Down(ctx context.Context, dir string) (bool, error) {
	const stopTimeout = time.Minute // enough to remove containers
	s, pid, err := readState(dir)
	if _, none := os.Stat(filepath.Join(dir, docker.RecordFile)); none == nil && errors.Is(err, fs.ErrNotExist) {
		return false, docker.RemoveLeftovers(ctx, dir) // the containers of a run
	}
	wasUp := pid != 0
	if wasUp {
		_, _ = syscall.Kill(pid, syscall.SIGTERM), syscall.Kill(pid, syscall.SIGCONT) // it may just have ended
	}
	for began := time.Now(); pid != 0 && ctx.Err() == nil; _, pid, err = readState(dir) {
		if time.Since(began) > stopTimeout {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		time.Sleep(20 * time.Millisecond)
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return wasUp, err
	}
	if info, err := os.Lstat(s.Socket); err == nil && info.Mode().Type() == fs.ModeSocket {
		_, _ = os.Remove(s.Socket), os.Remove(filepath.Dir(s.Socket)) // left by a crash, and harmless
	}
	return wasUp, errors.Join(docker.RemoveLeftovers(ctx, dir), os.RemoveAll(filepath.Join(dir, cluster.NodesFile)))
}

func running(dir string) (state, error) {
	s, pid, err := readState(dir)
	if err == nil && pid == 0 {
		err = fmt.Errorf("the grid in %s is down", dir)
	}
	return s, err
}

// Nodes lists the processes of the grid that is up in dir.
func Nodes(dir string) ([]cluster.Node, error) {
	if _, err := running(dir); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(dir, cluster.NodesFile))
	if err != nil {
		return nil, err
	}
	var nodes []cluster.Node
	return nodes, json.Unmarshal(data, &nodes)
}

// Cause does a fault to the grid that is up in dir, and returns the nodes that it changed.
func Cause(ctx context.Context, dir string, f grid.Fault) ([]string, error) {
	s, err := running(dir)
	if err != nil {
		return nil, err
	}
	conn, err := stream.Dial(s.Socket)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // the call has been answered
	caused, err := pb.NewControlClient(conn).Cause(ctx, wire.Fault(f))
	return caused.GetNodes(), client.Refusal(err)
}
