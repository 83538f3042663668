package dispatch

import (
	"fmt"
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/backfill"
	"github.com/gridrig/gridrig/internal/core/policy/remote"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// maxIdlePasses is how often a scheduler may be asked at one instant in which no job ends.
// One that gets there is recalling or cancelling the same jobs for ever.
const maxIdlePasses = 10_000

// scheduling is the state of a manager whose policy holds, moves or copies jobs.
type scheduling struct {
	scheduler scheduler.Scheduler // nil if a router or a planner does it all
	holds     bool                // arrivals wait for the scheduler, and do not go to the router
	failure   error               // why the scheduler was dropped
	view      view
	userPolicy

	undecided bool    // the scheduler has had an event since its last pass
	recheck   bool    // a held job may no longer fit anywhere
	wakeAt    float64 // as the scheduler asked
	lastEnded uint64  // the last job to end since that pass

	passes     uint64
	lastPass   float64
	idlePasses int
}

// useScheduler starts the policy's scheduler. No job may be held.
func (m *Manager) useScheduler(s policy.Settings) {
	made, inner := policy.NewScheduler(s, m.cfg.Tier)
	m.dropScheduler()
	m.scheduler, m.holds, m.userWritten = made, s.Holds(m.cfg.Tier), s.UserSchedules(m.cfg.Tier)
	m.remote, _ = inner.(*remote.Scheduler)
	m.waiting.useDiscipline(s.Discipline)
	m.notify(scheduler.Event{Kind: scheduler.MembersChanged})
}

func (m *Manager) dropScheduler() {
	m.scheduling = scheduling{view: view{m: m}, wakeAt: math.Inf(1), passes: m.passes}
}

func (m *Manager) notify(event scheduler.Event) {
	if m.scheduler != nil {
		m.scheduler.Notify(event)
		// What a pass does itself is no reason for another, unless it makes a job wait again.
		m.undecided = m.undecided || !m.view.acting || event.Kind == scheduler.Arrived
	}
}

// hold makes a job wait for the scheduler.
func (m *Manager) hold(e *entry) {
	reason := forScheduler
	if e.job.Copy && !e.recalled {
		reason = forSparePE
	}
	e.edit().heldInPass, e.unfit = m.passes+1, false
	m.waiting.add(e, reason)
	m.notify(scheduler.Event{Kind: scheduler.Arrived, Job: e})
}

// stopWaiting takes a job out of the waiting set, for some other reason than its start.
func (m *Manager) stopWaiting(e *entry) {
	held := e.Held()
	m.waiting.remove(e)
	if held {
		m.notify(scheduler.Event{Kind: scheduler.Removed, Job: e})
	}
}

func (m *Manager) wake(now float64) {
	if m.wakeAt <= now {
		m.wakeAt = math.Inf(1)
		m.notify(scheduler.Event{Kind: scheduler.Timer})
		m.countWake(now)
	}
}

// Undecided reports whether Decide has anything to do.
func (m *Manager) Undecided() bool { return m.undecided && m.consulting == nil }

// Decide gives the scheduler one pass, if anything has happened since its last. A host calls it
// when it has no more events for the instant, and again for as long as the manager is Undecided.
func (m *Manager) Decide(now float64) {
	if !m.Undecided() {
		return
	}
	if m.idlePasses++; now != m.lastPass || m.lastEnded != 0 {
		m.lastPass, m.idlePasses = now, 0
	}
	if m.idlePasses > maxIdlePasses+m.Open() {
		m.fail(now, fmt.Errorf("it was asked %d times at one instant, and no job ended", m.idlePasses))
		return
	}
	m.refresh()
	if m.recheck {
		m.recheck = false
		m.releaseUnfit(now)
	}
	m.passes++
	m.undecided = false
	if m.canAct() && !m.consult(now) {
		m.act(now)
	}
	m.lastEnded = 0
}

func (m *Manager) canAct() bool { return m.scheduler != nil && len(m.routable) > 0 && !m.leaving }

func (m *Manager) act(now float64) {
	if err := m.viewAt(now).run(m.scheduler.Schedule); err != nil {
		m.fail(now, err)
	}
}

// releaseUnfit places again the held jobs that no child can hold any more, so that they block nobody.
func (m *Manager) releaseUnfit(now float64) {
	for _, e := range m.waiting.list(heldReasons...) {
		if !m.canHold(e) {
			m.stopWaiting(e)
			m.place(now, e)
		}
	}
}

// fail drops a scheduler that has gone wrong. Its jobs are routed, and marked as not its own work.
func (m *Manager) fail(now float64, err error) {
	held := m.waiting.take(heldReasons...)
	m.dropScheduler()
	m.failure = err
	m.effects.Failure = fmt.Errorf("the policy of %s failed: %w", m.cfg.Name, err)
	m.reportPolicy(now, grid.PolicyFailed, scheduler.Clip(err.Error(), maxFailureSize))
	for _, e := range held {
		m.place(now, e)
	}
}

// standInForRigid places a rigid job after the scheduler has failed. No router can start one at a site.
func (m *Manager) standInForRigid(now float64, e *entry) {
	if m.cfg.Tier == policy.GridTier {
		m.route(now, e)
		return
	}
	m.scheduler, m.holds = backfill.NewFCFS(), true
	m.notify(scheduler.Event{Kind: scheduler.MembersChanged})
	m.hold(e)
}
