package routing

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
)

func TestAPatchedRouterHasTheSharesOfANewOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		child := rapid.Custom(func(t *rapid.T) *Child {
			return &Child{MIPS: rapid.Float64Range(1, 10).Draw(t, "mips"), Memory: max(0, rapid.Int64Range(-30, 2).Draw(t, "memory"))}
		})
		var children []*Child
		patched := New(Proportional, Config{}, 1)
		for range 20 {
			from := rapid.IntRange(0, len(children)).Draw(t, "from")
			to := rapid.IntRange(from, len(children)).Draw(t, "to")
			kept := ranking.Kept{Head: from, Tail: len(children) - to}
			children = slices.Replace(children, from, to, rapid.SliceOfN(child, 0, 4).Draw(t, "joined")...)
			if patched.Patch(children, kept); rapid.Bool().Draw(t, "asked") {
				fresh := New(Proportional, Config{}, 1)
				if fresh.Reset(children); !slices.Equal(patched.Shares(), fresh.Shares()) {
					t.Fatalf("got the shares %v, want %v", patched.Shares(), fresh.Shares())
				}
			}
		}
	})
}

func TestAJoinWeighsOnlyTheChildThatJoined(t *testing.T) {
	weighed, children := 0, make([]*Child, 1000)
	for i := range children {
		children[i] = &Child{}
	}
	r := New(func(set *childSet) Rule {
		return newWeightedRandom(set, func(*Child) float64 {
			weighed++
			return 1
		})
	}, Config{}, 1)
	r.Reset(children)
	r.Pick(0, &grid.Job{})
	r.Patch(slices.Insert(children, 400, &Child{}), ranking.Kept{Head: 400, Tail: 600})
	if r.Pick(0, &grid.Job{}); weighed != 1001 {
		t.Errorf("a thousand children and one join took %d weighings", weighed)
	}
}
