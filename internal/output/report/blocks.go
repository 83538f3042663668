package report

import (
	"math"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/schedule"
	"github.com/gridrig/gridrig/internal/output/stats"
)

const (
	blockColours = 6
	levelSlices  = 600
)

// levelOverTime averages a quantity, such as the length of a queue, in equal slices of time.
type levelOverTime struct {
	from, width float64
	partial     [levelSlices + 1]float64 // what changes within a slice add to its mean
	change      [levelSlices + 1]float64 // what they add to every later slice
}

// add raises the level by an amount from one time to another.
func (l *levelOverTime) add(from, to, amount float64) {
	l.step(from, amount)
	l.step(max(from, to), -amount)
}

func (l *levelOverTime) step(at, amount float64) {
	if place := (at - l.from) / l.width; !math.IsNaN(place) {
		whole, part := math.Modf(min(max(place, 0), levelSlices))
		l.partial[int(whole)] += amount * (1 - part)
		l.change[int(whole)] += amount
	}
}

func (l *levelOverTime) points() (points []chart.Point) {
	level := 0.0
	for i := range levelSlices {
		points = append(points, chart.Point{X: l.from + float64(i)*l.width, Y: max(0, level+l.partial[i])})
		level += l.change[i]
	}
	return append(points, chart.Point{X: l.from + levelSlices*l.width, Y: points[levelSlices-1].Y})
}

// addBlocks shows a run of rigid jobs: where each ran, how many PEs were busy, and how many jobs waited.
func (r *run) addBlocks(p *Page, h *runHistory) error {
	s, err := schedule.Open(r.dir, r.Summary)
	if err != nil || s.Len() == 0 {
		return err
	}
	gantt, err := r.newGantt(h, "PE")
	if err != nil {
		return err
	}
	busy := levelOverTime{from: r.Window.Start(), width: (r.Duration - r.Window.Start()) / levelSlices}
	waiting, inService := busy, busy
	drawn := 0
	err = s.Each(func(job *grid.Record, at *schedule.Span) {
		if job.Status == grid.Unfinished {
			waiting.add(job.Arrival, r.Duration, 1)
		}
		if at == nil {
			return
		}
		waiting.add(job.Arrival, at.Start, 1)
		busy.add(at.Start, at.Start+at.Length, float64(job.PEsNeeded()))
		if len(gantt.Spans) < chartedJobs {
			for first, last := range schedule.Runs(s.PEsOf(at)) {
				gantt.Spans = append(gantt.Spans, chart.Span{Row: first, More: last - first, Kind: drawn % blockColours, From: at.Start, To: at.Start + at.Length})
			}
			drawn++
		}
	})
	if err != nil {
		return err
	}
	for _, lost := range gantt.Lost {
		busy.add(lost.From, lost.To, 1)
	}
	inService.add(r.Window.Start(), r.Duration, float64(len(r.PEs)))
	for _, down := range gantt.Down {
		inService.add(down.From, down.To, -1)
	}

	p.Section("Schedule")
	caption := "Each job as a block over its PEs, or as several of one colour where its PEs are not neighbours. Colours only tell jobs apart."
	if drawn < s.Len() {
		caption += " Only the first " + figure.Count(drawn, "job") + " are drawn."
	}
	p.Chart("schedule", caption, gantt)
	axis := chart.Axis{Label: "Time", Unit: stats.Seconds, Min: r.Window.Start(), Max: r.Duration}
	each := ", averaged over each " + figure.Seconds(busy.width) + "."
	if r.Window != nil {
		each += " Only the jobs that arrived " + r.Window.String() + " count."
	}
	p.Chart("busy-pes", "PEs that were busy"+each, chart.Lines{X: axis, Y: chart.Axis{Label: "PEs"}, Short: true, Series: []chart.Series{
		{Name: "in service", Style: chart.Steps, Colour: chart.Grey, Points: inService.points()},
		{Name: "busy", Style: chart.Steps, Colour: 3, Points: busy.points()},
	}})
	p.Chart("queue-length", "Jobs that had arrived and not yet begun their last attempt"+each, chart.Lines{
		X: axis, Y: chart.Axis{Label: "Jobs waiting"}, Short: true, Series: []chart.Series{{Style: chart.Steps, Colour: 2, Points: waiting.points()}},
	})
	p.Note(s.Assumptions...)
	return nil
}
