package lgm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/daemon/journal"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/web"
)

const (
	maxLoadRate = 50_000  // jobs a real second
	maxLoadOpen = 100_000 // beyond which arrivals are dropped, and counted
	keptLoad    = 20_000  // finished jobs
	loadUser    = "load"
)

// load is the steady load that the page starts. Nobody is promised its jobs, so they
// stay out of the journal, and have a store of their own, so that they do not push users' jobs out.
type load struct {
	store   *jobstore.Store
	planned map[uint64]float64 // the arrival of each open job
	running *web.Load
	stop    context.CancelFunc
}

func newLoad(keep jobstore.Keep) load {
	keep.Jobs = min(keep.Jobs, keptLoad)
	return load{store: jobstore.New(keep, nil, nil), planned: map[uint64]float64{}}
}

// StartLoad replaces the load. It runs until StopLoad, or until the LGM leaves.
func (s *daemon) StartLoad(ctx context.Context, request web.LoadRequest) (web.Load, error) {
	if err := s.lockToServe(ctx); err != nil {
		return web.Load{}, err
	}
	defer s.Unlock()
	defer s.Flush()
	l := web.Load{Rate: request.Rate, MeanMI: request.MeanMI, Dist: request.Dist}
	if l.MeanMI == 0 {
		l.MeanMI = s.meanMI()
	}
	if request.Load > 0 {
		mips := s.reachableMIPS()
		if mips == 0 {
			return l, status.Error(codes.FailedPrecondition, "a load is a share of the grid's speed, and no PE is alive; give a rate instead")
		}
		l.Rate = request.Load * mips / l.MeanMI
	}
	if perReal := l.Rate * s.cfg.Speedup; perReal > maxLoadRate {
		return l, status.Errorf(codes.InvalidArgument, "that is %.0f jobs a real second, and the limit is %d; make the jobs longer", perReal, maxLoadRate)
	}
	ctx, stop := context.WithCancel(s.life)
	sleeper, err := pace.NewSleeper(ctx)
	if err != nil {
		stop()
		return l, err
	}
	if s.load.running != nil {
		s.load.stop()
	}
	s.load.running, s.load.stop = &l, stop
	s.expectLoad(l.MeanMI, l.Rate*l.MeanMI)
	s.noteLoad(fmt.Sprintf("%.6g jobs/s of %.6g MI", l.Rate, l.MeanMI))
	go s.generateLoad(ctx, sleeper, &l, rng.Named(s.Core.Policy().Seed, "steady load", s.cfg.Name).With(s.nextIndex).Stream(), s.Clock.Now())
	return l, nil
}

func (s *daemon) noteLoad(detail string) {
	s.noteRequest(grid.Event{Time: s.Clock.Now(), Node: s.cfg.Name, Kind: "load", Detail: detail})
}

func (s *daemon) StopLoad(ctx context.Context) error {
	if err := s.lockToServe(ctx); err != nil {
		return err
	}
	defer s.Unlock()
	if s.load.running != nil {
		s.load.stop()
		s.load.running = nil
		s.expectLoad(s.Core.Policy().MeanMI, 0)
		s.noteLoad("stopped")
	}
	return nil
}

// reachableMIPS is the MIPS that this LGM's jobs may run on.
func (s *daemon) reachableMIPS() float64 {
	mips, _ := s.Core.Capacity()
	forwards := s.Core.Policy().Forward || mips == 0
	for _, c := range s.Core.Children() {
		if c.IsPeer() && forwards {
			mips += c.MIPS
		}
	}
	return mips
}

// expectLoad tells the policy what load to expect, for sqrt. With peers, whose load is unknown, sqrt measures it.
func (s *daemon) expectLoad(meanMI, offered float64) {
	settings := s.Core.Policy()
	settings.MeanMI, settings.Offered = meanMI, offered
	if len(s.peers.uplinks) > 0 {
		settings.Offered = 0
	}
	s.Core.SetPolicy(s.Clock.Now(), settings)
	s.Flush()
}

// generateLoad is open loop: arrivals are planned ahead, and one that is late does not move the next. It takes the lock itself.
func (s *daemon) generateLoad(ctx context.Context, sleeper *pace.Sleeper, l *web.Load, random *rand.Rand, start float64) {
	const burst = 1024 // jobs for one turn at the lock
	next := start + random.ExpFloat64()/l.Rate
	for sleeper.Until(s.Clock.When(next)) {
		s.Lock()
		at := time.Now()
		now := s.Clock.At(at)
		for n := 0; n < burst && next <= now && ctx.Err() == nil; n++ {
			job := grid.Job{JobSpec: grid.JobSpec{User: loadUser, MI: l.MeanMI}}
			if l.Dist == web.Exponential {
				job.MI *= random.ExpFloat64()
			}
			if len(s.load.planned) < min(maxLoadOpen, s.cfg.MaxJobs/2) {
				s.acceptLoad(at, &job, next)
			} else {
				l.Dropped++
			}
			next += random.ExpFloat64() / l.Rate
		}
		s.Flush()
		s.Unlock()
	}
}

func (s *daemon) acceptLoad(at time.Time, job *grid.Job, planned float64) {
	job.Index = s.nextIndex
	s.nextIndex++
	s.stats.accepted(at, job.MI)
	id := s.Core.Submit(s.Clock.At(at), job)
	s.load.store.Apply(jobstore.Entry{Kind: jobstore.Accepted, ID: id})
	s.load.planned[id] = planned
}

// finishLoad times a job from its planned arrival, as a run does.
func (s *daemon) finishLoad(r *grid.Record, at time.Time) {
	planned := s.load.planned[r.ID]
	delete(s.load.planned, r.ID)
	r.Arrival, r.Response = planned, r.Response+r.Arrival-planned
	s.load.store.Apply(journal.Finished(r, "", at))
}
