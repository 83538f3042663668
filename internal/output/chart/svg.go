package chart

import (
	"bytes"
	"fmt"
	"regexp"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas notes the width of each text it draws.
type svgCanvas struct {
	*vgsvg.Canvas
	widths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.widths = append(c.widths, face.Width(text))
	c.Canvas.FillString(face, at, text)
}

var textFont = regexp.MustCompile(`\s+style="font-family:[^"]*font-style:normal;`)

// SVG is the chart as a file's contents.
func SVG(c Chart) []byte {
	f := c.figure()
	canvas := &svgCanvas{Canvas: vgsvg.New(f.size())}
	f.draw(draw.New(canvas))
	var buf bytes.Buffer
	_, _ = canvas.WriteTo(&buf) // a bytes.Buffer takes everything

	// The font is not embedded, so each text states its width, and a substitute font is stretched to it.
	svg := textFont.ReplaceAllFunc(buf.Bytes(), func([]byte) []byte {
		w := canvas.widths[0]
		canvas.widths = canvas.widths[1:]
		return fmt.Appendf(nil, ` textLength="%.1f" lengthAdjust="spacingAndGlyphs" style="font-family:Liberation Sans,Arial,sans-serif;`, w)
	})
	// vgsvg labels its PNG images as JPEG, and does not stretch them to their place.
	return bytes.ReplaceAll(svg, []byte(`xlink:href="data:image/jpg`), []byte(`preserveAspectRatio="none" xlink:href="data:image/png`))
}
