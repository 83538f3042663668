package replay

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// node is an LGM, a site or a PE in the replay.
type node struct {
	fault.State
	cut     bool // as Cut, but until its streams carry messages again
	cutAt   float64
	network network

	// An LGM:
	policy      *policy.Settings
	window      window
	unreachable bool
	outages     []float64 // when it went down, as far as that may bear on jobs to come
	sendFree    float64

	// A site:
	link     grid.Link
	down, up float64 // when the last transfer in each direction ends
	hidden   float64 // until when it may have work that the records do not place

	// A PE:
	server   *server
	packed   bool // it shares its worker
	scripted bool // its changes of speed are on record as faults, which its announcements only follow
}

func (r *Replay) node(name string) *node {
	n := r.nodes[name]
	if n == nil {
		n = &node{hidden: math.Inf(-1)}
		r.nodes[name] = n
	}
	return n
}

// lgm also knows an LGM that the scenario does not list.
func (r *Replay) lgm(name string) *node {
	n := r.node(name)
	n.policy = cmp.Or(n.policy, &r.scenario.Policy)
	return n
}

func (r *Replay) addSite(site grid.Site) {
	n := r.node(site.Name)
	n.link = site.Link
	r.contends = r.contends || site.Link.Bandwidth > 0
	for process := range slices.Chunk(site.PEs, r.scenario.Emulation.PEsPerWorker) {
		for _, spec := range process {
			pe := r.node(spec.Name)
			pe.becomePE(spec.MIPS)
			pe.packed = len(process) > 1
		}
	}
}

// carry returns when bytes that were ready at the given time reach the far end of the site's link.
// Transfers in one direction, whose last ends at free, follow each other.
func (n *node) carry(free *float64, ready float64, bytes int64) float64 {
	if *free = max(*free, ready); n.link.Bandwidth > 0 {
		*free += float64(bytes) / n.link.Bandwidth
	}
	return *free + n.link.Latency
}

func (n *node) becomePE(mips float64) { n.server = &server{mips: mips, slowdown: 1} }

// apply lets an event take effect. A death needs little: what it cost is in the attempts that it caused.
func (r *Replay) apply(n *node, e grid.Event) {
	switch e.Kind {
	case grid.Unreachable:
		n.unreachable = true
		if !n.Silent() {
			n.sendFree = 0
		}
	case grid.Reachable:
		n.unreachable = false
		r.resume()
	case grid.Joined, grid.Changed:
		n.down, n.up = 0, 0 // a new stream has an empty link
		if e.Kind == grid.Joined {
			clear(n.network.last[:])
		}
		if !n.scripted && e.Value > 0 && n.server != nil {
			r.slow(n, n.server.mips/e.Value)
		}
	case string(grid.SetPolicy):
		if changed, err := r.lgm(e.Node).policy.After(e); err == nil { // or else the summary has a note of it
			n.policy = &changed
			r.changeDiscipline(n)
		}
	default:
		r.applyFault(n, e)
	}
}

func (r *Replay) applyFault(n *node, e grid.Event) {
	silent := n.Silent()
	action, _ := n.Do(grid.Verb(e.Kind))
	if n.Restart { // no event marks the end of a leave
		n.State, action = n.Exit()
	}
	r.adjust(n, func(s *server) { s.frozen = n.Frozen })
	if !n.Degraded {
		r.restore(n)
	}
	switch action {
	case fault.Degrade:
		r.degrade(n, e)
	case fault.Resume:
		r.resume()
	case fault.Disconnect:
		n.cutAt, n.cut = r.now, true
	case fault.Reconnect:
		r.heal(n, e.Lag() > 0)
	case fault.Terminate, fault.Boot:
		if n.sendFree, n.cut = 0, false; silent {
			r.resume()
		}
		r.slow(n, 1)
	case fault.SetSpeed:
		r.slow(n, e.Value)
	default:
	}
}

// heal ends a partition. If the network was really down, and the streams have outlived
// that, they wait for TCP to send again, which it puts off by as long as it has failed.
func (r *Replay) heal(n *node, wasDown bool) {
	cutAt := n.cutAt
	wait := min(r.now-cutAt, cutAt+r.timeout-r.now)
	end := func() {
		if n.cut && n.cutAt == cutAt {
			n.cut = false
			r.resume()
		}
	}
	if wasDown && wait > 0 {
		r.at(r.now+wait, faultRank, end)
	} else {
		end()
	}
}

// resume follows the end of a pause, and gives every message that is held up another try.
func (r *Replay) resume() {
	r.resumed = r.now
	paused, undelivered := r.paused, r.undelivered
	r.paused, r.undelivered = nil, nil
	r.start(undelivered)
	cancels := r.cancels
	r.cancels = nil
	for _, m := range cancels {
		r.cancel(m)
	}
	for _, m := range paused {
		if m.blocked() {
			r.paused = append(r.paused, m)
		} else {
			m.at = r.now
			r.schedule(m)
		}
	}
}
