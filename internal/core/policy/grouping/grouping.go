// Package grouping packs small jobs into groups, each of which travels to one
// PE as one message.
package grouping

import (
	"cmp"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
)

// MaxJobs is the most jobs in one group.
const MaxJobs = 100_000

// slack lets a sum reach its limit exactly: 0.1 + 0.1 + 0.1 fits in 0.3. It is
// above the rounding of MaxJobs additions.
const slack = 1 + 1e-10

// Batch is jobs and the PEs they may go to. There is at least one PE, and each
// job fits the memory of at least one.
type Batch struct {
	Jobs        []grid.Job
	PEs         []PE    // in name order
	Granularity float64 // seconds of work in a group; 0 sends each job alone

	// Ascending sorts PEs slowest first and each user's jobs shortest first, as
	// the text of the grouping paper says. Its tables follow the opposite order.
	Ascending bool
}

// PE is a PE, its site's link, and the work it has outstanding.
type PE struct {
	grid.PE
	Link   grid.Link
	Groups int     // sent and not yet returned
	Ready  float64 // seconds until it is free
}

// Group is one message: jobs for one target, all by their places in what was planned.
type Group struct {
	Target int
	Jobs   []int
}

// maxMI is the most work that a group for the PE may hold.
func (b *Batch) maxMI(pe int) float64 { return b.PEs[pe].MIPS * b.Granularity * slack }

// sized is a job beside its length, so that sorting does not reach into the jobs.
type sized struct {
	mi  float64
	job int
}

// shorterFirst keeps equal jobs in the order they came.
func shorterFirst(a, b sized) int {
	switch {
	case a.mi < b.mi:
		return -1
	case a.mi > b.mi:
		return 1
	}
	return a.job - b.job
}

func longerFirst(a, b sized) int { return shorterFirst(sized{b.mi, a.job}, sized{a.mi, b.job}) }

// speedOrder is the PEs in order of speed, equal ones by name.
type speedOrder struct {
	pes       []PE
	order     []int
	ascending bool
}

func newSpeedOrder(pes []PE, ascending bool) speedOrder {
	l := speedOrder{pes: pes, ascending: ascending}
	l.order = ranking.Order(len(pes), func(a, b int) int { return cmp.Or(l.compare(pes[a].MIPS, pes[b].MIPS), a-b) })
	return l
}

func (l *speedOrder) compare(a, b float64) int {
	if l.ascending {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

// at is the PE in the given place.
func (l *speedOrder) at(place int) *PE { return &l.pes[l.order[place]] }

// after is the place that follows a PE of an earlier batch, which may since have gone.
// It is 0 for the zero PE.
func (l *speedOrder) after(last grid.PE) int {
	place, found := slices.BinarySearchFunc(l.order, last, func(i int, last grid.PE) int {
		return cmp.Or(l.compare(l.pes[i].MIPS, last.MIPS), grid.CompareNames(l.pes[i].Name, last.Name))
	})
	if found {
		place++
	}
	return place % len(l.order)
}
