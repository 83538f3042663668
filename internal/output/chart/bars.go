package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a group of bars for each category. They are vertical if the names fit side by side, and otherwise horizontal.
type Bars struct {
	Label      string // what the categories are
	Categories []string
	Y          Axis
	Series     []BarSeries
}

// BarSeries is one bar in each category.
type BarSeries struct {
	Name   string
	Colour Colour
	Values []Point // one a category; X is ignored
}

func (b Bars) figure() figure {
	var f figure
	values := extent{Axis: b.Y}
	values.add(0)
	var all []Point
	for i, s := range b.Series {
		for _, p := range s.Values {
			if !p.Unstable {
				values.add(p.Y, p.Y-p.Half, p.Y+p.Half)
			}
		}
		f.legend, all = append(f.legend, swatch(s.Name, s.Colour.or(i).rgb())), append(all, s.Values...)
	}
	entries, notes := cautionEntries(all, func(c draw.Canvas, colour Colour, at vg.Point) { swatch("", tint(colour.rgb(), pale)).sample(c, at) })
	f.legend = append(f.legend, entries...)
	if b.Y.Log {
		values.add(values.lo / 1.5) // or the least bar might have no length
	}
	categoryWidth := (width - leftMargin - rightPad) / vg.Length(max(len(b.Categories), 1))
	horizontal := slices.ContainsFunc(b.Categories, func(name string) bool { return textStyle(9, foreground).Width(shortLabel(name, 32))+6 > categoryWidth })
	if horizontal {
		f.x = values.scale(8)
		f.y, f.height = rows(b.Label, b.Categories, vg.Length(7+6*len(b.Series)))
	} else {
		f.x, f.y, f.height = categories(b.Label, b.Categories, 1), values.scale(6), defaultHeight*0.85
	}
	f.paint = func(a area) {
		at := a.at
		if horizontal {
			at = func(place, value float64) vg.Point { return a.at(value, place) }
		}
		b.paint(a.Canvas, notes, at)
	}
	return f
}

func (b Bars) paint(c draw.Canvas, notes footnotes, at func(place, value float64) vg.Point) {
	n := float64(len(b.Series))
	thick := min(0.76/n, 0.09*float64(len(b.Categories)))
	var whiskers vg.Path
	for i, s := range b.Series {
		colour := s.Colour.or(i)
		var bars, unsettled vg.Path
		for j, p := range s.Values {
			middle := float64(j) + 0.5 + (float64(i)+0.5-n/2)*thick
			if p.Unstable {
				cross(c, colour, at(middle, huge))
			}
			if p.Unstable || !drawable(p.Y, b.Y.Log) {
				continue
			}
			path := &bars
			if p.Unsettled {
				path = &unsettled
			}
			box(path, at(middle-0.47*thick, 0), at(middle+0.47*thick, p.Y))
			notes.draw(c, foreground, at(middle, p.Y).Add(vg.Point{X: 4, Y: 2}), p.Cautions)
			if p.Half > 0 {
				whisker(&whiskers, at(middle, p.Y-p.Half), at(middle, p.Y+p.Half))
			}
		}
		fill(c, colour.rgb(), bars)
		fill(c, tint(colour.rgb(), pale), unsettled)
	}
	stroke(c, draw.LineStyle{Color: foreground, Width: 0.8}, whiskers)
}

// Histogram is bars that stand side by side on a numeric axis.
type Histogram struct {
	X, Y  Axis
	Bins  []Bin
	Marks []Mark
}

// Bin is one bar of a Histogram.
type Bin struct{ From, To, Height float64 }

func (h Histogram) figure() figure {
	x, y := extent{Axis: h.X}, extent{Axis: h.Y}
	y.add(0)
	for _, b := range h.Bins {
		x.add(b.From, b.To)
		y.add(b.Height)
	}
	return figure{x: x.scale(10), y: y.scale(6), height: defaultHeight * 0.85, marks: h.Marks, paint: func(a area) {
		var bars vg.Path
		for _, b := range h.Bins {
			if b.Height > 0 && drawable(b.From+b.To, h.X.Log) {
				from, to := a.at(b.From, 0), a.at(b.To, b.Height)
				to.X = max(to.X-0.6, from.X+0.6)
				box(&bars, from, to)
			}
		}
		fill(a.Canvas, Colour(1).rgb(), bars)
	}}
}
