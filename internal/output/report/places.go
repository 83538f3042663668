package report

import (
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// shownPlaces is the most PEs, or else sites, that get a bar and a row each.
const shownPlaces = 48

func (r *run) addPlaces(p *Page) {
	kind, places := r.Places(shownPlaces)
	if len(places) == 0 {
		return
	}
	p.Section("PEs")
	expected := chart.BarSeries{Name: "expected", Colour: chart.Grey}
	caption := "Each " + kind + "'s share of the jobs, beside what the policy gives it on the grid as it starts."
	hasFormula := slices.ContainsFunc(places, func(p result.Place) bool { return p.ExpectedShare.Known() })
	if !hasFormula {
		expected.Name = "share of the MIPS"
		caption = "Each " + kind + "'s share of the jobs. No formula gives one to expect here, so its share of the grid's speed stands beside it."
	}
	actual, busy := chart.BarSeries{Name: "share of jobs done", Colour: 1}, chart.BarSeries{Colour: 3}
	var names []string
	var mips float64
	for _, place := range places {
		mips += place.MIPS
	}
	for _, place := range places {
		share := float64(place.ExpectedShare)
		if !hasFormula {
			share = place.MIPS / mips
		}
		names = append(names, place.Name)
		expected.Values = append(expected.Values, chart.Point{Y: share})
		actual.Values = append(actual.Values, chart.Point{Y: place.Share})
		busy.Values = append(busy.Values, chart.Point{Y: place.Utilization})
	}
	if kind != "PE" || !r.Workload.Rigid { // a rigid job counts at only one of its PEs
		p.Chart("shares", caption, chart.Bars{
			Categories: names, Y: chart.Axis{Label: "Share", Unit: stats.Percent}, Series: []chart.BarSeries{expected, actual},
		})
	}
	utilization := chart.Axis{Label: "Utilization", Unit: stats.Percent, Max: 1}
	if kind == "PE" {
		p.Chart("utilization", "The share of the time for which each PE was busy.",
			chart.Bars{Categories: names, Y: utilization, Series: []chart.BarSeries{busy}})
		p.Table(r.PlaceTable(shownPlaces))
		return
	}
	p.Chart("utilization", "The share of the time for which each of the "+figure.Count(len(r.PEs), "PE")+" was busy, busiest first.",
		chart.Lines{X: chart.Axis{Label: "PEs", Max: float64(len(r.PEs))}, Y: utilization, Short: true,
			Series: []chart.Series{{Style: chart.Line, Colour: 3, Points: r.ranked()}}})
	p.Table(r.PlaceTable(shownPlaces))
	p.Note("Sites stand for their PEs here. " + result.SummaryFile + " has every PE.")
}

// ranked samples the PEs' utilizations from the greatest to the least.
func (r *run) ranked() (points []chart.Point) {
	busy := make([]float64, len(r.PEs))
	for i, pe := range r.PEs {
		busy[i] = pe.Utilization
	}
	slices.Sort(busy)
	slices.Reverse(busy)
	n := min(len(busy), 2*curvePoints)
	for i := range n {
		rank := i * (len(busy) - 1) / (n - 1)
		points = append(points, chart.Point{X: float64(rank + 1), Y: busy[rank]})
	}
	return points
}
