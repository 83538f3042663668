// Package routing holds the policies that place jobs one at a time, as they arrive.
package routing

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// Child is what a manager knows of a site or a PE. Policies only read it.
type Child struct {
	Name   string
	PEs    []grid.PE // never empty; a PE's own entry at the site tier
	MIPS   float64   // their sum
	Memory int64     // the largest of theirs; 0 is unlimited
	Link   grid.Link
	Jobs   int     // sent and not had back; a rigid job counts once for each PE it needs
	MI     float64 // the sum of those jobs' lengths

	Index       int  // its place among the children that can take work; -1 once it cannot
	Recalling   int  // how many jobs it has been asked to hand back, and has not answered for
	NoneWaiting bool // it had none to hand back, and its load has not changed since

	// These are kept only while a rule compares when PEs will be free.
	backlogs []*Backlog // beside PEs
	freeAt   []float64  // likewise
	changed  span       // the PEs that the last change of load touched
}

// Holds reports whether one of the child's PEs has the memory.
func (c *Child) Holds(memory int64) bool { return grid.Holds(c.Memory, memory) }

// SumPEs brings MIPS and Memory up to date with the PEs.
func (c *Child) SumPEs() {
	mips, memory := 0.0, int64(1)
	for i := range c.PEs {
		mips += c.PEs[i].MIPS
	}
	for i := 0; i < len(c.PEs) && memory != 0; i++ {
		memory = ranking.LargerMemory(memory, c.PEs[i].Memory)
	}
	c.MIPS, c.Memory = mips, memory
}

// AddLoad counts work that has been sent to the child. Only its manager calls it.
func (c *Child) AddLoad(jobs int, mi float64) { c.Jobs, c.MI = c.Jobs+jobs, c.MI+mi }

// RemoveLoad undoes AddLoad.
func (c *Child) RemoveLoad(jobs int, mi float64) {
	if c.Jobs, c.MI = c.Jobs-jobs, c.MI-mi; c.Jobs == 0 || c.MI < 0 {
		c.MI = 0 // rounding must not break ties between idle children
	}
}

// MeanMIPS is the mean of its PEs' speeds.
func (c *Child) MeanMIPS() float64 { return c.MIPS / float64(len(c.PEs)) }

// Price is the mean of its PEs' prices.
func (c *Child) Price() (mean float64) {
	for i := range c.PEs {
		mean += c.PEs[i].Price / float64(len(c.PEs))
	}
	return mean
}

// Waiting is how many of the child's jobs should be waiting, and have not been asked for.
func (c *Child) Waiting() int {
	if c.NoneWaiting {
		return 0
	}
	return max(0, c.Jobs-len(c.PEs)-c.Recalling)
}

// Config is what a router needs of the policy's settings.
type Config struct {
	Seed    uint64
	AtSite  bool    // the children are PEs
	Offered float64 // MI a second to expect; 0 uses the measured rate

	D          int // how many children p2c draws
	RandomTies bool
	Refresh    float64   // load is seen as of the last multiple of this time; 0 sees it as it is
	Lengths    Quantiles // of the jobs to expect; if there are none, sita goes by those it has seen
}

// Algorithm makes one manager's Rule.
type Algorithm func(*childSet) Rule

// Rule is a routing algorithm at one manager. It reads the childSet that it was made with.
type Rule interface {
	// reset follows a change of members or speeds. There is at least one child.
	reset()
	// pick returns a child among Order[:fit], which are those that can hold the job. fit is at least 1.
	pick(now float64, job *grid.Job, fit int) int
	// loaded follows a change in what one child has outstanding.
	loaded(child int)
	// shares is each child's long-run share of jobs, or nil if that depends on load.
	shares() []float64
}

// childSet is what a rule knows: the children, their order by memory, and the settings.
type childSet struct {
	children []*Child
	ranking.ByMemory
	Config
	key  rng.Key
	kept ranking.Kept // of Order, by the last reset
}

// jobKey gives the random draws for one attempt at this tier.
func (s *childSet) jobKey(job *grid.Job) rng.Key {
	return s.key.With(job.Index).With(uint64(job.Attempt))
}

// Router places jobs one at a time among a manager's children.
type Router struct {
	children []*Child
	set      childSet
	rule     Rule
	stale    bool         // the children have changed since the rule last saw them
	kept     ranking.Kept // but for these
	now      float64      // when it was last brought up to date

	snapshot *snapshot // nil if the rule sees the load as it is
	earliest *earliest // the rule, if it is one that needs Backlogs
	picked   *Child    // by the last Pick, until a job is booked
}

// New returns a router with no children, which takes its random draws from key.
func New(algorithm Algorithm, cfg Config, key rng.Key) *Router {
	r := &Router{set: childSet{Config: cfg, key: key}}
	r.rule = algorithm(&r.set)
	r.earliest, _ = r.rule.(*earliest)
	if cfg.Refresh > 0 {
		r.snapshot = &snapshot{}
	}
	return r
}

// Reset replaces the children, which are in name order. The router keeps the
// slice, and does the work only when next asked, so a run of joins costs one rebuild.
func (r *Router) Reset(children []*Child) { r.Patch(children, ranking.Kept{}) }

// Patch is Reset where some children are the same ones as before, with the same PEs.
func (r *Router) Patch(children []*Child, kept ranking.Kept) {
	r.children, r.stale, r.picked = children, true, nil
	r.kept = ranking.Kept{Head: min(r.kept.Head, kept.Head), Tail: min(r.kept.Tail, kept.Tail)}
}

// update brings what the rule sees up to date.
func (r *Router) update(now float64) {
	if r.now = now; r.stale || r.snapshot != nil {
		r.catchUp(now)
	}
}

func (r *Router) catchUp(now float64) {
	if !r.stale {
		r.snapshot.advance(now, r.set.Refresh, r.rule.loaded)
		return
	}
	r.stale = false
	children := r.children
	for i := 0; r.earliest != nil && i < len(children); i++ {
		children[i].matchBacklogs(now)
	}
	if r.snapshot != nil {
		r.snapshot.advance(now, r.set.Refresh, func(int) {})
		r.snapshot.reset(children, r.earliest != nil)
		children = r.snapshot.shown
	}
	r.set.children = children
	r.set.kept = r.set.Rerank(r.kept, len(children), func(i int) int64 { return children[i].Memory })
	r.kept = ranking.Kept{Head: len(children), Tail: len(children)}
	if len(children) > 0 {
		r.rule.reset()
	}
}

// Pick returns the index of the child that should get the job, or -1 if none can hold it.
func (r *Router) Pick(now float64, job *grid.Job) int {
	r.update(now)
	fit := r.set.Fit(job.Memory)
	if fit == 0 {
		return -1
	}
	i := r.rule.pick(now, job, fit)
	if r.earliest != nil {
		r.picked = r.children[i]
	}
	return i
}

// Loaded tells the router that the load of the i-th child has changed.
func (r *Router) Loaded(now float64, i int) {
	switch {
	case r.snapshot != nil:
		r.update(now)
		r.snapshot.note(i, r.children[i])
	case !r.stale:
		r.rule.loaded(i)
	}
}

// Shares is each child's long-run share of the jobs that all of them can hold.
// It is nil if the policy follows load and has more than one child to choose from.
func (r *Router) Shares() []float64 {
	r.update(r.now)
	switch len(r.children) {
	case 0:
		return nil
	case 1:
		return []float64{1}
	}
	return r.rule.shares()
}
