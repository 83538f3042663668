package workflow

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/heap"
)

// costs is what list scheduling needs to know of machines and their network.
type costs interface {
	time(task int32, pe int) float64 // +Inf if the task cannot run there
	meanTransfer(parent, child int32) float64

	// arrivals fills in when the task, whose parents are placed, could start on each PE if that were idle.
	arrivals(task int32, at []float64)
	// result is when the task counts as ended, if it leaves the PE at end.
	result(task int32, pe int, end float64) float64
	place(task int32, slot Slot)
}

const anyPE = -1

func heft(g *graph, c costs, pes []timeline) []Slot {
	return listSchedule(g, c, pes, upwardRanks(g, c, meanTimes(g, c, len(pes))), func(int32) int { return anyPE })
}

func cpop(g *graph, c costs, pes []timeline) []Slot {
	means := meanTimes(g, c, len(pes))
	priority, down := upwardRanks(g, c, means), make([]float64, len(g.order))
	var entries []int32
	for _, t := range g.order {
		for _, p := range g.parents(t) {
			down[t] = max(down[t], down[p]+means[p]+c.meanTransfer(p, t))
		}
		if len(g.parents(t)) == 0 {
			entries = append(entries, t)
		}
	}

	// The path follows upward ranks, since two tasks of critical priority may be joined by an edge that is not critical.
	critical, sums := make([]bool, len(g.order)), make([]float64, len(pes))
	for last, next := int32(-1), entries; len(next) > 0; next = g.children[last] {
		from, longest := last, -1.0
		for _, t := range next {
			length := priority[t]
			if from >= 0 {
				length += c.meanTransfer(from, t)
			}
			if length > longest {
				last, longest = t, length
			}
		}
		critical[last] = true
		for pe := range sums {
			sums[pe] += c.time(last, pe)
		}
	}
	chosen := anyPE // if none can run the whole path
	if least := slices.Min(sums); !math.IsInf(least, 1) {
		chosen = slices.Index(sums, least)
	}
	for t := range priority {
		priority[t] += down[t]
	}
	return listSchedule(g, c, pes, priority, func(t int32) int {
		if critical[t] {
			return chosen
		}
		return anyPE
	})
}

// meanTimes averages each task's time over the PEs that can run it.
func meanTimes(g *graph, c costs, pes int) []float64 {
	means := make([]float64, len(g.order))
	for t := range int32(len(means)) {
		var sum, able float64
		for pe := range pes {
			if time := c.time(t, pe); !math.IsInf(time, 1) {
				sum, able = sum+time, able+1
			}
		}
		means[t] = sum / able
	}
	return means
}

// upwardRanks are the mean lengths of the longest paths from each task to the end.
func upwardRanks(g *graph, c costs, means []float64) []float64 {
	ranks := make([]float64, len(g.order))
	for _, t := range slices.Backward(g.order) {
		for _, child := range g.children[t] {
			ranks[t] = max(ranks[t], c.meanTransfer(t, child)+ranks[child])
		}
		ranks[t] += means[t]
	}
	return ranks
}

// listSchedule takes the task of greatest priority among those whose parents are placed,
// ties in the file's order, and puts it where it ends first, gaps included.
func listSchedule(g *graph, c costs, pes []timeline, priority []float64, pinned func(int32) int) []Slot {
	slots, waits, arrivals := make([]Slot, len(g.order)), make([]int, len(g.order)), make([]float64, len(pes))
	ready := heap.Heap[int32]{Tie: cmp.Compare[int32]}
	for _, t := range g.order {
		if waits[t] = len(g.parents(t)); waits[t] == 0 {
			ready.Push(-priority[t], t)
		}
	}
	for placed := 0; ready.Len() > 0; placed++ {
		t := ready.Pop()
		c.arrivals(t, arrivals)
		only, earliest := pinned(t), math.Inf(1)
		for pe := range pes {
			time := c.time(t, pe)
			if only != anyPE && pe != only || arrivals[pe]+time >= earliest {
				continue
			}
			start := pes[pe].fit(arrivals[pe], time)
			if start+time >= earliest {
				continue
			}
			if result := c.result(t, pe, start+time); result < earliest {
				earliest, slots[t] = result, Slot{pe, Interval{start, start + time}, placed}
			}
		}
		pes[slots[t].PE].book(slots[t].Start, slots[t].End)
		c.place(t, slots[t])
		for _, child := range g.children[t] {
			if waits[child]--; waits[child] == 0 {
				ready.Push(-priority[child], child)
			}
		}
	}
	return slots
}
