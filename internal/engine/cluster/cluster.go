package cluster

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/base/program"
	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/client"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// NodesFile lists a real grid's processes.
const NodesFile = "nodes.json"

// Engine runs processes somewhere. A Cluster calls it from one goroutine at a time, but for Nodes.
type Engine interface {
	// Launch starts processes for the first time. Parents come before their children.
	Launch(ctx context.Context, processes []*Process) error
	// Observe corrects what is believed of a process, which may have ended or been changed from outside.
	Observe(ctx context.Context, p *Process, believed fault.State) (fault.State, error)
	// Do carries out a verb's action on a whole process, which leaves it in the next state.
	Do(ctx context.Context, p *Process, verb grid.Verb, action fault.Action, next fault.State) error
	// Ask has a process do a fault to itself, or to one of its PEs. One that is not running changes nothing.
	Ask(ctx context.Context, p *Process, f *pb.Fault) (bool, error)
	// Nodes lists the running processes. An LGM's addresses hold for the engine's life.
	Nodes() []Node
	// Check reports a process that has ended of its own accord.
	Check() error
	// Close stops everything, and leaves only logs behind.
	Close() error
}

// Keyed is an Engine that, given no keys, has made the grid some by the end of the first Launch.
type Keyed interface{ ClientKeys() *keys.Keys }

// Node is a row of nodes.json.
type Node struct {
	Name string   `json:"name"`
	Role Role     `json:"role"`
	PID  int      `json:"pid"`
	GRPC string   `json:"grpc"`
	HTTP string   `json:"http"`
	PEs  []string `json:"pes,omitempty"` // of a worker that runs several

	Container string `json:"container,omitempty"` // its id, if it is in one
}

// Node describes p, without its addresses.
func (p *Process) Node() Node {
	n := Node{Name: p.Name, Role: p.Role}
	if len(p.PEs) > 1 {
		for _, pe := range p.PEs {
			n.PEs = append(n.PEs, pe.Name)
		}
	}
	return n
}

// Options are what any engine is told.
type Options struct {
	Dir        string       // for logs/ and the journals
	Program    string       // the gridrig binary; this one if empty
	Supervisor string       // the socket of `gridrig up`, if that started the grid
	Listen     string       // the first LGM's gRPC address; any free loopback port if empty
	HTTP       string       // likewise its HTTP address
	Keys       string       // the folder of the grid's keys, if it has any
	Client     *keys.Keys   // the client's among them; set by Start
	Insecure   bool         // Listen and HTTP may be beyond loopback without keys
	Changed    func()       // to call when Nodes has changed; set by Start
	Warn       func(string) // to call with news for the user
}

// Maker makes an engine, which starts nothing until Launch.
type Maker func(*Layout, Options) (Engine, error)

// Cluster is a running grid.
type Cluster struct {
	LGMs []*client.LGM // in the scenario's order

	mu     sync.Mutex
	layout *Layout
	engine Engine
	byNode map[string]*Process
	closed bool

	dir       string
	listMu    sync.Mutex
	published bool
}

// Start brings a grid up, and returns what each LGM says once they know every PE.
func Start(ctx context.Context, layout *Layout, maker Maker, options Options) (*Cluster, []*pb.GridState, error) {
	c := &Cluster{layout: layout, byNode: map[string]*Process{}, dir: options.Dir}
	options.Changed = func() {
		if err := c.writeNodes(false); err != nil {
			options.Warn(err.Error())
		}
		go c.restartLeavers(context.WithoutCancel(ctx), options.Warn)
	}
	self, err := program.Self()
	if options.Program = cmp.Or(options.Program, self); options.Program == "" {
		return nil, nil, err
	}
	if options.Client, err = keys.LoadAll(options.Keys); err != nil {
		return nil, nil, exit.Input(err)
	}
	if c.engine, err = maker(layout, options); err != nil {
		return nil, nil, err
	}
	states, err := c.start(ctx, options.Client)
	if err != nil {
		_ = c.Close() // the first error says more
		return nil, nil, err
	}
	return c, states, nil
}

func (c *Cluster) start(ctx context.Context, k *keys.Keys) ([]*pb.GridState, error) {
	if err := c.launch(ctx, c.layout.Processes); err != nil {
		return nil, err
	}
	if keyed, ok := c.engine.(Keyed); ok {
		k = keyed.ClientKeys()
	}
	nodes := c.engine.Nodes()
	for _, lgm := range c.layout.Scenario.Grid.LGMs {
		i := slices.IndexFunc(nodes, func(n Node) bool { return n.Name == lgm.Name })
		if i < 0 {
			return nil, fmt.Errorf("%s did not stay up: %w", lgm.Name, c.engine.Check())
		}
		conn, err := client.Dial(nodes[i].GRPC, k)
		if err != nil {
			return nil, err
		}
		c.LGMs = append(c.LGMs, conn)
	}
	return c.awaitReady(ctx)
}

func (c *Cluster) launch(ctx context.Context, processes []*Process) error {
	for _, p := range processes {
		c.byNode[p.Name] = p
		for _, pe := range p.PEs {
			c.byNode[pe.Name] = p
		}
	}
	return c.engine.Launch(ctx, processes)
}

// awaitReady gives up only when nothing has changed for a minute.
func (c *Cluster) awaitReady(ctx context.Context) ([]*pb.GridState, error) {
	for lack, since := "", time.Now(); ; {
		states, now := c.checkReady(ctx)
		if now == "" {
			return states, nil
		}
		if err := c.engine.Check(); err != nil {
			return nil, err
		}
		if now != lack {
			lack, since = now, time.Now()
		} else if time.Since(since) > time.Minute {
			return nil, fmt.Errorf("the grid did not come up: %s; see %s", lack, filepath.Join(c.dir, "logs"))
		}
		if !pace.Sleep(ctx, 20*time.Millisecond) {
			return nil, fmt.Errorf("interrupted while the grid was starting: %w", ctx.Err())
		}
	}
}

// checkReady returns the LGMs' states, or else what the grid still lacks.
func (c *Cluster) checkReady(ctx context.Context) (states []*pb.GridState, lack string) {
	total := c.layout.Scenario.Grid.MIPS()
	for i, lgm := range c.layout.Scenario.Grid.LGMs {
		state, err := c.LGMs[i].Describe(ctx)
		if err != nil {
			return nil, err.Error()
		}
		missing := 0
		for _, site := range lgm.Sites {
			missing += len(site.PEs)
		}
		for _, site := range state.Sites {
			missing -= len(site.Pes)
		}
		if missing != 0 {
			return nil, fmt.Sprintf("%s is %d PEs short", lgm.Name, missing)
		}
		if !wire.SameMIPS(wire.GridMIPS(state), total) || len(state.Peers) != len(c.LGMs)-1 {
			return nil, lgm.Name + " has not heard the capacity of every other LGM"
		}
		states = append(states, state)
	}
	return states, ""
}

// Nodes lists the running processes.
func (c *Cluster) Nodes() []Node { return c.engine.Nodes() }

// InContainers reports whether the running nodes are. Causing a fault is then slow, so its exact time is not known.
func (c *Cluster) InContainers() bool {
	return slices.ContainsFunc(c.Nodes(), func(n Node) bool { return n.Container != "" })
}

// Publish writes nodes.json, which is kept current from then on.
func (c *Cluster) Publish() error { return c.writeNodes(true) }

func (c *Cluster) writeNodes(publish bool) error {
	c.listMu.Lock()
	defer c.listMu.Unlock()
	if c.published = c.published || publish; !c.published {
		return nil
	}
	return outfile.WriteJSON(filepath.Join(c.dir, NodesFile), append([]Node{}, c.engine.Nodes()...))
}

// Close stops every node. nodes.json stays as it last was.
func (c *Cluster) Close() error {
	c.listMu.Lock()
	c.published = false
	c.listMu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return c.engine.Close()
}

// Match lists the nodes that a name or a pattern such as site1/* stands for.
func (c *Cluster) Match(pattern string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for name := range c.byNode {
		if ok, _ := path.Match(pattern, name); ok { // a malformed pattern matches nothing
			names = append(names, name)
		}
	}
	slices.SortFunc(names, grid.CompareNames)
	return names
}

// FreeName is the first of site/pe1, site/pe2, ... that no PE has had.
func (c *Cluster) FreeName(site string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for n := 1; ; n++ {
		if name := site + "/pe" + strconv.Itoa(n); c.byNode[name] == nil {
			return name
		}
	}
}
