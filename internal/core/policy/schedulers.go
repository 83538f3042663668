package policy

import (
	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/policy/queueing"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// MaxCopies is the most attempts that one job may have out at once.
const MaxCopies = 100

// The values of Settings.Walltime.
const (
	WalltimeIgnore = "ignore"
	WalltimeKill   = "kill"
)

// Holds reports whether the tier's policy keeps jobs until it chooses to start them.
func (s Settings) Holds(tier Tier) bool {
	return s.info(tier).schedule != nil && !s.Plans(tier)
}

// OnlyRoutes reports whether all that the settings do is to route each job as it arrives, to a PE that serves in order.
func (s Settings) OnlyRoutes() bool {
	return s.info(GridTier).Family == Routing && s.info(SiteTier).Family == Routing && !s.PicksPE() &&
		s.Discipline == discipline.FIFO && !s.Steal && s.Copies <= 1 && s.Walltime != WalltimeKill
}

// StartsRigid reports whether sites can start a job on several PEs.
func (s Settings) StartsRigid() bool { return s.info(SiteTier).Rigid && !s.PicksPE() }

// SharesPEs reports whether each PE serves all its jobs at once.
func (s Settings) SharesPEs() bool { return s.Discipline == discipline.PS }

// WantsProgress reports whether the tier has to be told which jobs are in service. The LGM must know
// what a copy that it cancels has had. A site can tell that for itself only while PEs serve in order, or share.
func (s Settings) WantsProgress(tier Tier) bool {
	if tier == GridTier {
		return s.Copies > 1 || s.Grid == Stream || s.Grid == Script && s.script().WatchesAttempts()
	}
	return s.Discipline.Reorders()
}

// NewScheduler returns the tier's scheduler, or nil if its router or planner does all that the settings ask.
// inner is the policy's own, without stealing and copies.
func NewScheduler(s Settings, tier Tier) (made, inner scheduler.Scheduler) {
	info := s.info(tier)
	if s.Holds(tier) {
		inner = info.schedule(s, tier)
	}
	made = inner
	if s.Steal && !s.PicksPE() && info.Family != Backfilling { // no job waits at the PEs of a site that backfills
		made = queueing.WithStealing(made, s.ties(tier))
	}
	if s.Copies > 1 && tier == GridTier && !s.Plans(tier) {
		made = queueing.WithCopies(made, queueing.Copies{Most: s.Copies, Hedge: s.Hedge, SparePEs: s.Holds(tier)}, s.ties(tier))
	}
	return made, inner
}

func (s Settings) ties(tier Tier) queueing.Ties {
	return queueing.Ties{Random: s.Ties == TiesRandom, Key: rng.Named(s.Seed, "vacancy", string(tier))}
}

func newWorkQueue(s Settings, tier Tier) scheduler.Scheduler {
	return queueing.NewWorkQueue(s.Slots, s.ties(tier))
}
