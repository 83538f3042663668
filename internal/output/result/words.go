package result

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// Headline says in one line what was run.
func (s *Summary) Headline() string {
	how := "Simulated"
	if s.Mode == Real {
		how = "Real run"
	}
	if s.Recording {
		how = "Recording"
	}
	if s.Window != nil {
		how += ", the jobs that arrived " + s.Window.String()
	}
	line := fmt.Sprintf("%s: %s on %s in %s, seed %d", how, s.Policy, figure.Count(s.Grid.PEs, "PE"), figure.Count(s.Grid.Sites, "site"), s.Seed)
	if s.Burn != nil {
		line += fmt.Sprintf(", burn %.3g (a busy PE uses %s of a core)", *s.Burn, figure.Percent(*s.Burn))
	}
	if s.Mode == Real && s.Speedup != 1 {
		line += ", speedup " + humanize.Commaf(s.Speedup)
	}
	return line
}

// String says how the jobs ended: 1,000 jobs: 990 done, 10 rejected.
func (c Counts) String() string {
	line := figure.Count(c.Submitted, "job") + ": " + humanize.Comma(c.Done) + " done"
	names := []string{"rejected", "failed", "unfinished", "retried"}
	for i, n := range []int64{c.Rejected, c.Failed, c.Unfinished, c.Retried} {
		if n > 0 {
			line += ", " + humanize.Comma(n) + " " + names[i]
		}
	}
	return line
}

// intervalWarning says what is wrong with the interval, if anything.
func (s *Summary) intervalWarning() string {
	warning, advice := s.Response.Warning, "Run longer, with a warmup."
	switch {
	case warning == stats.NoWarning:
		return ""
	case warning == stats.TooFew:
		return fmt.Sprintf("The run is too short for an interval, which takes at least %d jobs.", stats.MinValues)
	case overloaded(s.Theory):
		advice = "A longer run would give a greater one."
	case s.Faults > 0 || len(s.Phases) > 1:
		advice = "Faults can cause this; to average over them, sweep several seeds."
	case warning == stats.Correlated:
		advice = "Run ten times the jobs, or sweep several seeds."
	case warning == stats.Rising:
		advice = "The load may be more than the policy can carry; if not, run longer, with a warmup."
	}
	if warning == stats.Correlated {
		return "The run is too short for its interval: its batches are still correlated, so the interval may be too narrow. " + advice
	}
	return fmt.Sprintf("The run has not settled: response time keeps %s, so the mean depends on the run's length and has no interval. %s",
		figure.Label(string(warning)), advice)
}

// Caution is something that a reader must know before quoting the figures.
type Caution struct {
	Kind string `json:"kind"` // a few words, for a table or a legend
	Text string `json:"text"`
}

// The kinds of caution that sweeps refer to.
const (
	FellBack   = "POLICY FELL BACK"
	Unstable   = "unstable"
	Unfinished = "unfinished"
	JobsLost   = "jobs lost"
	NotSettled = "not settled"
	FewJobs    = "few jobs"
	Infinite   = "infinite mean"
	HeavyTail  = "heavy tail"
	LoadOff    = "load not as asked"
	ByWidth    = "weighted by width"
)

// Cautions lists those that apply to the run.
func (s *Summary) Cautions() (list []Caution) {
	add := func(applies bool, kind, text string) {
		if applies {
			list = append(list, Caution{kind, text})
		}
	}
	jobs := figure.Count(s.Jobs.Submitted, "job")
	if s.Window != nil {
		jobs = "the whole run's jobs"
	}
	if n := s.Fallbacks[grid.PolicyFailure]; n > 0 {
		add(true, FellBack, fmt.Sprintf("THIS RUN IS NO TEST OF ITS POLICY, which failed: %s of %s were placed without it.", humanize.Comma(n), jobs))
	} else if headline, _, _ := strings.Cut(s.PolicyError, "\n"); headline != "" {
		add(true, FellBack, "THIS RUN IS NO TEST OF ITS POLICY: "+headline+".")
	}
	for _, cause := range slices.Sorted(maps.Keys(s.Fallbacks)) {
		add(cause != grid.PolicyFailure, FellBack, fmt.Sprintf("THESE ARE NOT THE EXTERNAL POLICY'S FIGURES ALONE: its answer was %s for %s of %s, which proportional routing placed instead.",
			figure.Label(cause), humanize.Comma(s.Fallbacks[cause]), jobs))
	}
	if v := s.Verdict; v != nil {
		for i, text := range v.Cautions() {
			kind := "tail distorted"
			if i == 0 && v.Unscripted > 0 {
				kind = "unscripted events"
			}
			add(text != "", kind, sentence(text))
		}
	}
	add(s.Killed, "killed", "The run was killed. These figures are of the jobs whose rows had reached the disk, and leave out those that were still under way.")
	add(overloaded(s.Theory), Unstable, "Unstable in theory: "+s.Theory.Warning+".")
	add(s.Theory.Stable && s.Theory.Warning != "", "overloaded at first", "Unstable in theory: "+s.Theory.Warning+".")
	add(s.Theory.InfiniteMean, Infinite,
		"Job lengths have infinite variance, and theory finds the mean response infinite. A run's mean depends on the longest job that it happened to draw, so it has no interval; quote percentiles.")
	add(s.Workload.InfiniteVariance && !s.Theory.InfiniteMean && !s.Workload.Batch && !overloaded(s.Theory), HeavyTail,
		"Job lengths have infinite variance, so means settle very slowly and their intervals are too narrow.")
	add(s.loadIsOff(), LoadOff, sentence(s.loadNote()))
	if p := s.Split; p != nil {
		add(true, ByWidth, fmt.Sprintf("Under `parallel: split` a job counts once for each of its processors, so the mean of %s is weighted by width. "+
			"Counted once each, the log's %s average %s, or %s to the end of their last pieces. `parallel: rigid` keeps them whole.",
			figure.Seconds(s.Response.Mean), figure.Count(p.Jobs, "job"), figure.Seconds(p.Response), figure.Seconds(p.LastPiece)))
	}
	add(s.Jobs.Unfinished > 0, Unfinished,
		"The response times leave out "+figure.Count(s.Jobs.Unfinished, "job")+" left unfinished. Those tend to be the slowest, so the true mean is likely higher.")
	lost := s.Jobs.Rejected + s.Jobs.Failed
	add(lost > 0, JobsLost, "The response times leave out "+figure.Count(lost, "job")+" that failed or that the grid rejected.")
	for _, note := range s.Notes {
		if strings.HasPrefix(note, energyTooLow) {
			add(true, "energy too low", sentence(note))
		}
	}
	if i := s.Idle; i != nil {
		add(true, "idle PEs", fmt.Sprintf("The run ended with %s idle, for up to %s, beside a backlog, because a job stays where it was sent. "+
			"`policy.steal: true` moves waiting jobs to idle PEs, and `policy: workqueue` holds them until a PE is free.", figure.Count(i.PEs, "PE"), figure.Seconds(i.Seconds)))
	}
	add(s.Response.Warning == stats.TooFew, FewJobs, s.intervalWarning())
	add(s.Response.Unsettled(), NotSettled, s.intervalWarning())
	return list
}

// CautionTexts lists the text of each of the Cautions.
func (s *Summary) CautionTexts() (list []string) {
	for _, c := range s.Cautions() {
		list = append(list, c.Text)
	}
	return list
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}

// Causes lists why the verdict is distorted.
func (s *Summary) Causes() string {
	var names []string
	for _, cause := range s.Verdict.Causes {
		names = append(names, figure.Label(string(cause)))
	}
	return strings.Join(names, ", ")
}
