package theory

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// negligible is a chance too small for any run to meet. An exponential need of
// 1 MB on average does not make the memory of 64 GB PEs bind.
const negligible = 1e-15

// classes is a load divided by the memory it needs and the LGM it arrives at.
type classes struct {
	memories []int64  // the PEs' distinct memories, rising
	flows    [][]flow // flows[k][lgm] fits memories[k] and no less; the last fits no PE
}

func classify(g *scenario.Grid, sc *scenario.Scenario, w *workload.Workload) classes {
	var c classes
	for _, site := range g.Sites() {
		for _, pe := range site.PEs {
			c.memories = append(c.memories, ranking.Room(pe.Memory))
		}
	}
	slices.Sort(c.memories)
	c.memories = slices.Compact(c.memories)
	c.flows = make([][]flow, len(c.memories)+1)
	for k := range c.flows {
		c.flows[k] = make([]flow, len(g.LGMs))
	}

	limited := len(c.memories) > 0 && c.memories[0] < math.MaxInt64 ||
		slices.ContainsFunc(g.Sites(), func(s grid.Site) bool { return s.Link.Bandwidth > 0 })
	if sc.Workload.Trace != nil && limited {
		c.addTrace(w, sc.Seed)
		return c
	}
	for i := range sc.Workload.Users {
		u := &sc.Workload.Users[i]
		load := Load{Rate: w.Rate, MeanMI: w.MeanMI, MeanSquareMI: w.MeanSquareMI, Input: mean(u.Input), Output: mean(u.Output)}
		if len(sc.Workload.Users) > 1 {
			load.Rate, load.MeanMI, load.MeanSquareMI = w.Users[i].Rate, w.Users[i].MeanMI, w.Users[i].MeanSquareMI
		}
		if w.Batch {
			load.Rate = float64(max(u.Jobs, 1))
		}
		c.addDrawn(g.LGMIndex(u.LGM), load.flow(load.Rate), u.Memory)
	}
	return c
}

func (c *classes) add(k, lgm int, f flow) { c.flows[k][lgm] = c.flows[k][lgm].plus(f) }

// addTrace goes through the jobs, since a log's sizes follow no law.
func (c *classes) addTrace(w *workload.Workload, seed uint64) {
	weight := 1.0
	if w.Rate > 0 {
		weight = w.Rate / float64(w.Jobs)
	}
	var a workload.Arrival
	for jobs := w.Stream(seed); jobs.Next(&a); {
		k, _ := slices.BinarySearch(c.memories, a.Job.Memory)
		c.add(k, a.LGM, flow{1, a.Job.MI, a.Job.MI * a.Job.MI, float64(a.Job.Input), float64(a.Job.Output)}.times(weight))
	}
}

func (c *classes) addDrawn(lgm int, f flow, memory scenario.Dist) {
	left := 1.0
	for k, limit := range c.memories {
		over := memory.Survival(float64(limit))
		if over < negligible || limit >= grid.MaxBytes {
			over = 0
		}
		c.add(k, lgm, f.times(left-over))
		left = over
	}
	c.add(len(c.memories), lgm, f.times(left))
}

func mean(d scenario.Dist) float64 {
	mean, _ := d.Moments(0)
	return mean
}

// admit takes on the jobs that some PE can hold. Where memory binds, it notes
// the overloads that are certain wherever the larger jobs go.
func (m *model) admit(c classes) {
	var all flow
	for k, flows := range c.flows {
		for lgm, f := range flows {
			if f.jobs == 0 {
				continue
			}
			all, m.load.Memory = all.plus(f), math.MaxInt64
			if k < len(c.memories) {
				m.sources, m.load.Memory = append(m.sources, source{lgm, f}), c.memories[k]
			}
		}
	}
	if all.jobs > 0 {
		m.load.Input, m.load.Output = all.input/all.jobs, all.output/all.jobs
	}
	if len(c.memories) == 0 || m.load.Memory <= c.memories[0] {
		return
	}

	// Jobs that fit everywhere are split as ever, and the others only add to that.
	small := model{policy: m.policy, grid: m.grid, load: m.load}
	small.load.Memory = 0
	for lgm, f := range c.flows[0] {
		small.sources = append(small.sources, source{lgm, f})
	}
	small.solve()
	m.known = m.known.max(small.peak).max(m.utilizationByMemory(c))
}

// utilizationByMemory is the busiest set of PEs to which some jobs are confined.
func (m *model) utilizationByMemory(c classes) utilization {
	speeds := make([]float64, len(c.memories))
	for _, pe := range m.grid.PEs() {
		k, _ := slices.BinarySearch(c.memories, ranking.Room(pe.Memory))
		speeds[k] += pe.MIPS
	}
	stretch, _ := m.policy.Moments()
	most, mi, mips := utilization{}, 0.0, 0.0
	for k := len(c.memories) - 1; k >= 0; k-- {
		for _, f := range c.flows[k] {
			mi += f.mi * stretch
		}
		mips += speeds[k]
		where := "the PEs together"
		if k > 0 {
			where = fmt.Sprintf("the PEs with more than %s of memory", humanize.Bytes(uint64(c.memories[k-1])))
		}
		most = most.max(utilization{where, mi / mips})
	}
	return most
}
