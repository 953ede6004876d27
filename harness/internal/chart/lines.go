package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// lines is a figure of y against x.
type lines struct {
	x, y   axis
	series []series
}

// A series is one entry of the legend.
type series struct {
	name       string
	style      seriesStyle
	colorIndex int // picks colour and shape; series that belong together may share one
	points     []point
}

// A seriesStyle is how a series is drawn.
type seriesStyle int

const (
	lineSeries           seriesStyle = iota // marks with intervals, joined by a line
	markerSeries                            // marks with intervals
	bandSeries                              // the area from lo to hi, for a prediction
	idealSeriesStyle                        // a dashed grey line; through a single point, a level one
	referenceSeriesStyle                    // the same, dotted, for a lesser reference
)

// A point has an interval from lo to hi if lo < hi.
type point struct{ x, y, lo, hi float64 }

func (p point) hasInterval() bool { return p.lo < p.hi }

// points is what the plotters read.
type points []point

func (ps points) Len() int                    { return len(ps) }
func (ps points) XY(i int) (float64, float64) { return ps[i].x, ps[i].y }
func (ps points) YError(i int) (float64, float64) {
	return ps[i].y - ps[i].lo, ps[i].hi - ps[i].y
}

// listShownPoints returns the points of s that the axes can hold, in order of x. One
// value that they cannot would make a plotter refuse the whole series.
func (f lines) listShownPoints(s series) points {
	var shown points
	for _, p := range s.points {
		if s.style == bandSeries {
			p.y = p.hi
		}
		if !f.x.canShow(p.x) || !f.y.canShow(p.y) {
			continue
		}
		if !p.hasInterval() || !f.y.canShow(p.lo) || !f.y.canShow(p.hi) {
			p.lo, p.hi = p.y, p.y
		}
		shown = append(shown, p)
	}
	slices.SortStableFunc(shown, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return shown
}

func (f lines) buildLegend() legend {
	var l legend
	for _, s := range f.series {
		line, mark := &plotter.Line{LineStyle: s.getLineStyle()}, &plotter.Scatter{GlyphStyle: getGlyph(s.colorIndex)}
		e := legendEntry{name: s.name, marks: []plot.Thumbnailer{line}}
		switch s.style {
		case lineSeries:
			e.marks = append(e.marks, mark)
		case markerSeries:
			e.marks[0] = mark
		case bandSeries:
			e.marks[0] = s.buildPolygon(nil)
		}
		if len(f.listShownPoints(s)) > 0 {
			l = append(l, e)
		}
	}
	return l
}

func (f lines) getHeight() vg.Length { return plotHeight + f.buildLegend().getHeight() }

// getExtent returns the values that the axes must span. One very wide interval would
// flatten every line, so it is left to run off the plot, without its cap.
func (f lines) getExtent() (xs, ys []float64) {
	var bounds []float64
	for _, s := range f.series {
		for _, p := range f.listShownPoints(s) {
			xs, ys, bounds = append(xs, p.x), append(ys, p.y), append(bounds, p.lo, p.hi)
			if s.style == bandSeries {
				ys = append(ys, p.lo)
			}
		}
	}
	if len(ys) == 0 {
		return nil, nil
	}
	const maxExtension = 1.5
	return xs, append(ys, max(slices.Min(bounds), slices.Min(ys)/maxExtension), min(slices.Max(bounds), slices.Max(ys)*maxExtension))
}

func (f lines) draw(c draw.Canvas) error {
	p := newPlot()
	gridLines := plotter.NewGrid()
	gridLines.Vertical.Color, gridLines.Horizontal.Color = gridColor, gridColor
	p.Add(gridLines)

	// The first series is drawn last, on top.
	for _, s := range slices.Backward(f.series) {
		if shown := f.listShownPoints(s); len(shown) > 0 {
			if err := s.addToPlot(p, shown); err != nil {
				return err
			}
		}
	}
	const maxTickCount = 16
	xs, ys := f.getExtent()
	f.x.fitRange(&p.X, xs, maxTickCount)
	f.y.fitRange(&p.Y, ys, maxTickCount)
	drawPlot(p, f.buildLegend().draw(c), f.x.getTitle(), f.y.getTitle())
	return nil
}

func (s series) getLineStyle() draw.LineStyle {
	switch s.style {
	case idealSeriesStyle:
		return draw.LineStyle{Color: secondaryColor, Width: 1, Dashes: []vg.Length{6, 3}}
	case referenceSeriesStyle:
		return draw.LineStyle{Color: secondaryColor, Width: 1, Dashes: []vg.Length{1, 2}}
	case bandSeries:
		return draw.LineStyle{Color: getColor(s.colorIndex), Width: 0.75}
	}
	return draw.LineStyle{Color: getColor(s.colorIndex), Width: 1.5}
}

// buildPolygon outlines a band: along its upper bounds, and back along its lower bounds.
func (s series) buildPolygon(ps points) *plotter.Polygon {
	var outline plotter.XYs
	for _, p := range ps {
		outline = append(outline, plotter.XY{X: p.x, Y: p.hi})
	}
	for _, p := range slices.Backward(ps) {
		outline = append(outline, plotter.XY{X: p.x, Y: p.lo})
	}
	fillColor := getColor(s.colorIndex)
	fillColor.A = 0x38
	return &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: fillColor, LineStyle: s.getLineStyle()}
}

func (s series) addToPlot(p *plot.Plot, ps points) error {
	line, mark, err := plotter.NewLinePoints(ps)
	if err != nil {
		return err
	}
	line.LineStyle, mark.GlyphStyle = s.getLineStyle(), getGlyph(s.colorIndex)
	switch s.style {
	case bandSeries:
		p.Add(s.buildPolygon(ps))
	case idealSeriesStyle, referenceSeriesStyle:
		if len(ps) > 1 {
			p.Add(line)
			break
		}
		p.Add(&plotter.Function{F: func(float64) float64 { return ps[0].y }, Samples: 2, LineStyle: line.LineStyle})
	case lineSeries:
		p.Add(line)
		fallthrough
	case markerSeries:
		intervals, err := plotter.NewYErrorBars(slices.DeleteFunc(slices.Clone(ps), func(p point) bool { return !p.hasInterval() }))
		if err != nil {
			return err
		}
		intervals.LineStyle, intervals.CapWidth = draw.LineStyle{Color: getColor(s.colorIndex), Width: 1}, 8
		p.Add(intervals, mark)
	}
	return nil
}
