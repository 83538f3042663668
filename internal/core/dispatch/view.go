package dispatch

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"runtime/debug"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// view is a manager as its scheduler sees it. It checks every action, since a user may have written the policy.
type view struct {
	m      *Manager
	now    float64
	acting bool
}

func (m *Manager) viewAt(now float64) *view {
	m.view.now = now
	return &m.view
}

// run turns a panic into an error, so that a policy's mistake does not end its manager.
func (v *view) run(act func(scheduler.Grid) error) (err error) {
	v.acting = true
	defer func() {
		v.acting = false
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return act(v)
}

func (v *view) Name() string              { return v.m.cfg.Name }
func (v *view) Now() float64              { return v.now }
func (v *view) Children() []*policy.Child { return v.m.views }
func (v *view) WaitingCount() int         { return v.m.Held() }
func (v *view) ByArrival() bool           { return v.m.waiting.ordered == nil }

func (v *view) Waiting() iter.Seq[scheduler.Job] { return v.m.waiting.held }

func (v *view) Head() scheduler.Job {
	w := &v.m.waiting
	if w.ordered != nil && w.ordered.Len() > 0 {
		return w.ordered.Peek()
	}
	if e := cmp.Or(w.lists[forScheduler].first, w.lists[forSparePE].first); e != nil {
		return e
	}
	return nil
}

func (v *view) Running() []scheduler.Attempt {
	var attempts []scheduler.Attempt
	listed := map[*flight]bool{}
	for _, c := range v.m.routable {
		if f := c.gang; f != nil && !listed[f] {
			attempts, listed[f] = append(attempts, f), true
		}
		for f := c.first; f != nil; f = f.next {
			attempts = append(attempts, f)
		}
	}
	return attempts
}

func (v *view) Wake(at float64) {
	if !math.IsNaN(at) {
		v.m.wakeAt = max(at, v.now)
	}
}

// child finds the manager's own record of a child that can take work.
func (v *view) child(c *policy.Child) (*Child, error) {
	if c.Index < 0 || c.Index >= len(v.m.views) || v.m.views[c.Index] != c {
		return nil, fmt.Errorf("%s has gone", c.Name)
	}
	return v.m.routable[c.Index], nil
}

var (
	errEnded   = errors.New("the job has ended")
	errNotHeld = errors.New("the job is not waiting, and only the LGM that owns it can make a copy")
	errNoCopy  = errors.New("the job is not waiting, and can have no more copies; a script that makes copies must read grid.running")
)

// startable returns the job's entry, if it is held or may be copied.
func (v *view) startable(job scheduler.Job) (*entry, error) {
	switch e := job.(*entry); {
	case e.ended:
		return nil, errEnded
	case e.Held():
		return e, nil
	case !e.owned || e.flights == nil:
		return nil, errNotHeld
	case !v.m.rules.report || e.noCopies || e.job.Width > 1 || e.Live() >= policy.MaxCopies:
		return nil, errNoCopy
	default:
		return e, nil
	}
}

// target returns the child, if it can take the job or a part of it now.
func (v *view) target(e *entry, child *policy.Child) (*Child, error) {
	c, err := v.child(child)
	switch {
	case err != nil:
		return nil, err
	case c.kind == peChild && c.Jobs > 0 && (c.gang != nil || e.job.Width > 1):
		return nil, fmt.Errorf("%s is busy, and a rigid job shares its PEs with no other", c.Name)
	case !v.m.fits(e, c):
		return nil, fmt.Errorf("%s has too few PEs that have the job's memory and no other attempt of it", c.Name)
	}
	return c, nil
}

func (v *view) Fits(job scheduler.Job, child *policy.Child) bool {
	e, err := v.startable(job)
	if err == nil {
		_, err = v.target(e, child)
	}
	return err == nil
}

func (v *view) Start(job scheduler.Job, children ...*policy.Child) error {
	e, err := v.startable(job)
	if err != nil {
		return err
	}
	need := 1
	if v.m.cfg.Tier == policy.SiteTier {
		need = e.job.PEsNeeded()
	}
	if len(children) != need {
		return fmt.Errorf("the job needs %d of the children, not %d", need, len(children))
	}
	v.m.checks++
	var c *Child
	for _, child := range children {
		if c, err = v.target(e, child); err != nil {
			return err
		}
		if c.checked == v.m.checks {
			return fmt.Errorf("%s is named twice", c.Name)
		}
		c.checked = v.m.checks
	}
	v.release(e, c)
	if need > 1 {
		v.m.startGang(v.now, e, children)
	} else {
		v.m.sendTo(v.now, c, e)
	}
	return nil
}

func (v *view) StartOn(job scheduler.Job, child *policy.Child, pe int) error {
	e, err := v.startable(job)
	if err != nil {
		return err
	}
	c, err := v.target(e, child)
	if err != nil {
		return err
	}
	if pe < 0 || pe >= len(c.PEs) || !c.PEs[pe].Holds(e.job.Memory) || e.job.Width > 1 {
		return fmt.Errorf("%s has no PE at place %d that can run the job alone", c.Name, pe)
	}
	v.release(e, c)
	v.m.send(v.now, c, pe, e)
	return nil
}

func (v *view) Route(job scheduler.Job) bool {
	e, err := v.startable(job)
	if err != nil || !grid.Holds(v.m.memory, e.job.Memory) || e.job.Width > 1 && v.m.cfg.Tier == policy.SiteTier {
		return false
	}
	c := v.m.pick(v.now, e)
	if c != nil {
		v.release(e, c)
		v.m.sendTo(v.now, c, e)
	}
	return c != nil
}

// release notes what a job that is about to start was waiting for, and charges its user.
func (v *view) release(e *entry, c *Child) {
	m := v.m
	switch {
	case e.flights != nil:
		e.setReleased(v.now)
		return
	case e.heldInPass == m.passes:
	case m.lastEnded != 0 && (e.owned || c.kind == peChild):
		e.edit().after = m.lastEnded
	default:
		e.setReleased(v.now)
	}
	m.waiting.charge(e, e.job.MI*float64(e.job.PEsNeeded()*len(c.PEs))/c.MIPS)
}

func (v *view) Recall(child *policy.Child, n int, memory int64) error {
	c, err := v.child(child)
	if err != nil {
		return err
	}
	for range min(n, c.Jobs-c.Recalling) {
		v.m.requestSteal(v.now, c, memory, stealRequest{after: v.m.lastEnded})
	}
	return nil
}

func (v *view) Cancel(attempt scheduler.Attempt) error {
	f := attempt.(*flight)
	if f.over {
		return errors.New("the attempt has ended")
	}
	v.m.abort(v.now, f, grid.Aborted)
	return nil
}
