package policy

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/policy/backfill"
	"github.com/gridrig/gridrig/internal/core/policy/routing"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/core/policy/workflow"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// The families of policies.
const (
	Routing     = "routing"     // job by job, at either tier
	Queueing    = "queueing"    // a manager holds jobs until a child has room, at either tier
	Backfilling = "backfilling" // a site holds rigid jobs until enough of its PEs are free
	Grouping    = "grouping"    // the LGM packs jobs into groups for PEs
	Mapping     = "mapping"     // the LGM maps a batch onto PEs
	Workflow    = "workflow"    // the LGM plans whole workflows onto PEs
	Script      = "script"      // a user's script decides, at either tier
	External    = "external"    // another process decides, at either tier
)

// Stream is the external policy that has the view and the actions of a script.
const Stream = "external-stream"

// Info describes one policy.
type Info struct {
	Name    string `json:"name"`
	Family  string `json:"family"`
	Summary string `json:"summary"`

	// Independent marks a policy that places each job without regard to the
	// others, so that Poisson arrivals stay Poisson and theory has an answer.
	Independent bool `json:"independent"`

	// Rigid marks a policy that can start a job on several PEs of a site.
	Rigid bool `json:"rigid"`

	route    routing.Algorithm
	schedule func(Settings, Tier) scheduler.Scheduler
	plan     func(Settings) Planner // a routing policy has one if it has a form for ETC matrices
	workflow workflow.Algorithm
}

// table holds every policy, in the order that users see them.
var table = []Info{
	split("proportional", routing.Proportional, "a site by SPC / LPC, then a PE by PEC / SPC"),
	split("uniform", routing.Uniform, "every child equally likely"),
	split("random", routing.Random, "every PE of the grid equally likely"),
	split("random-weights", routing.RandomWeights, "shares drawn once for each seed"),
	routes("round-robin", routing.RoundRobin, "the proportional shares in smooth weighted turns"),
	split("sqrt", routing.Sqrt, "the best static split for the offered load"),
	routes("jsq", routing.JSQ, "fewest jobs outstanding for each PE"),
	routes("sed", routing.SED, "least (outstanding + 1) / capacity"),
	routes("p2c", routing.P2C, "sed among d children drawn by capacity"),
	routes("jiq", routing.JIQ, "a child with an idle PE, or else as proportional"),
	routes("sita", routing.SITA, "each child takes a band of job lengths"),
	routes("olb", routing.OLB, "earliest free").orMapping(),
	split("met", routing.MET, "fastest PE, however busy").orMapping(),
	routes("mct", routing.MCT, "earliest completion").orMapping(),

	{Name: "workqueue", Family: Queueing, schedule: newWorkQueue, Summary: "hold jobs, and give the next to the fastest child with a free slot"},

	backfills("fcfs", backfill.NewFCFS, "rigid jobs strictly in order"),
	backfills("easy", backfill.NewEASY, "later jobs may start if they do not delay the first"),
	backfills("easy-sjbf", backfill.NewSJBF, "easy, trying the shortest of the later jobs first"),
	backfills("conservative", backfill.NewConservative, "later jobs may start if they delay no other"),

	groups("uff", newUFF, "one user fills a group for each PE, then the next user"),
	groups("urs", newURS, "user and PE both move on after each group"),
	groups("rmq", newRMQ, "each group to the PE with the fewest groups out"),
	groups("adaptive", newAdaptive, "longest jobs first, within speed, bandwidth and memory"),

	maps("min-min", "the task with the least earliest completion first"),
	maps("max-min", "the task with the greatest earliest completion first"),
	maps("sufferage", "the task that would lose most on its second choice first"),
	maps("duplex", "the better of min-min and max-min"),
	maps("qps", "min-min or max-min at each step, on predicted speeds"),
	maps("min-mean", "min-min, then unload machines above the mean"),
	maps("loba-min-min", "min-min, then unload the heaviest machine"),
	maps("min-min-spa", "min-min on uncertain times"),
	maps("loba-min-min-spa", "loba-min-min on uncertain times"),
	maps("best", "the best schedule found within a budget of steps").orWorkflows(workflow.Best),

	plansWorkflows("heft", workflow.HEFT, "tasks by upward rank, each where it ends first"),
	plansWorkflows("cpop", workflow.CPOP, "the critical path on one PE, and the other tasks where they end first"),

	{Name: Script, Family: Script, Rigid: true, schedule: newScript, Summary: "your own policy, in the Starlark file policy.script"},
	{Name: External, Family: External, Summary: "your own policy, asked over gRPC at policy.address"},
	{Name: Stream, Family: External, Rigid: true, schedule: newRemote, Summary: "the same over a stream, with all that a script can do"},
}

func routes(name string, route routing.Algorithm, summary string) Info {
	return Info{Name: name, Family: Routing, Summary: summary, route: route}
}

func split(name string, route routing.Algorithm, summary string) Info {
	info := routes(name, route, summary)
	info.Independent = true
	return info
}

func backfills(name string, start func() scheduler.Scheduler, summary string) Info {
	schedule := func(Settings, Tier) scheduler.Scheduler { return start() }
	return Info{Name: name, Family: Backfilling, Summary: summary, Rigid: true, schedule: schedule}
}

func groups(name string, plan func(Settings) Planner, summary string) Info {
	return Info{Name: name, Family: Grouping, Summary: summary, plan: plan}
}

func maps(name, summary string) Info {
	return Info{Name: name, Family: Mapping, Summary: summary, plan: newMapper}
}

func (i Info) orMapping() Info {
	i.plan = newMapper
	return i
}

// All lists every policy.
func All() []Info { return slices.Clone(table) }

// Lookup finds a policy by name.
func Lookup(name string) (Info, bool) {
	for i := range table {
		if table[i].Name == name {
			return table[i], true
		}
	}
	return Info{}, false
}

// Serves reports whether the policy can be used at the tier.
func (i Info) Serves(tier Tier) bool {
	if tier == GridTier {
		return i.Family != Backfilling
	}
	return i.Family != Grouping && i.Family != Mapping && i.Family != Workflow
}

// Names lists the policies that can be used at the tier.
func Names(tier Tier) []string {
	var names []string
	for _, info := range table {
		if info.Serves(tier) {
			names = append(names, info.Name)
		}
	}
	return names
}

// AllNames lists the policies that can be named for the whole grid. WithSitePolicy gives each its tiers.
func AllNames() []string {
	names := make([]string, len(table))
	for i := range table {
		names[i] = table[i].Name
	}
	return names
}

// WithSitePolicy makes the sites follow the grid's policy, unless they were given their own.
// A policy that only sites can use leaves the LGM on proportional.
func (s Settings) WithSitePolicy() Settings {
	if s.Site != "" || s.PicksPE() {
		return s
	}
	s.Site = s.Grid
	if !s.info(GridTier).Serves(GridTier) {
		s.Grid = "proportional"
	}
	return s
}

// WithRigidSitePolicy is WithSitePolicy for rigid jobs: sites that cannot follow the grid's policy get fcfs.
func (s Settings) WithRigidSitePolicy() Settings {
	if s.Site == "" && !s.PicksPE() && !s.info(GridTier).Rigid {
		s.Site = "fcfs"
	}
	return s.WithSitePolicy()
}

// Name is the policy of the tier.
func (s Settings) Name(tier Tier) string {
	if tier == GridTier {
		return s.Grid
	}
	return s.Site
}

// info describes the tier's policy. It is the zero Info if the tier has none.
func (s Settings) info(tier Tier) Info {
	info, _ := Lookup(s.Name(tier))
	return info
}

// PicksPE reports whether the LGM chooses each job's PE, leaving sites no choice.
func (s Settings) PicksPE() bool {
	info := s.info(GridTier)
	return info.plan != nil && (info.Family != Routing || len(s.Columns) > 0)
}

// Asks reports whether another process decides at the tier.
func (s Settings) Asks(tier Tier) bool {
	return s.Name(tier) == External && (tier == GridTier || !s.PicksPE())
}

// Plans reports whether the tier uses a Planner and not a Router.
func (s Settings) Plans(tier Tier) bool {
	return s.Asks(tier) || tier == GridTier && s.PicksPE()
}

// SplitsByLength reports whether either tier's policy depends on Lengths.
func (s Settings) SplitsByLength() bool { return s.Grid == "sita" || s.Site == "sita" }

// Reads reports whether either tier's policy reads the setting.
func (s Settings) Reads(p Param) bool {
	grid, site := s.info(GridTier), s.info(SiteTier)
	return len(p.For) == 0 || slices.ContainsFunc(p.For, func(reader string) bool {
		return slices.Contains([]string{grid.Name, grid.Family, site.Name, site.Family}, reader)
	})
}

// NewRouter returns a router with no children. A tier that has no routing policy of its own,
// such as one whose external policy failed to answer, routes as proportional does.
func NewRouter(s Settings, tier Tier) *Router {
	info := s.info(tier)
	if info.route == nil {
		info.route = routing.Proportional
	}
	cfg := routing.Config{Seed: s.Seed, AtSite: tier == SiteTier, Offered: s.Offered, D: s.D, RandomTies: s.Ties == TiesRandom, Refresh: s.Refresh, Lengths: s.Lengths}
	return routing.New(info.route, cfg, rng.Named(s.Seed, "route", string(tier)))
}

// SiteLoads tells, from the LGM's router, the Offered and Lengths that each site is to expect.
// A site is given by its Index, which is -1 if it can take no work.
func (s *Settings) SiteLoads(lgm *Router) func(site int) (offered float64, lengths routing.Quantiles) {
	var shares []float64
	if s.Offered > 0 && s.Site == "sqrt" && !s.Plans(GridTier) {
		shares = lgm.Shares()
	}
	return func(site int) (offered float64, lengths routing.Quantiles) {
		if shares != nil && site >= 0 {
			offered = s.Offered * shares[site]
		}
		if s.Site == "sita" && site >= 0 {
			return offered, lgm.Lengths(site)
		}
		return offered, s.Lengths
	}
}

// NewPlanner returns the LGM's planner, or nil unless s.PicksPE(). The host
// supplies the planner of an external policy.
func NewPlanner(s Settings) Planner {
	if !s.PicksPE() {
		return nil
	}
	return s.info(GridTier).plan(s)
}
