package result

import (
	"cmp"
	"math"
	"math/bits"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/trace"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/theory"
	"github.com/gridrig/gridrig/internal/output/stats"
)

const (
	// maxDistributions is how many users, and how many PEs, get percentiles and an
	// interval of their own. Each takes about 60 kB.
	maxDistributions = 256

	maxUsers = 100_000
)

// OtherUsers is the name under which users after the first 100,000 are added up.
const OtherUsers = "(other users)"

// Setup says what a Recorder is to record, and where.
type Setup struct {
	Dir         string // "" writes nothing
	SummaryOnly bool   // leave out jobs.csv and attempts.csv
	Mode        string // Sim or Real
	Scenario    *scenario.Scenario
	Workload    *workload.Workload
	Theory      theory.Answer

	// Recording is set where others offer the load. Scenario then needs no workload, and Workload and Theory are not used.
	Recording bool
	Window    *Window // the part of the run that the jobs come from, if not all of it

	recovering bool // the folder has its scenario, jobs and attempts already
}

// asRecording makes the scenario one that replays the recorded jobs.
func (s *Setup) asRecording() {
	sc := *s.Scenario
	sc.Workload = scenario.Workload{
		Users: []scenario.User{{Name: scenario.DefaultUser, LGM: sc.Grid.LGMs[0].Name}},
		Trace: &scenario.Trace{Path: JobsFile, Options: trace.Options{ReferenceMIPS: 1000, Parallel: trace.Split}},

		SlowdownBound: scenario.DefaultSlowdownBound,
	}
	if sc.Policy.Backfills() {
		sc.Workload.Trace.Parallel = trace.Rigid
	}
	s.Scenario, s.Workload = &sc, &workload.Workload{}
	s.Theory = theory.Answer{Stable: true, Unproven: true, Sites: []theory.Site{}, Note: "no scenario describes a recorded load; a phase has a formula if its arrivals look Poisson"}
}

// Recorder takes a run's jobs and events and makes its results. Its memory does
// not grow with the number of jobs. It is for one goroutine at a time.
type Recorder struct {
	setup Setup
	files *files // nil with no Dir

	all       tally
	users     []*tally
	pes       []*tally
	userOf    map[string]*tally
	peOf      map[string]*tally
	lastUser  *tally
	firstPEs  int
	added     map[string]grid.PE // the PEs that the scenario's faults add
	phases    *phases
	workflows workflowRecorder
	activity  *activity // nil with no Window

	timeline  stats.Timeline
	duration  float64
	warmupEnd float64

	firstArrival, lastArrival float64
	last                      lastJob
	bySize                    stats.BySize // slowdown by length
	bound                     float64      // of the bounded slowdown
	rigid, splitting          bool
	pieces                    pieces

	// onlyUser is set while every job has been one user's. Its tally is then the run's, and is not kept twice.
	onlyUser *tally

	workLost  float64
	faults    int64
	parents   parents
	digest    uint64
	fallbacks map[string]int64
	plans     map[string]grid.Event // the forecast that counts, for each LGM
}

// NewRecorder starts a run's files, creating the folder if need be. Call Close or Discard.
func NewRecorder(setup Setup) (*Recorder, error) {
	if setup.Recording {
		setup.asRecording()
	}
	pes := setup.Scenario.Grid.CountPEs()
	r := &Recorder{
		setup:     setup,
		parents:   newParents(&setup.Scenario.Grid),
		all:       tally{responses: responses{batches: new(stats.BatchMeans)}},
		userOf:    map[string]*tally{},
		peOf:      make(map[string]*tally, pes),
		firstPEs:  pes,
		added:     map[string]grid.PE{},
		fallbacks: map[string]int64{},
		plans:     map[string]grid.Event{},
	}
	for _, site := range setup.Scenario.Grid.Sites() {
		for _, pe := range site.PEs {
			r.pe(pe.Name).PE = pe
		}
	}
	for _, f := range setup.Scenario.Faults {
		for _, pe := range f.Site.PEs {
			r.added[pe.Name] = pe
		}
	}
	r.bound = cmp.Or(setup.Scenario.Workload.SlowdownBound, scenario.DefaultSlowdownBound)
	if t := setup.Scenario.Workload.Trace; t != nil && !setup.Recording {
		r.splitting = t.Parallel == trace.Split
	}
	r.phases = newPhases(&r.setup)
	for _, u := range setup.Workload.Users {
		r.user(u.Name)
	}
	if len(r.users) == 1 {
		r.onlyUser = r.users[0]
	}
	if setup.Dir == "" {
		return r, nil
	}
	var err error
	if r.files, err = createFiles(&r.setup, r.start()); err != nil {
		return nil, err
	}
	return r, nil
}

// Job records a job's end. Jobs come once each, in arrival order, on the load's
// clock. It does not keep rec.
func (r *Recorder) Job(rec *grid.Record) {
	measured := r.all.counts.Submitted >= r.setup.Workload.Warmup
	if !measured {
		r.warmupEnd = rec.Arrival
	}
	user := r.lastUser
	if user == nil || user.Name != rec.User {
		user = r.user(rec.User)
		if r.lastUser = user; user != r.onlyUser {
			r.separateOnlyUser()
		}
	}
	s := sampleOf(rec, measured, r.bound)
	r.all.add(rec, s)
	pe, width := r.pe(rec.PE), float64(rec.PEsNeeded())
	r.all.use(rec.MI*width, rec.Busy*width, rec.Cost)
	if user != r.onlyUser {
		user.add(rec, s)
		user.use(rec.MI*width, rec.Busy*width, rec.Cost)
	}
	if pe != nil {
		if pe.add(rec, s); len(rec.PEs) == 0 {
			pe.use(rec.MI, rec.Busy, rec.Cost)
		}
	}
	each := pe
	for _, name := range rec.PEs {
		each = r.peAfter(each, name)
		each.use(rec.MI, rec.Busy, rec.Busy*each.Price)
	}
	if len(rec.History) == 0 {
		r.attempt(&rec.Attempt, user, pe)
	}
	for i := range rec.History {
		r.attempt(&rec.History[i], user, r.pe(rec.History[i].PE))
	}
	r.rigid = r.rigid || width > 1

	end := rec.Arrival
	if rec.Status != grid.Unfinished {
		end += rec.Response
	}
	if end > r.duration {
		r.duration = end
	}
	if r.all.counts.Submitted == 1 {
		r.firstArrival = rec.Arrival
	}
	r.lastArrival = rec.Arrival
	counted := math.NaN()
	if rec.Status == grid.Done {
		if r.timeline.Add(rec.Arrival, rec.Response); measured {
			counted = rec.Response
			r.measure(rec, s)
		}
		if end > r.last.end {
			r.last = lastJob{rec.Arrival, end - rec.Service, end}
		}
	}
	r.phases.job(phaseJob{rec.Arrival, counted, rec.MI})
	if rec.Fallback != "" {
		r.fallbacks[rec.Fallback]++
	}
	if rec.Task != nil {
		r.task(rec, measured)
	} else {
		r.digest = mix(mix(r.digest, rec.Arrival), rec.MI)
	}
	if r.files != nil && !r.setup.SummaryOnly {
		r.files.job(rec)
	}
}

// separateOnlyUser gives the only user so far a copy of the run's tally.
func (r *Recorder) separateOnlyUser() {
	if u := r.onlyUser; u != nil {
		name := u.PE
		*u = r.all
		u.PE, u.responses.batches, u.responses.histogram = name, r.all.responses.batches.Clone(), r.phases.histogram()
		r.onlyUser = nil
	}
}

// measure adds a done job after the warm-up to what is kept for the whole run only.
func (r *Recorder) measure(rec *grid.Record, s sample) {
	if r.files != nil && rec.Service > 0 {
		r.bySize.Add(rec.MI, s.slowdown)
	}
	if r.splitting {
		r.pieces.add(rec)
	}
}

func mix(digest uint64, x float64) uint64 {
	return bits.RotateLeft64((digest^math.Float64bits(x))*0x9e3779b97f4a7c15+1, 29)
}

func (r *Recorder) attempt(a *grid.Attempt, user, pe *tally) {
	if a.WorkLost > 0 {
		r.lose(a, user)
	}
	if !a.Leads {
		return
	}
	r.all.groups++
	user.groups++
	if pe != nil {
		pe.groups++
	}
}

// lose counts service that came to nothing. A cancelled copy kept a live PE busy, and is paid for.
func (r *Recorder) lose(a *grid.Attempt, user *tally) {
	r.workLost += a.WorkLost * float64(max(1, len(a.PEs)))
	for _, name := range a.AllPEs() {
		pe := r.pe(name)
		if a.Outcome != grid.Superseded {
			pe.crashed += a.WorkLost
			continue
		}
		for _, t := range []*tally{&r.all, user, pe} {
			t.use(0, a.WorkLost, a.WorkLost*pe.Price)
		}
	}
}

func (r *Recorder) user(name string) *tally {
	t := r.userOf[name]
	if t != nil {
		return t
	}
	if len(r.users) >= maxUsers && name != OtherUsers {
		return r.user(OtherUsers)
	}
	t = &tally{PE: grid.PE{Name: name}}
	if len(r.users) < maxDistributions {
		t.responses = newResponses()
	}
	r.users, r.userOf[name] = append(r.users, t), t
	return t
}

// pe is nil for a job that reached no PE.
func (r *Recorder) pe(name string) *tally {
	t := r.peOf[name]
	if t != nil || name == "" {
		return t
	}
	t = &tally{PE: grid.PE{Name: name}}
	if max(r.firstPEs, len(r.pes)+1) <= maxDistributions {
		t.responses = newResponses()
	}
	if n := len(r.pes); n > 0 {
		r.pes[n-1].next = t
	}
	r.pes, r.peOf[name] = append(r.pes, t), t
	return t
}

// peAfter is pe for one of a rigid job's PEs, which are mostly neighbours.
func (r *Recorder) peAfter(last *tally, name string) *tally {
	if last != nil && last.next != nil && last.next.Name == name {
		return last.next
	}
	return r.pe(name)
}

// Event records a fault or a manager's conclusion. Events may come in any order.
func (r *Recorder) Event(e grid.Event) {
	r.parents.name(&e)
	switch {
	case e.Kind == grid.Joined && strings.Contains(e.Node, "/"):
		if pe := r.pe(e.Node); pe.MIPS == 0 {
			pe.PE = cmp.Or(r.added[e.Node], e.PE())
			pe.MIPS = e.Value
		}
	case e.Kind == grid.Planned && e.Value > 0:
		r.plan(e)
	case grid.Verb(e.Kind).IsFault() && e.Time >= r.setup.Window.Start():
		r.faults++
	}
	r.phases.event(e)
	if r.files != nil {
		r.files.event(e)
	}
}

// plan keeps a batch's first forecast, since later ones only repair it after
// faults. Of jobs that arrive over time it keeps the one that reaches furthest.
func (r *Recorder) plan(e grid.Event) {
	old, ok := r.plans[e.Node]
	better := e.Time+e.Value > old.Time+old.Value
	if r.setup.Workload.Batch {
		better = e.Time < old.Time
	}
	if !ok || better {
		r.plans[e.Node] = e
	}
}

// Flush writes the rows that are buffered, and returns the first write that failed. A long run asks in order to stop early.
func (r *Recorder) Flush() error {
	if r.files == nil {
		return nil
	}
	return r.files.flush()
}

// Close completes the files. summary.json appears last, so a folder that has one is whole.
func (r *Recorder) Close(s *Summary) error {
	if r.files == nil {
		return nil
	}
	defer r.Discard()
	if s.Verdict != nil && s.Verdict.Reasons == nil {
		s.Verdict.Reasons = []string{} // scripts expect a list
	}
	return r.files.complete(s, &r.timeline, r.all.responses.histogram, &r.bySize)
}

// Discard removes the files that are not complete. After Close it does nothing.
func (r *Recorder) Discard() {
	if r.files != nil {
		r.files.discard()
		r.files = nil
	}
}
