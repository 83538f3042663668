// Package dispatch is the core of both the LGM and the site manager: children, waiting jobs,
// work in flight and retries. It has no clock and no socket. A host calls its methods one at a time
// with the model time, calls Decide once it has no more events for that time, and carries out its Effects.
//
// A job is either owned, when a client submitted it here, or lent by a parent:
// the LGM above a site, or a peer that forwarded it. Only the owner makes new
// attempts. Lent work that comes to nothing goes back to its parent.
package dispatch

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/heap"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/core/spare"
)

// Config is what a manager is started with.
type Config struct {
	Name     string
	Tier     policy.Tier
	Policy   policy.Settings
	Overhead float64 // the LGM's time for each message it sends

	// Boot marks this LGM's attempts. Its job and group numbers count up from
	// Base, which must be far from that of any other LGM or boot.
	Boot uint32
	Base uint64

	// Heartbeat, in model time, is how long to leave alone a peer that refused
	// work, and to let sites report in before restored jobs run again.
	Heartbeat float64
}

// Manager is an LGM's or a site manager's state.
type Manager struct {
	cfg     Config
	effects Effects
	counts  Counts

	children []*Child // every one with a stream; in no order
	named    map[string]*Child
	routable []*Child        // those that can take work, in name order; good unless stale
	views    []*policy.Child // the same, as policies see them
	peers    []*Child        // likewise
	mips     float64         // of routable; kept only while there are peers
	memory   int64           // the largest in routable; 0 is unlimited
	changed  []*Child        // since those were made
	stale    bool

	router     *policy.Router
	subRouters []*subRouter
	scratch    []*Child
	forwarder  rng.Key
	rules      rules
	planning
	scheduling
	workflows

	owned       index
	lent        index
	lenders     map[uint32]Parent // at an LGM, who has lent jobs with each idSpace
	waiting     waitingSet
	outstanding int // attempts that are out at a child
	reusable    spare.List[entry]
	spareGangs  spare.List[gang]
	retryAt     float64 // when to try again the jobs that wait for any PE
	retryAfter  float64 // and not before this

	delays      heap.Heap[*delay]
	spareDelays spare.List[delay]
	sendFree    float64 // when the overhead of the last message ends
	lastID      uint64
	lastGroup   uint64
	lastSerial  uint64
	checks      uint64 // counts Start's checks, to find a child that is named twice
	reordered   bool   // its PEs have had a discipline other than FIFO
	leaving     bool
}

// rules are the facts of the policy that every job's path asks for.
type rules struct {
	rigid    bool // sites can start a job on several PEs
	report   bool // PEs are to report the progress of the jobs sent from here
	shared   bool // each PE serves all its jobs at once
	walltime bool // a job ends at its requested time
}

// Counts are running totals since the manager started.
type Counts struct {
	Retries    uint64
	Duplicates uint64 // results for jobs that had one, dropped
	Fallbacks  uint64 // jobs that a user's own policy failed to place
	Messages   uint64
}

// New returns a manager with no children.
func New(cfg Config) *Manager {
	m := &Manager{
		cfg: cfg, named: map[string]*Child{}, lenders: map[uint32]Parent{},
		lastID: cfg.Base, lastGroup: cfg.Base,
		retryAt: math.Inf(1), retryAfter: math.Inf(-1), sendFree: math.Inf(-1),
	}
	m.windowEnd = math.Inf(1)
	m.adopt(cfg.Policy)
	return m
}

// Policy is the policy in force.
func (m *Manager) Policy() policy.Settings { return m.cfg.Policy }

// Tier says whether this is an LGM or a site manager.
func (m *Manager) Tier() policy.Tier { return m.cfg.Tier }

// Counts returns the running totals.
func (m *Manager) Counts() Counts { return m.counts }

// Open counts the jobs, owned or lent, that have not ended.
func (m *Manager) Open() int { return m.owned.len + m.lent.len }

// SetPolicy changes the policy for every job not yet sent, and cancels a plan
// that is being made. The settings must have passed Check.
func (m *Manager) SetPolicy(now float64, s policy.Settings) {
	unsent := m.takeUnsent()
	m.adopt(s)
	for _, c := range m.children {
		if c.distant != nil {
			c.hasPolicy = false
		}
		m.sendDiscipline(c)
	}
	m.refresh()
	for _, c := range m.routable {
		for f := c.first; f != nil && m.router.UsesBacklogs(); f = f.next {
			if f.backlog == nil {
				m.book(now, f)
				m.loaded(now, c)
			}
		}
	}
	for _, e := range unsent {
		m.place(now, e)
	}
	m.retryParked(now, forRoom)
	m.ask(now)
}

// takeUnsent takes, in order of arrival, the jobs that the policy has not sent on.
func (m *Manager) takeUnsent() []*entry {
	m.cancelPlan()
	unsent := m.waiting.take(forPlan, forPlanner, forWindow, forScheduler, forSparePE, forTurn)
	sortByArrival(unsent)
	return unsent
}

func (m *Manager) adopt(s policy.Settings) {
	tier := m.cfg.Tier
	m.cfg.Policy = s
	m.plans, m.asks = s.Plans(tier), s.Asks(tier)
	m.planner = nil
	if m.plans && !m.asks {
		m.planner = policy.NewPlanner(s)
	}
	m.rules = rules{rigid: s.StartsRigid(), report: s.WantsProgress(tier), shared: s.SharesPEs(), walltime: s.Walltime == policy.WalltimeKill}
	m.useScheduler(s)
	m.useWorkflowPlanner(s)
	m.router = m.newRouter()
	m.forwarder = rng.Named(s.Seed, "forward")
	m.stale = true
}

func (m *Manager) newRouter() *policy.Router {
	s := m.cfg.Policy
	if m.plans { // the router then only places the jobs that a plan leaves out
		s.Grid, s.Site = "proportional", "proportional"
	}
	return policy.NewRouter(s, m.cfg.Tier)
}

// Next is when Tick is next due; +Inf if nothing is pending.
func (m *Manager) Next() float64 {
	if next := m.nextOwnTimer(); next < m.wakeAt {
		return next
	}
	return m.wakeAt
}

// nextOwnTimer is Next without the scheduler's timer.
func (m *Manager) nextOwnTimer() float64 {
	next := m.delays.MinKey()
	if at := m.roomDeadline(); at < next {
		next = at
	}
	if m.windowEnd < next {
		next = m.windowEnd
	}
	if m.retryAt < next {
		next = m.retryAt
	}
	return next
}

// Tick does all that has come due.
func (m *Manager) Tick(now float64) {
	m.fire(now)
	if m.retryAt <= now {
		m.retryAt = math.Inf(1)
		m.retryParked(now, forAnyPE)
	}
	m.expire(now)
	if m.windowEnd <= now {
		m.closeWindow(m.windowEnd)
	}
	m.wake(now)
	m.ask(now)
}
