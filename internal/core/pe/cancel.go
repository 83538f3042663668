package pe

import (
	"cmp"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// longQueue is the length from which jobs are looked up in a map.
const longQueue = 32

// Cancel forgets these attempts, running or not, and says nothing of them.
func (q *Queue) Cancel(now float64, refs map[grid.Ref]bool) {
	if q.byRef == nil && len(q.jobs) >= longQueue {
		q.byRef = make(map[grid.Ref]*job, q.live)
		for _, j := range q.jobs {
			if !j.gone {
				q.byRef[j.ref] = j
			}
		}
	}
	among := q.jobs
	if q.byRef != nil {
		among = nil
		for ref := range refs {
			if j := q.byRef[ref]; j != nil {
				among = append(among, j)
			}
		}
		slices.SortFunc(among, func(a, b *job) int { return cmp.Compare(a.rank.Seq, b.rank.Seq) }) // a map's order would not repeat
	}
	q.forget(now, among, func(j *job) bool { return refs[j.ref] })
}

// Drop abandons all unfinished work, which the parent is routing again.
func (q *Queue) Drop(now float64) { q.forget(now, q.jobs, func(*job) bool { return true }) }

func (q *Queue) forget(now float64, among []*job, chosen func(*job) bool) {
	interrupted := slices.ContainsFunc(among, func(j *job) bool { return !j.gone && chosen(j) && (j == q.jobs[q.running] || q.sharing()) })
	if interrupted && q.order != nil {
		q.suspend(now)
	}
	for _, j := range among {
		if !j.gone && chosen(j) {
			q.remove(j)
		}
	}
	if interrupted {
		q.next(now)
	} else {
		q.compact()
	}
}
