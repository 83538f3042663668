package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/model/replay"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/rows"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// How much of a large run a page shows.
const (
	shownUsers    = 30
	scenarioLines = 400
)

// run is a result folder, less its jobs.
type run struct {
	*result.Summary
	dir       string
	timeline  []stats.Slice
	histogram []stats.Bin
	slowdowns []stats.SizeClass
}

func load(dir string) (r *run, err error) {
	r = &run{dir: dir}
	if r.Summary, err = result.Load(dir); err != nil {
		return nil, err
	}
	if r.timeline, err = rows.ReadAll(filepath.Join(dir, result.TimelineFile), rows.Slice); err != nil {
		return nil, err
	}
	// The first release did not write this file.
	if r.slowdowns, err = rows.ReadAll(filepath.Join(dir, result.SlowdownFile), rows.SizeClass); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r.histogram, err = rows.ReadAll(filepath.Join(dir, result.HistogramFile), rows.Bin)
	return r, err
}

// summaryOnly reports whether err only says that a per-job file is not there.
func summaryOnly(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// Write makes the report of a run from the files in its folder, and puts it there.
func Write(dir string) error {
	p, err := Run(dir)
	if err != nil {
		return err
	}
	return p.Write(dir)
}

// Run makes the page of the run whose results are in dir.
func Run(dir string) (*Page, error) {
	r, err := load(dir)
	if err != nil {
		return nil, err
	}
	h, err := readHistory(r)
	if err != nil {
		return nil, err
	}
	p := &Page{Title: r.Name, Subtitle: r.Headline()}
	r.addVerdict(p)
	if cautions := r.CautionTexts(); len(cautions) > 0 {
		p.Banner(Warning, "Before you quote these figures", cautions...)
	}
	r.addPhases(p)
	p.Tiles(r.tiles()...)
	p.Section("Answers")
	p.Table(r.Answers())
	p.Note(r.Remarks()...)
	switch {
	case r.Workflows != nil:
		err = r.addWorkflows(p, h)
	case r.Workload.Rigid:
		err = r.addBlocks(p, h)
	case r.Scheduled():
		err = r.addSchedule(p, h)
	}
	if summaryOnly(err) {
		p.Note("There is no " + result.JobsFile + ", so the schedule is not shown.")
	} else if err != nil {
		return nil, err
	}
	r.addTimeline(p, h)
	r.addDistribution(p)
	if points := r.slowdownCurve(); len(points) > 1 {
		addSlowdownChart(p, chart.Series{Points: points})
	}
	r.addPlaces(p)
	if len(r.Users) > 1 {
		p.Section("Users")
		p.Table(r.UserTable(shownUsers))
	}
	return p, r.addHowToRepeat(p)
}

func (r *run) addVerdict(p *Page) {
	v, title := r.Verdict, "Verdict: "
	if r.Window != nil {
		title = "Verdict on the whole run: "
	}
	switch {
	case r.Mode == result.Sim:
		p.Banner(Neutral, "Simulated: no process ran and no CPU was burned, so there is no verdict.")
	case v == nil && r.Killed:
		p.Banner(Warning, "No verdict: the run was killed before it could be replayed.")
	case v == nil:
		p.Banner(Warning, "No verdict: this real run was not replayed, so the host may have distorted it.")
	case v.Status == replay.Valid && v.Unscripted > 0:
		p.Banner(Warning, title+"valid, with "+figure.Count(v.Unscripted, "unscripted event"), r.evidence())
	case v.Status == replay.Valid:
		p.Banner(Good, title+"valid", r.evidence())
	default:
		var reasons []string
		for _, reason := range v.Reasons {
			reasons = append(reasons, "• "+reason)
		}
		title += v.Status
		if len(v.Causes) > 0 {
			title += " (" + r.Causes() + ")"
		}
		p.Banner(Bad, title, reasons...)
	}
}

func (r *run) addPhases(p *Page) {
	n := len(r.Phases)
	if r.Workload.Batch || n == 0 || n == 1 && r.Mode == result.Sim {
		return
	}
	if n > openFaults {
		p.FoldedTable("Each of the "+figure.Count(n, "phase"), r.PhaseTable(n))
	} else {
		p.Table(r.PhaseTable(n))
	}
	p.Note("A job counts in the phase in which it arrived. Events within " + figure.Seconds(r.Timeout) + " make one boundary, and a phase's MIPS and policy are those that it ended with. " +
		"Theory is the steady state for those, so it leaves out a backlog from the phase before. " +
		"A phase that is rising or falling has no interval, and a short one's may be too narrow.")
	if n == result.MaxPhases {
		p.Note(fmt.Sprintf("A run has at most %d phases, so the last holds all the rest.", n))
	}
}

func (r *run) evidence() string {
	v := r.Verdict
	if r.Window != nil {
		return v.String()
	}
	text := fmt.Sprintf("The mean response was %s, against %s in an exact replay of the run. An idle round trip took %s.",
		figure.Seconds(r.Response.Mean), figure.Seconds(v.ReplayMean), figure.Seconds(v.IdleRoundTrip))
	if v.CPUShortfall.Known() {
		text += " Of the CPU asked for, " + figure.Percent(v.CPUShortfall) + " was not delivered."
	}
	if v.Tail != nil {
		text += " The 99th percentile was " + figure.Seconds(v.Tail.Real) + ", against the replay's " + figure.Seconds(v.Tail.Replay) + "."
	}
	return text
}

func (r *run) tiles() []Tile {
	mean := Tile{"Mean response", figure.Seconds(r.Response.Mean), "no interval"}
	if r.Response.CI95 > 0 {
		mean.Note = "± " + figure.Seconds(r.Response.CI95) + " (95%)"
	}
	tiles := []Tile{mean, {"95th percentile", figure.Seconds(r.Response.P95), "median " + figure.Seconds(r.Response.P50)}}
	if r.Workload.Batch {
		tiles = []Tile{
			{"Makespan", figure.Seconds(r.Makespan), figure.Count(r.Groups, "message")},
			{"Cost", figure.Number(r.Cost), "processing " + figure.Seconds(r.ProcessingTime)},
		}
		if r.PlannedMakespan.Known() {
			tiles[0].Note = "planned " + figure.Seconds(r.PlannedMakespan)
		}
	}
	if w := r.Waiting.Mean; r.Workload.Rigid && w != nil && r.Slowdown.Bounded != nil {
		tiles[1] = Tile{"Mean waiting", figure.Seconds(*w), "bounded slowdown " + figure.Number(*r.Slowdown.Bounded)}
	}
	done := Tile{"Jobs done", humanize.Comma(r.Jobs.Done), "of " + humanize.Comma(r.Jobs.Submitted)}
	if r.Jobs.Retried > 0 {
		done.Note += ", " + humanize.Comma(r.Jobs.Retried) + " retried"
	}
	period := "over " + figure.Seconds(r.Duration)
	if r.Window != nil {
		period = r.Window.String()
	}
	tiles = append(tiles, done, Tile{"Utilization", figure.Percent(r.Utilization), period})
	if r.Burn != nil {
		tiles = append(tiles, Tile{"Burn", figure.Percent(*r.Burn), "of a core, when busy"})
	}
	return tiles
}

// addHowToRepeat says how to get the run again.
func (r *run) addHowToRepeat(p *Page) error {
	scenario, err := result.ReadFile(filepath.Join(r.dir, result.ScenarioFile))
	if err != nil {
		return err
	}
	p.Section("To repeat it")
	var t result.Table
	t.Add("Jobs", r.Jobs.String())
	t.Add("Grid", fmt.Sprintf("%s in %s, %s MIPS", figure.Count(r.Grid.PEs, "PE"), figure.Count(r.Grid.Sites, "site"), figure.Number(r.Grid.MIPS)))
	t.Add("Policy", r.Policy.String())
	t.Add("Seed", fmt.Sprint(r.Seed))
	t.Add("Version", "gridrig "+r.Version)
	t.Add("Host", r.Host.String())
	p.Table(t)
	p.Note(r.Notes...)
	command := "sim"
	if r.Mode == result.Real {
		command = "run"
	}
	if !r.Recording {
		p.Code("", "gridrig "+command+" "+result.ScenarioFile+" --out again")
	}
	if _, err := os.Stat(filepath.Join(r.dir, result.ObservedFile)); err == nil {
		p.Text(result.ObservedFile + " has the same jobs, and the faults and changes of policy that really happened. To ask what another policy would have done:")
		p.Code("", "gridrig sim "+result.ObservedFile+" --set policy=sed")
	}
	p.Code(result.ScenarioFile+", with every default filled in", shorten(string(scenario)))
	return nil
}

// shorten cuts the middle out of a long scenario. That is where its PEs are; workload and policy come after them.
func shorten(scenario string) string {
	lines := strings.SplitAfter(scenario, "\n")
	if len(lines) <= scenarioLines {
		return scenario
	}
	return strings.Join(lines[:scenarioLines/2], "") +
		"\n[" + figure.Count(len(lines)-scenarioLines, "line") + " left out here; the file has them all]\n\n" +
		strings.Join(lines[len(lines)-scenarioLines/2:], "")
}
