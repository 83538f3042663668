package dispatch

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/routing"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// Child is one stream's worth of a site, a PE or a peer LGM. A node that comes
// back is a new Child. Hosts only read the embedded view.
type Child struct {
	policy.Child
	Port int // the host's own number for it

	kind          childKind
	leaving, gone bool
	backingOff    bool // a peer that has just refused work
	changed       bool // it is in Manager.changed
	partOut       bool // its part of gang has not come back

	first, last *flight // oldest first
	taken       uint64
	peLoads     []*peLoad // beside PEs; nil for one that no job has been pinned to
	gang        *flight   // the rigid job that has this PE
	checked     uint64    // the last of Manager.checks to name it
	steals      []stealRequest

	place    int              // in Manager.children
	alone    [1]*policy.Child // its own view, as an attempt lists its children
	*distant                  // nil for a PE
}

// distant is the state of a child that is reached over a link: a site or a peer.
type distant struct {
	down, up grid.Lane
	held     map[grid.Ref]string // why a site holds each of these, as it last said

	hasPolicy bool
	lengths   routing.Quantiles
	offered   float64
}

type childKind uint8

const (
	siteChild childKind = iota
	peChild
	peerChild
)

// Taken counts the child's results that have been dealt with, and so may be acknowledged.
func (c *Child) Taken() uint64 { return c.taken }

// IsPeer reports whether the child is another LGM.
func (c *Child) IsPeer() bool { return c.kind == peerChild }

// Leaving reports whether the child has said that it is going.
func (c *Child) Leaving() bool { return c.leaving }

// peLoad is the work known to be at one PE.
type peLoad struct {
	jobs, groups               int
	mi                         float64
	seconds                    float64 // at the PE's first speed
	since                      float64 // when the oldest of it began
	recentBusy, recentPromised float64 // recent service times, and what the announced speed promised

	// Under processor sharing: the service that a job would have had by shareAt, had it always been there.
	share, shareAt float64
}

func (c *Child) loadOf(pe int) *peLoad {
	if c.peLoads[pe] == nil {
		c.peLoads[pe] = &peLoad{}
	}
	return c.peLoads[pe]
}

// advanceShare brings share up to the present, and returns it.
func (l *peLoad) advanceShare(now float64) float64 {
	if l.jobs > 0 {
		l.share += (now - l.shareAt) / float64(l.jobs)
	}
	l.shareAt = now
	return l.share
}

// AttachSite admits a site. It gets work once Change has told of its PEs.
func (m *Manager) AttachSite(now float64, name string, link grid.Link) *Child {
	m.event(now, name, grid.Joined, "", 0)
	c := m.attach(newDistant(link), name, siteChild)
	m.sendPolicy(c, 0, m.cfg.Policy.Lengths)
	return c
}

// AttachPE admits a PE to a site.
func (m *Manager) AttachPE(now float64, pe grid.PE) *Child {
	// One allocation keeps together all that each job reads.
	all := new(struct {
		Child
		pes   [1]grid.PE
		loads [1]*peLoad
		load  peLoad
	})
	all.PEs, all.peLoads = all.pes[:0], all.loads[:0]
	c := m.attach(&all.Child, pe.Name, peChild)
	m.sendDiscipline(c)
	m.Change(now, c, grid.Change{Kind: grid.Joined, PE: pe})
	all.loads[0] = cmp.Or(all.loads[0], &all.load)
	return c
}

// AttachPeer admits another LGM. It gets work once SetPeer has told of its capacity.
func (m *Manager) AttachPeer(name string, latency float64) *Child {
	return m.attach(newDistant(grid.Link{Latency: latency}), name, peerChild)
}

func newDistant(link grid.Link) *Child {
	lane := grid.Lane{Link: link, Free: math.Inf(-1)}
	return &Child{Child: policy.Child{Link: link}, distant: &distant{down: lane, up: lane}}
}

func (m *Manager) attach(c *Child, name string, kind childKind) *Child {
	c.Name, c.Index, c.kind, c.place, c.alone[0] = name, -1, kind, len(m.children), &c.Child
	m.children = append(m.children, c)
	m.named[name] = c
	return c
}

// SetPeer records another LGM's summed MIPS and largest memory. One that is leaving has none.
func (m *Manager) SetPeer(now float64, c *Child, mips float64, memory int64) {
	if c.leaving {
		return
	}
	c.MIPS, c.Memory = mips, memory
	m.childChanged(c)
	m.capacityChanged(now)
}

// Change applies a child's report on one of its PEs. A PE that has left or died
// gets no more work; what it holds is settled by its results or by Detach.
func (m *Manager) Change(now float64, c *Child, change grid.Change) {
	if change.Kind == grid.Printed || change.Kind == grid.PolicyFailed {
		m.event(now, c.Name, change.Kind, scheduler.Clip(change.Detail, 2*maxFailureSize), 0)
		return
	}
	if c.gone || c.leaving {
		return
	}
	i, known := grid.FindPE(c.PEs, change.PE.Name)
	alive := change.Kind == grid.Joined || change.Kind == grid.Changed
	switch {
	case alive && known:
		c.PEs[i] = change.PE
		c.SpeedChanged(now)
		load := c.loadOf(i)
		load.recentBusy, load.recentPromised = 0, 0
	case alive:
		c.PEs, c.peLoads = slices.Insert(c.PEs, i, change.PE), slices.Insert(c.peLoads, i, nil)
	case known:
		c.PEs, c.peLoads = slices.Delete(c.PEs, i, i+1), slices.Delete(c.peLoads, i, i+1)
		change.PE = grid.PE{Name: change.PE.Name}
		c.leaving = c.kind == peChild
	default:
		return
	}
	m.childChanged(c)
	m.replanSoon(now, change.Kind == grid.Joined)
	m.event(now, change.PE.Name, change.Kind, change.Detail, change.PE.MIPS)
	if m.cfg.Tier == policy.SiteTier && !m.leaving {
		m.effects.Changes = append(m.effects.Changes, change)
	}
	if alive {
		m.capacityChanged(now)
	}
}

// Leave records that a child is going of its own accord. It keeps its stream
// to return its queue and finish what is running.
func (m *Manager) Leave(now float64, c *Child) { m.retire(now, c, grid.Left, "") }

// Detach ends a child's stream, and takes back all the work that it carried.
// Unless the child had said it was leaving, it is dead, for the given reason.
func (m *Manager) Detach(now float64, c *Child, why string) {
	if c.gone {
		return
	}
	left := c.leaving
	m.retire(now, c, grid.Dead, why)
	c.gone = true
	m.losePE(now, c, left)
	end := len(m.children) - 1
	m.children[c.place], m.children[end].place = m.children[end], c.place
	m.children[end] = nil
	m.children = m.children[:end]
	if m.named[c.Name] == c {
		delete(m.named, c.Name)
	}
	if c.distant != nil && c.up.Free+c.up.Latency > now {
		m.delays.Push(c.up.Free+c.up.Latency, &delay{kind: reclaimDelay, child: c}) // results are still on the link
		return
	}
	m.reclaim(now, c)
	m.ask(now)
}

func (m *Manager) retire(now float64, c *Child, kind, why string) {
	switch {
	case c.leaving:
	case c.kind == peChild:
		m.Change(now, c, grid.Change{Kind: kind, PE: grid.PE{Name: c.Name}, Detail: why})
	default:
		m.event(now, c.Name, kind, why, 0)
		c.PEs, c.peLoads, c.MIPS = nil, nil, 0
		c.leaving = true
		m.childChanged(c)
		if c.kind == siteChild {
			m.replanSoon(now, false)
		}
	}
}

// Children lists those with a stream, in name order.
func (m *Manager) Children() []*Child {
	m.refresh()
	return slices.SortedStableFunc(slices.Values(m.children), byName)
}

// Capacity is the summed MIPS of the PEs below, and their largest memory.
func (m *Manager) Capacity() (mips float64, memory int64) {
	m.refresh()
	return m.sumMIPS(), m.memory
}

// PEs lists the live PEs below, in name order.
func (m *Manager) PEs() []grid.PE {
	m.refresh()
	pes := slices.Grow([]grid.PE(nil), len(m.routable))
	for _, c := range m.routable {
		pes = append(pes, c.PEs...)
	}
	return pes
}

// updateSitePolicies tells each site its policy and the load to expect, if either has changed.
// A site starts its router afresh when told, so the load is sent only to one that uses it.
func (m *Manager) updateSitePolicies() {
	loadOf := m.cfg.Policy.SiteLoads(m.router)
	for _, c := range m.children {
		offered, lengths := loadOf(c.Index)
		if c.kind == siteChild && (!c.hasPolicy || offered != c.offered || !slices.Equal(lengths, c.lengths)) {
			m.sendPolicy(c, offered, lengths)
		}
	}
}

func (m *Manager) sendPolicy(c *Child, offered float64, lengths routing.Quantiles) {
	c.hasPolicy, c.offered, c.lengths = true, offered, lengths
	s := m.cfg.Policy
	s.Offered, s.Lengths = offered, lengths
	m.effects.PolicyUpdates = append(m.effects.PolicyUpdates, PolicyUpdate{c, s})
}

// sendDiscipline tells a PE its order of service. Each stream begins under FIFO, so a site that has never had another says nothing.
func (m *Manager) sendDiscipline(c *Child) {
	d := m.cfg.Policy.Discipline
	if m.reordered = m.reordered || d != discipline.FIFO; m.reordered && c.kind == peChild {
		s := policy.Defaults()
		s.Discipline = d
		m.effects.PolicyUpdates = append(m.effects.PolicyUpdates, PolicyUpdate{c, s})
	}
}
