package docker

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gridrig/gridrig/internal/engine/cluster"
)

// The two generations of Compose.
const (
	oldCompose     = "1.29"
	currentCompose = "current"
)

var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "gridrig-test"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir) //nolint:errcheck // a temporary folder
	m.Run()
}

var program = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binDir, "gridrig")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "../../../cmd/gridrig").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func lacking(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(what)
	}
	t.Skip(what)
}

// rig is a folder in which a user runs gridrig.
type rig struct {
	*testing.T
	dir, program string
	compose      []string
	env          []string
}

func newRig(t *testing.T, scenario string) *rig {
	t.Helper()
	if testing.Short() {
		t.Skip("containers are slow")
	}
	api, err := connect(t.Context())
	if err != nil {
		lacking(t, err.Error())
	}
	check(t, api.Close())
	r := &rig{T: t, dir: t.TempDir(), env: os.Environ()}
	r.program, err = program()
	check(t, err)
	check(t, os.WriteFile(r.path("grid.yaml"), []byte(scenario), 0o600))
	t.Cleanup(func() {
		_ = r.command(r.program, "down", "out").Run() // only a test that failed leaves a grid up
		check(t, RemoveLeftovers(context.Background(), r.path("out")))
	})
	return r
}

// under picks a Compose. The current one is that of GRIDRIG_COMPOSE, or else Docker's own.
func (r *rig) under(generation string) *rig {
	r.Helper()
	r.compose = []string{"docker-compose"}
	if generation == oldCompose {
		r.env = append(r.env, ComposeVariable+"=docker-compose")
	} else if found, err := findCompose(r.Context()); err == nil {
		r.compose = found
	}
	version, err := r.command(append(r.compose, "version", "--short")...).Output()
	if err != nil || bytes.HasPrefix(version, []byte("1.")) != (generation == oldCompose) {
		lacking(r.T, "there is no Compose "+generation+"; docs/architecture.md says how to test with both")
	}
	return r
}

func (r *rig) path(names ...string) string { return filepath.Join(r.dir, filepath.Join(names...)) }

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r *rig) must(args ...string) string {
	r.Helper()
	var stderr bytes.Buffer
	cmd := r.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("%s: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (r *rig) gridrig(line string) {
	r.Helper()
	r.must(append([]string{r.program}, strings.Fields(line)...)...)
}

func (r *rig) read(names ...string) string {
	r.Helper()
	text, err := os.ReadFile(r.path(names...))
	check(r.T, err)
	return string(text)
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	if poll(ctx, func() (bool, error) { return done(), nil }) != nil {
		r.Fatal("waited in vain for", what)
	}
}

func (r *rig) exists(names ...string) bool {
	_, err := os.Stat(r.path(names...))
	return err == nil
}

// project waits for the grid in out to have one.
func (r *rig) project() string {
	r.Helper()
	var rec record
	r.await(RecordFile, func() bool {
		text, _ := os.ReadFile(r.path("out", RecordFile))
		return json.Unmarshal(text, &rec) == nil
	})
	return rec.Project
}

// node is a row of nodes.json, or empty.
func (r *rig) node(name string) cluster.Node {
	r.Helper()
	var nodes []cluster.Node
	check(r.T, json.Unmarshal([]byte(r.read("out", cluster.NodesFile)), &nodes))
	if i := slices.IndexFunc(nodes, func(n cluster.Node) bool { return n.Name == name }); i >= 0 {
		return nodes[i]
	}
	return cluster.Node{}
}

// wantGone looks by name, and not by the labels that the engine goes by.
func (r *rig) wantGone(project string) {
	r.Helper()
	for _, list := range []string{"ps --all", "network ls", "volume ls", "images", "service ls", "secret ls"} {
		out, _ := r.command(strings.Fields("docker " + list)...).Output() // the last two need a swarm
		if bytes.Contains(out, []byte(project)) {
			r.Errorf("docker %s still has %s:\n%s", list, project, out)
		}
	}
	if r.exists("out", RecordFile) {
		r.Errorf("%s is still there", RecordFile)
	}
}

// startRun starts `gridrig run`, and returns it with the function that waits for it.
func (r *rig) startRun(flags string) (*exec.Cmd, func() error) {
	r.Helper()
	var said bytes.Buffer
	cmd := r.command(append([]string{r.program, "run", "grid.yaml", "--out=out"}, strings.Fields(flags)...)...)
	cmd.Stderr = &said
	check(r.T, cmd.Start())
	wait := sync.OnceValue(cmd.Wait)
	r.Cleanup(func() {
		if _, _ = cmd.Process.Kill(), wait(); r.Failed() {
			r.Log(said.String())
		}
	})
	return cmd, wait
}
