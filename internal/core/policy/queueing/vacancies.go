// Package queueing holds the schedulers that hold, move or copy ordinary jobs. Each works at either tier.
package queueing

import (
	"math"
	"sort"

	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// Ties says how to choose among children that are equally good: by name, or at random from the key.
type Ties struct {
	Random bool
	Key    rng.Key
}

// vacancies ranks by mean MIPS the children that have fewer than slots jobs for each PE.
type vacancies struct {
	slots int
	ties  Ties

	current  bool // the rest is up to date with the members
	children []*scheduler.Child
	byMemory ranking.ByMemory
	fastest  ranking.Tournament
	free     []int // each child's free slots
	total    int   // their sum

	// For random ties: the vacant children of each mean MIPS, and each one's place there.
	bySpeed map[float64][]int
	place   []int
}

// Notify follows the children's loads.
func (v *vacancies) Notify(e scheduler.Event) {
	if e.Kind == scheduler.MembersChanged {
		v.current = false
	}
	if v.current && e.Attempt != nil {
		for _, c := range e.Attempt.Children() {
			if c.Index >= 0 {
				v.recount(c)
			}
		}
	}
}

func (v *vacancies) update(g scheduler.Grid) {
	if v.current {
		return
	}
	children := g.Children()
	n := len(children)
	v.current, v.children, v.free, v.total = true, children, make([]int, n), 0
	v.byMemory = ranking.NewByMemory(n, func(i int) int64 { return children[i].Memory })
	v.fastest = ranking.NewTournament(v.byMemory.Order, func(int) float64 { return math.Inf(1) })
	if v.ties.Random {
		v.bySpeed, v.place = map[float64][]int{}, make([]int, n)
	}
	for _, c := range children {
		v.recount(c)
	}
}

func (v *vacancies) recount(c *scheduler.Child) {
	i, free := c.Index, max(0, v.slots*len(c.PEs)-c.Jobs)
	was := v.free[i] > 0
	v.total, v.free[i] = v.total+free-v.free[i], free
	if was == (free > 0) {
		return
	}
	speed, cost := c.MeanMIPS(), math.Inf(1)
	if !was {
		cost = -speed
	}
	v.fastest.Set(i, cost)
	if !v.ties.Random {
		return
	}
	if peers := v.bySpeed[speed]; was {
		last := peers[len(peers)-1]
		peers[v.place[i]], v.place[last] = last, v.place[i]
		v.bySpeed[speed] = peers[:len(peers)-1]
	} else {
		v.place[i], v.bySpeed[speed] = len(peers), append(peers, i)
	}
}

// best is the fastest vacant child that the job fits, or nil.
func (v *vacancies) best(g scheduler.Grid, job scheduler.Job) *scheduler.Child {
	spec := job.Spec()
	fit := v.byMemory.Fit(spec.Memory)
	if fit == 0 {
		return nil
	}
	winner := v.fastest.Best(fit)
	if math.IsInf(winner.Cost, 1) {
		return nil
	}
	key := v.ties.Key
	if v.ties.Random {
		key = key.With(spec.Index).With(uint64(spec.Attempt))
		peers := v.bySpeed[-winner.Cost]
		winner.Machine = peers[int(key.Float()*float64(len(peers)))]
	}
	if c := v.children[winner.Machine]; g.Fits(job, c) {
		return c
	}
	var equals []*scheduler.Child
	for i, c := range v.children {
		switch {
		case v.free[i] == 0 || !g.Fits(job, c):
		case len(equals) == 0 || c.MeanMIPS() > equals[0].MeanMIPS():
			equals = append(equals[:0], c)
		case v.ties.Random && c.MeanMIPS() == equals[0].MeanMIPS():
			equals = append(equals, c)
		}
	}
	if len(equals) == 0 {
		return nil
	}
	return equals[int(key.With(1).Float()*float64(len(equals)))]
}

// largestMemory is that of the vacant child with the most, 0 being unlimited. There must be one.
func (v *vacancies) largestMemory() int64 {
	order := v.byMemory.Order
	first := sort.Search(len(order), func(k int) bool { return !math.IsInf(v.fastest.Best(k+1).Cost, 1) })
	return v.children[order[first]].Memory
}
