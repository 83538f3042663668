package dispatch

import (
	"flag"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

var (
	histories = flag.Uint64("histories", 500, "how many random histories to run")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first history")
)

// TestRandomHistories proves the guarantees: whatever dies, and however messages are
// delayed, lost or repeated, each job that was acknowledged has exactly one result,
// capacities come to equal those of the live members, and everything drains.
func TestRandomHistories(t *testing.T) {
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		if err := runHistory(seed, seen); err != nil {
			t.Fatalf("seed %d: %v\nrepeat it with: go test ./internal/core/dispatch -run RandomHistories -seed %[1]d -histories 1", seed, err)
		}
	}
	t.Log(seen)
	if *histories < 500 {
		return
	}
	for _, what := range []string{
		"done", "failed", "rejected", "cancelled", "recovered", "forwarded", "fallback", "duplicate", "resubmitted", "restored",
		"attempt crashed", "attempt lost", "attempt returned", "attempt refused", "attempt superseded",
		"attempt stolen", "held by the LGM", "held by its site", "won by a copy", "rigid", "rigid and run again",
		"a task ended by its parent", "a planned task", "a task planned again", "a task whose site had its files", "a recovered task",
	} {
		if seen[what] == 0 {
			t.Errorf("no history had a job or a result that was %s", what)
		}
	}
}

// In these a stolen job comes back after the policy has changed to one that copies and does not steal.
func TestAStolenJobOutlivesItsPolicy(t *testing.T) {
	for _, seed := range []uint64{45962, 47871, 52996} {
		if err := runHistory(seed, map[string]int{}); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// violation is how a check deep in a history ends it.
type violation string

func require(ok bool, format string, args ...any) {
	if !ok {
		panic(violation(fmt.Sprintf(format, args...)))
	}
}

func runHistory(seed uint64, seen map[string]int) (err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("%s", p)
		default:
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	w := newWorld(seed, seen)
	faultRate := 2 + w.random.IntN(20) // of 100 steps
	for range 30 + w.random.IntN(250) {
		switch roll := w.random.IntN(100); {
		case roll < faultRate:
			w.injectFault()
		case roll < faultRate+6:
			w.submitNew()
		default:
			w.progress()
		}
	}
	w.runWithoutFaults()
	w.checkDrained()
	return nil
}

func (w *world) injectFault() {
	h := pick(w, w.hosts)
	defer w.flush()
	switch w.random.IntN(10) {
	case 0:
		h.die()
	case 8, 9:
		if e := pick(w, w.workers).uplink(); e != nil {
			e.sever()
		}
	case 1:
		pick(w, w.lgms).die()
	case 2:
		h.leave()
	case 3:
		if e := w.anyEnd(); e != nil {
			e.sever()
		}
	case 4:
		if e := w.anyEnd(); e != nil && len(e.inbox) > 0 && e.far.open {
			e.inbox = slices.Insert(e.inbox, 0, e.inbox[0])
		}
	case 5:
		if l := pick(w, w.lgms); l.core != nil {
			l.settings = w.randomPolicy()
			l.core.SetPolicy(w.now, l.settings)
		}
	case 6:
		if len(w.jobs) > 0 {
			pick(w, w.jobs).cancel(w)
		}
	case 7:
		if h.queue != nil && !h.leaving {
			h.queue.Slow(w.now, pick(w, []float64{1, 3}))
			h.announce(grid.Change{Kind: grid.Changed, PE: h.queue.Spec()})
		}
	}
}

// progress takes one step of a grid's ordinary work. Whatever it does not pick is late.
func (w *world) progress() {
	switch roll := w.random.IntN(20); {
	case roll < 9:
		for range 2 * len(w.ends) {
			if e := w.anyEnd(); e != nil && len(e.inbox) > 0 {
				e.receive()
			}
		}
	case roll < 12:
		w.now += w.random.ExpFloat64() / 10
	case roll < 18:
		for range len(w.hosts) {
			pick(w, w.hosts).work()
		}
	case roll < 19:
		for range len(w.hosts) {
			pick(w, w.hosts).start()
		}
	default:
		pick(w, w.lgms).commit()
	}
}

// runWithoutFaults lets the grid run with no more faults. Some nodes stay dead, but never all the PEs.
func (w *world) runWithoutFaults() {
	survivor := pick(w, w.workers)
	for _, h := range w.hosts {
		if h.leaving {
			h.die()
		}
		if h.journal != nil || h == survivor || h == survivor.site || w.random.IntN(2) == 0 {
			h.start()
		}
	}
	for round := 0; ; round++ {
		require(round < 5000, "the grid never comes to rest")
		busy, next := false, math.Inf(1)
		for _, h := range w.hosts {
			h.work()
			h.commit()
		}
		for _, e := range slices.Clone(w.ends) {
			for ; len(e.inbox) > 0; busy = true {
				e.receive()
			}
		}
		for _, h := range w.hosts {
			next, busy = min(next, h.next()), busy || h.ask != nil || h.journal != nil && len(h.journal.tail) > 0
		}
		if !busy && math.IsInf(next, 1) {
			return
		}
		if !busy {
			w.now = max(w.now, next)
		}
	}
}

func (w *world) checkDrained() {
	for _, j := range w.jobs {
		require(j.acknowledged, "job %d was never acknowledged", j.Index)
		require(j.results == 1, "job %d has %d results", j.Index, j.results)
	}
	for _, h := range w.hosts {
		for _, up := range h.uplinks {
			require(up.end == nil || up.outbox.Len() == 0, "%s keeps %d results that were taken", h.name, up.outbox.Len())
		}
		if h.core == nil {
			continue
		}
		require(h.core.Open() == 0 && h.core.outstanding == 0, "%s has %d jobs open, and %d in flight", h.name, h.core.Open(), h.core.outstanding)
		require(len(h.core.runs) == 0, "%s keeps %d workflows", h.name, len(h.core.runs))
		var live []grid.PE
		mips := 0.0
		for _, worker := range w.workers {
			site := worker.site
			if worker.queue != nil && site.core != nil && (site == h || site.uplinks[0].parent == h) {
				live, mips = append(live, worker.queue.Spec()), mips+worker.queue.Spec().MIPS
			}
		}
		got, _ := h.core.Capacity()
		require(slices.Equal(h.core.PEs(), live) && math.Abs(got-mips) < 1e-9, "%s counts %v MIPS in %v; alive are %v", h.name, got, h.core.PEs(), live)
		for _, c := range h.core.children {
			require(c.Jobs == 0 && c.MI == 0 && c.Recalling == 0 && c.gang == nil, "%s still counts work at %s", h.name, c.Name)
			for _, s := range c.peLoads {
				require(s == nil || s.jobs == 0 && s.groups == 0 && s.seconds == 0, "%s still counts %+v at a PE of %s", h.name, s, c.Name)
			}
		}
	}
}

// checkLoads holds after every call: what policies are told is what is in flight.
func checkLoads(m *Manager) {
	require(reflect.ValueOf(&noEntryExtras).Elem().IsZero() && noFlightExtras == flightExtras{}, "the extras that all jobs share were written")
	checkMembers(m)
	waiting := 0
	for reason := range waitReasons {
		waiting += len(m.waiting.list(reason))
	}
	for _, index := range []*index{&m.owned, &m.lent} {
		for e := range index.all() {
			require((e.flights == nil) == (e.waits != notWaiting), "job %d must be either out or waiting", e.job.Index)
			if e.flights == nil {
				waiting--
			}
		}
	}
	require(waiting == 0, "the waiting set has %d jobs that are not open", waiting)
	for _, c := range m.children {
		jobs, mi := 0, 0.0
		for f := c.first; f != nil; f = f.next {
			require(!f.entry.ended && !f.over && f.child == c, "a job is counted at a child that does not have it")
			jobs, mi = jobs+f.entry.job.PEsNeeded(), mi+f.mi
		}
		if f := c.gang; f != nil {
			jobs, mi = jobs+1, mi+f.mi
		}
		require(jobs == c.Jobs && math.Abs(mi-c.MI) < 1e-6, "a child's totals are not those of its jobs")
	}
}

// checkMembers compares the lists that refresh updates with lists made afresh.
func checkMembers(m *Manager) {
	if m.stale {
		return
	}
	var routable, peers []*Child
	for _, c := range m.children {
		switch {
		case c.leaving || c.backingOff:
		case c.kind == peerChild && c.MIPS > 0:
			peers = append(peers, c)
		case len(c.PEs) > 0:
			routable = append(routable, c)
		}
		require(c.Index < 0 || m.routable[c.Index] == c && m.views[c.Index] == &c.Child, "%s is not at its index", c.Name)
	}
	same := func(got, want []*Child) bool {
		return len(got) == len(want) && slices.IsSortedFunc(got, byName) && !slices.ContainsFunc(want, func(c *Child) bool { return !slices.Contains(got, c) })
	}
	require(same(m.routable, routable) && same(m.peers, peers) && len(m.views) == len(routable), "the members are not the children that can take work")
	require(!slices.ContainsFunc(routable, func(c *Child) bool { return c.Index < 0 }), "a member has no index")
}

// checkRecord holds of every result, whether or not it reaches the journal.
func (w *world) checkRecord(h *host, j *clientJob, r *grid.Record) {
	w.seen[string(r.Status)]++
	crashes, finished := 0, 0
	for i, a := range r.History {
		require(a.Number == i+1 && a.Outcome != "", "job %d has the history %+v", j.Index, r.History)
		w.seen["attempt "+string(a.Outcome)]++
		switch a.Outcome {
		case grid.Crashed:
			crashes++
		case grid.Finished:
			finished++
		}
	}
	require(r.History == nil && r.Attempts <= 1 || len(r.History) == r.Attempts, "job %d made %d attempts: %+v", j.Index, r.Attempts, r.History)
	require(r.Index == j.Index && r.MI == j.MI, "job %d has the result of job %d", j.Index, r.Index)
	switch r.Status {
	case grid.Done:
		require(slices.Contains(j.ranOn, r.PE), "job %d is done on %s, but finished on %v", j.Index, r.PE, j.ranOn)
		require(r.Width <= 1 || len(r.PEs) == int(r.Width), "job %d needs %d PEs and had %v", j.Index, r.Width, r.PEs)
		for _, pe := range r.PEs {
			require(slices.Contains(j.ranOn, pe), "job %d is done, but %s never finished its part", j.Index, pe)
		}
		require(r.Outcome == grid.Finished && finished == min(1, len(r.History)), "job %d is done with the history %+v", j.Index, r.History)
	case grid.Failed:
		require(crashes >= w.maxAttempts, "job %d failed after %d crashes", j.Index, crashes)
	case grid.Rejected:
		require((j.Memory > 0 || j.Width > 1) && r.Response >= h.settings.MemoryWait-1e-9, "job %d was rejected after %v s: %s", j.Index, r.Response, r.Reason)
	default:
		require(r.Status == grid.Cancelled && j.cancelled, "job %d ended as %s", j.Index, r.Status)
	}
	copied := slices.ContainsFunc(r.History, func(a grid.Attempt) bool { return a.Copy })
	require(copied || crashes <= w.maxAttempts, "job %d was run again after %d crashes", j.Index, crashes)
	for what, was := range map[string]bool{
		"recovered": r.Recovered, "forwarded": r.Via != "", "fallback": r.Fallback != "",
		"held by the LGM": r.After != 0, "held by its site": r.SiteAfter != 0, "won by a copy": r.Copy && r.Status == grid.Done,
		"rigid": r.Width > 1 && r.Status == grid.Done, "rigid and run again": r.Width > 1 && r.Status == grid.Done && crashes > 0,
	} {
		if was {
			w.seen[what]++
		}
	}
}

func (w *world) randomPolicy() policy.Settings {
	s := policy.Defaults()
	s.Grid = pick(w, []string{"proportional", "sed", "round-robin", "sqrt", "mct", "uff", "urs", "rmq", "adaptive", "min-min", "qps", "heft", "heft", "cpop", "best", "external", "workqueue", "workqueue", "jsq", "olb", "sita"})
	s.Site = pick(w, []string{"proportional", "jsq", "p2c", "olb", "mct", "jiq", "sita", "external", "workqueue", "fcfs", "easy", "easy-sjbf", "conservative"})
	if s.PicksPE() {
		s.Site = ""
	}
	s.Address, s.Window, s.Granularity, s.MemoryWait, s.MaxAttempts = "unused:1", 0.2, 0.5, 1, w.maxAttempts
	s.Steps, s.Forward, s.Offered = 1, w.random.IntN(4) > 0, pick(w, []float64{0, 100})
	require(s.Check() == nil, "%v", s.Check())
	for _, change := range []func(*policy.Settings){
		func(s *policy.Settings) { s.Steal = true },
		func(s *policy.Settings) { s.Copies, s.Hedge = 2+w.random.IntN(2), pick(w, []float64{0, 0.1}) },
		func(s *policy.Settings) { s.Discipline = pick(w, discipline.All()) },
		func(s *policy.Settings) { s.Slots, s.Ties = 2, policy.TiesRandom },
		func(s *policy.Settings) { s.D, s.Refresh = 3, 0.3 },
		func(s *policy.Settings) { s.Lengths = []float64{0, 5, 5, 20} },
	} {
		tried := s
		if change(&tried); w.random.IntN(3) == 0 && tried.Check() == nil {
			s = tried
		}
	}
	return s
}

// carelessPlan is an external policy that leaves jobs out, names them twice and invents targets.
func (w *world) carelessPlan(p *policy.Problem) (plan policy.Plan, failure string) {
	if w.random.IntN(8) == 0 {
		return plan, "late"
	}
	for range len(p.Jobs) + 1 {
		plan.Groups = append(plan.Groups, policy.Group{Target: w.random.IntN(len(p.Targets)+2) - 1, Jobs: []int{w.random.IntN(len(p.Jobs)+2) - 1}})
	}
	return plan, ""
}
