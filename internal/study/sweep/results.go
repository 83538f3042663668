package sweep

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// Results are a sweep's design and its finished runs.
type Results struct {
	Design
	records map[runID]*Record
}

func newResults(d Design) *Results { return &Results{d, map[runID]*Record{}} }

// sorted lists the runs by point, simulated before real, and then by replication.
func (r *Results) sorted() []*Record {
	return slices.SortedFunc(maps.Values(r.records), func(a, b *Record) int {
		return cmp.Or(a.Point-b.Point, cmp.Compare(b.Mode, a.Mode), a.Rep-b.Rep)
	})
}

// Count says how many runs have finished, and how many the sweep has.
func (r *Results) Count() (finished, all int) { return len(r.records), r.size() }

// Failures counts the distorted runs, and the stable ones that left jobs unfinished.
func (r *Results) Failures() (distorted, unfinished int) {
	all := Cell(r.sorted())
	return all.Distorted(), all.count((*Record).leftJobs)
}

// Cell is the replications of one point in one mode, in order.
type Cell []*Record

// At finds a cell by a value of each key. It is empty if the sweep has no such point.
func (r *Results) At(mode string, values ...string) Cell {
	point := 0
	for k, key := range r.Keys {
		place := key.find(values[k])
		if place < 0 {
			return nil
		}
		point = r.with(point, k, place)
	}
	return r.cell(point, mode)
}

// RealCells yields each point that has real runs, by its name.
func (r *Results) RealCells(yield func(string, Cell) bool) {
	for point := range r.Points {
		if c := r.cell(point, result.Real); len(c) > 0 && !yield(r.title(point), c) {
			return
		}
	}
}

// cells yields the point and the mode of every cell that has a run.
func (r *Results) cells(yield func(point int, mode string) bool) {
	for point := range r.Points {
		for _, mode := range []string{result.Sim, result.Real} {
			if len(r.cell(point, mode)) > 0 && !yield(point, mode) {
				return
			}
		}
	}
}

// cell lists the finished runs of a point. In a wholly real sweep, the twins stand for the simulations.
func (r *Results) cell(point int, mode string) (c Cell) {
	if r.Real && mode == result.Sim {
		return r.cell(point, result.Real).Twins()
	}
	for rep := range r.reps(point, mode) {
		if run := r.records[runID{point, mode, rep + 1}]; run != nil {
			c = append(c, run)
		}
	}
	return c
}

// Twins are the simulations of the very jobs that the real runs had.
func (c Cell) Twins() (twins Cell) {
	for _, run := range c {
		if run.Twin != nil {
			// A distorted run may have fallen behind because of the host alone.
			unstable := run.Unstable && (!run.distorted() || run.Twin.Response.Warning == stats.Rising || !run.Theory.Known())
			twins = append(twins, &Record{runID: run.runID, Figures: *run.Twin, Theory: run.Theory, Unstable: unstable, Cautions: run.ofWorkload()})
		}
	}
	return twins
}

func (c Cell) count(is func(*Record) bool) (n int) {
	for _, run := range c {
		if is(run) {
			n++
		}
	}
	return n
}

// Unstable counts the runs whose queues grew without end, so that their figures depend on their length.
func (c Cell) Unstable() int { return c.count(func(r *Record) bool { return r.Unstable }) }

// Distorted counts the real runs whose figures were distorted by the host.
func (c Cell) Distorted() int { return c.count((*Record).distorted) }

func (c Cell) infinite() bool {
	return slices.ContainsFunc(c, func(r *Record) bool { return r.has(result.Infinite) })
}

// hasMean is false if any run is unfit to average, since a mean of the rest would be too low.
func (c Cell) hasMean() bool {
	return len(c) > 0 && !slices.ContainsFunc(c, func(r *Record) bool { return r.Unstable || r.Jobs.Unfinished > 0 })
}

var noEstimate = stats.Interval{Mean: math.NaN(), Half: math.NaN()}

// Estimate is a measure's mean across the replications. A lone run has an
// interval only for its mean response, from its own batch means.
func (c Cell) Estimate(m result.Measure) stats.Interval {
	if !c.hasMean() {
		return noEstimate
	}
	values := make([]float64, len(c))
	for i, run := range c {
		values[i] = run.value(m)
	}
	estimate := stats.Replications(values)
	if f := c[0].figures(m.User); len(c) == 1 && f != nil && f.Response.Warning == stats.NoWarning {
		return m.Estimate(f)
	}
	if c.infinite() && m.Shown&result.Unbounded != 0 {
		estimate.Half = math.NaN()
	}
	return estimate
}

// Theory is the mean response that the formulas give, or NaN. It is a mean over
// the replications because random-weights draws new shares for each seed.
func (c Cell) Theory() float64 {
	sum := 0.0
	for _, run := range c {
		sum += float64(run.Theory)
	}
	return sum / float64(len(c))
}

// OverTheory is the share by which the mean response exceeds theory, each run against its own formula.
func (c Cell) OverTheory() stats.Interval {
	if !c.hasMean() {
		return noEstimate
	}
	gaps := make([]float64, len(c))
	for i, run := range c {
		gaps[i] = float64(run.Response.Mean/run.Theory) - 1
	}
	gap := stats.Replications(gaps)
	if len(c) == 1 {
		gap.Half = c.Estimate(result.MeanResponse).Half / c.Theory()
	}
	return gap
}

// Comparison sets a cell against a base, over the replications that both have.
type Comparison struct {
	Difference  stats.Interval // the cell's figure less the base's
	Improvement stats.Interval // (base - cell) / base, or the opposite where more is better
}

// finding puts the comparison in words. The two intervals are estimated in different ways, so near 0 one may cover it and the other not.
func (c Comparison) finding() string {
	if c.Difference.Covers(0) != c.Improvement.Covers(0) && figure.Value(c.Improvement.Half).Known() {
		return "borderline"
	}
	return c.Difference.Finding("lower", "higher")
}

// Against compares two cells in pairs of runs that had the same seed.
func (c Cell) Against(base Cell, m result.Measure) Comparison {
	if !c.hasMean() || !base.hasMean() {
		return Comparison{noEstimate, noEstimate}
	}
	var own, others []float64
	for _, run := range c {
		if i, ok := slices.BinarySearchFunc(base, run.Rep, func(r *Record, rep int) int { return r.Rep - rep }); ok {
			own, others = append(own, run.value(m)), append(others, base[i].value(m))
		}
	}
	versus := Compare(own, others)
	if (c.infinite() || base.infinite()) && m.Shown&result.Unbounded != 0 {
		versus.Difference.Half, versus.Improvement.Half = math.NaN(), math.NaN()
	}
	if m.Shown&result.MoreIsBetter != 0 {
		versus.Improvement.Mean = -versus.Improvement.Mean
	}
	return versus
}

// Compare sets values against the bases that they are paired with.
func Compare(values, bases []float64) Comparison {
	base := stats.Replications(bases).Mean
	ratio := stats.Replications(values).Mean / base
	// The delta method: a ratio of means errs as the mean of value - ratio x base does.
	scaled := floats.ScaleTo(make([]float64, len(bases)), ratio, bases)
	return Comparison{
		Difference:  stats.Paired(values, bases),
		Improvement: stats.Interval{Mean: 1 - ratio, Half: stats.Paired(values, scaled).Half / math.Abs(base)},
	}
}

// baseOf is the point that a point is compared with, which may be itself.
func (r *Results) baseOf(point int) int { return r.with(point, r.Baseline.Key, r.Baseline.Value) }

func (r *Results) baselineName() string {
	return r.label(r.baseOf(0), []int{r.Baseline.Key})
}

// mainMeasures lists what the sweep is about.
func (r *Results) mainMeasures() []result.Measure {
	chosen, _ := r.metrics() // they were checked when the design was made or read
	switch {
	case len(chosen) > 0:
		return chosen
	case !slices.ContainsFunc(r.Points, func(p Point) bool { return !p.Workflows }):
		return []result.Measure{result.WorkflowMakespan, result.WorkflowSlowdown}
	case !slices.ContainsFunc(r.Points, func(p Point) bool { return !p.Batch }):
		return []result.Measure{result.Makespan, result.ProcessingTime, result.Cost}
	case !slices.ContainsFunc(r.Points, func(p Point) bool { return !p.Rigid }):
		return []result.Measure{result.MeanResponse, result.MeanWaiting, result.BoundedSlowdown}
	}
	return []result.Measure{result.MeanResponse}
}

// measures lists what the sweep is about, and what else it shows.
func (r *Results) measures() (main, rest []result.Measure) {
	main = r.mainMeasures()
	rest = result.Select(slices.ContainsFunc(r.Points, func(p Point) bool { return p.Scheduled }), false)
	return main, slices.DeleteFunc(rest, func(m result.Measure) bool {
		return slices.Contains(result.Names(main), m.Name()) || !r.has(m) || m.Column == result.Fairness.Column && len(r.users()) == 0
	})
}

// has reports whether any run has the measure.
func (r *Results) has(m result.Measure) bool {
	return slices.ContainsFunc(r.sorted(), func(run *Record) bool { return !math.IsNaN(run.value(m)) })
}

// hasFormula reports whether theory predicts the measure.
func hasFormula(m result.Measure) bool { return m.Column == result.MeanResponse.Column && m.User == "" }

// users lists the users that have figures of their own, as they first appear.
func (r *Results) users() (names []string) {
	for _, run := range r.sorted() {
		for _, u := range run.Users {
			if len(names) < maxUsers && u.Name != "" && !slices.Contains(names, u.Name) {
				names = append(names, u.Name)
			}
		}
	}
	return names
}
