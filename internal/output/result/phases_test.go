package result

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

var changes = []grid.Event{
	{Time: 100, Node: "site1/pe1", Kind: "freeze"}, {Time: 102.1, Node: "site1/pe1", Kind: grid.Dead},
	{Time: 200, Node: "lgm", Kind: "policy", Detail: "grid=sed"}, {Time: 201, Node: "site1/pe3", Kind: grid.Joined, Value: 5},
	{Time: 999, Node: "site1/pe2", Kind: grid.Left},
}

func outline(phases []Phase) (lines []string) {
	for _, p := range phases {
		lines = append(lines, fmt.Sprintf("%.0f-%.0f %s: %v MIPS, %s, %d jobs, theory %.3g", p.From, p.To, p.Cause, p.MIPS, p.Policy, p.Jobs, p.Theory))
	}
	return lines
}

func TestPhasesDoNotDependOnWhenEventsAreReported(t *testing.T) {
	want := []string{
		"0-100 the beginning: 40 MIPS, proportional, 100 jobs, theory 1",
		"100-200 freeze site1/pe1: 30 MIPS, proportional, 100 jobs, theory 1", // 1 / (3 - 2)
		"200-300 policy sed, site1/pe3 joined: 35 MIPS, sed, 100 jobs, theory NaN",
	}
	for _, after := range []int{0, 150, 299} {
		setup := setupOf(twoPEs, "")
		setup.Mode = Real
		r := must(NewRecorder(setup))
		for i, job := range steady(300) {
			if r.Job(&job); i == after {
				for _, e := range changes {
					r.Event(e)
				}
			}
		}
		s := r.Finish()
		if diff := cmp.Diff(want, outline(s.Phases)); diff != "" || s.Policy.String() != "proportional, then sed" || s.TheoryMean().Known() {
			t.Errorf("after job %d: %s, theory %v\n%s", after, s.Policy, s.TheoryMean(), diff)
		}
	}
}

func TestPhasesHaveALimit(t *testing.T) {
	var events []grid.Event
	for i := range 2 * MaxPhases {
		events = append(events, grid.Event{Time: float64(3 * (i + 1)), Node: "site1/pe1", Kind: []string{"kill", "start"}[i%2]})
	}
	phases := record(t, setupOf(twoPEs, ""), steady(2000), events...).Phases
	if last := phases[len(phases)-1]; len(phases) != MaxPhases || last.MIPS.Known() || last.Theory.Known() || last.Jobs != 2000-3*(MaxPhases-1) {
		t.Errorf("%d phases, ending in %+v", len(phases), last)
	}
}

func TestARecordingHasTheoryOnlyForPoissonArrivals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, gap := range map[string]func() float64{"Poisson": random.ExpFloat64, "regular": func() float64 { return 1 }} {
		setup := Setup{Dir: t.TempDir(), Mode: Real, Recording: true, Scenario: setupOf(twoPEs, "").Scenario}
		setup.Scenario.Workload = scenario.Workload{}
		jobs := steady(5000)
		for i := 1; i < len(jobs); i++ {
			jobs[i].Arrival, jobs[i].MI = jobs[i-1].Arrival+gap()/2, 10*random.ExpFloat64()
		}
		if theory := record(t, setup, jobs).Phases[0].Theory; (math.Abs(float64(theory)-1) < 0.1) != (name == "Poisson") {
			t.Errorf("%s arrivals: theory gives %v", name, theory)
		}
		if sc := must(scenario.Load(filepath.Join(setup.Dir, ScenarioFile), nil)); filepath.Base(sc.Workload.Trace.Path) != JobsFile {
			t.Errorf("the scenario replays %s", sc.Workload.Trace.Path)
		}
	}
}

func TestAKilledRunIsFinishedFromItsRows(t *testing.T) {
	live, whole := t.TempDir(), t.TempDir()
	jobs := steady(300)
	jobs[299].User = "two\nlines"
	want := record(t, setupOf(twoPEs, whole), jobs[:299], changes...)
	r := must(NewRecorder(setupOf(twoPEs, live)))
	defer r.Discard()
	for _, e := range changes {
		r.Event(e)
	}
	for _, job := range jobs {
		r.Job(&job)
	}
	if _, err := Recover(live); r.Flush() != nil || exit.Status(err) != exit.BadInput || !strings.Contains(err.Error(), "still going on") {
		t.Fatalf("a live run gives %v", err)
	}
	text := string(must(os.ReadFile(filepath.Join(live, JobsFile+outfile.Partial))))
	for _, length := range []int{len(text) - 1, len(text) - 20, strings.Index(text, "lines")} {
		dir := t.TempDir()
		if err := errors.Join(os.CopyFS(dir, os.DirFS(live)), os.Truncate(filepath.Join(dir, JobsFile+outfile.Partial), int64(length))); err != nil {
			t.Fatal(err)
		}
		if !must(Recover(dir)) || must(Recover(dir)) {
			t.Error("the folder must be finished once")
		}
		got := must(Load(dir))
		if diff := cmp.Diff(outline(want.Phases), outline(got.Phases)); diff != "" || !got.Killed || got.Response != want.Response {
			t.Errorf("%+v\n%s", got.Response, diff)
		}
		if left := must(filepath.Glob(filepath.Join(dir, "*"+outfile.Partial))); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestAWindowHasItsOwnJobsGridAndPolicy(t *testing.T) {
	dir := t.TempDir()
	record(t, setupOf(twoPEs, dir), steady(300), changes...)
	out := filepath.Join(dir, "part")
	for range 2 {
		if err := Extract(dir, Window{150, 250}, out); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{"150-200 the beginning: 30 MIPS, proportional, 50 jobs, theory 1", "200-250 policy sed, site1/pe3 joined: 35 MIPS, sed, 50 jobs, theory NaN"}
	s := must(Load(out))
	if diff := cmp.Diff(want, outline(s.Phases)); diff != "" || s.Faults != 0 || math.Abs(s.Throughput-1) > 0.03 {
		t.Errorf("%d faults, throughput %v\n%s", s.Faults, s.Throughput, diff)
	}
	for want, out := range map[string]string{"no job": filepath.Join(dir, "late"), "not empty": out} {
		if err := Extract(dir, Window{400, figure.None()}, out); exit.Status(err) != exit.BadInput || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAWindowsRatesAreOfWhatRanInIt(t *testing.T) {
	dir := t.TempDir()
	var jobs []grid.Record // one arrives each second and takes two, so they run ever later
	for i := range 20 {
		j := steady(20)[i]
		j.Arrival, j.Response, j.Wait, j.Service, j.PE = float64(i), float64(i+2), float64(i), 2, "site1/pe1"
		jobs = append(jobs, j)
	}
	record(t, setupOf(twoPEs, dir), jobs)
	out := filepath.Join(dir, "part")
	if err := Extract(dir, Window{5, 15}, out); err != nil {
		t.Fatal(err)
	}
	s := must(Load(out))
	got := []float64{s.Throughput, s.Utilization, s.Users[0].Utilization, s.PEs[0].Throughput, s.PEs[0].Utilization, s.PEs[1].Utilization}
	if diff := cmp.Diff([]float64{0.5, 0.5, 0.5, 0.5, 1, 0}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnEmptyWindowOfAScriptsRunLeavesNoFolder(t *testing.T) {
	dir := t.TempDir()
	record(t, setupOf(twoPEs+`policy: {grid: script, source: "def schedule(grid): pass"}`, dir), steady(10))
	out := filepath.Join(dir, "late")
	if err := Extract(dir, Window{400, figure.None()}, out); err == nil || !strings.Contains(err.Error(), "no job") {
		t.Fatal(err)
	}
	if left := must(filepath.Glob(out)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
