package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// grid is a heat map of speedups, with each value written in its tile.
type grid struct {
	xLabel, yLabel string
	columns, rows  []string // from the left, and from the bottom
	tiles          []tile
}

// A tile has an interval from lo to hi if lo < hi.
type tile struct {
	column, row   int
	value, lo, hi float64
}

func (f grid) getHeight() vg.Length {
	const tileHeight, axisHeight = 34, 40
	return vg.Length(max(len(f.rows), 3))*tileHeight + axisHeight + f.buildLegend().getHeight()
}

// getMaxSpeedup is the speedup that gets the deepest colour.
func (f grid) getMaxSpeedup() float64 {
	top := 2.0
	for _, t := range f.tiles {
		top = max(top, t.value)
	}
	return top
}

// getColors runs from red through grey at 1 to blue, by ratio, so that half the
// speed is as red as twice the speed is blue.
func (f grid) getColors(speedup float64) (fill, text color.Color) {
	depth := min(max(math.Log(speedup)/math.Log(f.getMaxSpeedup()), -1), 1)
	colours := moreland.SmoothBlueRed()
	colours.SetMin(-1)
	colours.SetMax(1)
	colours.SetConvergePoint(0)
	fill, _ = colours.At(-depth) // depth is within the range
	if math.Abs(depth) > 0.7 {
		return fill, backgroundColor
	}
	return fill, textColor
}

func (f grid) buildLegend() legend {
	entry := func(name string, speedup float64) legendEntry {
		fill, _ := f.getColors(speedup)
		return legendEntry{name: name, marks: []plot.Thumbnailer{swatch{fill}}}
	}
	return legend{
		entry("speedup "+formatDigits(1/f.getMaxSpeedup())+" or less", 1/f.getMaxSpeedup()),
		entry("1: as fast as the baseline", 1),
		entry(formatDigits(f.getMaxSpeedup()), f.getMaxSpeedup()),
	}
}

type swatch struct{ color.Color }

// Thumbnail implements [plot.Thumbnailer].
func (s swatch) Thumbnail(c *draw.Canvas) {
	c.SetColor(s.Color)
	c.Fill(c.Rectangle.Path())
}

func (f grid) draw(c draw.Canvas) error {
	p := newPlot()
	p.Add(f)
	for a, labels := range map[*plot.Axis][]string{&p.X: f.columns, &p.Y: f.rows} {
		var ticks plot.ConstantTicks
		for i, label := range labels {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: label})
		}
		a.Min, a.Max, a.Tick.Marker, a.Width = -0.5, float64(len(labels))-0.5, ticks, 0
	}
	drawPlot(p, f.buildLegend().draw(c), f.xLabel, f.yLabel)
	return nil
}

// Plot implements [plot.Plotter].
func (f grid) Plot(c draw.Canvas, p *plot.Plot) {
	const gap = 0.75
	xOf, yOf := p.Transforms(&c)
	for _, t := range f.tiles {
		x, y := float64(t.column), float64(t.row)
		box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
			Min: vg.Point{X: xOf(x-0.5) + gap, Y: yOf(y-0.5) + gap},
			Max: vg.Point{X: xOf(x+0.5) - gap, Y: yOf(y+0.5) - gap},
		}}
		fill, textColour := f.getColors(t.value)
		swatch{fill}.Thumbnail(&box)

		large, small := newTextStyle(textSize+1, textColour), newTextStyle(textSize-2, textColour)
		large.XAlign, large.YAlign, small.XAlign, small.YAlign = draw.XCenter, draw.YCenter, draw.XCenter, draw.YCenter
		at := box.Center()
		if interval := formatRatio(t.lo) + "–" + formatRatio(t.hi); t.lo < t.hi && small.Width(interval) < box.Size().X {
			c.FillText(small, at.Sub(vg.Point{Y: 7}), interval)
			at.Y += 5
		}
		if label := formatRatio(t.value); large.Width(label) < box.Size().X {
			c.FillText(large, at, label)
		}
	}
}
