package mapping

import (
	"cmp"
	"slices"

	"github.com/gridrig/gridrig/internal/core/ranking"
)

// completions keeps the earliest completions of the unmapped tasks up to date,
// for the heuristics that must compare them all at each step. It saves work
// in three ways. Machines with equal columns form one kind. A task that cannot
// be chosen before another waits behind it, and is not compared. And a placing
// recomputes only the tasks that counted on that kind of machine.
type completions struct {
	*partial
	candidates []candidate
	next       []int // the task that waits behind each, or -1

	byKind   Matrix    // one column a kind
	kind     []int     // each machine's
	members  [][]int   // each kind's machines
	free     []float64 // when each kind's first machine is free
	nextFree []float64 // and its second
	seconds  bool      // whether second completions are wanted
}

// candidate is a task that may be chosen now.
type candidate struct {
	first, second         float64 // its two earliest completions
	task                  int32
	count                 int32 // itself and those that wait behind it
	firstKind, secondKind int32
}

// newCompletions has lineUp arrange the tasks in lines, of which only the first tasks are candidates.
func newCompletions(p *Problem, seconds bool, lineUp func(Matrix) [][]int) *completions {
	etc := p.ETC
	s := &completions{partial: newPartial(etc, p.Ready), seconds: seconds, next: make([]int, etc.Tasks), kind: make([]int, etc.Machines)}
	s.members = equalGroups(etc.Machines, func(a, b int) int {
		for t := range etc.Tasks {
			if c := cmp.Compare(etc.At(t, a), etc.At(t, b)); c != 0 {
				return c
			}
		}
		return 0
	})
	kinds := len(s.members)
	s.byKind = NewMatrix(etc.Tasks, kinds)
	for t := range etc.Tasks {
		for k, machines := range s.members {
			s.byKind.Times[t*kinds+k] = etc.At(t, machines[0])
		}
	}
	s.free, s.nextFree = make([]float64, kinds), make([]float64, kinds)
	for k, machines := range s.members {
		for _, j := range machines {
			s.kind[j] = k
		}
		s.findFree(k)
	}
	for _, line := range lineUp(s.byKind) {
		behind := -1
		for _, t := range slices.Backward(line) {
			s.next[t], behind = behind, t
		}
		r := candidate{task: int32(line[0]), count: int32(len(line))}
		s.rank(&r)
		s.candidates = append(s.candidates, r)
	}
	return s
}

// equalGroups splits 0 to n-1 into groups that compare equal, each in rising order.
func equalGroups(n int, compare func(a, b int) int) [][]int {
	all := ranking.StableOrder(n, compare)
	var groups [][]int
	for start, i := 0, 1; i <= n; i++ {
		if i == n || compare(all[start], all[i]) != 0 {
			groups, start = append(groups, all[start:i]), i
		}
	}
	slices.SortFunc(groups, func(a, b []int) int { return a[0] - b[0] })
	return groups
}

// equalRows lines up tasks that take the same times.
func equalRows(m Matrix) [][]int {
	return equalGroups(m.Tasks, func(a, b int) int { return slices.Compare(m.Row(a), m.Row(b)) })
}

func (s *completions) findFree(kind int) {
	first, second := never, never
	for _, j := range s.members[kind] {
		first, second = min(first, s.load[j]), min(second, max(first, s.load[j]))
	}
	s.free[kind], s.nextFree[kind] = first, second
}

func (s *completions) rank(r *candidate) {
	row := s.byKind.Row(int(r.task))
	if !s.seconds {
		kind, end := earliest(row, s.free)
		r.first, r.firstKind, r.secondKind = end, int32(kind), -1
		return
	}
	first, second, firstKind, secondKind := never, never, 0, 0
	for k, free := range s.free[:len(row)] {
		if end := free + row[k]; end < second {
			if end < first {
				first, second, firstKind, secondKind = end, first, k, firstKind
			} else {
				second, secondKind = end, k
			}
		}
	}
	if end := s.nextFree[firstKind] + row[firstKind]; end < second {
		second, secondKind = end, firstKind
	}
	r.first, r.second, r.firstKind, r.secondKind = first, second, int32(firstKind), int32(secondKind)
}

// run maps the candidate that choose names, on its earliest machine, until none is left.
func (s *completions) run(p *Problem, choose func([]candidate) int) *partial {
	for len(s.candidates) > 0 {
		if len(s.Order)%64 == 0 && p.stopped() {
			return nil
		}
		i := choose(s.candidates)
		r := &s.candidates[i]
		machine, _ := earliest(s.etc.Row(int(r.task)), s.load)
		s.place(int(r.task), machine)
		kind := int32(s.kind[machine])
		s.findFree(int(kind))
		if r.count--; r.count > 0 {
			r.task, r.firstKind = int32(s.next[r.task]), kind
		} else {
			s.candidates = slices.Delete(s.candidates, i, i+1)
		}
		for i := range s.candidates {
			if r := &s.candidates[i]; r.firstKind == kind || r.secondKind == kind {
				s.rank(r)
			}
		}
	}
	return s.partial
}

// greatest is the place of the candidate with the highest score.
func greatest(candidates []candidate, score func(*candidate) float64) int {
	at, highest := 0, -never
	for i := range candidates {
		if x := score(&candidates[i]); x >= highest && (x > highest || candidates[i].task < candidates[at].task) {
			at, highest = i, x
		}
	}
	return at
}
