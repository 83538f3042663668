package sweep

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/model/replay"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/report"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// colours is how many curves one chart tells apart well.
const colours = 8

// Panel is the points that share a chart.
type Panel struct {
	*Results
	Title  string // the values that all its points have; empty for a sweep's only panel
	x      int    // the key along the axis, or -1 if nothing is varied
	curves []curve
}

// curve is points that differ in the x key alone, in that key's order.
type curve struct {
	name   string
	colour chart.Colour
	points []int
}

// Panels lays the sweep out. Curves share a chart if each can have a colour of its own.
// Otherwise they differ in one key, and the other keys get a panel for each combination.
func (r *Results) Panels() []Panel {
	x := r.xKey()
	if x < 0 {
		x = r.categoryKey()
	}
	within := slices.DeleteFunc(r.keysBut(x), func(key int) bool { return len(r.Keys[key].Values) == 1 })
	var across []int
	if x >= 0 && len(r.Points)/len(r.Keys[x].Values) > colours {
		i := 0
		if r.Baseline != nil {
			i = max(0, slices.Index(within, r.Baseline.Key))
		}
		within, across = within[i:i+1], slices.Concat(within[:i], within[i+1:])
	}
	var panels []Panel
	panelOf := map[int]int{}
	for point := range r.Points {
		if x >= 0 && r.place(point, x) > 0 {
			continue
		}
		first := point
		for _, key := range within {
			first = r.with(first, key, 0)
		}
		if first == point {
			panelOf[point] = len(panels)
			panels = append(panels, Panel{Results: r, Title: r.label(point, across), x: x})
		}
		p := &panels[panelOf[first]]
		p.curves = append(p.curves, curve{r.label(point, within), chart.Colour(len(p.curves) + 1), r.along(point, x)})
	}
	return panels
}

// categoryKey is the key along the axis of bars. The baseline's comes last, so that its bars stand side by side.
func (r *Results) categoryKey() int {
	for k, key := range r.Keys {
		if len(key.Values) > 1 && (r.Baseline == nil || r.Baseline.Key != k) {
			return k
		}
	}
	if r.Baseline != nil {
		return r.Baseline.Key
	}
	return len(r.Keys) - 1
}

func (r *Results) along(point, key int) []int {
	if key < 0 {
		return []int{point}
	}
	points := make([]int, len(r.Keys[key].Values))
	for place := range points {
		points[place] = r.with(point, key, place)
	}
	return points
}

// Only keeps the named curves, in their colours.
func (p Panel) Only(names ...string) Panel {
	p.curves = slices.DeleteFunc(slices.Clone(p.curves), func(c curve) bool { return !slices.Contains(names, c.name) })
	return p
}

// reading is what a chart shows of one point in one mode.
type reading struct {
	stats.Interval
	theory              float64
	unstable, distorted bool
	marks               []string
}

// point converts a reading. Marks that the chart has no style for become cautions, which it shows as letters.
func (v reading) point() chart.Point {
	ownLook := []string{result.NotSettled, result.Unstable, strings.ToUpper(replay.Distorted), noRandomness}
	return chart.Point{
		Y: v.Mean, Half: v.Half, Unstable: v.unstable, Unsettled: slices.Contains(v.marks, result.NotSettled),
		Cautions: slices.DeleteFunc(slices.Clone(v.marks), func(kind string) bool { return slices.Contains(ownLook, kind) }),
	}
}

var noReading = reading{Interval: noEstimate, theory: math.NaN()}

// shown is a cell, unless it is of real runs too short to be set beside the simulated totals.
func (r *Results) shown(point int, mode string, m result.Measure) Cell {
	if mode == result.Real && m.Shown&result.Total != 0 && r.RealDuration != "" {
		return nil
	}
	return r.cell(point, mode)
}

func (r *Results) read(point int, mode string, m result.Measure) reading {
	c := r.shown(point, mode, m)
	marks, _ := c.marks()
	v := reading{c.Estimate(m), math.NaN(), c.Unstable() > 0, c.Distorted() > 0, marks}
	if hasFormula(m) {
		v.theory = c.Theory()
	}
	return v
}

// Chart draws a measure: curves over a numeric key, or else bars.
func (p Panel) Chart(m result.Measure) chart.Chart {
	y := report.Axis(m)
	if p.YTitle != "" && m.Column == p.mainMeasures()[0].Column {
		y.Label = figure.Label(p.YTitle)
	}
	return p.draw(y, func(point int, mode string) reading { return p.read(point, mode, m) })
}

// Improvement draws (baseline - other) / baseline for a measure.
func (p Panel) Improvement(m result.Measure) chart.Chart {
	return p.draw(chart.Axis{Label: "Improvement over " + p.baselineName(), Unit: stats.Percent}, func(point int, mode string) reading {
		if p.baseOf(point) == point {
			return noReading
		}
		c, base := p.shown(point, mode, m), p.shown(p.baseOf(point), mode, m)
		v := reading{c.Against(base, m).Improvement, math.NaN(), c.Unstable() > 0 && base.hasMean(), c.Distorted()+base.Distorted() > 0, bothMarks(c, base)}
		if hasFormula(m) {
			v.theory = 1 - c.Theory()/base.Theory()
		}
		return v
	})
}

// gap draws how far each mean response is from theory.
func (p Panel) gap() chart.Chart {
	return p.draw(chart.Axis{Label: "Mean response less theory", Unit: stats.Percent}, func(point int, mode string) reading {
		c := p.cell(point, mode)
		marks, _ := c.marks()
		return reading{Interval: c.OverTheory(), marks: marks, theory: math.NaN(), distorted: c.Distorted() > 0}
	})
}

// layers are one curve's points of each kind. Each has a point for every value of the x key.
type layers struct{ sim, theory, valid, distorted []chart.Point }

func (c curve) layers(read func(point int, mode string) reading) (l layers) {
	blank := chart.Point{Y: math.NaN()}
	for _, point := range c.points {
		sim, measured := read(point, result.Sim), read(point, result.Real)
		l.sim = append(l.sim, sim.point())
		l.theory = append(l.theory, chart.Point{Y: sim.theory})
		valid, distorted := measured.point(), blank
		if measured.distorted {
			valid, distorted = distorted, valid
		}
		l.valid, l.distorted = append(l.valid, valid), append(l.distorted, distorted)
	}
	return l
}

func visible(points []chart.Point) bool {
	return slices.ContainsFunc(points, func(p chart.Point) bool { return p.Unstable || figure.Value(p.Y).Known() })
}

func (r *Results) modeName(mode string) string {
	switch {
	case mode == result.Real:
		return mode
	case r.Real:
		return "twin"
	}
	return "simulated"
}

func (p Panel) draw(y chart.Axis, read func(point int, mode string) reading) chart.Chart {
	if p.xKey() < 0 {
		return p.bars(y, read)
	}
	key := p.Keys[p.x]
	numbers, unit := key.quantities()
	lines := chart.Lines{X: chart.Axis{Label: p.xTitle(p.x), Log: spansDecades(numbers, 100)}, Y: y}
	if unit == "s" {
		lines.X.Unit = stats.Seconds
	} else if unit != "" {
		most := slices.Max(numbers)
		scaled, prefix := humanize.ComputeSI(most)
		for i := range numbers {
			numbers[i] *= scaled / most
		}
		lines.X.Label += " (" + prefix + unit + ")"
	}
	var legend []chart.Series
	var heights []float64
	add := func(s chart.Series, kind string) {
		if !visible(s.Points) {
			return
		}
		for i, point := range s.Points {
			if s.Points[i].X = numbers[i]; figure.Value(point.Y).Known() {
				heights = append(heights, point.Y)
			}
		}
		slices.SortFunc(s.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
		if len(p.curves) == 1 || s.Colour == chart.Grey {
			s.Name = cmp.Or(s.Name, kind)
		}
		if s.Name == kind && slices.ContainsFunc(lines.Series, func(o chart.Series) bool { return o.Name == kind }) {
			s.Name = ""
		} else if s.Name == "" && !slices.ContainsFunc(legend, func(o chart.Series) bool { return o.Name == kind }) {
			legend = append(legend, chart.Series{Name: kind, Style: s.Style, Colour: black})
		}
		lines.Series = append(lines.Series, s)
	}
	for _, c := range p.curves {
		l := c.layers(read)
		realName := ""
		if !visible(l.sim) {
			realName = c.name
		}
		add(chart.Series{Name: c.name, Colour: c.colour, Points: l.sim}, p.modeName(result.Sim))
		add(chart.Series{Style: chart.Dashed, Colour: c.colour, Points: l.theory}, "theory")
		add(chart.Series{Name: realName, Style: chart.Rings, Colour: c.colour, Points: l.valid}, "real")
		add(chart.Series{Style: chart.Rings, Colour: chart.Grey, Points: l.distorted}, "real, distorted")
	}
	lines.Series = append(lines.Series, legend...)
	lines.Y.Log = y.Unit != stats.Percent && spansDecades(heights, 10)
	return lines
}

// black is the palette's black, for a legend's entries that stand for every colour.
const black chart.Colour = 7

// spansDecades reports whether values are all positive, and the greatest is so many times the least.
func spansDecades(values []float64, times float64) bool {
	return len(values) > 2 && slices.Min(values) > 0 && slices.Max(values) >= times*slices.Min(values)
}

func (p Panel) bars(y chart.Axis, read func(point int, mode string) reading) chart.Bars {
	bars := chart.Bars{Categories: []string{figure.Label(p.Name)}, Y: y}
	if p.x >= 0 {
		bars.Label, bars.Categories = p.xTitle(p.x), p.Keys[p.x].Values
	}
	var own []chart.Colour
	for _, c := range p.curves {
		series := p.barSeries(c.name, c.layers(read))
		if bars.Series = append(bars.Series, series...); len(series) == 1 && series[0].Colour == 0 {
			own = append(own, c.colour)
		}
	}
	if len(own) == len(bars.Series) { // a curve keeps its colour from chart to chart where it can
		for i, colour := range own {
			bars.Series[i].Colour = colour
		}
	}
	return bars
}

func (r *Results) barSeries(name string, l layers) (series []chart.BarSeries) {
	add := func(kind string, colour chart.Colour, values []chart.Point) {
		if !visible(values) {
			return
		}
		if name != "" && kind != "" {
			kind = ", " + kind
		}
		series = append(series, chart.BarSeries{Name: name + kind, Colour: colour, Values: values})
	}
	if visible(l.theory) || visible(l.valid) || visible(l.distorted) {
		add(r.modeName(result.Sim), 0, l.sim)
	} else {
		add("", 0, l.sim)
	}
	add("theory", 0, l.theory)
	add("real", 0, l.valid)
	add("real, distorted", chart.Grey, l.distorted)
	return series
}

// UserBars draws a measure with a group of bars for each user, and a bar for each point.
func (p Panel) UserBars(m result.Measure) chart.Bars {
	users := p.users()
	bars := chart.Bars{Label: "User", Categories: users, Y: report.Axis(m)}
	varied := slices.DeleteFunc(p.keysBut(), func(key int) bool {
		return !slices.ContainsFunc(p.points(), func(point int) bool { return p.place(point, key) != p.place(p.points()[0], key) })
	})
	byUser := curve{points: ranking.Places(len(users))}
	for _, point := range p.points() {
		l := byUser.layers(func(user int, mode string) reading { return p.read(point, mode, m.For(users[user])) })
		bars.Series = append(bars.Series, p.barSeries(p.label(point, varied), l)...)
	}
	return bars
}

func (p Panel) points() (points []int) {
	for _, c := range p.curves {
		points = append(points, c.points...)
	}
	return points
}
