package dispatch

import (
	"cmp"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// entry is an open job. Either it has attempts in flight, or it is in the waiting set.
type entry struct {
	job      grid.Job // if it is owned, Attempt counts the attempts made
	serial   uint64
	accepted float64
	released float64 // when the policy last let it go, leaving out a wait for after
	chain    *entry  // in its index
	entryState
	*entryExtras

	flights *flight // newest first
	first   flight  // room for one, which spares most jobs an allocation
}

type entryState struct {
	owned, ended bool
	recalled     bool
	noCopies     bool // a site had no PE for one
	unfit        bool // nothing alive could hold it when it was last placed
	waits        waitReason
}

func sortByArrival(entries []*entry) {
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.accepted, b.accepted) })
}

// Submit accepts a client's job, which must have passed Check, and returns its ID.
func (m *Manager) Submit(now float64, job *grid.Job) uint64 {
	m.lastID++
	m.place(now, m.own(now, job, m.lastID))
	m.ask(now)
	return m.lastID
}

// SubmitSealed accepts a batch that is planned whole, with no window, and
// returns the first of its IDs, which follow one another.
func (m *Manager) SubmitSealed(now float64, jobs []grid.Job) uint64 {
	first := m.lastID + 1
	for i := range jobs {
		m.lastID++
		m.place(now, m.own(now, &jobs[i], m.lastID))
	}
	m.closeWindow(now)
	m.ask(now)
	return first
}

// Restore takes back a job, with its ID, that an earlier boot accepted. It waits
// a little, as a site may still hold its result. Tasks wait for ResumeWorkflows.
func (m *Manager) Restore(now float64, job *grid.Job, accepted float64) {
	if job.Task != nil {
		m.ownTask(accepted, job, job.ID)
		return
	}
	m.waiting.add(m.own(accepted, job, job.ID), forAnyPE)
	m.retryAfter = now + m.cfg.Heartbeat
	m.retryAt = m.retryAfter
}

func (m *Manager) own(accepted float64, job *grid.Job, id uint64) *entry {
	e := m.newEntry(accepted, job)
	e.owned = true
	e.job.Ref = grid.Ref{ID: id, Boot: m.cfg.Boot}
	m.owned.add(e)
	return e
}

func (m *Manager) newEntry(now float64, job *grid.Job) *entry {
	e := m.reusable.Get()
	if e.entryExtras != nil && e.first.gang != nil { // an attempt lasts for as long as its job's entry does
		m.spareGangs.Put(e.first.gang)
	}
	e.entryState, e.first.entry = entryState{}, nil
	e.clearExtras()
	m.lastSerial++
	e.job = *job // on its own line, since a tuple would copy it twice
	e.accepted, e.released, e.serial = now, 0, m.lastSerial
	return e
}

// forget closes a job that has no attempt in flight.
func (m *Manager) forget(e *entry) {
	if e.waits != notWaiting {
		m.stopWaiting(e)
	}
	e.ended = true
	if e.owned {
		m.owned.remove(e)
	} else {
		m.lent.remove(e)
	}
}

// recycle forgets a job whose result has come, and keeps its entry for another.
func (m *Manager) recycle(e *entry) {
	m.forget(e)
	m.reusable.Put(e)
}

// Accept takes a job that a parent lends.
func (m *Manager) Accept(now float64, from Parent, job *grid.Job) {
	if m.lent.attempt(job.Ref) != nil {
		return
	}
	e := m.newEntry(now, job)
	if from != 0 {
		e.edit().parent = from
	}
	m.lent.add(e)
	if m.cfg.Tier == policy.GridTier { // the job's result may come after this LGM has handed it back
		m.lenders[idSpace(job.ID)] = from
	}
	m.place(now, e)
	m.ask(now)
}

// idSpace is the part of a job's ID that comes from Config.Base, and so tells one boot of one LGM from all others.
func idSpace(id uint64) uint32 { return uint32(id >> 32) }

// Cancel forgets a lent job at its parent's wish.
func (m *Manager) Cancel(now float64, ref grid.Ref) {
	if e := m.lent.attempt(ref); e != nil {
		if e.flights != nil {
			m.lastEnded = ref.ID
		}
		m.cancelFlights(now, e, grid.Aborted)
		m.forget(e)
	}
}

// Orphan forgets all that a parent lent: its stream has ended, and it is routing that work again.
func (m *Manager) Orphan(now float64, parent Parent) {
	drop := func(e *entry) {
		if !e.owned && e.parent == parent {
			m.cancelFlights(now, e, grid.Aborted)
			m.forget(e)
		}
	}
	for _, c := range m.children { // first, so that each child is told of all its jobs together
		c.dropParentsSteals()
		for f := c.first; f != nil; {
			e := f.entry
			f = f.next
			drop(e)
		}
	}
	for e := range m.lent.all() {
		drop(e)
	}
}

// CancelJob cancels an owned job at its client's wish, and reports whether it was still open.
func (m *Manager) CancelJob(now float64, id uint64) bool {
	e := m.owned.job(id)
	if e == nil {
		return false
	}
	m.cancelFlights(now, e, grid.Aborted)
	m.giveUp(now, e, grid.Cancelled, "cancelled by a client")
	m.ask(now)
	return true
}

// The methods below make an entry a scheduler.Job.

func (e *entry) Spec() *grid.Job  { return &e.job }
func (e *entry) Serial() uint64   { return e.serial }
func (e *entry) Arrived() float64 { return e.accepted }
func (e *entry) Open() bool       { return !e.ended }
func (e *entry) Recalled() bool   { return e.recalled }
func (e *entry) Held() bool       { return e.waits == forScheduler || e.waits == forSparePE }

func (e *entry) NextAttempt() int {
	if e.owned {
		return int(e.job.Attempt) + 1
	}
	return int(e.job.Attempt)
}

func (e *entry) Newest() scheduler.Attempt {
	if e.flights == nil {
		return nil
	}
	return e.flights
}

func (e *entry) Live() (n int) {
	for f := e.flights; f != nil; f = f.older {
		n++
	}
	return n
}
