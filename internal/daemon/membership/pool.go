// Package membership says who belongs to a gossip pool: one pool for each site,
// and one for the LGMs and site managers.
package membership

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Member is what a node gossips of itself. Names are short enough for memberlist's 512 bytes.
type Member struct {
	Role    pb.Role `json:"role"`
	Name    string  `json:"name"`
	Address string  `json:"grpc"`
	Since   int64   `json:"since"`          // orders one node's entries, on its own clock
	HTTP    string  `json:"http,omitempty"` // an LGM's page

	Gossip netip.AddrPort `json:"-"` // memberlist carries this itself

	// An LGM's capacity.
	MIPS   float64 `json:"mips,omitempty"`
	Memory int64   `json:"memory,omitempty"`
}

// ID is the member's name in the pool. It is new each time a node enters one,
// so a node that restarts or moves never clashes with its own old entry.
func (m Member) ID() string { return fmt.Sprintf("%s#%x", m.Name, m.Since) }

// Config describes a node's place in a pool.
type Config struct {
	Label     string // keeps out other pools that reuse an address
	Self      Member
	Bind      netip.AddrPort
	Advertise netip.Addr
	Key       []byte                         // encrypts gossip, if not nil
	Refused   func(from string, cause error) // told of gossip under another key
	Timing    grid.Timing
	Gate      *stream.Gate
	Log       *zap.Logger
}

// Pool is one node's view of a pool.
type Pool struct {
	Config
	list      *memberlist.Memberlist
	transport *gatedTransport

	mu      sync.Mutex
	members map[string]Member
	changed chan struct{}
}

// Open starts a pool of one.
func Open(cfg Config) (*Pool, error) {
	cfg.Self.Since = time.Now().UnixNano()
	p := &Pool{Config: cfg, members: map[string]Member{}, changed: make(chan struct{})}
	logger := log.New(logWriter{cfg.Log, cfg.Refused}, "", 0)
	var err error
	if p.transport, err = listen(cfg.Bind, cfg.Gate, cfg.Timing.Timeout, logger); err != nil {
		return nil, fmt.Errorf("opening a gossip port: %w", err)
	}

	// Streams notice a death sooner than gossip could, so probes are rare, which keeps an idle node cheap.
	c := memberlist.DefaultLANConfig()
	c.ProbeInterval, c.ProbeTimeout, c.GossipInterval = 4*cfg.Timing.Timeout, cfg.Timing.Timeout, 2*cfg.Timing.Timeout
	c.TCPTimeout = cfg.Timing.Timeout
	c.SuspicionMaxTimeoutMult, c.AwarenessMaxMultiplier = 2, 3
	c.EnableCompression = false // setting it up costs more than it saves on packets this short
	c.Name, c.Label, c.SecretKey = cfg.Self.ID(), cfg.Label, cfg.Key
	c.AdvertiseAddr, c.AdvertisePort, c.BindPort = cfg.Advertise.String(), p.Port(), p.Port()
	c.Transport, c.Logger, c.Delegate, c.Events = p.transport, logger, hooks{p}, hooks{p}
	if p.list, err = memberlist.Create(c); err != nil {
		_ = p.transport.Shutdown()
		return nil, fmt.Errorf("starting gossip: %w", err)
	}
	return p, nil
}

// Port is where the pool listens, for TCP and UDP.
func (p *Pool) Port() int { return p.transport.GetAutoBindPort() }

// Join exchanges the whole state with the member at an address.
func (p *Pool) Join(address netip.AddrPort) error {
	if _, err := p.list.Join([]string{address.String()}); err != nil {
		return fmt.Errorf("joining the gossip pool at %v: %s", address, strings.Join(strings.Fields(err.Error()), " "))
	}
	return nil
}

// Reconcile corrects this node or the member at an address, if one wrongly counts the other as dead.
// The first exchange tells a node that it is counted as dead, and the second carries its refutation.
func (p *Pool) Reconcile(address netip.AddrPort) error {
	if err := p.Join(address); err != nil {
		return err
	}
	return p.Join(address)
}

// Leave tells the members at the addresses that this node has gone, so that they do not
// probe for it and then doubt their own health. It waits for at most a heartbeat. Only Close may follow.
func (p *Pool) Leave(ctx context.Context, addresses ...netip.AddrPort) {
	_ = p.list.Leave(time.Nanosecond) // this only marks the node; gossip would take seconds to say so
	ctx, cancel := context.WithTimeout(ctx, p.Timing.Heartbeat)
	defer cancel()
	told := make(chan bool, len(addresses))
	for _, address := range addresses {
		go func() { told <- p.Join(address) == nil }()
	}
	for range addresses {
		select {
		case <-told: // one that does not hear it finds out by probing
		case <-ctx.Done():
		}
	}
}

// Close stops gossiping. Unless Leave came first, the others find out by probing.
func (p *Pool) Close() { _ = p.list.Shutdown() }

// Announce gossips an LGM's capacity.
func (p *Pool) Announce(mips float64, memory int64) {
	p.mu.Lock()
	same := p.Self.MIPS == mips && p.Self.Memory == memory
	p.Self.MIPS, p.Self.Memory = mips, memory
	p.mu.Unlock()
	if !same {
		_ = p.list.UpdateNode(time.Millisecond) // only stops waiting; the news still spreads
	}
}

// ID is this node's name in the pool.
func (p *Pool) ID() string { return p.list.LocalNode().Name }

// HealthScore is 0 when gossip is well, and rises when this node's probes get no answer from anyone.
// Only an answered probe lowers memberlist's score, so for a node that is alone that is out of date.
func (p *Pool) HealthScore() int {
	if p.list.NumMembers() == 1 {
		return 0
	}
	return p.list.GetHealthScore()
}

// Member returns the member with this ID if it is in the pool, suspected or not.
func (p *Pool) Member(id string) (Member, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m, ok := p.members[id]
	return m, ok
}

// Entries returns, by name and newest first, every entry of the nodes that have the role.
// A node that has entered the pool again has several, until probes find the old ones dead.
func (p *Pool) Entries(role pb.Role) map[string][]Member {
	p.mu.Lock()
	defer p.mu.Unlock()
	entries := map[string][]Member{}
	for _, m := range p.members {
		if m.Role == role {
			entries[m.Name] = append(entries[m.Name], m)
		}
	}
	for _, list := range entries {
		slices.SortFunc(list, func(a, b Member) int { return cmp.Compare(b.Since, a.Since) })
	}
	return entries
}

// Members returns the latest entry of each node that has the role, by name.
func (p *Pool) Members(role pb.Role) map[string]Member {
	latest := map[string]Member{}
	for name, list := range p.Entries(role) {
		latest[name] = list[0]
	}
	return latest
}

// Changed is closed at the next join, leave or update.
func (p *Pool) Changed() <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.changed
}

// Await waits for a member to be in the pool. It reports false if ctx ends first.
func (p *Pool) Await(ctx context.Context, id string) (Member, bool) {
	for {
		changed := p.Changed()
		if m, ok := p.Member(id); ok {
			return m, true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return Member{}, false
		}
	}
}

// hooks run under memberlist's lock, so they only copy.
type hooks struct{ *Pool }

func (h hooks) NotifyJoin(n *memberlist.Node)   { h.note(n, true) }
func (h hooks) NotifyUpdate(n *memberlist.Node) { h.note(n, true) }
func (h hooks) NotifyLeave(n *memberlist.Node)  { h.note(n, false) }

func (h hooks) note(n *memberlist.Node, alive bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var m Member
	if alive && json.Unmarshal(n.Meta, &m) == nil {
		ip, _ := netip.AddrFromSlice(n.Addr)
		m.Gossip = netip.AddrPortFrom(ip.Unmap(), n.Port)
		h.members[n.Name] = m
	} else {
		delete(h.members, n.Name)
	}
	close(h.changed)
	h.changed = make(chan struct{})
}

func (h hooks) NodeMeta(int) []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	meta, _ := json.Marshal(h.Self) // plain fields, and capacities are finite
	return meta
}

func (hooks) NotifyMsg([]byte)                {}
func (hooks) GetBroadcasts(int, int) [][]byte { return nil }
func (hooks) LocalState(bool) []byte          { return nil }
func (hooks) MergeRemoteState([]byte, bool)   {}

// logWriter passes memberlist's lines to zap. Its complaints about dead members are routine here.
type logWriter struct {
	log     *zap.Logger
	refused func(from string, cause error)
}

// keyTrouble finds memberlist's complaints about keys. Each has a space, which no node's name has.
var keyTrouble = regexp.MustCompile(`Decrypt packet|encryption (is|version) |decrypt (the|empty) |small to decrypt`)

func (w logWriter) Write(line []byte) (int, error) {
	text := strings.TrimSpace(string(line))
	if keyTrouble.MatchString(text) {
		cause, from, _ := strings.Cut(text, " from=")
		w.refused(from, fmt.Errorf("its gossip key is missing or wrong: %s", cause))
	} else {
		w.log.Debug(text)
	}
	return len(line), nil
}
