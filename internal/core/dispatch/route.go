package dispatch

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// maxSubRouters bounds those that are kept, since each hears of every change of load.
const maxSubRouters = 32

// subRouter is the tier's routing policy among some of the children, such as the sites that are wide enough for a job.
type subRouter struct {
	*policy.Router
	members []*Child
	place   map[*Child]int
}

// canHold reports whether the job could run below this manager, were all its PEs idle.
func (m *Manager) canHold(e *entry) bool {
	switch job := &e.job; {
	case len(m.routable) == 0 || !grid.Holds(m.memory, job.Memory):
		return false
	case job.Width <= 1 && !job.Copy:
		return true
	case job.Width > 1 && !m.rules.rigid:
		return false
	case m.cfg.Tier == policy.GridTier:
		return slices.ContainsFunc(m.routable, func(c *Child) bool { return m.fits(e, c) })
	case job.Memory == 0 && !job.Copy:
		return len(m.routable) >= job.PEsNeeded()
	}
	need := e.job.PEsNeeded()
	for _, c := range m.routable {
		if m.fits(e, c) {
			if need--; need == 0 {
				return true
			}
		}
	}
	return false
}

// fits reports whether a child has PEs for the job: with its memory, and none that has another attempt of it.
func (m *Manager) fits(e *entry, c *Child) bool {
	job := &e.job
	if c.kind == peChild {
		return c.Holds(job.Memory) && (!job.Report || !m.hasSibling(e, c))
	}
	need := job.PEsNeeded()
	for f := e.flights; f != nil; f = f.older {
		if f.child == c {
			need++
		}
	}
	if job.Memory == 0 || len(c.PEs) < need {
		return len(c.PEs) >= need
	}
	for i := 0; i < len(c.PEs) && need > 0; i++ {
		if c.PEs[i].Holds(job.Memory) {
			need--
		}
	}
	return need == 0
}

// hasSibling reports whether a PE has another attempt of a lent job.
func (m *Manager) hasSibling(e *entry, c *Child) bool {
	for other := m.lent.first(e.job.ID); other != nil; other = other.chain {
		if other.job.ID == e.job.ID && other.flights != nil && other.flights.child == c {
			return true
		}
	}
	return false
}

// route sends a job to the child that the router picks. The manager must be able to hold it.
func (m *Manager) route(now float64, e *entry) {
	if c := m.pick(now, e); c != nil {
		m.sendTo(now, c, e)
	} else { // every PE of the site has a copy of it already
		m.handBack(e, grid.Refused)
	}
}

// pick is the router's choice among the children that the job fits, or nil if there is none.
func (m *Manager) pick(now float64, e *entry) *Child {
	if !e.owned {
		return m.pickFitting(now, e)
	}
	e.job.Attempt++ // the draw is for the attempt about to be made
	c := m.pickFitting(now, e)
	e.job.Attempt--
	return c
}

func (m *Manager) pickFitting(now float64, e *entry) *Child {
	rigid := e.job.Width > 1
	if !rigid {
		c := m.routable[m.router.Pick(now, &e.job)]
		if e.flights == nil && !e.job.Report || m.fits(e, c) {
			return c
		}
	}
	fitting := m.scratch[:0]
	for _, c := range m.routable {
		if m.fits(e, c) {
			fitting = append(fitting, c)
		}
	}
	switch m.scratch = fitting; {
	case len(fitting) == 0:
		return nil
	case len(fitting) == len(m.routable):
		return m.routable[m.router.Pick(now, &e.job)]
	case len(fitting) == 1:
		return fitting[0]
	}
	return fitting[m.routerAmong(fitting, rigid).Pick(now, &e.job)]
}

// routerAmong finds or makes a router for some of the children. One that is kept remembers its turns.
func (m *Manager) routerAmong(members []*Child, keep bool) *subRouter {
	for _, r := range m.subRouters {
		if slices.Equal(r.members, members) {
			return r
		}
	}
	r := &subRouter{m.newRouter(), slices.Clone(members), map[*Child]int{}}
	views := make([]*policy.Child, len(members))
	for i, c := range members {
		views[i], r.place[c] = &c.Child, i
	}
	r.Reset(views)
	if keep && len(m.subRouters) < maxSubRouters {
		m.subRouters = append(m.subRouters, r)
	}
	return r
}

// book counts an attempt toward when its PE will be free, if the router goes by that.
func (m *Manager) book(now float64, f *flight) {
	if m.router.UsesBacklogs() && f.child.kind != peerChild {
		m.refresh()
		f.edit().backlog = m.router.Book(now, &f.child.Child, &f.entry.job)
	}
}

// loaded tells the routers that a child's load has changed.
func (m *Manager) loaded(now float64, c *Child) {
	c.NoneWaiting = false
	if m.stale || c.Index < 0 {
		return
	}
	m.router.Loaded(now, c.Index)
	for _, r := range m.subRouters {
		if i, member := r.place[c]; member {
			r.Loaded(now, i)
		}
	}
}
