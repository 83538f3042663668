package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/engine/cluster"
)

func idle(r *rig) {
	wait := func() {
		time.Sleep(10 * time.Second)
		check(r.ctx.Err())
	}
	r.with(func(g live) {
		for range 2 { // for the news of the joins to die down
			wait()
		}
		fmt.Printf("  the paper grid's %d processes with no load: %.4f of a core\n", len(g.nodes), coresUsed(wait, g.nodes...))
	}, paper)
}

func manyWorkers(r *rig) {
	file := r.write(10, 20, "workload: {rate: 470, duration: 20s, length: {dist: exponential, mean: 510.6}}\nemulation: {burn: 0}\n")
	r.with(func(g live) {
		s, _ := r.summary("run", file, "--lgm", g.lgm.Address)
		var sizes []float64
		for _, n := range g.nodes {
			if n.Role == cluster.Worker {
				sizes = append(sizes, pssMiB(n))
			}
		}
		fmt.Printf("  %d workers in 10 sites: ready in %.1f s; after 20 s at load 0.8, %.1f MiB each (largest %.1f); %+.2f%% over exact, %s\n",
			len(sizes), g.ready.Seconds(), median(sizes), slices.Max(sizes), 100*excess(s), s.Verdict.Status)
	}, file)
}

func packed(r *rig) {
	file := r.write(10, 1000, "workload: {load: 0.8, jobs: 30000, length: {dist: uniform, mean: 3000, deviation: 0.5}}\nemulation: {burn: 0, pes_per_worker: 100}\n")
	for _, policy := range []string{"proportional", "sed"} {
		s, c := r.summary("run", file, "--set", "policy="+policy)
		fmt.Printf("  %d PEs in 100 workers, %s, %d jobs at 4,000 a second: %.0f s in all; %+.2f%% over exact, %s\n",
			s.Grid.PEs, policy, s.Jobs.Done, c.wall.Seconds(), 100*excess(s), s.Verdict.Status)
	}
}
