// Package discipline orders waiting jobs. PEs and managers share it, so a discipline means the same wherever jobs wait.
package discipline

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// Discipline is an order of service.
type Discipline string

// The disciplines. Only a PE can preempt, so a manager orders jobs by size under SRPT and by arrival under PS.
const (
	FIFO     Discipline = "fifo"     // first in, first out
	SJF      Discipline = "sjf"      // shortest job first
	EDF      Discipline = "edf"      // earliest deadline first, and jobs with none last
	Priority Discipline = "priority" // highest priority first
	Fair     Discipline = "fair"     // the user who has had the least service while backlogged
	SRPT     Discipline = "srpt"     // shortest remaining processing time
	PS       Discipline = "ps"       // processor sharing
)

// All lists the disciplines.
func All() []Discipline { return []Discipline{FIFO, SJF, EDF, Priority, Fair, SRPT, PS} }

// Preempts reports whether a PE under d interrupts a running job for another.
func (d Discipline) Preempts() bool { return d == SRPT || d == PS }

// Reorders reports whether d may serve a job ahead of one that came before it.
func (d Discipline) Reorders() bool { return d != FIFO && d != PS }

// Rank is what disciplines know of a job.
type Rank struct {
	Seq      uint64  // its place in the order of arrival, which also breaks ties
	Size     float64 // in any unit, the same for all
	Due      float64 // +Inf if it has no deadline
	Priority float64
	User     string
}

// RankOf ranks a job that the LGM accepted at the given time, on the caller's clock.
func RankOf(job *grid.JobSpec, accepted float64, seq uint64) Rank {
	due := math.Inf(1)
	if job.Deadline > 0 {
		due = accepted + job.Deadline
	}
	return Rank{Seq: seq, Size: job.MI, Due: due, Priority: float64(job.Priority), User: job.User}
}

// Prefers reports whether d puts a ahead of b, whichever came first.
func (d Discipline) Prefers(a, b *Rank) bool { return d.key(a) < d.key(b) }

// key is least for the job to serve first.
func (d Discipline) key(r *Rank) float64 {
	switch d {
	case SJF, SRPT:
		return r.Size
	case EDF:
		return r.Due
	case Priority:
		return -r.Priority
	default:
		return 0
	}
}
