package reproduce

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/stats"
	"github.com/gridrig/gridrig/internal/study/sweep"
)

// Status is what became of a claim.
type Status string

// The statuses.
const (
	Holds      Status = "holds"
	Fails      Status = "fails"
	Undecided  Status = "undecided" // the intervals are too wide, or a real run was distorted
	Untestable Status = "cannot be tested"
)

// Finding is one claim and its test.
type Finding struct {
	ID       string  `json:"id"`
	Where    string  `json:"where"` // in the paper
	Says     string  `json:"says"`
	Test     string  `json:"test"` // what it takes to hold, or what the paper leaves out
	Status   Status  `json:"status"`
	Evidence []Check `json:"evidence"`
}

// Check is one measurement, and how it bears on its claim.
type Check struct {
	Name   string       `json:"name"`
	Mean   figure.Value `json:"mean"`
	Half   figure.Value `json:"ci95"`
	Words  string       `json:"words"`
	Status Status       `json:"status,omitempty"` // none where it is given only for the reader
}

// find adds a claim. It fails if any check does, and holds only if every check does.
func (st *studyRun) find(id, where, says, test string, evidence ...Check) {
	has := func(s Status) bool { return slices.ContainsFunc(evidence, func(c Check) bool { return c.Status == s }) }
	status := Undecided
	switch {
	case has(Fails):
		status = Fails
	case has(Holds) && !has(Undecided):
		status = Holds
	}
	st.paper.Findings = append(st.paper.Findings, Finding{id, where, says, test, status, evidence})
}

func (st *studyRun) untestable(id, where, says, why string) {
	st.paper.Findings = append(st.paper.Findings, Finding{id, where, says, why, Untestable, []Check{}})
}

// share is a check whose figure is a share of 1.
func share(name string, i stats.Interval, status Status) Check {
	return Check{name, figure.Value(i.Mean), figure.Value(i.Half), stats.Percent.Format(i), status}
}

// amount is a check whose figure is a plain number.
func amount(name string, i stats.Interval, status Status) Check {
	words := stats.Plain.Format(i)
	if i.Half == 0 {
		words = humanize.Commaf(math.Round(i.Mean*1000) / 1000)
	}
	return Check{name, figure.Value(i.Mean), figure.Value(i.Half), words, status}
}

// informative shows a check to the reader, and keeps it from deciding the claim's status.
func informative(c Check) Check {
	c.Status = ""
	return c
}

// exactly is a figure with no sampling error, so its interval has no width.
func exactly(x float64) stats.Interval { return stats.Interval{Mean: x} }

// between holds if the whole interval lies in the range, and fails if none of it does.
func between(i stats.Interval, low, high float64) Status {
	switch {
	case i.Mean-i.Half >= low && i.Mean+i.Half <= high:
		return Holds
	case i.Mean+i.Half < low || i.Mean-i.Half > high:
		return Fails
	}
	return Undecided
}

// above holds if the whole interval is over x, and fails if none of it is.
func above(i stats.Interval, x float64) Status {
	return between(i, math.Nextafter(x, math.Inf(1)), math.Inf(1))
}

// lower checks that a cell's figure is below a base's. Being unstable is worse than any figure.
func lower(name string, c, base sweep.Cell, m result.Measure) Check {
	none := figure.None()
	switch own, other := c.Unstable() > 0, base.Unstable() > 0; {
	case own && other:
		return Check{name, none, none, "both unstable", ""}
	case own:
		return Check{name, none, none, "unstable, and the other is not", Fails}
	case other:
		return Check{name, none, none, "the other is unstable", Holds}
	}
	gain := c.Against(base, m).Improvement
	return share(name, gain, above(gain, 0))
}

// smaller checks that values are below the bases that they are paired with.
func smaller(name string, values, bases []float64) Check {
	gain := sweep.Compare(values, bases).Improvement
	return share(name, gain, above(gain, 0))
}

// realGap is how far a real run may be from its twin.
const realGap = 0.1

// onRealProcesses adds the finding that the real runs of a sweep bear out its simulations.
func (st *studyRun) onRealProcesses(id string, r *sweep.Results, m result.Measure) {
	if !st.Real {
		return
	}
	var checks []Check
	for name, c := range r.RealCells {
		gap := exactly(c.Estimate(m).Mean/c.Twins().Estimate(m).Mean - 1)
		check := share(name, stats.Interval{Mean: gap.Mean, Half: math.NaN()}, between(gap, -realGap, realGap))
		if c.Distorted() > 0 {
			check.Words, check.Status = check.Words+", distorted", Undecided
		}
		checks = append(checks, check)
	}
	st.find(id, "Real processes", "Not the paper's claim, but ours: what is simulated here also happens on real processes.",
		"Each real run is valid, and its "+m.Name()+" is within 10% of the twin of the same jobs.", checks...)
	st.table("The real runs", r.RealRuns())
}
