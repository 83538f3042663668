package replay

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/rng"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/sim"
)

var scenarios = flag.Int("scenarios", 200, "how many random scenarios to simulate and replay")

// run is what a simulation recorded, in the order it did.
type run struct {
	scenario *scenario.Scenario
	batch    bool
	records  []grid.Record
	events   [][]grid.Event // before each record, and after the last
}

func (r *run) Job(rec *grid.Record) {
	r.records, r.events = append(r.records, *rec), append(r.events, nil)
}

func (r *run) Event(e grid.Event) { r.events[len(r.records)] = append(r.events[len(r.records)], e) }

func simulate(t *testing.T, yaml string, sets ...string) *run {
	t.Helper()
	sc, err := scenario.Parse("test.yaml", []byte(yaml), "", sets)
	if err != nil {
		t.Fatalf("%v\n%s", err, yaml)
	}
	w, err := workload.New(sc)
	if err != nil {
		t.Fatal(err)
	}
	r := &run{scenario: sc, batch: w.Batch, events: make([][]grid.Event, 1)}
	if _, err := sim.Run(t.Context(), sc, w, r, sim.Options{}); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *run) replay(emit func(Result)) {
	replay := New(r.scenario, 0, r.batch, emit)
	for i, events := range r.events {
		for _, e := range events {
			replay.Event(e)
		}
		if i < len(r.records) {
			replay.Job(&r.records[i])
		}
	}
	replay.Finish()
}

func oneOf[T any](d *rand.Rand, choices ...T) T { return choices[d.IntN(len(choices))] }

// randomScenario also reports whether hidden work can use a link's bandwidth or a
// peer's overhead, or is left at a peer when an LGM's grace ends. The twin's records say
// nothing from which the replay could recover those exactly.
func randomScenario(seed uint64) (yaml string, blurred bool) {
	d := rng.Named(seed, "scenario").Stream()
	var b strings.Builder
	lgms, overhead := oneOf(d, []string{"lgm"}, []string{"lgm"}, []string{"east", "west"}), oneOf(d, 0, 0, 7)
	bandwidth := oneOf(d, "", "", ", bandwidth: 1MB/s")
	fmt.Fprintf(&b, "seed: %d\ngrid:\n  overhead: %dms\n", seed, overhead)
	if len(lgms) > 1 {
		fmt.Fprintf(&b, "  lgm_latency: %dms\n", oneOf(d, 0, 13))
	}
	b.WriteString("  lgms:\n")
	nodes, pes := slices.Clone(lgms), []string{}
	for _, lgm := range lgms {
		fmt.Fprintf(&b, "    - name: %s\n      sites:\n", lgm)
		for s := range 1 + d.IntN(2) {
			site := fmt.Sprint(lgm, "-", s)
			nodes = append(nodes, site)
			fmt.Fprintf(&b, "        - {name: %s, latency: %dms%s, pes: [", site, oneOf(d, 0, 0, 11, 170), bandwidth)
			for p := range 1 + d.IntN(3) {
				pes = append(pes, fmt.Sprint(site, "/pe", p+1))
				fmt.Fprintf(&b, "{mips: %d%s}, ", 40+d.IntN(160), oneOf(d, "", "", ", memory: 2GB"))
			}
			b.WriteString("]}\n")
		}
	}
	fmt.Fprintf(&b, "workload:\n  %s\n  length: {dist: exponential, mean: %d}\n", oneOf(d,
		"load: 0.3\n  duration: 20s", "load: 0.6\n  duration: 20s", "load: 0.5\n  duration: 20s\n  arrivals: bursty", "arrivals: batch\n  jobs: 200"),
		oneOf(d, 20, 60))
	b.WriteString("  input: {dist: exponential, mean: 20kB}\n  output: {dist: exponential, mean: 20kB}\n")
	fmt.Fprintf(&b, "  users: [{name: a}, {name: b, memory: 3GB, lgm: %s}]\n", lgms[len(lgms)-1])
	fmt.Fprintf(&b, "policy:\n  grid: %s\n  window: 310ms\n  granularity: 1s\n  actual: %s\n",
		oneOf(d, "proportional", "sed", "round-robin", "sqrt", "mct", "uff", "urs", "rmq", "adaptive", "min-min", "qps", "loba-min-min-spa"),
		oneOf(d, "base", "base", "drawn"))

	nodes = append(nodes, pes...)
	faults, lgmLeaves := oneOf(d, 0, 2, 6), false
	b.WriteString("faults:\n")
	for i := range faults {
		at, node := 18*d.Float64(), oneOf(d, nodes...)
		switch pair := oneOf(d, "kill start", "leave start", "freeze thaw", "freeze thaw", "partition heal", "partition heal", "slow", "add"); pair {
		case "slow":
			fmt.Fprintf(&b, "  - {at: %gs, do: slow, node: %s, factor: 2.5, silent: %v}\n", at, oneOf(d, pes...), d.IntN(2) == 0)
		case "add":
			fmt.Fprintf(&b, "  - {at: %gs, do: add, node: new%d, latency: 30ms, pes: [{mips: 90}]}\n", at, i)
		default:
			do, undo, _ := strings.Cut(pair, " ")
			lgmLeaves = lgmLeaves || do == "leave" && slices.Contains(lgms, node)
			fmt.Fprintf(&b, "  - {at: %gs, do: %s, node: %s}\n  - {at: %gs, do: %s, node: %[3]s}\n", at, do, node, at+oneOf(d, 0.6, 2, 6)*d.Float64(), undo)
		}
	}
	churn := d.IntN(5) == 0
	if churn {
		do := oneOf(d, "kill", "leave", "freeze")
		lgmLeaves = lgmLeaves || do == "leave"
		fmt.Fprintf(&b, "churn: {mtbf: 15s, mttr: 1500ms, do: %s, nodes: [%s]}\n", do, strings.Join(nodes, ", "))
	}
	return b.String(), (faults > 0 || churn) && (bandwidth != "" || (overhead > 0 || lgmLeaves) && len(lgms) > 1)
}

// randomDegraded gives bad networks to nodes of every tier, at times to both ends of a stream.
func randomDegraded(seed uint64) (yaml string, blurred bool) {
	d := rng.Named(seed, "degraded").Stream()
	yaml = fmt.Sprintf(`seed: %d
grid: {sites: [{name: a, latency: 11ms, pes: [{mips: 100}, {mips: 170}]}, {name: b, pes: [{mips: 130}]}]}
workload: {load: 0.5, duration: 20s, length: {dist: exponential, mean: 20}}
policy: {grid: %s}
faults:
`, seed, oneOf(d, "proportional", "sed", "workqueue", "min-min, window: 310ms", "uff, window: 310ms, granularity: 1s"))
	for i := range 4 {
		at, node := 15*d.Float64(), oneOf(d, "lgm", "a", "b", "a/pe1", "b/pe1")
		yaml += fmt.Sprintf("  - {at: %gs, do: degrade, node: %s, %s}\n  - {at: %gs, do: heal, node: %[2]s}\n",
			at, node, oneOf(d, "delay: 70ms", "delay: 40ms, jitter: 55ms", "delay: 5ms, loss: 0.05"), at+9*d.Float64())
		if seed%2 == 1 && i == 0 {
			yaml += fmt.Sprintf("  - {at: %gs, do: freeze, node: %s}\n  - {at: %gs, do: thaw, node: %[2]s}\n", at+0.5, node, at+0.5+0.7*d.Float64())
		}
	}
	yaml += "emulation: {pes_per_worker: " + oneOf(d, "1", "2") + "}\n"
	return yaml, false
}

// randomBatch is a routed batch that meets a fault or another policy part of the way through.
func randomBatch(seed uint64) (yaml string, blurred bool) {
	d := rng.Named(seed, "batch").Stream()
	at, node := 12*d.Float64(), oneOf(d, "lgm", "a", "b", "a/pe1", "b/pe1")
	do, undo, _ := strings.Cut(oneOf(d, "kill start", "leave start", "freeze thaw", "partition heal"), " ")
	return fmt.Sprintf(`seed: %d
grid: {sites: [{name: a, latency: 11ms, pes: [{mips: 100}, {mips: 170}]}, {name: b, pes: [{mips: 130}]}]}
workload: {arrivals: batch, jobs: 200, length: {dist: exponential, mean: 20}}
policy: {grid: %s, actual: %s}
faults: [%s]
`, seed, oneOf(d, "proportional", "sed", "round-robin"), oneOf(d, "base", "drawn"), oneOf(d,
		fmt.Sprintf("{at: %gs, do: %s, node: %s}, {at: %gs, do: %s, node: %[3]s}", at, do, node, at+3*d.Float64(), undo),
		fmt.Sprintf("{at: %gs, do: slow, node: a/pe1, factor: 2}", at),
		fmt.Sprintf("{at: %gs, do: policy, policy: {discipline: %s}}", at, oneOf(d, "sjf", "srpt", "ps")))), false
}

// The twin is never late, so the replay of its records must give its responses, job for job.
func TestReplayOfTheTwinIsTheTwin(t *testing.T) {
	for name, draw := range map[string]func(uint64) (string, bool){"routed": randomScenario, "workflows": randomWorkflows, "queued": randomQueueing, "degraded": randomDegraded, "batches": randomBatch} {
		t.Run(name, func(t *testing.T) {
			var all tally
			for seed := range uint64(*scenarios) {
				t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
					yaml, blurred := draw(seed)
					all.check(t, yaml, blurred)
				})
			}
			t.Logf("%+v", all)
			if all.jobs > 10_000 && (all.excused > all.jobs/5 || all.inexact > all.jobs/50) {
				t.Errorf("too many jobs were excused or inexact for this test to show much")
			}
		})
	}
}

// A job that joined a frozen PE's queue was once charged the whole freeze.
func TestReplayOfAJobThatReachesAFrozenPE(t *testing.T) {
	yaml, blurred := randomScenario(19079)
	new(tally).check(t, yaml, blurred)
}

type tally struct {
	jobs, excused, inexact int
	worstMean              float64
}

func (all *tally) check(t *testing.T, yaml string, blurred bool) {
	run := simulate(t, yaml)
	results, measured, replayed := map[uint64]Result{}, 0.0, 0.0
	run.replay(func(r Result) {
		if _, twice := results[r.Index]; twice {
			t.Errorf("job %d was counted twice", r.Index)
		}
		results[r.Index], measured, replayed = r, measured+r.Measured, replayed+r.Replayed
		if r.Excused {
			all.excused++
			if run.scenario.Churn == nil && len(run.scenario.Faults) == 0 && !blurred {
				t.Fatalf("job %d was excused with no fault to blame\n%s", r.Index, yaml)
			}
		}
	})
	for _, rec := range run.records {
		got, counted := results[rec.Index]
		if rec.Status == grid.Unfinished || counted != (rec.Status == grid.Done) {
			t.Fatalf("counted: %v, of %+v\n%s", counted, rec, yaml)
		}
		if counted && math.Abs(got.Replayed-rec.Response) > 1e-9 {
			all.inexact++
			if !blurred {
				t.Fatalf("replayed as %v: %+v\n%s", got.Replayed, rec, yaml)
			}
		}
	}
	all.jobs += len(results)
	limit := 0.02
	if s := run.scenario.Policy; s.Copies > 1 || s.SharesPEs() { // there, hidden work changes the fate of more jobs
		limit = 0.05
	}
	if off := math.Abs(measured - replayed); off > limit*measured {
		t.Errorf("responses add up to %v and their replay to %v\n%s", measured, replayed, yaml)
	} else if off > 0 {
		all.worstMean = max(all.worstMean, off/measured)
	}
}

// randomQueueing is randomScenario under a policy that holds, moves or copies jobs, or at PEs that reorder them.
func randomQueueing(seed uint64) (yaml string, blurred bool) {
	d := rng.Named(seed, "queueing").Stream()
	yaml, blurred = randomScenario(seed)
	head, rest, _ := strings.Cut(yaml, "policy:")
	_, faults, _ := strings.Cut(rest, "faults:")
	settings := oneOf(d, "grid: workqueue", "grid: workqueue, slots: 2", "grid: sed, site: workqueue", "grid: workqueue, site: sed",
		"grid: random, steal: true", "grid: sed, copies: 2", "grid: random, copies: 3, hedge: 270ms", "grid: workqueue, copies: 2",
		"grid: proportional", "grid: sed", "rigid")
	scripts := map[string]string{"grid: workqueue": "workqueue", "grid: sed": "sed", "grid: random, steal: true": "steal"}
	if name := scripts[settings]; name != "" && seed%2 == 1 {
		settings = "grid: ../../../examples/scripts/" + name + ".star"
	}
	if settings == "rigid" {
		settings = "grid: " + oneOf(d, "fcfs", "easy", "easy-sjbf", "conservative")
		head += "  parallel: rigid\n  width: {values: [1, 2, 1, 3]}\n"
	} else {
		disciplines := []string{"fifo", "fifo", "sjf", "edf", "priority", "fair", "srpt", "ps"}
		if strings.Contains(settings, "steal") {
			disciplines = disciplines[:7] // under ps no job waits, so none can be stolen
		}
		settings += ", discipline: " + oneOf(d, disciplines...)
		head += "  deadline: {dist: exponential, mean: 2s}\n"
		head = strings.Replace(head, "{name: a}", "{name: a, priority: 3}", 1)
	}
	// The records do not say at which site a peer had a copy that never started or a job that it then stole, nor exactly when
	// one started whose result was on its way as it was cancelled.
	blurred = blurred || strings.Contains(settings, "steal") && strings.Contains(head, "west")
	if strings.Contains(settings, "copies") {
		blurred = blurred || strings.Contains(head, "west") || !strings.Contains(settings, "fifo")
	}
	// Nor do they say for how long a fault held up a cancellation, a steal or a peer's queue.
	if strings.Contains(faults, "do:") && (strings.Contains(settings, "copies") || strings.Contains(settings, "steal") || strings.Contains(head, "west")) {
		blurred = true
	}
	return head + "policy: {" + settings + "}\nfaults:" + faults, blurred
}

func TestARoutedBatchIsNotHeld(t *testing.T) {
	run := simulate(t, string(scenario.Paper()), "workload={arrivals: batch, jobs: 5000, length: 10}")
	counted := 0
	r := New(run.scenario, 100, true, func(Result) { counted++ })
	for _, e := range run.events[0] {
		r.Event(e)
	}
	for i := range run.records {
		r.Job(&run.records[i])
	}
	if counted != 4900 || len(r.open) > 0 {
		t.Errorf("%d jobs have been counted, and %d are held", counted, len(r.open))
	}
}

func TestMemoryIsFlat(t *testing.T) {
	run := simulate(t, string(scenario.Paper()), "workload.jobs=20000", "policy=workqueue")
	r := New(run.scenario, 0, false, func(Result) {})
	for i := range run.records {
		r.Job(&run.records[i])
		if held := r.agenda.Len() + len(r.groups) + len(r.open) + len(r.endings) + len(r.expiries); held > 3000 {
			t.Fatalf("the replay holds %d things at job %d", held, i)
		}
	}
}
