// Package chart draws the few kinds of chart that reports need, in one style,
// as SVG and PDF. It links fonts and plotting code, so daemons must not import it.
package chart

import (
	"cmp"
	"html/template"
	"os"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Chart is Lines, Bars, Histogram or Gantt. Values that cannot be drawn (NaN,
// infinite, or not positive on a log axis) are left out. Charts have no title:
// that belongs to the caption.
type Chart interface{ figure() figure }

// Sizes in points.
const (
	width         vg.Length = 620
	defaultHeight vg.Length = 250
	margin        vg.Length = 6
	leftMargin    vg.Length = 52 // at least, so that charts above each other share their x axis
	rightPad      vg.Length = 16
)

// figure is a chart with its scales settled.
type figure struct {
	x, y   scale
	height vg.Length
	legend []legendEntry
	marks  []Mark
	paint  func(a area)
}

// area is the part of a canvas inside the axes.
type area struct {
	draw.Canvas
	x, y scale
}

func (a area) at(x, y float64) vg.Point { return vg.Point{X: a.X(a.x.pos(x)), Y: a.Y(a.y.pos(y))} }

func (f figure) size() (w, h vg.Length) {
	return width, cmp.Or(f.height, defaultHeight) + legendHeight(f.legend) + marksHeight(f.marks)
}

func (f figure) draw(c draw.Canvas) {
	c.SetColor(background)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	drawLegend(draw.Crop(c, leftMargin, 0, 0, 0), f.legend)
	c.Max.Y -= legendHeight(f.legend) + marksHeight(f.marks)

	p := plot.New()
	p.BackgroundColor = nil
	f.x.apply(&p.X)
	f.y.apply(&p.Y)
	inner := p.DataCanvas(c)
	c.Min.X += max(0, leftMargin-(inner.Min.X-c.Min.X))
	c.Max.X -= max(0, rightPad-(c.Max.X-inner.Max.X))
	p.Add(f)
	p.Draw(c)
}

// Plot implements plot.Plotter.
func (f figure) Plot(c draw.Canvas, _ *plot.Plot) {
	a := area{c, f.x, f.y}
	var rules vg.Path
	for _, t := range f.y.rules() {
		segment(&rules, vg.Point{X: c.Min.X, Y: c.Y(t.Value)}, vg.Point{X: c.Max.X, Y: c.Y(t.Value)})
	}
	for _, t := range f.x.rules() {
		segment(&rules, vg.Point{X: c.X(t.Value), Y: c.Min.Y}, vg.Point{X: c.X(t.Value), Y: c.Max.Y})
	}
	stroke(c, draw.LineStyle{Color: faint, Width: 0.5}, rules)
	f.paint(a)
	drawMarks(a, f.marks)
}

// Save writes stem.svg and stem.pdf, and returns the chart for a page.
func Save(c Chart, stem string) (template.HTML, error) {
	pdf, err := PDF(c)
	if err != nil {
		return "", err
	}
	svg := SVG(c)
	_, element, _ := strings.Cut(string(svg), "<svg") // less the XML prologue
	return template.HTML("<svg" + element), cmp.Or(os.WriteFile(stem+".svg", svg, 0o666), os.WriteFile(stem+".pdf", pdf, 0o666))
}
