package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/gridrig/gridrig/internal/daemon/pace"
)

// The paper grid's workload.
const (
	load   = 0.8
	meanMI = 10
)

// path is the way to one leaf.
type path struct{ middle, leaf uint32 }

func leaves() (paths []path, speeds []float64) {
	for m, site := range mips {
		for l, speed := range site {
			paths, speeds = append(paths, path{uint32(m), uint32(l)}), append(speeds, speed)
		}
	}
	return paths, speeds
}

func (p path) job(id int, service time.Duration) *Job {
	return &Job{Id: uint64(id), Middle: p.middle, Leaf: p.leaf, Nanoseconds: int64(service)}
}

// exchange sends what offer makes, and returns when each of n jobs came back, which each must do once.
func exchange(top stream, n int, offer func(chan<- *Job)) ([]time.Time, error) {
	jobs := make(chan *Job, backlog)
	go func() { offer(jobs); close(jobs) }()
	go func() { _ = send(top, jobs) }() // Recv has the reason
	back := make([]time.Time, n)
	for n > 0 {
		batch, err := top.Recv()
		if err != nil {
			return nil, err
		}
		now := time.Now()
		for _, job := range batch.Jobs {
			if !back[job.Id].IsZero() {
				return nil, fmt.Errorf("job %d came back twice", job.Id)
			}
			back[job.Id] = now
			n--
		}
	}
	return back, nil
}

// roundTrip sends each job as soon as the last is back, to each leaf in turn.
func roundTrip(_ context.Context, top stream, n int) (figures, error) {
	paths, _ := leaves()
	trips := make([]float64, n)
	for i := range n {
		began := time.Now()
		if err := top.Send(&Batch{Jobs: []*Job{paths[i%len(paths)].job(i, 0)}}); err != nil {
			return nil, err
		}
		if _, err := top.Recv(); err != nil {
			return nil, err
		}
		trips[i] = time.Since(began).Seconds()
	}
	slices.Sort(trips)
	return figures{"mean_s": stat.Mean(trips, nil), "p50_s": trips[n/2], "p99_s": trips[n*99/100]}, nil
}

func throughput(_ context.Context, top stream, n int) (figures, error) {
	paths, _ := leaves()
	began := time.Now()
	_, err := exchange(top, n, func(jobs chan<- *Job) {
		for i := range n {
			jobs <- paths[i%len(paths)].job(i, 0)
		}
	})
	seconds := time.Since(began).Seconds()
	return figures{"seconds": seconds, "jobs_per_s": float64(n) / seconds}, err
}

// paper offers Poisson arrivals in an open loop, routed in proportion to speed,
// and times each job from its planned arrival.
func paper(ctx context.Context, top stream, n int) (figures, error) {
	paths, speeds := leaves()
	shares, total := floats.CumSum(make([]float64, len(speeds)), speeds), floats.Sum(speeds)
	random := rand.New(rand.NewPCG(1, 1))
	draw := func(mean float64) time.Duration { return max(1, time.Duration(random.ExpFloat64()*mean*1e9)) }
	jobs, arrivals, free := make([]*Job, n), make([]time.Duration, n), make([]time.Duration, len(paths))
	var at, exact, measured time.Duration
	for i := range n {
		at += draw(meanMI / (load * total))
		leaf, _ := slices.BinarySearch(shares, random.Float64()*total)
		service := draw(meanMI / speeds[leaf])
		free[leaf] = max(free[leaf], at) + service
		jobs[i], arrivals[i], exact = paths[leaf].job(i, service), at, exact+free[leaf]-at
	}
	sleeper, err := pace.NewSleeper(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	back, err := exchange(top, n, func(out chan<- *Job) {
		for i := 0; i < n && sleeper.Until(began.Add(arrivals[i])); i++ {
			out <- jobs[i]
		}
	})
	for i, end := range back {
		measured += end.Sub(began) - arrivals[i]
	}
	return figures{
		"mean_response_s": measured.Seconds() / float64(n), "exact_s": exact.Seconds() / float64(n),
		"excess": measured.Seconds()/exact.Seconds() - 1,
	}, err
}
