package result

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/output/history"
	"github.com/gridrig/gridrig/internal/output/stats"
)

const (
	// MaxPhases bounds a run's phases. The last then holds the rest of the run.
	MaxPhases = 200

	namedCauses  = 3         // incidents that a phase's cause names
	theoryBudget = 1_000_000 // PEs, over all phases, that are kept for theory
	queuedEvents = 1 << 17   // that may wait for the jobs to reach their time
)

// Phase is a stretch of a run between two incidents. Its jobs are those that arrived in it.
type Phase struct {
	From     float64       `json:"from_s"`
	To       float64       `json:"to_s"`
	Cause    string        `json:"cause"`
	MIPS     figure.Value  `json:"mips"`
	Policy   string        `json:"policy"`
	Jobs     int64         `json:"jobs"` // done, after the warm-up
	Response PhaseResponse `json:"response_s"`
	Theory   figure.Value  `json:"theory_s"`

	Overloaded bool `json:"overloaded,omitempty"` // theory finds the load too much for this capacity
}

// PhaseResponse describes the response times of a phase's jobs.
type PhaseResponse struct {
	Mean    figure.Value  `json:"mean"`
	CI95    figure.Value  `json:"ci95"`
	P95     figure.Value  `json:"p95"`
	Warning stats.Warning `json:"doubt,omitempty"`
}

// phase is a Phase being added up.
type phase struct {
	from, lastEvent float64
	causes          []*history.Incident
	incidents       int
	responses       responses
	arrivals        arrivals // in a recording

	// The grid as the phase ended. There are no sites if theory does not apply to it.
	mips   figure.Value
	policy policy.Settings
	sites  []grid.Site
}

// phaseJob is what phases need of a job. Its response is NaN unless it counts.
type phaseJob struct{ arrival, response, mi float64 }

// phases cuts a run at its incidents. Jobs wait in a short queue, because
// in a real run an event may be reported after a job that arrived later.
type phases struct {
	setup   *Setup
	tracker *history.Tracker
	window  float64 // events this close make one boundary
	policy  policy.Settings
	list    []*phase
	kept    int // PEs kept for theory

	lostAManager bool // a site or an LGM went down

	events []grid.Event
	sorted bool
	jobs   []phaseJob
	lag    int
}

func newPhases(setup *Setup) *phases {
	sc := setup.Scenario
	p := &phases{setup: setup, window: sc.Emulation.Timing.Timeout.Seconds() * sc.Emulation.Speedup, policy: sc.Policy, lag: 256}
	if setup.Mode == Real {
		p.lag = 1 << 15
	}
	p.tracker = history.NewTracker(sc.Grid.LGMNames(), p.window)
	for _, l := range sc.Grid.LGMs {
		p.tracker.Apply(sc.Policy.Event(0, l.Name))
		for _, site := range l.Sites {
			p.tracker.Begin(site, l.Name)
		}
	}
	for _, f := range sc.Faults {
		if f.Do == grid.Add {
			p.tracker.Declare(f.Site, f.LGM)
		}
	}
	p.open(setup.Window.Start())
	return p
}

func (p *phases) open(from float64) {
	p.list = append(p.list, &phase{from: from, lastEvent: from, responses: newResponses()})
}

func (p *phases) event(e grid.Event) {
	if e.FromPolicy() || e.Kind == grid.Joined && e.Time <= 0 && p.tracker.InService(e.Node) {
		return
	}
	if p.events, p.sorted = append(p.events, e), false; len(p.events) == 2*queuedEvents {
		p.applyUntil(math.Inf(-1))
		p.applyUntil(p.events[queuedEvents].Time)
	}
}

func (p *phases) job(j phaseJob) {
	if p.jobs = append(p.jobs, j); len(p.jobs) == 2*p.lag {
		p.count(p.lag)
	}
}

// count adds the first n queued jobs to their phases.
func (p *phases) count(n int) {
	if n == 0 {
		return
	}
	p.applyUntil(p.jobs[n-1].arrival)
	at := max(0, sort.Search(len(p.list), func(i int) bool { return p.list[i].from > p.jobs[0].arrival })-1)
	for _, j := range p.jobs[:n] {
		for at+1 < len(p.list) && p.list[at+1].from <= j.arrival {
			at++
		}
		if !math.IsNaN(j.response) {
			p.list[at].responses.add(j.response)
		}
		if p.setup.Recording {
			p.list[at].arrivals.add(j.arrival, j.mi)
		}
	}
	p.jobs = p.jobs[:copy(p.jobs, p.jobs[n:])]
}

func (p *phases) applyUntil(until float64) {
	if !p.sorted {
		history.Sort(p.events)
		p.sorted = true
	}
	for len(p.events) > 0 && p.events[0].Time <= until {
		p.apply(p.events[0])
		p.events = p.events[1:]
	}
}

func (p *phases) apply(e grid.Event) {
	last := p.list[len(p.list)-1]
	atStart := len(p.list) == 1 && e.Time <= last.from
	near := atStart || len(p.list) > 1 && e.Time-last.from <= p.window
	if sameJoin := e.Kind == grid.Joined && e.Time == last.lastEvent; !near && !sameJoin && len(p.list) < MaxPhases {
		p.snapshot(last, false)
	}
	before := p.tracker.MIPS()
	incident := p.tracker.Apply(e)
	// A node that is slow to return ends a phase when it does, though its return was expected.
	if incident == nil && !near && p.tracker.MIPS() > before && (len(p.list) == 1 || e.Time-last.lastEvent > p.window) {
		incident = &history.Incident{Event: e}
	}
	p.lostAManager = p.lostAManager || incident != nil && incident.TakesDown() && !strings.Contains(e.Node, "/")
	if e.Kind == string(grid.SetPolicy) {
		p.policy, _ = p.policy.After(e) // a detail that cannot be read changes nothing
	}
	if incident != nil && !near && len(p.list) < MaxPhases {
		p.open(e.Time)
		last = p.list[len(p.list)-1]
	}
	last.lastEvent = e.Time
	if incident != nil && (!atStart || e.Time == last.from) {
		if last.incidents++; len(last.causes) < namedCauses {
			last.causes = append(last.causes, incident)
		}
		if len(p.list) == MaxPhases && e.Time-last.from > p.window {
			last.mips = figure.None()
		}
	}
}

// snapshot notes the grid as it is now, in case the phase ends here.
func (p *phases) snapshot(ph *phase, final bool) {
	p.kept -= scenario.CountPEs(ph.sites...)
	ph.policy, ph.sites = p.policy, nil
	if !ph.mips.Known() {
		return
	}
	if ph.mips = figure.Value(p.tracker.MIPS()); p.kept > theoryBudget || !p.setup.Recording && !p.setup.Workload.Poisson || final && p.unchanged() {
		return
	}
	if sites, plain := p.tracker.Sites(); plain {
		ph.sites, p.kept = sites, p.kept+scenario.CountPEs(sites...)
	}
}

// unchanged reports whether the run is so far just its scenario, whose theory is known.
func (p *phases) unchanged() bool {
	s := p.setup
	return len(p.list) == 1 && p.list[0].incidents == 0 && len(s.Scenario.Faults) == 0 && s.Scenario.Churn == nil && !s.Recording && s.Window == nil
}

// finish takes the events up to a time, and ends the last phase at another or at the last of them.
func (p *phases) finish(eventsUntil, end float64) []Phase {
	p.count(len(p.jobs))
	p.applyUntil(eventsUntil)
	p.snapshot(p.list[len(p.list)-1], true)
	list := make([]Phase, len(p.list))
	for i, ph := range slices.Backward(p.list) {
		out := Phase{
			From: ph.from, To: max(end, ph.from), Cause: ph.cause(i == 0), MIPS: ph.mips, Jobs: ph.responses.count,
			Policy: history.NameOf(ph.policy), Theory: figure.None(),
		}
		answer, ok := p.solve(ph)
		if out.Overloaded = ok && overloaded(answer); ok && answer.MeanResponse != nil {
			out.Theory = figure.Value(*answer.MeanResponse)
		}
		r := ph.responses.describe(p.setup.Workload.Batch || p.setup.Theory.InfiniteMean, out.Overloaded)
		out.Response = PhaseResponse{r.Mean, r.CI95, r.P95, r.Warning}
		list[i], end = out, ph.from
	}
	return list
}

// histogram has the response times of every phase, and so of the run. Adding each job to it as well would cost time.
func (p *phases) histogram() *stats.Histogram {
	all := new(stats.Histogram)
	p.count(len(p.jobs))
	for _, ph := range p.list {
		all.Merge(ph.responses.histogram)
	}
	return all
}

func (ph *phase) cause(first bool) string {
	var parts []string
	if first {
		parts = append(parts, "the beginning")
	}
	for _, i := range ph.causes {
		parts = append(parts, i.String())
	}
	if more := ph.incidents - len(ph.causes); more > 0 {
		parts = append(parts, "and "+figure.Count(more, "more event"))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

// gridOf puts each site under its LGM in the scenario, or else under the first.
func gridOf(sc *scenario.Scenario, sites []grid.Site) scenario.Grid {
	g, homes := sc.Grid, map[string]int{}
	g.LGMs = slices.Clone(g.LGMs)
	for i, l := range g.LGMs {
		for _, s := range l.Sites {
			homes[s.Name] = i
		}
		g.LGMs[i].Sites = nil
	}
	for _, s := range sites {
		home := &g.LGMs[homes[s.Name]]
		home.Sites = append(home.Sites, s)
	}
	return g
}
