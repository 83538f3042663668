package docker

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/output/result"
)

const small = `
grid: {sites: [{name: site1, pes: [{mips: 1000}]}]}
workload: {rate: 20, duration: forever, length: 5}
emulation: {burn: 0}
`

// The last job comes after the last fault, which brings back the PE that it needs.
const everyFault = `
grid: {sites: [{name: Zürich, pes: [{mips: 1000, count: 2}]}]}
workload: {rate: 20, duration: 9s, length: 5}
emulation: {burn: 0}
faults:
  - {at: 0.2s, do: add, node: site2, pes: [{mips: 500}]}
  - {at: 0.5s, do: slow, node: Zürich/pe1, factor: 2}
  - {at: 1s, do: leave, node: Zürich/pe2}
  - {at: 1.1s, do: start, node: Zürich/pe2}
  - {at: 1.5s, do: freeze, node: Zürich/pe1}
  - {at: 2s, do: thaw, node: Zürich/pe1}
  - {at: 2.2s, do: degrade, node: Zürich, delay: 10ms}
  - {at: 2.5s, do: partition, node: Zürich}
  - {at: 3s, do: heal, node: Zürich}
  - {at: 3.5s, do: kill, node: Zürich/pe1}
  - {at: 4s, do: kill, node: lgm}
  - {at: 4.5s, do: start, node: lgm}
`

func (r *rig) runEveryFault(flags string) {
	_, wait := r.startRun(flags)
	project := r.project()
	check(r.T, wait())
	r.wantGone(project)

	summary, err := result.Load(r.path("out"))
	check(r.T, err)
	if jobs := summary.Jobs; jobs.Done != jobs.Submitted || jobs.Done < 100 {
		r.Errorf("jobs: %+v", jobs)
	}
	seen := map[string]bool{}
	for e, err := range result.Events(r.path("out")) {
		check(r.T, err)
		seen[e.Kind], seen[e.Node+" "+e.Kind] = true, true
		if e.Kind == string(grid.Kill) && e.Lag() <= 0 {
			r.Errorf("%+v does not say how long it took", e)
		}
	}
	for _, verb := range grid.Verbs() {
		if !seen[string(verb)] {
			r.Errorf("there is no %s in:\n%s", verb, r.read("out", result.EventsFile))
		}
	}
	for service, words := range map[string][]string{
		"z-rich": {`left	{"node": "Zürich/pe2"`, `changed	{"node": "Zürich/pe1", "mips": 500`, `dead	{"node": "Zürich/pe1"`},
		"lgm":    {"listening", "joined"},
	} {
		for _, word := range words {
			if log := r.read("out", "logs", service+".log"); !strings.Contains(log, word) {
				r.Errorf("the log of %s lacks %q:\n%s", service, word, log)
			}
		}
	}
}

func TestEveryFaultUnderCompose(t *testing.T) {
	t.Parallel()
	newRig(t, everyFault).under(currentCompose).runEveryFault("--engine=compose")
}

// It makes a swarm of this host only in CI, and uses none that has other hosts. It runs
// alone, since leaving a swarm takes containers off the networks that docker-compose 1.29 made.
func TestEveryFaultOnASwarm(t *testing.T) {
	r := newRig(t, everyFault)
	switch hosts := r.must("docker", "info", "--format={{.Swarm.Nodes}}"); {
	case hosts == "0" && os.Getenv("CI") == "true":
		hadBridge := r.command("docker", "network", "inspect", "docker_gwbridge").Run() == nil
		r.must("docker", "swarm", "init", "--advertise-addr=127.0.0.1", "--listen-addr=127.0.0.1")
		t.Cleanup(func() {
			if r.must("docker", "swarm", "leave", "--force"); !hadBridge {
				r.must("docker", "network", "rm", "docker_gwbridge")
			}
		})
	case hosts != "1":
		t.Skip("this host is not a swarm of one")
	}
	r.runEveryFault("--engine=swarm")
}

func TestNothingOutlivesARun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		signal syscall.Signal
		after  string
	}{
		"Ctrl-C":                {syscall.SIGINT, cluster.NodesFile},
		"killed while starting": {syscall.SIGKILL, "docker-compose.yml"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, small).under(oldCompose)
			cmd, wait := r.startRun("--engine=compose")
			project := r.project()
			r.await(c.after, func() bool { return r.exists("out", c.after) })
			check(t, cmd.Process.Signal(c.signal))
			if err := wait(); c.signal == syscall.SIGKILL {
				r.await("the cleaner", func() bool { return !r.exists("out", RecordFile) })
			} else if err != nil || !r.exists("out", "summary.json") {
				t.Errorf("the run left no results: %v", err)
			}
			r.wantGone(project)
		})
	}
}

func TestAGridWithKeysThatStaysUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, small).under(oldCompose)
	r.gridrig("keys keys")
	r.gridrig("up grid.yaml --engine=compose --keys=keys --out=out")
	project := r.project()
	status := func() string {
		out, _ := r.command(r.program, "status", "--dir=out", "--keys=keys", "--json").Output() // it fails while the LGM is away
		return string(out)
	}
	address := func(node string) string {
		return r.must("docker", "inspect", "--format", fmt.Sprintf(`{{(index .NetworkSettings.Networks "%s_grid").IPAddress}}`, project), r.node(node).Container)
	}
	awaitPEs := func(names ...string) {
		r.Helper()
		for _, name := range names {
			r.await(name, func() bool { return strings.Contains(status(), strconv.Quote(name)) })
		}
	}

	// While a node is away, a new one takes its address.
	for i, c := range [][3]string{{"lgm", "partition", "heal"}, {"site1", "kill", "start"}, {"site1/pe1", "partition", "heal"}} {
		old, added := address(c[0]), fmt.Sprint("site1/new", i)
		r.gridrig("node --dir=out " + c[1] + " " + c[0])
		r.await("the loss", func() bool {
			return !strings.Contains(status(), `"site1/pe1"`) && (c[1] != "kill" || r.node(c[0]).Name == "")
		})
		r.gridrig("node --dir=out add " + added + " --mips=1000")
		r.await(added, func() bool { return r.node(added).Name != "" })
		r.gridrig("node --dir=out " + c[2] + " " + c[0])
		awaitPEs("site1/pe1", added)
		if address(c[0]) == old {
			t.Errorf("%s is back at %s, so nothing was shown", c[0], old)
		}
	}

	// The page's faults come through a tunnel, which the LGM's partition broke.
	r.await("a fault from the page", func() bool {
		out, _ := r.command("curl", "-s", "--cacert", "keys/authority.crt", "-H", "Authorization: Bearer "+strings.TrimSpace(r.read("keys", "token")),
			"https://"+r.node("lgm").HTTP+"/api/v1/faults", "-d", `{"do": "slow", "node": "site1/new0", "factor": 2}`).Output()
		return strings.Contains(string(out), `"nodes"`)
	})

	// A worker started by hand is not the engine's to remove, and must not keep it from clearing up.
	image := "gridrig-guest-" + project[len(project)-4:]
	r.must("docker", "tag", project, image)
	t.Cleanup(func() { r.must("docker", "rmi", image) })
	guest := r.must("docker", "run", "--detach", "--pull=never", "--network="+project+"_grid", "--dns=127.0.0.1",
		fmt.Sprint("--user=", os.Getuid()), "--volume="+r.path("keys", "worker.pem")+":/worker.pem:ro", image,
		"gridrig", "worker", "--name=guest", "--join=site1:7710", "--listen=0.0.0.0:7720", "--keys=/worker.pem", "--burn=0")
	t.Cleanup(func() { r.must("docker", "rm", "--force", guest) })
	awaitPEs("site1/guest")
	r.gridrig("submit --dir=out --keys=keys --count=20 --user=in-the-journal")

	// With the supervisor and its cleaner both gone, it falls to `down`.
	var pids []string
	for line := range strings.Lines(r.must("ps", "-eo", "pid=,ppid=,args=")) {
		if strings.Contains(line, CleanupCommand+" "+r.path("out")) {
			pids = strings.Fields(line)[:2]
		}
	}
	for _, word := range pids {
		pid, err := strconv.Atoi(word)
		check(t, err)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	r.gridrig("down out")
	r.wantGone(project)
	if len(pids) != 2 || !strings.Contains(r.read("out", "lgm.journal"), "in-the-journal") {
		t.Errorf("after the end of %v, the journal was not kept", pids)
	}
}

func TestBothComposesReadNamesAsText(t *testing.T) {
	for _, generation := range []string{oldCompose, currentCompose} {
		r := newRig(t, `
name: $UNSET
grid: {sites: [{name: "no", pes: [{name: ä, mips: 1}]}, {name: "NO", pes: [{name: "1e3", mips: 1}]}]}
workload: {rate: 1, jobs: 1, length: 1}
policy: {grid: external, address: "$UNSET:1"}`).under(generation)
		r.gridrig("export compose grid.yaml --out=docker-compose.yml")
		config := r.must(append(r.compose, "--project-name=test", "config")...)
		for _, want := range []string{"--name=no\n", "--name=NO\n", "--name=ä", "--name=1e3", "--join=no-2:7710", "UNSET:1"} {
			if !strings.Contains(config, want) {
				t.Errorf("Compose %s has no %q in:\n%s", generation, want, config)
			}
		}
	}
}

func TestWithoutDockerThereIsOneSentence(t *testing.T) {
	dir := t.TempDir()
	try := func(want string) {
		t.Helper()
		if _, err := connect(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(dir, "s"))
	try("there is no docker command")
	check(t, os.WriteFile(filepath.Join(dir, "docker"), nil, 0o700))
	try("no Docker daemon answers")
	if os.Getuid() != 0 {
		socket, err := net.Listen("unix", filepath.Join(dir, "s"))
		check(t, err)
		check(t, os.Chmod(filepath.Join(dir, "s"), 0))
		try("you may not use")
		check(t, socket.Close())
	}
	t.Setenv("DOCKER_HOST", "tcp://127.0.0.1:1")
	try("not on a local socket")
}

func TestADamagedRecordRemovesNothing(t *testing.T) {
	for text, want := range map[string]string{`{"format": 1, "project": "mine"}`: "damaged", `{"form`: "damaged", `{"format": 2}`: "later gridrig"} {
		dir := t.TempDir()
		check(t, os.WriteFile(filepath.Join(dir, RecordFile), []byte(text), 0o600))
		if err := RemoveLeftovers(t.Context(), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
