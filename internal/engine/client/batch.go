package client

import (
	"context"
	"fmt"
	"sync"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/rawio"
)

// Batch is Count copies of one job, submitted as one sealed batch.
type Batch struct {
	Job   grid.JobSpec // the first; the others' indexes follow its own
	Count int

	// Workflow, if set, is the Count jobs themselves, with their indexes.
	Workflow dag.Graph

	// OnRecord is given every record as it comes, with the response read on this host's clock. It must not keep it.
	OnRecord func(*grid.Record)
	// OnDelay is told why the wait may be long.
	OnDelay func(string)
}

// Run submits a batch and waits for all its records. OnRecord is not called after it returns.
func (l *LGM) Run(ctx context.Context, batch Batch) error {
	state, err := l.Describe(ctx)
	if err != nil {
		return err
	}
	if state.Mips == 0 && len(state.Peers) == 0 {
		batch.OnDelay("No PE is alive; the jobs will wait for one.")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	clock, complete := pace.NewClock(state.Speedup), make(chan struct{})
	start, pending := 0.0, batch.Count
	session := &Session{LGM: l, State: state, Lock: new(sync.Mutex), Clock: &clock, Sealed: batch.Workflow == nil}
	session.OnRecord = func(now float64, r *grid.Record, _ bool) {
		r.Response = now - start
		batch.OnRecord(r)
		if pending--; pending == 0 {
			close(complete)
		}
	}
	session.OnEvent = func(e grid.Event) {
		if e.Kind == grid.Unreachable {
			batch.OnDelay("Lost the LGM; waiting for it to return.")
		}
	}
	failed, err := session.Start(ctx)
	if err != nil {
		return err
	}
	start = clock.Now()
	batch.submit(session)

	select {
	case <-complete:
	case err = <-failed:
	}
	session.Lock.Lock()
	defer session.Lock.Unlock()
	batch.OnRecord = func(*grid.Record) {}
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("stopped waiting with %d of %d jobs still out", pending, batch.Count)
	}
	return err
}

func (b *Batch) submit(session *Session) {
	session.Lock.Lock()
	defer session.Lock.Unlock()
	for n, job := 1, (grid.Job{JobSpec: b.Job}); n <= b.Count; n++ {
		if b.Workflow != nil {
			job = b.Workflow[n-1]
		}
		session.Submit(&job)
		job.Index++
		if n%jobsPerMessage == 0 { // the grid can start on these while the rest are made
			session.Lock.Unlock()
			rawio.Yield()
			session.Lock.Lock()
		}
	}
	session.Seal()
}
