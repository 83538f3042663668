package sim

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// manager is what an LGM and a site manager have in common.
type manager struct {
	node
	core      *dispatch.Manager
	undecided bool // it is in its twin's list of those
}

func (m *manager) tick() {
	m.core.Tick(m.twin.now)
	m.touch()
}

// flushed ends a flush. A plan is made on the spot, while the clock stands still.
func (m *manager) flushed(fx *dispatch.Effects) {
	t, ask, consult := m.twin, fx.Ask, fx.Consult
	if fx.Failure != nil {
		t.failure = fx.Failure
	}
	fx.Reset()
	if ask != nil {
		plan, failure := m.plan(ask)
		m.core.Answer(t.now, ask, plan, failure)
		m.touch()
	}
	if consult != nil {
		answer, err := t.options.Consult(m.name, consult)
		t.asked = true
		m.core.Consulted(t.now, consult, answer, err)
		m.touch()
	}
	if !m.undecided && m.core.Undecided() {
		m.undecided, t.undecided = true, append(t.undecided, m)
	}
	next := m.core.Next()
	if next > math.MaxFloat64 && !m.work.Queued() {
		return
	}
	if next <= math.MaxFloat64 && m.work.work != m.core.Pending() {
		t.stop(&m.work)
		m.work.work = !m.work.work
	}
	t.set(&m.work, next)
}

// plan runs a built-in planner, or else asks the external policy.
func (m *manager) plan(ask *dispatch.Ask) (plan policy.Plan, failure string) {
	t := m.twin
	if ask.Planner == nil {
		t.asked = true
		return t.options.External(m.name, ask)
	}
	plan, failure, cause := ask.Plan()
	t.failure = cmp.Or(t.failure, cause)
	return plan, failure
}

func (m *manager) finishLeave() {}

// stalled returns an error if it is a user's own policy that has brought the run to a stop.
func (t *twin) stalled(why string) error {
	var managers []*manager
	for _, l := range t.lgms {
		managers = append(managers, &l.manager)
	}
	for _, s := range t.sites {
		managers = append(managers, &s.manager)
	}
	for _, m := range managers {
		if m.Down || m.Frozen {
			continue
		}
		if err := m.core.Stalled(); err != nil {
			return fmt.Errorf("%w, and %s", err, why)
		}
	}
	return nil
}

// decide gives one manager's scheduler its pass, once all events of the instant are in.
// An LGM goes before the sites, since what it sends them is an event of theirs.
func (t *twin) decide() {
	i := max(0, slices.IndexFunc(t.undecided, func(m *manager) bool { return m.core.Tier() == policy.GridTier }))
	m := t.undecided[i]
	m.undecided, t.undecided = false, slices.Delete(t.undecided, i, i+1)
	if !m.Down && !m.Frozen { // it is flushed again when it thaws
		m.core.Decide(t.now)
		m.touch()
	}
}

// borrower is a manager's side of one parent that lends it jobs: a site's of
// its LGM, or an LGM's of a peer.
type borrower struct {
	uplink
	host   *manager
	number dispatch.Parent
}

func (b *borrower) lend(job *grid.Job) {
	if b.end.clear() {
		b.host.core.Accept(b.host.twin.now, b.number, job)
		b.host.touch()
		return
	}
	kept := *job
	b.end.post(func() { b.host.core.Accept(b.host.twin.now, b.number, &kept) }, kept.Group)
}

func (b *borrower) lostParent() {
	t := b.host.twin
	b.closed()
	b.host.core.Orphan(t.now, b.number)
	b.host.dialIn(t.reconnect)
}

// reply sends replies, all for this parent, as one message.
func (b *borrower) reply(replies []dispatch.Reply) {
	t := b.host.twin
	t.results = slices.Grow(t.results[:0], len(replies))[:len(replies)]
	for i := range replies {
		t.results[i] = replies[i].Result
	}
	b.report(t.results)
}
