package dispatch

import (
	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// waitReason is why a job is at this manager and not at a child.
type waitReason uint8

const (
	notWaiting   waitReason = iota
	forWindow               // a planner is collecting jobs
	forPlanner              // its window has closed, and another plan is being made
	forPlan                 // it is in the plan being made
	forScheduler            // the scheduler has not started it
	forSparePE              // likewise, and as a copy it goes after all other jobs
	forAnyPE
	forRoom // no live PE has its memory, or no site is wide enough
	forNextBoot
	forParents // it is a task that has not been released
	forTurn    // it is a released task, and its plan is not made or has others before it
	waitReasons
)

// heldReasons are those of the jobs that a scheduler may start.
var heldReasons = []waitReason{forScheduler, forSparePE}

// waitingSet holds every open job that is not out at a child, in one list for each reason.
type waitingSet struct {
	lists [waitReasons]entryList

	// ordered is a second index of the jobs that wait forScheduler. It is nil unless the discipline reorders them.
	ordered     *discipline.Queue[*entry]
	constrained int // counts the held jobs that are constrained
}

type entryList struct {
	first, last *entry
	len         int
	inserted    *entry // the last job that was put before others, while it is in the list
}

func (w *waitingSet) count(reason waitReason) int { return w.lists[reason].len }

// add puts a job last in its list. A held job goes by its arrival, so one that runs again keeps its place.
func (w *waitingSet) add(e *entry, reason waitReason) {
	l := &w.lists[reason]
	e.waits = reason
	var next *entry
	if e.Held() && l.last != nil && e.serial < l.last.serial {
		if next = l.first; l.inserted != nil && l.inserted.serial < e.serial {
			next = l.inserted // jobs come back in runs, oldest first
		}
		for next.serial < e.serial {
			next = next.next
		}
		l.inserted = e
	}
	e.edit().next = next // from here on its links can be written, as can those of all in the list
	if next == nil {
		e.prev, l.last = l.last, e
	} else {
		e.prev, next.prev = next.prev, e
	}
	if e.prev == nil {
		l.first = e
	} else {
		e.prev.next = e
	}
	l.len++
	if reason == forScheduler && w.ordered != nil {
		e.ordered = w.ordered.Push(discipline.RankOf(&e.job.JobSpec, e.accepted-e.job.Age, e.serial), e)
	}
	if e.Held() && e.constrained() {
		w.constrained++
	}
}

// remove takes a job out, if it is waiting.
func (w *waitingSet) remove(e *entry) {
	if e.waits == notWaiting {
		return
	}
	if e.ordered != nil {
		w.ordered.Remove(e.ordered)
		e.ordered = nil
	}
	if e.Held() && e.constrained() {
		w.constrained--
	}
	l := &w.lists[e.waits]
	if e.prev == nil {
		l.first = e.next
	} else {
		e.prev.next = e.next
	}
	if e.next == nil {
		l.last = e.prev
	} else {
		e.next.prev = e.prev
	}
	if l.inserted == e {
		l.inserted = nil
	}
	l.len--
	e.waits, e.prev, e.next = notWaiting, nil, nil
}

// list returns the jobs that wait for any of the reasons, and leaves them in the set.
func (w *waitingSet) list(reasons ...waitReason) []*entry {
	n := 0
	for _, reason := range reasons {
		n += w.count(reason)
	}
	entries := make([]*entry, 0, n)
	for _, reason := range reasons {
		for e := w.lists[reason].first; e != nil; e = e.next {
			entries = append(entries, e)
		}
	}
	return entries
}

// take empties the lists of the reasons, and returns their jobs.
func (w *waitingSet) take(reasons ...waitReason) []*entry {
	entries := w.list(reasons...)
	for _, e := range entries {
		w.remove(e)
	}
	return entries
}

// constrained reports whether more than its memory limits where the job fits.
func (e *entry) constrained() bool { return e.job.Width > 1 || e.job.Copy }

// useDiscipline sets the order of held jobs, of which there must be none.
func (w *waitingSet) useDiscipline(d discipline.Discipline) {
	if w.ordered = nil; d.Reorders() {
		w.ordered = discipline.NewQueue[*entry](d)
	}
}

// charge counts against a job's user the service that it is about to have.
func (w *waitingSet) charge(e *entry, seconds float64) {
	if w.ordered != nil {
		w.ordered.Charge(e.job.User, seconds)
	}
}

// held yields the held jobs in the order of the discipline, and then the copies.
func (w *waitingSet) held(yield func(scheduler.Job) bool) {
	if w.ordered != nil {
		for e := range w.ordered.All() {
			if !yield(e) {
				return
			}
		}
	} else if !w.each(forScheduler, yield) {
		return
	}
	w.each(forSparePE, yield)
}

// each yields a list's jobs, and reports whether it got to the end. The loop may start any of them.
func (w *waitingSet) each(reason waitReason, yield func(scheduler.Job) bool) bool {
	for e := w.lists[reason].first; e != nil; {
		next := e.next
		if !yield(e) {
			return false
		}
		if next != nil && next.waits != reason { // the loop started that one too
			for next = w.lists[reason].first; next != nil && next.serial <= e.serial; {
				next = next.next
			}
		}
		e = next
	}
	return true
}
