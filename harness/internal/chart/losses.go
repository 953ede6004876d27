package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

// NewLossChart draws a bar per worker count: the speedup, and then each loss.
func NewLossChart(explanation analysis.Explanation) Chart {
	title := fmt.Sprintf("%s: speedup and its losses by workers, on %s", explanation.Name, explanation.Breakdowns[0].Result.Machine.Label)
	subtitle := fmt.Sprintf("relative to %s; the line under a bar is the 95%% interval of the speedup; gains extend to the left of 0", explanation.Baseline)
	return newChart("explain "+explanation.Name, title, subtitle, stackedLosses(explanation.Breakdowns))
}

type stackedLosses []analysis.Breakdown

// A segment is one part of a stacked bar, from start to start+length.
type segment struct {
	name          string
	start, length float64
	fill          color.Color
}

// listSegments keeps the order and colour of the causes equal in all bars.
func listSegments(breakdown analysis.Breakdown) []segment {
	const minShownShare = 0.0025
	right, left := breakdown.Result.Speedup.Value, 0.0
	segments := []segment{{"speedup", 0, right, color.Gray{0xc8}}}
	for index, cause := range analysis.Causes {
		loss := breakdown.Losses[slices.IndexFunc(breakdown.Losses, func(loss analysis.Loss) bool { return loss.Cause == cause })]
		end := &right
		if loss.LostSpeedup < 0 {
			end = &left
		}
		var fill color.Color = getColor(index)
		if cause == analysis.CauseUnexplained {
			fill = color.Gray{0x80}
		}
		if math.Abs(loss.LostSpeedup) >= minShownShare*float64(breakdown.Result.WorkerCount) {
			segments = append(segments, segment{string(cause), *end, loss.LostSpeedup, fill})
		}
		*end += loss.LostSpeedup
	}
	return segments
}

// Thumbnail implements [plot.Thumbnailer].
func (s segment) Thumbnail(c *draw.Canvas) {
	c.SetColor(s.fill)
	c.Fill(c.Rectangle.Path())
}

func (f stackedLosses) buildLegend() (entries legend) {
	for _, breakdown := range f {
		for _, s := range listSegments(breakdown) {
			if !slices.ContainsFunc(entries, func(entry legendEntry) bool { return entry.name == s.name }) {
				entries = append(entries, legendEntry{s.name, []plot.Thumbnailer{s}})
			}
		}
	}
	return append(entries, legendEntry{"ideal", []plot.Thumbnailer{&plotter.Line{LineStyle: idealLineStyle}}})
}

const lossRowHeight vg.Length = 40

func (f stackedLosses) getHeight() vg.Length {
	const axisHeight = 45
	return vg.Length(len(f))*lossRowHeight + axisHeight + f.buildLegend().getHeight()
}

func (f stackedLosses) draw(c draw.Canvas) error {
	p := newPlot()
	p.Add(f)
	p.X.Min, p.X.Max = 0, 0
	var ticks plot.ConstantTicks
	for index, breakdown := range f {
		ticks = append(ticks, plot.Tick{Value: -float64(index), Label: strconv.Itoa(breakdown.Result.WorkerCount) + " workers "})
		for _, s := range listSegments(breakdown) {
			p.X.Min, p.X.Max = min(p.X.Min, s.start+s.length), max(p.X.Max, 1.03*(s.start+s.length))
		}
	}
	p.Y.Min, p.Y.Max = 0.5-float64(len(f)), 0.5
	p.Y.Tick.Marker, p.Y.Tick.Length = ticks, 0
	drawPlot(p, f.buildLegend().draw(c), "speedup and lost speedup (times the baseline's speed)", "")
	return nil
}

// Plot implements [plot.Plotter].
func (f stackedLosses) Plot(c draw.Canvas, p *plot.Plot) {
	const halfHeight = 0.35 * lossRowHeight
	toX, toY := p.Transforms(&c)
	for index, breakdown := range f {
		y := toY(-float64(index))
		for _, s := range listSegments(breakdown) {
			box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
				Min: vg.Point{X: toX(s.start + min(0, s.length)), Y: y - halfHeight},
				Max: vg.Point{X: toX(s.start + max(0, s.length)), Y: y + halfHeight},
			}}
			s.Thumbnail(&box)
			style := newTextStyle(textSize, color.Black)
			if color.GrayModel.Convert(s.fill).(color.Gray).Y < 0x88 {
				style.Color = color.White
			}
			style.XAlign, style.YAlign = draw.XCenter, draw.YCenter
			if label := fmt.Sprintf("%s %.2f", s.name, s.length); style.Width(label)+margin < box.Size().X {
				c.FillText(style, box.Center(), label)
			}
		}
		if speedup := breakdown.Result.Speedup; speedup.HasInterval() {
			intervalY := y - halfHeight - 2
			c.StrokeLine2(draw.LineStyle{Color: color.Black, Width: 1.5}, toX(speedup.Lo), intervalY, min(c.Max.X, toX(speedup.Hi)), intervalY)
		}
		idealX := toX(float64(breakdown.Result.WorkerCount))
		c.StrokeLine2(idealLineStyle, idealX, y-lossRowHeight/2, idealX, y+lossRowHeight/2)
	}
}
