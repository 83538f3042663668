// Package verdict says whether a real run measured its scenario or its host. It sets
// the run beside its exact replay and beside its twin, and names the cause of any gap.
package verdict

import (
	"fmt"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/model/replay"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// What a valid run may not exceed.
const (
	maxExcess     = 0.15 // of the replay's mean response
	maxBeyondIdle = 0.05 // likewise, once the idle round trip is allowed for
	maxShortfall  = 0.10 // of the CPU asked for
	maxUnfinished = 0.01 // of the jobs, beyond those that the faults leave
	maxMisplaced  = 0.10 // of the twin's mean response, beyond what chance explains
)

// Judge follows one run. It is for one goroutine at a time.
type Judge struct {
	scenario *scenario.Scenario
	replay   *replay.Replay
	warmup   int64
	events   []grid.Event

	jobs, unfinished, held int64
	end                    float64 // of the last job
	asked, short           float64 // CPU seconds

	compared           int64
	measured, replayed responses
	delays             delays
}

type responses struct {
	sum       float64
	histogram stats.Histogram
}

func (r *responses) add(x float64) {
	r.sum += x
	r.histogram.Add(x)
}

// New starts on a run of sc whose first warmup jobs are left out of its statistics.
func New(sc *scenario.Scenario, warmup int64, batch bool) *Judge {
	j := &Judge{scenario: sc, warmup: warmup, delays: newDelays(sc.Emulation.Speedup)}
	j.replay = replay.New(sc, warmup, batch, j.compare)
	return j
}

// SetIdleRoundTrip comes before the first job. It gives what the round trip of an empty job
// took before the load, in model seconds and beyond any delays that the scenario configures.
func (j *Judge) SetIdleRoundTrip(idle float64) { j.replay.IdleRoundTrip, j.delays.idle = idle, idle }

// IdleRoundTrip is what SetIdleRoundTrip was given.
func (j *Judge) IdleRoundTrip() float64 { return j.delays.idle }

// Event takes a fault or a conclusion. It must come before any job that ended after it.
func (j *Judge) Event(e grid.Event) {
	if !e.FromPolicy() {
		j.events = append(j.events, e)
		j.replay.Event(e)
	}
}

// Job takes the next job in arrival order. It does not keep rec.
func (j *Judge) Job(rec *grid.Record) {
	if rec.Status == grid.Unfinished {
		j.unfinished++
	} else if rec.Status == grid.Done && j.jobs >= j.warmup {
		j.asked, j.short = j.asked+rec.CPUAsked, j.short+max(0, rec.CPUAsked-rec.CPU)
	}
	j.jobs, j.end = j.jobs+1, max(j.end, rec.Arrival+rec.Response)
	j.replay.Job(rec)
}

// Finish ends the replay and frees it. It returns the run's events, and the time at which its last job ended.
func (j *Judge) Finish() (events []grid.Event, end float64) {
	if j.replay != nil {
		j.replay.Finish()
		j.replay = nil
	}
	return j.events, j.end
}

func (j *Judge) compare(r replay.Result) {
	j.compared++
	j.measured.add(r.Measured)
	j.replayed.add(r.Replayed)
	j.delays.add(r)
	if r.Held {
		j.held++
	}
}

// Circumstances are what the records of a run cannot tell.
type Circumstances struct {
	AlreadyUp bool    // the run did not start the grid, so its scenario cannot change the nodes' settings
	Local     bool    // its nodes were processes of this host
	Resent    float64 // the share of its TCP segments that this host sent again meanwhile
	OtherJobs int64   // that the grid had from other clients meanwhile

	Twin Twin // nil if there is none
}

// Twin is the simulation of the run's jobs under the faults that really happened.
type Twin interface {
	Mean() float64
	// Spread is the least and the greatest mean among simulations that differ only by chance.
	Spread() (low, high float64, err error)
	// Unfinished counts the jobs that would not have ended by the given time.
	Unfinished(by float64) (int64, error)
}

// Verdict ends the replay and judges the run.
func (j *Judge) Verdict(c Circumstances) *replay.Verdict {
	j.Finish()
	f := &findings{Judge: j, Circumstances: c, Verdict: &replay.Verdict{
		Status: replay.Valid, Reasons: []string{}, Causes: []replay.Cause{},
		ReplayMean: figure.None(), IdleRoundTrip: figure.Value(j.delays.idle), CPUShortfall: figure.None(),
	}}
	f.checkUnfinished()
	if j.compared > 0 {
		f.ReplayMean = figure.Value(j.replayed.sum / float64(j.compared))
		f.Tail = replay.NewTail(j.measured.histogram.Quantile(0.99), j.replayed.histogram.Quantile(0.99))
		f.checkLateness()
	} else if len(f.Reasons) == 0 {
		f.Status, f.Reasons = replay.Distorted, []string{"no job was done after the warm-up, so there is nothing to vouch for: run for longer"}
	}
	f.checkCPU()
	if f.Status == replay.Valid && c.Twin != nil { // or else the other causes explain the placements too
		f.checkPlacement()
	}
	return f.Verdict
}

// findings is a verdict in the making.
type findings struct {
	*Judge
	Circumstances
	*replay.Verdict
}

func (f *findings) addReason(cause replay.Cause, format string, args ...any) {
	f.Status, f.Reasons = replay.Distorted, append(f.Reasons, fmt.Sprintf(format, args...))
	if !slices.Contains(f.Causes, cause) {
		f.Causes = append(f.Causes, cause)
	}
}

func (f *findings) checkLateness() {
	measured, replayed, idle := f.measured.sum/float64(f.compared), float64(f.ReplayMean), f.delays.idle
	excess := measured - replayed
	figures := fmt.Sprintf("the mean response was %s, and an exact replay of this run gives %s", figure.Seconds(measured), figure.Seconds(replayed))
	switch {
	case excess-idle > maxBeyondIdle*replayed:
		cause, explanation := f.explainDelays()
		f.addReason(cause, "%s: %s more than the idle round trip of %s explains (the limit is %s). %s",
			figures, share(excess-idle, replayed), figure.Seconds(idle), figure.Percent(maxBeyondIdle), explanation)
	case excess > maxExcess*replayed:
		f.addReason(replay.RoundTrip, "%s: %s more (the limit is %s). %s", figures, share(excess, replayed), figure.Percent(maxExcess), f.tooShort())
	}
}

// share is the excess as a part of the whole, or as it stands where jobs should take no time.
func share(excess, whole float64) string {
	if whole <= 0 {
		return figure.Seconds(excess)
	}
	return figure.Percent(excess / whole)
}

func (f *findings) checkCPU() {
	if f.asked == 0 {
		return
	}
	if f.CPUShortfall = figure.Value(f.short / f.asked); f.CPUShortfall > maxShortfall {
		f.addReason(replay.CPU, "the host did not deliver %s of the %s of CPU that jobs asked for (the limit is %s): %s, or use a host with more free cores",
			figure.Percent(f.CPUShortfall), figure.Seconds(f.asked), figure.Percent(maxShortfall), f.lowerBurn())
	}
}

func (f *findings) checkUnfinished() {
	limit := int64(maxUnfinished * float64(f.jobs))
	if f.unfinished <= limit {
		return
	}
	var expected int64
	if f.Twin != nil {
		expected, _ = f.Twin.Unfinished(f.end) // with no count, none is excused
	}
	if f.unfinished-expected > limit {
		f.addReason(replay.Unfinished, "%d of %d jobs were left unfinished, where a grid that is never late leaves %d, so the mean leaves out the slowest: "+
			"see in events.csv which node was lost and did not return", f.unfinished, f.jobs, expected)
	}
}

// checkPlacement compares two models of the same jobs and faults. They differ only in where and when the managers sent the jobs.
func (f *findings) checkPlacement() {
	replayed, twin := float64(f.ReplayMean), f.Twin.Mean()
	beyond := func(low, high float64) bool {
		margin := maxMisplaced*twin + (high-low)/2
		return replayed < low-margin || replayed > high+margin
	}
	if float64(f.unfinished) > maxUnfinished*float64(f.jobs) || !beyond(twin, twin) { // the twin goes on to finish jobs that a run cut short does not count
		return
	}
	low, high, err := f.Twin.Spread()
	if err != nil || !beyond(min(low, twin), max(high, twin)) {
		return
	}
	figures := fmt.Sprintf("an exact replay of this run gives %s and its twin %s, which chance moves only from %s to %s",
		figure.Seconds(replayed), figure.Seconds(twin), figure.Seconds(min(low, twin)), figure.Seconds(max(high, twin)))
	switch {
	case f.OtherJobs > 0:
		f.addReason(replay.OtherLoad, "%s. %s", figures, f.otherLoad())
	case f.held > 0 && replayed > twin && f.delays.idle > 0.01*f.delays.service/float64(f.compared):
		f.addReason(replay.RoundTrip, "%s. A PE waits one round trip for each job that a manager holds. %s", figures, f.tooShort())
	default:
		f.addReason(replay.Placement, "%s. The managers did not send jobs where and when the twin's do, because news of load and of nodes reached them later: %s",
			figures, f.slowDown())
	}
}
