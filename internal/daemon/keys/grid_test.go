package keys_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/membership"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/local"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/study/experiment"
	"github.com/gridrig/gridrig/lgm"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
	"github.com/gridrig/gridrig/sitemanager"
	"github.com/gridrig/gridrig/worker"
)

// TestMain lets the test's own binary stand for the daemons.
func TestMain(m *testing.M) {
	daemons := map[string]func([]string) int{"lgm": lgm.Main, "sitemanager": sitemanager.Main, "worker": worker.Main}
	if len(os.Args) > 1 && daemons[os.Args[1]] != nil {
		os.Exit(daemons[os.Args[1]](os.Args[2:]))
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, dir string, role keys.Role) *keys.Keys {
	k, err := keys.Load(dir, role)
	check(t, err)
	return k
}

func parseScenario(t *testing.T, text string) *scenario.Scenario {
	sc, err := scenario.Parse("closed.yaml", []byte(text), "", []string{"emulation.burn=0"})
	check(t, err)
	return sc
}

func awaitLog(t *testing.T, path, want string) {
	t.Helper()
	var log []byte
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if log, _ = os.ReadFile(path); bytes.Contains(log, []byte(want)) {
			return
		}
	}
	t.Fatalf("%s never said %q:\n%s", path, want, log)
}

// byHand starts a daemon, and returns it with its log.
func byHand(t *testing.T, args ...string) (*exec.Cmd, string) {
	log, err := os.Create(filepath.Join(t.TempDir(), args[0]+".log"))
	check(t, err)
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Stderr = log
	check(t, errors.Join(cmd.Start(), log.Close()))
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd, log.Name()
}

// closedGrid is a running grid with keys, and two other sets of keys to try on it.
type closedGrid struct {
	own, other, expired, out string
	*cluster.Cluster
	nodes []cluster.Node // the LGM, the site manager, the worker
}

func (g *closedGrid) log(n cluster.Node) string {
	return filepath.Join(g.out, "logs", strings.ReplaceAll(n.Name, "/", "-")+".log")
}

func TestEveryPortRefusesStrangersAndTheGridCarriesOn(t *testing.T) {
	t.Setenv("GRIDRIG_LOG_LEVEL", "debug")
	g := &closedGrid{own: keys.NewGrid(t, time.Hour), other: keys.NewGrid(t, time.Hour), expired: keys.NewGrid(t, -time.Hour), out: t.TempDir()}
	sc, w, err := experiment.Prepare(t.Context(), parseScenario(t, "grid: {sites: [{name: site1, pes: [{mips: 1000}]}]}\nworkload: {rate: 1, jobs: 1, length: {mean: 1}}"))
	check(t, err)
	// With a supervisor named, a grid takes in nodes started by hand.
	options := cluster.Options{Dir: g.out, Keys: g.own, Supervisor: filepath.Join(g.out, "none"), Warn: func(s string) { t.Error(s) }}
	g.Cluster, _, err = cluster.Start(t.Context(), experiment.Layout(sc, w), local.New, options)
	check(t, err)
	defer func() { check(t, g.Close()) }()
	check(t, g.Publish())
	check(t, json.Unmarshal(keys.Read(g.out, cluster.NodesFile), &g.nodes))

	for _, n := range g.nodes {
		g.tryGRPC(t, n)
		g.tryHTTP(t, n)
	}
	g.tryGossip(t, g.nodes[0], "")
	g.tryGossip(t, g.nodes[1], "site1")
	g.tryJoining(t)

	var record grid.Record
	err = g.LGMs[0].Run(t.Context(), client.Batch{
		Job: grid.JobSpec{MI: 1}, Count: 1, OnRecord: func(r *grid.Record) { record = *r }, OnDelay: func(s string) { t.Error(s) },
	})
	if err != nil || record.Status != grid.Done {
		t.Errorf("%+v, %v", record, err)
	}
	state, err := g.LGMs[0].Describe(t.Context())
	check(t, err)
	if pes := state.Sites[0].Pes; len(state.Sites) != 1 || len(pes) != 2 || pes[0].Pe.Name != "site1/guest" {
		t.Errorf("the grid is now %v", state.Sites)
	}
	wantNoSecrets(t, g.out, g.own)
	wantNoSecrets(t, g.out, g.other)
}

func (g *closedGrid) tryGRPC(t *testing.T, n cluster.Node) {
	own := load(t, g.own, keys.Worker)
	for _, c := range []struct {
		keys         *keys.Keys
		told, logged string
	}{
		{nil, "give --keys", "it came without keys"},
		{load(t, g.other, keys.Client), "not from this grid's authority", "another grid's"},
		{load(t, g.other, keys.Client).Trusting(own), "Unavailable", "unknown authority"},
		{keys.Unchecked(keys.Client.File(g.expired)).Trusting(own), "Unavailable", "certificate has expired"},
		{own, "the role worker may not call", "the role worker may not call"},
	} {
		keys.WantError(t, keys.Call(t.Context(), keys.Dial(t, n.GRPC, c.keys, n.Role), "Control/Cause", &pb.Up{}), c.told)
		awaitLog(t, g.log(n), c.logged)
	}
	_, err := cluster.Call(t.Context(), n.GRPC, keys.Unchecked(keys.Client.File(g.expired)), &pb.Fault{Verb: string(grid.Partition)})
	keys.WantError(t, err, "expired at") // and is not taken for a fault done to a dead node
	for dir, healthy := range map[string]bool{g.own: true, g.other: false} {
		if cmd, _ := byHand(t, string(n.Role), "health", "--listen", n.GRPC, "--keys", dir); (cmd.Wait() == nil) != healthy {
			t.Errorf("the health check of %s: %v", n.Name, cmd.ProcessState)
		}
	}
}

func (g *closedGrid) tryHTTP(t *testing.T, n cluster.Node) {
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(keys.Read(g.own, keys.AuthorityFile))
	if n.Role != cluster.LGM {
		config.ServerName = keys.NodeName
	}
	browser := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	for _, c := range []struct{ scheme, path, dir, want string }{
		{"http", "/metrics", g.own, "400 Client sent an HTTP request to an HTTPS server"},
		{"https", "/healthz", "", "200 ok"},
		{"https", "/metrics", "", `401 {"error":"the token is missing`},
		{"https", "/", g.other, `401 {"error":"the token is not this grid's`},
		{"https", "/nowhere", g.own, "404"},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.scheme+"://"+n.HTTP+c.path, nil)
		check(t, err)
		if c.dir != "" {
			request.SetBasicAuth("", string(keys.Read(c.dir, keys.TokenFile)))
		}
		answer, err := browser.Do(request)
		check(t, err)
		body, _ := io.ReadAll(answer.Body) // a refusal may end in a reset
		check(t, answer.Body.Close())
		if got := fmt.Sprintf("%d %s", answer.StatusCode, body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s of %s: %s, want %s", c.path, n.Name, got, c.want)
		}
	}
}

func (g *closedGrid) tryGossip(t *testing.T, n cluster.Node, site string) {
	conn := keys.Dial(t, n.GRPC, load(t, g.own, keys.Worker), n.Role)
	manager, err := pb.NewManagerClient(conn).Introduce(t.Context(), &pb.IntroduceRequest{Grid: "gridrig"})
	check(t, err)
	loopback := netip.MustParseAddr("127.0.0.1")
	join := func(key []byte) error {
		pool, err := membership.Open(membership.Config{
			Label: "gridrig/" + site, Self: membership.Member{Name: "visitor"}, Bind: netip.AddrPortFrom(loopback, 0), Advertise: loopback,
			Key: key, Refused: func(string, error) {}, Timing: grid.WAN(), Gate: &stream.Gate{}, Log: zap.NewNop(),
		})
		check(t, err)
		defer pool.Close()
		return pool.Join(netip.AddrPortFrom(loopback, uint16(manager.GossipPort)))
	}
	keys.WantError(t, join(nil), "encryption is not configured")
	awaitLog(t, g.log(n), "remote state is not encrypted")
	keys.WantError(t, join(load(t, g.other, keys.SiteManager).GossipKey(site)), "could decrypt")
	awaitLog(t, g.log(n), "could decrypt")
	if err := join(load(t, g.own, keys.Worker).GossipKey("site1")); (err == nil) != (site != "") {
		t.Errorf("a worker's key in the pool of %s: %v", n.Name, err)
	}
}

func (g *closedGrid) tryJoining(t *testing.T) {
	for want, args := range map[string][]string{
		"give --keys":                    {"--name=keyless"},
		"not from this grid's authority": {"--name=stranger", "--keys", g.other},
		"\tattached":                     {"--name=guest", "--keys", keys.Worker.File(g.own)},
	} {
		_, log := byHand(t, append([]string{"worker", "--mips=1000", "--burn=0", "--join", g.nodes[1].GRPC}, args...)...)
		awaitLog(t, log, want)
	}
	awaitLog(t, g.log(g.nodes[0]), "site1/guest")
}

func TestADaemonRefusesToStart(t *testing.T) {
	own, expired := keys.NewGrid(t, time.Hour), keys.NewGrid(t, -time.Hour)
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"--listen=0.0.0.0:0"}, `--listen "0.0.0.0:0" is beyond loopback`},
		{[]string{"--http=:0"}, `--http ":0" is beyond loopback`},
		{[]string{"--keys", expired}, "expired at"},
		{[]string{"--keys", keys.Worker.File(own)}, "keys of the role worker; give lgm.pem"},
	} {
		cmd, log := byHand(t, append([]string{"lgm", "--journal=off", "--listen=127.0.0.1:0", "--http="}, c.args...)...)
		awaitLog(t, log, c.want)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exit.BadInput {
			t.Errorf("%v: %v", c.args, err)
		}
	}
}

func TestARunWithKeysLeavesNoSecretInItsResults(t *testing.T) {
	t.Setenv("GRIDRIG_LOG_LEVEL", "debug")
	dir, out := keys.NewGrid(t, time.Hour), t.TempDir()
	summary, err := experiment.Real(t.Context(), parseScenario(t, `
grid:
  lgms:
    - {name: east, sites: [{name: site1, pes: [{mips: 1000}]}]}
    - {name: west, sites: [{name: site2, pes: [{mips: 1000}]}]}
workload: {rate: 200, jobs: 100, length: {mean: 1}}
faults: [{at: 100ms, do: slow, node: site1/pe1, factor: 2}]
`), experiment.Options{Dir: out}, experiment.RealOptions{Cluster: cluster.Options{Keys: dir}})
	check(t, err)
	if summary.Jobs.Done != 100 || !bytes.Contains(keys.Read(out, "jobs.csv"), []byte("site2")) || !bytes.Contains(keys.Read(out, "events.csv"), []byte("changed")) {
		t.Errorf("%+v\n%s", summary.Jobs, keys.Read(out, "events.csv"))
	}
	wantNoSecrets(t, out, dir)
}

func wantNoSecrets(t *testing.T, out, dir string) {
	secrets := strings.Fields(string(keys.Read(dir, keys.TokenFile)) + string(keys.Read(dir, keys.MetricsTokenFile)))
	for _, role := range keys.Roles() {
		_, private, _ := strings.Cut(string(keys.Read(dir, role.File(""))), "BEGIN PRIVATE KEY-----\n")
		secrets = append(secrets, strings.Fields(private)[1])
	}
	for _, site := range []string{"", "site1"} {
		key := load(t, dir, keys.SiteManager).GossipKey(site)
		secrets = append(secrets, string(key), hex.EncodeToString(key), base64.StdEncoding.EncodeToString(key), fmt.Sprintf("%d", key))
	}
	check(t, filepath.WalkDir(out, func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		text, err := os.ReadFile(path)
		for i, secret := range secrets {
			if bytes.Contains(text, []byte(secret)) {
				t.Errorf("%s holds secret %d", path, i)
			}
		}
		return err
	}))
}
