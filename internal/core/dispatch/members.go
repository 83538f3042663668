package dispatch

import (
	"slices"
	"sort"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/ranking"
)

func byName(a, b *Child) int { return grid.CompareNames(a.Name, b.Name) }

// childChanged puts out of date all that policies see, after a change in a child's PEs or in whether it takes work.
func (m *Manager) childChanged(c *Child) {
	if !c.changed {
		c.changed, m.changed = true, append(m.changed, c)
	}
	if !m.stale {
		m.stale = true
		m.notify(scheduler.Event{Kind: scheduler.MembersChanged})
	}
}

// refresh brings what policies see up to date. It waits until they look, so that a thousand joins cost one pass.
func (m *Manager) refresh() {
	if m.stale {
		m.updateMembers()
	}
}

func (m *Manager) updateMembers() {
	m.stale = false
	if m.scheduler != nil { // it may have kept the list that it was shown
		m.views = slices.Clone(m.views)
	}
	kept := m.applyChanges()
	memory := m.memory
	m.memory = 1
	for i := 0; i < len(m.views) && m.memory != 0; i++ {
		m.memory = ranking.LargerMemory(m.memory, m.views[i].Memory)
	}
	if len(m.peers) > 0 {
		m.mips = m.sumMIPS()
	}
	m.router.Patch(m.views, kept)
	m.subRouters = nil
	// Only a loss of memory or of every PE can strand an ordinary job, which spares a long queue a look at each change.
	m.recheck = m.recheck || m.memory != memory || len(m.routable) == 0 || m.waiting.constrained > 0
	if m.cfg.Tier == policy.GridTier {
		m.updateSitePolicies()
	}
}

// applyChanges moves the children that have changed into and out of the lists. It returns what it has kept of routable.
func (m *Manager) applyChanges() ranking.Kept {
	kept := ranking.Kept{Head: len(m.routable), Tail: len(m.routable)}
	var joined []*Child
	var left []int
	for _, c := range m.changed {
		c.changed = false
		if c.kind == peerChild {
			if m.peers = slices.DeleteFunc(m.peers, func(p *Child) bool { return p == c }); c.takesWork() {
				m.peers = append(m.peers, c)
				slices.SortStableFunc(m.peers, byName)
			}
			continue
		}
		if !c.gone {
			c.SumPEs()
		}
		if c.Index >= 0 {
			kept.Head, kept.Tail = min(kept.Head, c.Index), min(kept.Tail, len(m.routable)-1-c.Index)
		}
		if c.takesWork() && c.Index < 0 {
			joined = append(joined, c)
		} else if !c.takesWork() && c.Index >= 0 {
			left, c.Index = append(left, c.Index), -1
		}
	}
	m.changed = nil
	slices.Sort(left)
	m.routable, m.views = deleteAt(m.routable, left), deleteAt(m.views, left)
	kept.Head = min(kept.Head, m.merge(joined))
	for i, c := range m.views[kept.Head:] {
		c.Index = kept.Head + i
	}
	for _, c := range joined {
		kept.Tail = min(kept.Tail, len(m.routable)-1-c.Index)
	}
	return kept
}

func (c *Child) takesWork() bool { return c.MIPS > 0 && !c.leaving && !c.backingOff }

// deleteAt takes out the items at the places, which rise.
func deleteAt[T any](list []T, places []int) []T {
	for n, from := range places {
		to := len(list)
		if n+1 < len(places) {
			to = places[n+1]
		}
		copy(list[from-n:], list[from+1:to])
	}
	return slices.Delete(list, len(list)-len(places), len(list))
}

// merge puts children into routable and views, from the last backwards, and returns the place of the first.
func (m *Manager) merge(joined []*Child) int {
	slices.SortStableFunc(joined, byName)
	end := len(m.routable)
	m.routable, m.views = append(m.routable, joined...), append(m.views, make([]*policy.Child, len(joined))...)
	for n, c := range slices.Backward(joined) {
		at := sort.Search(end, func(i int) bool { return byName(m.routable[i], c) > 0 })
		copy(m.routable[at+n+1:], m.routable[at:end])
		copy(m.views[at+n+1:], m.views[at:end])
		m.routable[at+n], m.views[at+n], end = c, &c.Child, at
	}
	return end
}

func (m *Manager) sumMIPS() (mips float64) {
	for _, c := range m.views {
		mips += c.MIPS
	}
	return mips
}
