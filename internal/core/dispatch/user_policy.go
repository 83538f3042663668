package dispatch

import (
	"fmt"
	"math"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/remote"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// Limits on a user's own policy, at one manager.
const (
	maxPrinted     = 1000 // lines
	maxLineSize    = 1000
	maxFailureSize = 8000
	maxIdleWakes   = 1_000_000 // in a row, with no job out and none arriving
)

// userPolicy is the state of a manager whose scheduler a user wrote.
type userPolicy struct {
	userWritten bool
	printed     int

	idleWakes int
	wokenAt   uint64 // lastSerial at the last of them

	remote     *remote.Scheduler // if it is in another process
	consulting *Consult
}

// Consult wants an Update sent to a streamed policy. The host does so beside its loop, and calls Consulted.
type Consult struct {
	Policy policy.Settings
	Tier   policy.Tier
	Stream *remote.Scheduler // another than the last means that the policy must begin again, on a new stream
	Update *remote.Update

	after uint64 // the job whose end led to it
}

// consult begins the pass of a streamed policy, and reports whether it has to wait for an answer.
func (m *Manager) consult(now float64) bool {
	if m.remote == nil {
		return false
	}
	if update := m.remote.Update(m.viewAt(now)); update != nil {
		m.consulting = &Consult{m.cfg.Policy, m.cfg.Tier, m.remote, update, m.lastEnded}
		m.effects.Consult = m.consulting
	}
	return m.consulting != nil
}

// Consulted ends that pass. Its starts count as caused by what caused the pass, so the time spent
// asking shows in a real run's verdict. The answer of a policy that has been replaced is dropped.
func (m *Manager) Consulted(now float64, c *Consult, answer remote.Answer, err error) {
	if c != m.consulting {
		return
	}
	m.refresh()
	m.consulting = nil
	m.remote.Take(answer)
	since := m.lastEnded
	switch m.lastEnded = c.after; {
	case err != nil:
		m.fail(now, err)
	case m.canAct():
		m.act(now)
	default:
		m.remote.Discard()
	}
	m.lastEnded = since
}

// Streams reports whether a streamed policy is in force.
func (m *Manager) Streams() bool { return m.remote != nil }

// Pending reports whether a timer is bound to move some job on. That of a user's own policy may never do so.
func (m *Manager) Pending() bool {
	return !math.IsInf(m.nextOwnTimer(), 1) || !m.userWritten && !math.IsInf(m.wakeAt, 1)
}

// Stalled returns an error if a user's own policy holds jobs that could start.
func (m *Manager) Stalled() error {
	if !m.userWritten || m.Held() == 0 || len(m.routable) == 0 {
		return nil
	}
	return fmt.Errorf("the policy of %s, %s, left %s waiting", m.cfg.Name, m.cfg.Policy.Label(m.cfg.Tier), figure.Count(m.Held(), "job"))
}

// countWake stops a policy that only ever asks to be woken again, a moment later.
func (m *Manager) countWake(now float64) {
	if m.idleWakes++; m.outstanding > 0 || m.wokenAt != m.lastSerial {
		m.idleWakes, m.wokenAt = 0, m.lastSerial
	}
	if m.idleWakes > maxIdleWakes && m.Held() > 0 {
		m.fail(now, fmt.Errorf("it was woken %d times in a row, and started none of the jobs that wait", maxIdleWakes))
	}
}

func (v *view) Print(text string) {
	m := v.m
	if m.printed++; m.printed <= maxPrinted {
		m.reportPolicy(v.now, grid.Printed, scheduler.Clip(text, maxLineSize))
	} else if m.printed == maxPrinted+1 {
		m.reportPolicy(v.now, grid.Printed, fmt.Sprintf("(only the first %d lines of each manager are kept)", maxPrinted))
	}
}

// reportPolicy makes an event at the LGM of what a policy has printed, or of its failure.
func (m *Manager) reportPolicy(now float64, kind, text string) {
	if m.cfg.Tier == policy.GridTier {
		m.event(now, m.cfg.Name, kind, text, 0)
	} else {
		m.effects.Changes = append(m.effects.Changes, grid.Change{Kind: kind, PE: grid.PE{Name: m.cfg.Name}, Detail: text})
	}
}
