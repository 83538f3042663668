package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/output/result"
)

// excess is how far a real run's mean response lies above that of its exact replay.
func excess(s *result.Summary) float64 { return float64(s.Response.Mean/s.Verdict.ReplayMean) - 1 }

func fidelity(r *rig) {
	ours := func(more ...string) func() float64 {
		return func() float64 {
			s, _ := r.summary("run", paper, more...)
			return excess(s)
		}
	}
	m := r.medians(ours(), ours("--set", "emulation.burn=0.02"), r.baseline("excess", "relay", "paper"))
	fmt.Printf("  the paper grid's mean response over an exact queue: %+.2f%% at burn auto, %+.2f%% at 0.02; the relay, burning nothing, %+.2f%%\n",
		100*m[0], 100*m[1], 100*m[2])
}

func burning(r *rig) {
	file := r.write(0, 0, "    - {name: site1, pes: [{mips: 1000}]}\nworkload: {load: 1, jobs: 1, length: {dist: constant, mean: 10}}\n")
	for _, share := range []float64{1, 0.3, 0.04} {
		r.with(func(g live) {
			cores := coresUsed(func() { runBatch(r.ctx, g, 300, 10) }, g.nodes[2])
			fmt.Printf("  burn %v: the kernel counts %.3f of a core for a worker kept busy with 10 ms jobs\n", share, cores)
		}, file, "--set", fmt.Sprint("emulation.burn=", share))
	}
}

func runBatch(ctx context.Context, g live, n int, mi float64) {
	var done int64
	count := func(r *grid.Record) {
		if r.Status == grid.Done {
			done++
		}
	}
	check(g.lgm.Run(ctx, client.Batch{Job: grid.JobSpec{MI: mi}, Count: n, OnRecord: count, OnDelay: func(note string) { fmt.Println(" ", note) }}))
	checkAllDone(done, int64(n))
}

func throughput(r *rig) {
	const jobs = 300_000
	m := r.medians(func() (rate float64) {
		r.with(func(g live) {
			began := time.Now()
			runBatch(r.ctx, g, jobs, 0)
			rate = jobs / time.Since(began).Seconds()
		}, paper)
		return rate
	}, r.baseline("jobs_per_s", "relay", "throughput", fmt.Sprint(jobs)))
	fmt.Printf("  %d empty jobs in one batch, journal on: %.0f a second; the relay %.0f; ratio %.2f\n", jobs, m[0], m[1], m[0]/m[1])
}

func roundTrip(r *rig) {
	m := r.medians(func() (trip float64) {
		r.with(func(g live) { trip = oneAtATime(r.ctx, g) }, paper)
		return trip
	}, r.baseline("p50_s", "relay", "roundtrip"))
	fmt.Printf("  median round trip of one empty job: %s; the relay %s; ratio %.2f\n", figure.Seconds(m[0]), figure.Seconds(m[1]), m[0]/m[1])
}

func oneAtATime(ctx context.Context, g live) float64 {
	const warmUp, jobs = 200, 2000
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	state := must(g.lgm.Describe(ctx))
	clock, back := pace.NewClock(1), make(chan float64, 1)
	session := &client.Session{LGM: g.lgm, State: state, Lock: &sync.Mutex{}, Clock: &clock}
	session.OnRecord = func(now float64, _ *grid.Record, _ bool) { back <- now }
	failed := must(session.Start(ctx))
	var trips []float64
	for i := range uint64(warmUp + jobs) {
		sent := clock.Now()
		session.Lock.Lock()
		session.Submit(&grid.Job{JobSpec: grid.JobSpec{Index: i}})
		session.Lock.Unlock()
		select {
		case now := <-back:
			trips = append(trips, now-sent)
		case err := <-failed:
			check(err)
		}
	}
	return median(trips[warmUp:])
}

func grouping(r *rig) {
	makespan := func(granularity string) func() float64 {
		return func() float64 {
			s, _ := r.summary("run", paper, "--set", "workload.arrivals=batch", "--set", "workload.jobs=100000", "--set", "emulation.burn=0",
				"--set", "workload.length.mean=0.001", "--set", "policy=uff", "--set", "policy.granularity="+granularity)
			return s.Makespan
		}
	}
	m := r.medians(makespan("0"), makespan("1ms"))
	fmt.Printf("  100,000 tiny jobs under uff, no overhead: %s one by one, %s in groups of 1 ms; ratio %.2f\n",
		figure.Seconds(m[0]), figure.Seconds(m[1]), m[1]/m[0])
}

func twinSpeed(r *rig) {
	const jobs = 5_000_000
	fmt.Println("  building the baseline, which needs g++ and libsimgrid-dev")
	r.execute("g++", "-O2", "-std=c++17", "-o", r.path("simgrid"), "bench/simgrid/paper.cpp", "-lsimgrid")
	many := fmt.Sprint("workload.jobs=", jobs)
	m := r.medians(r.simRate(paper, many), r.simRate(paper, many, oneFault), r.baseline("jobs_per_cpu_s", "simgrid"))
	fmt.Printf("  simulated jobs a CPU second: %.0f, and %.0f with one fault; SimGrid %.0f; ratios %.1f and %.1f\n", m[0], m[1], m[2], m[0]/m[2], m[1]/m[2])
}

func rawCalls(r *rig) {
	cpu := func(setting string) func() float64 {
		return func() float64 {
			defer os.Unsetenv("GRIDRIG_RAWIO") //nolint:errcheck // the name is valid
			check(os.Setenv("GRIDRIG_RAWIO", setting))
			_, c := r.summary("run", paper, "--set", "workload.duration=5s", "--set", "emulation.burn=0.02")
			return c.cpu.Seconds()
		}
	}
	m := r.medians(cpu("on"), cpu("off"))
	fmt.Printf("  CPU for 5 s of the paper grid: %.2f s with raw system calls, %.2f s without; ratio %.2f\n", m[0], m[1], m[0]/m[1])
}
