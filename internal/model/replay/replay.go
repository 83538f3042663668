// Package replay feeds a run's own messages through a grid that is never late.
//
// It takes from the records what was decided: where each job went, in which message, and
// what it waited for. It works out for itself what that should have taken. It has its own
// links and PEs, and shares no code with the managers' or the workers', so it also checks the twin.
//
// A fault can hide work from the records, such as an attempt that was cancelled
// at a PE that nobody named. Jobs that may have queued behind such work count at
// their measured response, since faults are never distortion.
package replay

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/heap"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// Result is one done job after the warm-up, as measured and as replayed.
type Result struct {
	Index              uint64
	Arrival            float64
	Measured, Replayed float64 // its response
	Excused            bool    // a fault hid what it waited for, so Replayed is Measured
	Held               bool    // a manager kept it until another job had ended

	PE              string
	Service, Expect float64 // as measured, and as its PE's speed promised; both 0 if that is not known
}

// Replay follows one run. It holds only the jobs that are under way, and is for one goroutine at a time.
type Replay struct {
	// IdleRoundTrip is how long after the end that it waited for a held job is sent.
	IdleRoundTrip float64

	scenario  *scenario.Scenario
	warmup    int64
	batch     bool
	inOrder   bool // it is a batch, and countAtOnce has served for all of it so far
	heartbeat float64
	timeout   float64
	emit      func(Result)

	nodes    map[string]*node
	owners   map[string]*node // each user's LGM
	anyOwner *node
	contends bool // messages can wait for each other before they reach a PE, or after

	now         float64
	agenda      heap.Heap[*item]
	groups      map[uint64]*message // those that jobs may still join
	paused      []*message          // held up by a freeze or a partition
	undelivered []*task             // likewise, of jobs on several PEs
	cancels     []*message          // likewise, the cancellations of these
	resumed     float64             // when a pause last ended
	hidden      float64             // until when any part of the grid may have hidden work
	open        map[*job]bool       // those that are yet to be counted
	seen        int64
	anyDegraded bool   // so far
	turns       uint64 // the times that a degraded network has held a message

	endings  map[uint64]*ending // by job id
	expiries []expiry
	changes  []float64 // the times of recent events
}

// New starts the replay of a run of sc whose first warmup jobs are left out of its statistics.
func New(sc *scenario.Scenario, warmup int64, batch bool, emit func(Result)) *Replay {
	timing, speedup := sc.Emulation.Timing, sc.Emulation.Speedup
	r := &Replay{
		scenario: sc, warmup: warmup, batch: batch, inOrder: batch && routesInOrder(sc), emit: emit,
		heartbeat: timing.Heartbeat.Seconds() * speedup, timeout: timing.Timeout.Seconds() * speedup,
		nodes: map[string]*node{}, owners: map[string]*node{}, groups: map[uint64]*message{}, endings: map[uint64]*ending{}, open: map[*job]bool{},
		agenda: heap.Heap[*item]{Tie: compareItems}, contends: sc.Grid.Overhead > 0, hidden: math.Inf(-1),
	}
	for _, l := range sc.Grid.LGMs {
		r.node(l.Name).policy = &sc.Policy
	}
	for _, site := range sc.Grid.Sites() {
		r.addSite(site)
	}
	for _, f := range sc.Faults {
		if f.Do == grid.Add {
			r.addSite(f.Site)
		}
	}
	r.anyOwner = r.node(sc.Grid.LGMs[0].Name)
	for _, u := range sc.Workload.Users {
		r.owners[u.Name] = r.node(u.LGM)
	}
	if users := sc.Workload.Users; len(users) > 0 {
		r.anyOwner = r.node(users[0].LGM) // a trace brings its own users
	}
	return r
}

// Event takes a fault or a conclusion. It must come before any job that ended after it.
func (r *Replay) Event(e grid.Event) {
	if e.Kind == grid.Planned {
		return
	}
	n := r.node(e.Node)
	r.inOrder = r.inOrder && announces(e, n)
	switch e.Kind {
	case string(grid.Kill), string(grid.Leave), grid.Unreachable:
		if n.policy != nil {
			n.outages = append(n.outages, e.Time)
		}
	case string(grid.Slow):
		n.scripted = true
	case grid.Joined:
		if e.Value == 0 && e.Detail != "" {
			n.link = e.Link()
		} else if n.server == nil && e.Value > 0 {
			n.becomePE(e.Value)
		}
	}
	if e.Time > 0 {
		r.changes = append(r.changes, e.Time)
	}
	at := e.Time
	if e.Kind == string(grid.Thaw) || e.Kind == string(grid.Heal) {
		at += e.Lag() // a pause counts as the longest that it can have been
	}
	r.at(at, faultRank, func() { r.apply(n, e) })
}

// Job takes the next job in arrival order, on the load's clock. It does not keep rec.
func (r *Replay) Job(rec *grid.Record) {
	if r.inOrder = r.inOrder && r.countAtOnce(rec); r.inOrder {
		return
	}
	// No job still to come can be sent before this one arrived.
	r.advance(roundTime(rec.Arrival - r.lookAhead(rec)))
	j := &job{
		index: rec.Index, arrival: rec.Arrival, response: rec.Response, owner: r.anyOwner,
		compared: r.seen >= r.warmup && rec.Status == grid.Done, excused: rec.Recovered, pe: rec.PE, wait: rec.Wait, service: rec.Service,
	}
	j.task, j.root = rec.Task != nil, rec.Task != nil && len(rec.Task.Parents) == 0
	r.seen, r.open[j] = r.seen+1, true
	if owner := r.owners[rec.User]; owner != nil {
		j.owner = owner
	}
	r.track(j, rec.ID, rec.Ended)
	r.survivedLGM(j, rec)

	if len(rec.History) == 0 && rec.Attempts > 0 {
		r.attempt(j, rec, &rec.Attempt)
	}
	for i := range rec.History {
		r.attempt(j, rec, &rec.History[i])
	}
	if !j.runs {
		j.excused = true
		r.count(j)
		r.at(rec.Ended, upRank, func() { r.end(j.ending) })
	}
}

// advance carries out all that is due before the given time.
func (r *Replay) advance(to float64) {
	for r.agenda.MinKey() < to {
		item := r.agenda.Pop()
		r.now = max(r.now, item.at)
		if item.message == nil {
			item.do()
		} else if item.message.next == item {
			r.move(item.message)
		}
	}
}

// Finish ends the replay. A job that a pause still holds had in truth got through before it began.
func (r *Replay) Finish() {
	r.advance(math.Inf(1))
	for _, j := range slices.SortedFunc(maps.Keys(r.open), func(a, b *job) int { return cmp.Compare(a.index, b.index) }) {
		j.excused = true
		r.count(j)
	}
}

// count adds a job whose result reaches its client now.
func (r *Replay) count(j *job) {
	if delete(r.open, j); !j.compared {
		return
	}
	result := Result{Index: j.index, Arrival: j.arrival, Measured: j.response, Replayed: j.response, Held: j.held, PE: j.pe}
	// A fault takes a moment to have effect, so a job may have ended inside a pause that holds its replay.
	if result.Excused = j.excused || roundTime(r.resumed) > roundTime(j.arrival+j.response); !result.Excused {
		result.Replayed, result.Service, result.Expect = r.now-j.arrival, j.service, j.expect
	}
	r.emit(result)
}
