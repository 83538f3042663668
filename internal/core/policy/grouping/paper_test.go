package grouping

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// paperBatch is one of the paper's three inputs. Lengths vary only if there are dice.
func paperBatch(input string, granularity float64, random *rand.Rand) *Batch {
	b := &Batch{Granularity: granularity}
	speeds := []float64{20, 24, 39, 120, 60, 72, 66}
	for _, r := range map[string][]int{"SI1": {1, 3, 5, 7}, "SI2": {1, 2, 3, 4, 5, 6, 7}, "SI3": {1, 2, 3, 4, 5}}[input] {
		b.PEs = append(b.PEs, PE{PE: grid.PE{Name: fmt.Sprint("R", r), MIPS: speeds[r-1]}})
	}
	counts := []int{100, 50, 150}
	if input == "SI3" {
		counts = []int{100, 150, 200}
	}
	for u, n := range counts {
		for range n {
			mi := 10 * float64(u+1)
			if random != nil {
				mi *= 1 + 0.1*float64(u+1)*(2*random.Float64()-1)
			}
			b.Jobs = append(b.Jobs, grid.Job{JobSpec: grid.JobSpec{User: fmt.Sprint("user", u+1), MI: mi}})
		}
	}
	return b
}

// outline names the PE and size of each of a user's groups.
func outline(b *Batch, groups []Group, user string) string {
	var parts []string
	for _, g := range groups {
		if b.Jobs[g.Jobs[0]].User == user {
			parts = append(parts, fmt.Sprintf("%s:%d", b.PEs[g.Target].Name, len(g.Jobs)))
		}
	}
	return strings.Join(parts, " ")
}

// The paper does not give its lengths. About one draw in ten gives its Table IV.
func TestTableIV(t *testing.T) {
	matches := map[bool]int{}
	for seed := range uint64(300) {
		b := paperBatch("SI1", 5, rand.New(rand.NewPCG(seed, 0)))
		for _, b.Ascending = range []bool{false, true} {
			if outline(b, UFF(b), "user1") == "R7:33 R5:30 R3:19 R1:9 R7:9" {
				matches[b.Ascending]++
			}
		}
	}
	if matches[false] < 15 || matches[false] > 60 || matches[true] > 0 {
		t.Errorf("of 300 draws, %d give the table in the tables' order and %d in the text's", matches[false], matches[true])
	}
}
