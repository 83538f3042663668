package e2e

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/sim"
)

var (
	sequences = flag.Uint64("sequences", 0, "how many random sequences of faults to run on real processes and on the twin; CI=true runs a few")
	slower    = flag.Float64("slower", 2, "how many real seconds a second of those sequences takes; a busy host needs more")
)

// step is the time between faults. The timeout and the grace end half way between two of them.
const step = 0.6

// tolerance is how far a real response may be from the twin's.
const tolerance = 0.2

// randomSequence draws verbs of every kind for two nodes of any tier, so that they overlap, and then brings both back.
func randomSequence(seed uint64) string {
	d := rng.Named(seed, "sequence").Stream()
	pick := func(choices ...string) string { return choices[d.IntN(len(choices))] }
	nodes := []string{pick("lgm", "a", "a/pe1"), pick("lgm", "a", "b", "a/pe1", "a/pe2", "b/pe1")}
	var b strings.Builder
	sites := []string{"{name: a, pes: [{mips: 1000}, {mips: 770}]}", "{name: b, pes: [{mips: 670}]}"}
	if d.IntN(5) == 0 {
		fmt.Fprintf(&b, "grid: {lgms: [{name: lgm, sites: [%s]}, {name: other, sites: [%s]}]}\n", sites[0], sites[1])
	} else {
		fmt.Fprintf(&b, "grid: {sites: [%s]}\n", strings.Join(sites, ", "))
	}
	fmt.Fprintf(&b, `seed: %d
workload: {arrivals: constant, rate: %v, jobs: 8, length: {dist: uniform, mean: 950, deviation: 0.7}, warmup: 0}
policy: sed
emulation: {burn: 0, speedup: %v, heartbeat: %vs, timeout: %vs, grace: %vs, pes_per_worker: %s}
faults:
`, seed, 1/step, 1 / *slower, 0.15**slower, 1.575**slower, 0.9**slower, pick("1", "1", "2"))
	states, at := map[string]fault.State{}, step/2
	for i := 0; i < 8; {
		node, verb, more := pick(nodes...), grid.Verbs()[d.IntN(len(grid.Verbs()))], ""
		switch {
		case verb == grid.Add && d.IntN(2) == 0:
			node, more = "a", ", mips: 610"
		case verb == grid.Add:
			node, more = fmt.Sprint("new", i), ", pes: [{mips: 590}]"
		case verb == grid.Slow && node != "lgm":
			more = ", factor: 1.7, silent: " + pick("true", "false")
		case verb == grid.Degrade: // after a retry the two number their messages differently, and so would lose different ones
			more = ", " + pick("delay: 130ms", "delay: 130ms, jitter: 20ms", "loss: 1")
		case len(verb.Info().Params) > 0:
			continue
		}
		next, action := states[node].Apply(verb)
		if next == states[node] && action == fault.None && d.IntN(4) > 0 {
			continue // most verbs should apply
		}
		states[node] = next
		fmt.Fprintf(&b, "  - {at: %.1fs, do: %s, node: %s%s}\n", at, verb, node, more)
		at, i = at+step, i+1
	}
	if d.IntN(3) == 0 {
		fmt.Fprintf(&b, "  - {at: %.2fs, do: policy, policy: %s}\n", step*(0.25+float64(d.IntN(6))), pick("jsq", "mct"))
	}
	for _, node := range slices.Compact(nodes) {
		for _, verb := range []grid.Verb{grid.Thaw, grid.Heal, grid.Start} {
			fmt.Fprintf(&b, "  - {at: %.1fs, do: %s, node: %s}\n", at, verb, node)
		}
		at += step
	}
	return b.String()
}

type history []grid.Record

func (h *history) Job(r *grid.Record) { *h = append(*h, *r) }
func (h *history) Event(grid.Event)   {}

func (h history) String() string {
	var b strings.Builder
	for _, r := range h {
		fmt.Fprintf(&b, "  job %d %s at %.2f on %s after %d attempts\n", r.Index, r.Status, r.Arrival+r.Response, r.PE, r.Attempts)
	}
	return b.String()
}

// distance is the greatest difference in a job's response, or infinite if a job ended in another way or place.
func (h history) distance(other history) (worst float64) {
	for i, r := range h {
		if r.Status != other[i].Status || r.Status == grid.Done && r.PE != other[i].PE {
			return math.Inf(1)
		}
		if r.Status == grid.Done {
			worst = max(worst, math.Abs(r.Response-other[i].Response))
		}
	}
	return worst
}

// nearestTwin simulates a scenario many times, moving only what a real run cannot time exactly: each
// fault and message by a few hundredths of a second, the last heartbeat before a silence, and how long a return takes.
// A job that ends close to a fault has a different fate either side of it, and both are right.
func nearestTwin(t *testing.T, yaml string, measured history) (nearest history, distance float64) {
	sc, err := scenario.Parse("s.yaml", []byte(yaml), "", nil)
	check(t, err)
	w, err := workload.New(sc)
	check(t, err)
	d := rand.New(rand.NewPCG(1, 2))
	upTo := func(limit time.Duration) time.Duration { return time.Duration(d.Int64N(int64(limit))) }
	for varied, i := *sc, 0; i < 1000 && (i == 0 || distance > tolerance); i++ {
		var h history
		_, err := sim.Run(t.Context(), &varied, w, &h, sim.Options{})
		check(t, err)
		if off := measured.distance(h); i == 0 || off < distance {
			nearest, distance = h, off
		}
		varied.Faults = slices.Clone(sc.Faults)
		shifts := map[float64]float64{}
		for j, f := range sc.Faults {
			if shifts[f.At] == 0 {
				shifts[f.At] = 0.08*d.Float64() - 0.03
			}
			varied.Faults[j].At += shifts[f.At]
		}
		for _, l := range varied.Grid.LGMs {
			for j := range l.Sites {
				l.Sites[j].Link.Latency = 0.03 * d.Float64()
			}
		}
		e := &varied.Emulation
		e.Timing.Timeout = sc.Emulation.Timing.Timeout - upTo(e.Timing.Heartbeat)
		e.Startup, e.Reconnect = upTo(time.Duration(0.45e9**slower)), upTo(time.Duration(0.15e9**slower))
	}
	return nearest, distance
}

// Jobs last about a second, so that the host's delays are small beside any difference in what a fault means.
func TestRealProcessesAndTheTwinAgreeUnderFaults(t *testing.T) {
	const tries = 3
	var seeds []uint64
	for seed := range *sequences {
		seeds = append(seeds, seed)
	}
	if seeds == nil && os.Getenv("CI") == "true" {
		// The last four have two LGMs and a peer that loses its capacity, an outage after a PE's death, and a degraded PE and LGM that freeze.
		seeds = []uint64{0, 1, 31, 32, 147, 162}
	} else if seeds == nil {
		t.Skip("give -sequences, or CI=true")
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			yaml, failures := randomSequence(seed), ""
			sh := newShell(t, yaml)
			for try := range tries { // a busy host can upset one run, but a true disagreement comes every time
				dir := fmt.Sprint("try", try)
				run := sh.start("run s.yaml --out " + dir)
				<-run.ended                          // it ends by itself, but may take longer than other commands are given
				if !run.cmd.ProcessState.Success() { // as when another grid takes the port of a node that is down
					failures += read(t, run.log)
					continue
				}
				summary, jobs := sh.results(dir)
				twin, distance := nearestTwin(t, yaml, jobs)
				if distance <= tolerance && summary.Verdict.Unscripted == 0 {
					t.Logf("agreed to %.3f s at try %d; %s %v", distance, try+1, summary.Verdict.Status, summary.Verdict.Causes)
					if try > 0 {
						t.Logf("%s\n%s", yaml, failures)
					}
					return
				}
				failures += fmt.Sprintf("try %d, %d unscripted\nreal:\n%stwin:\n%s", try+1, summary.Verdict.Unscripted, history(jobs), twin) +
					read(t, sh.path(dir, "events.csv"))
			}
			t.Errorf("%s\n%s", yaml, failures)
		})
	}
}
