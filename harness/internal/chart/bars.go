package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"strings"
)

// bars is a figure of named values, from the top down. On a log axis, where a
// bar's length would mean nothing, it draws marks instead.
type bars struct {
	axis axis
	bars []bar
}

// A bar has an interval from lo to hi if lo < hi. With a value of 0 it shows
// only its name and note, which suits a heading or a missing result.
type bar struct {
	name          string
	value, lo, hi float64
	ideal         float64 // marked by a dashed line, unless 0
	note          string  // written to the right of the plot
	colorIndex    int
}

const barRowHeight vg.Length = 20

func (f bars) buildLegend() legend {
	for _, b := range f.bars {
		if b.ideal > 0 {
			return legend{{name: "ideal", marks: []plot.Thumbnailer{&plotter.Line{LineStyle: idealLineStyle}}}}
		}
	}
	return nil
}

var idealLineStyle = draw.LineStyle{Color: secondaryColor, Width: 1, Dashes: []vg.Length{3, 1.5}}

func (f bars) getHeight() vg.Length {
	const axisHeight = 40
	return vg.Length(len(f.bars))*barRowHeight + axisHeight + f.buildLegend().getHeight()
}

func (f bars) canShow(v float64) bool { return v > 0 && f.axis.canShow(v) }

func (f bars) draw(c draw.Canvas) error {
	p := newPlot()
	gridLines := plotter.NewGrid()
	gridLines.Vertical.Color, gridLines.Horizontal.Color = gridColor, nil
	p.Add(gridLines, f)

	var (
		values    []float64
		names     plot.ConstantTicks
		noteWidth vg.Length
	)
	style := newTextStyle(textSize, textColor)
	for i, b := range f.bars {
		for _, v := range []float64{b.value, b.lo, b.hi, b.ideal} {
			if f.canShow(v) {
				values = append(values, v)
			}
		}
		names = append(names, plot.Tick{Value: -float64(i), Label: shortenText(style, b.name, 0.5*chartWidth) + " "})
		noteWidth = max(noteWidth, style.Width(b.shortenNote()))
	}
	const maxTickCount = 7 // the names leave as little as a third of the width
	f.axis.fitRange(&p.X, values, maxTickCount)
	p.Y.Min, p.Y.Max = 0.5-float64(max(len(f.bars), 1)), 0.5
	p.Y.Tick.Marker, p.Y.Tick.Length = names, 0
	drawPlot(p, draw.Crop(f.buildLegend().draw(c), 0, -noteWidth-margin, 0, 0), f.axis.getTitle(), "")
	return nil
}

// shortenNote drops whole clauses from the end of a long note: a figure that was
// cut in the middle would read as another figure.
func (b bar) shortenNote() string {
	clauses := strings.Split(b.note, ", ")
	for len(clauses) > 1 && newTextStyle(textSize, textColor).Width(strings.Join(clauses, ", ")) > 0.35*chartWidth {
		clauses = clauses[:len(clauses)-1]
	}
	return escapeMissingGlyphs(strings.Join(clauses, ", "))
}

// Plot implements [plot.Plotter].
func (f bars) Plot(c draw.Canvas, p *plot.Plot) {
	const halfHeight, capLength = 0.32 * barRowHeight, 3
	xOf, yOf := p.Transforms(&c)
	noteStyle := newTextStyle(textSize, textColor)
	noteStyle.YAlign = draw.YCenter
	whisker := draw.LineStyle{Color: textColor, Width: 1}
	for i, b := range f.bars {
		y := yOf(-float64(i))
		c.FillText(noteStyle, vg.Point{X: c.Max.X + margin, Y: y}, b.shortenNote())
		if !f.canShow(b.value) {
			continue
		}
		if x := xOf(b.value); f.axis.isLogarithmic {
			c.StrokeLine2(draw.LineStyle{Color: gridColor, Width: 0.5}, c.Min.X, y, c.Max.X, y)
			c.DrawGlyph(getGlyph(b.colorIndex), vg.Point{X: x, Y: y})
		} else {
			c.SetColor(getColor(b.colorIndex))
			c.Fill(vg.Rectangle{Min: vg.Point{X: c.Min.X, Y: y - halfHeight}, Max: vg.Point{X: x, Y: y + halfHeight}}.Path())
		}
		if b.lo < b.hi && f.canShow(b.lo) && f.canShow(b.hi) {
			lo, hi := xOf(b.lo), xOf(b.hi)
			c.StrokeLine2(whisker, lo, y, hi, y)
			c.StrokeLine2(whisker, lo, y-capLength, lo, y+capLength)
			c.StrokeLine2(whisker, hi, y-capLength, hi, y+capLength)
		}
		if f.canShow(b.ideal) {
			c.StrokeLine2(idealLineStyle, xOf(b.ideal), y-barRowHeight/2, xOf(b.ideal), y+barRowHeight/2)
		}
	}
}
