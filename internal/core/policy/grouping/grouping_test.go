package grouping

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gridrig/gridrig/internal/core/grid"
)

type planner = func(*Batch) []Group

var planners = map[string]func() planner{
	"uff":      func() planner { return UFF },
	"urs":      func() planner { return new(URS).Plan },
	"rmq":      func() planner { return RMQ },
	"adaptive": func() planner { return new(Adaptive).Plan },
}

// batchOf has a PE of each speed, named a, b, c, and a job of each length.
func batchOf(granularity float64, speeds []float64, lengths ...float64) *Batch {
	b := &Batch{Granularity: granularity}
	for i, mips := range speeds {
		b.PEs = append(b.PEs, PE{PE: grid.PE{Name: string(rune('a' + i)), MIPS: mips}})
	}
	for _, mi := range lengths {
		b.Jobs = append(b.Jobs, grid.Job{JobSpec: grid.JobSpec{MI: mi}})
	}
	return b
}

func expect(t *testing.T, plan planner, b *Batch, want string) {
	t.Helper()
	got := ""
	for _, g := range plan(b) {
		got += fmt.Sprint(b.PEs[g.Target].Name, g.Jobs)
	}
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTextOrder(t *testing.T) {
	b := batchOf(1, []float64{10, 5}, 4, 3, 2, 6)
	expect(t, UFF, b, "a[0 1 2]b[3]")
	b.Ascending = true
	expect(t, UFF, b, "b[2 1]a[0 3]")
	expect(t, new(URS).Plan, b, "b[2 1]a[0 3]")
	expect(t, RMQ, b, "b[2 1]a[0 3]")
}

func TestSumsThatReachTheLimitExactlyFit(t *testing.T) {
	for _, start := range planners {
		expect(t, start(), batchOf(0.3, []float64{1}, 0.1, 0.1, 0.1, 0.1), "a[0 1 2]a[3]")
		expect(t, start(), batchOf(0.3, []float64{1}, 0.1500001, 0.15), "a[0]a[1]")
	}
}

func TestGranularityZeroSendsEvenEmptyJobsAlone(t *testing.T) {
	for _, start := range planners {
		expect(t, start(), batchOf(0, []float64{1}, 0, 0), "a[0]a[1]")
	}
}

func TestGroupsAreCapped(t *testing.T) {
	b := batchOf(1, []float64{1}, make([]float64, MaxJobs+1)...)
	for name, start := range planners {
		if groups := start()(b); len(groups) != 2 || len(groups[0].Jobs) != MaxJobs {
			t.Errorf("%s made %d groups, the first of %d jobs", name, len(groups), len(groups[0].Jobs))
		}
	}
}

func TestRMQCountsGroupsThatAreStillOut(t *testing.T) {
	b := batchOf(0, []float64{1, 2}, 1, 1, 1, 1)
	b.PEs[0].Groups = 2
	expect(t, RMQ, b, "b[0]b[1]a[2]b[3]")
}

func TestURSKeepsATurnForThePEWithoutTheMemory(t *testing.T) {
	b := batchOf(0, []float64{3, 2, 1}, 1, 1, 1, 1)
	b.PEs[1].Memory, b.PEs[2].Memory = 1, 1
	b.Jobs[0].Memory, b.Jobs[1].Memory = 2, 2
	b.Jobs[2].User, b.Jobs[3].User = "small", "small"
	expect(t, new(URS).Plan, b, "a[0]b[2]a[1]c[3]")
}

func TestRotationOutlivesABatchAndThePEItStoppedAt(t *testing.T) {
	for _, name := range []string{"urs", "adaptive"} {
		plan, b := planners[name](), batchOf(1, []float64{2, 4, 2, 3}, 1)
		expect(t, plan, b, "b[0]")
		expect(t, plan, b, "d[0]")
		expect(t, plan, b, "a[0]")
		b.PEs = b.PEs[1:]
		expect(t, plan, b, "c[0]")
		expect(t, plan, b, "b[0]")
	}
}

func TestAdaptiveUsesANewPEAtOnce(t *testing.T) {
	plan := new(Adaptive).Plan
	expect(t, plan, batchOf(1, []float64{5, 4, 3}, 1), "a[0]")
	b := batchOf(1, []float64{5, 4, 3, 1, 2}, 1)
	expect(t, plan, b, "e[0]")
	expect(t, plan, b, "d[0]")
	expect(t, plan, b, "b[0]")
}

func TestAdaptiveSendsALongJobWhereItEndsFirst(t *testing.T) {
	b := batchOf(1, []float64{10, 8}, 2, 100, 80, 3)
	expect(t, new(Adaptive).Plan, b, "a[1]b[2]a[3 0]")
	b.PEs[0].Ready = 5
	expect(t, new(Adaptive).Plan, b, "b[1]a[2]a[3 0]")
}

// drawBatch uses small whole numbers, so that sums are exact and ties are common.
func drawBatch(t *rapid.T) *Batch {
	small := func(label string, low, high int) int64 { return int64(rapid.IntRange(low, high).Draw(t, label)) }
	b := &Batch{Granularity: float64(small("granularity", 0, 4)), Ascending: rapid.Bool().Draw(t, "ascending")}
	most := int64(0)
	for i := range small("pes", 1, 9) {
		pe := grid.PE{Name: fmt.Sprint("pe", i), MIPS: float64(small("mips", 1, 8)), Memory: small("memory", 0, 9)}
		b.PEs = append(b.PEs, PE{PE: pe, Link: grid.Link{Bandwidth: float64(small("bandwidth", 0, 4))}, Groups: int(small("out", 0, 2))})
		most = max(most, cmp.Or(pe.Memory, 10))
	}
	for range small("jobs", 0, 70) {
		b.Jobs = append(b.Jobs, grid.Job{
			JobSpec: grid.JobSpec{User: fmt.Sprint(small("user", 0, 3)), MI: float64(small("mi", 0, 20)), Input: small("input", 0, 9), Memory: small("need", 0, int(most))},
		})
	}
	return b
}

// within reports whether the jobs keep all three of adaptive's limits.
func within(b *Batch, pe PE, jobs ...int) bool {
	var sum grid.Job
	for _, j := range jobs {
		sum.MI, sum.Input, sum.Memory = sum.MI+b.Jobs[j].MI, sum.Input+b.Jobs[j].Input, sum.Memory+b.Jobs[j].Memory
	}
	return b.Granularity > 0 && sum.MI <= pe.MIPS*b.Granularity && pe.Link.Transfer(sum.Input) <= b.Granularity && pe.Holds(sum.Memory)
}

func TestEachJobIsInOneGroupThatKeepsItsLimits(t *testing.T) {
	for name, start := range planners {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			plan := start()
			for range 2 {
				b := drawBatch(t)
				times := make([]int, len(b.Jobs))
				for _, g := range plan(b) {
					checkGroup(t, name == "adaptive", b, g)
					for _, j := range g.Jobs {
						times[j]++
					}
				}
				if slices.ContainsFunc(times, func(n int) bool { return n != 1 }) {
					t.Fatalf("jobs were placed this often: %v", times)
				}
			}
		}))
	}
}

func checkGroup(t *rapid.T, adaptive bool, b *Batch, g Group) {
	pe, first, mi := b.PEs[g.Target], g.Jobs[0], 0.0
	for _, j := range g.Jobs {
		if mi += b.Jobs[j].MI; !pe.Holds(b.Jobs[j].Memory) || !adaptive && b.Jobs[j].User != b.Jobs[first].User {
			t.Fatalf("job %d does not belong in %v", j, g)
		}
	}
	kept, excused := b.Granularity > 0 && mi <= pe.MIPS*b.Granularity, len(g.Jobs) == 1
	if adaptive {
		kept = within(b, pe, g.Jobs...)
		excused = excused && !slices.ContainsFunc(b.PEs, func(pe PE) bool { return within(b, pe, first) })
	}
	if !kept && !excused {
		t.Fatalf("%v breaks a limit", g)
	}
}

func TestAdaptiveAgainstAPlainLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := drawBatch(t)
		var left []int
		for j := range b.Jobs {
			left = append(left, j)
		}
		slices.SortStableFunc(left, func(x, y int) int { return cmp.Compare(b.Jobs[y].MI, b.Jobs[x].MI) })
		order, want := newSpeedOrder(b.PEs, false).order, []Group{}
		for turn, idle := 0, 0; idle < len(order); turn++ {
			g := Group{Target: order[turn%len(order)]}
			left = slices.DeleteFunc(left, func(j int) bool {
				fits := within(b, b.PEs[g.Target], append(g.Jobs, j)...)
				if fits {
					g.Jobs = append(g.Jobs, j)
				}
				return fits
			})
			if idle++; len(g.Jobs) > 0 {
				want, idle = append(want, g), 0
			}
		}
		if got := append([]Group{}, new(Adaptive).Plan(b)[len(left):]...); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// BenchmarkPlan times each planner on easy and awkward batches, at two sizes.
func BenchmarkPlan(b *testing.B) {
	shapes := map[string]func(random *rand.Rand, b *Batch, i int){
		"plain": func(*rand.Rand, *Batch, int) {},
		"users": func(_ *rand.Rand, b *Batch, i int) { b.Jobs[i].User = fmt.Sprint(i / 10) },
		"text":  func(_ *rand.Rand, b *Batch, _ int) { b.Ascending = true },
		"alone": func(_ *rand.Rand, b *Batch, _ int) { b.Granularity = 0 },
		"opposed": func(random *rand.Rand, b *Batch, i int) { // the less input, the more memory
			b.Jobs[i].Input = random.Int64N(1000)
			b.Jobs[i].Memory = 1000 - b.Jobs[i].Input
		},
	}
	for _, name := range slices.Sorted(maps.Keys(planners)) {
		for _, shape := range slices.Sorted(maps.Keys(shapes)) {
			for _, size := range [][2]int{{1e5, 12}, {1e6, 12}, {1e6, 1e4}} {
				b.Run(fmt.Sprintf("%s/%s/jobs=%d/pes=%d", name, shape, size[0], size[1]), func(b *testing.B) {
					random := rand.New(rand.NewPCG(1, 2))
					batch := &Batch{Granularity: 5, Jobs: make([]grid.Job, size[0])}
					for i := range size[1] {
						pe := grid.PE{Name: fmt.Sprint("pe", i), MIPS: math.Round(20 + 100*random.Float64()), Memory: 1000 << (i % 3)}
						batch.PEs = append(batch.PEs, PE{PE: pe, Link: grid.Link{Bandwidth: 400}})
					}
					for i := range batch.Jobs {
						batch.Jobs[i].MI = 20 * random.ExpFloat64()
						shapes[shape](random, batch, i)
					}
					for b.Loop() {
						planners[name]()(batch)
					}
				})
			}
		}
	}
}
