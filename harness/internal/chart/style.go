package chart

import (
	"fmt"
	"image/color"
	"math"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lengths are in points.
const (
	chartWidth vg.Length = 600
	plotHeight vg.Length = 280
	margin     vg.Length = 10
	titleSize  vg.Length = 14
	textSize   vg.Length = 10

	dotsPerInch = 108
)

var (
	backgroundColor = color.White
	textColor       = color.Gray{0x1a}
	secondaryColor  = color.Gray{0x59}
	gridColor       = color.Gray{0xdc}
)

// seriesColors are Okabe and Ito's, which colour-blind readers can tell apart, without
// the yellow, which is faint on white.
var seriesColors = []color.NRGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff},
}

// There is one shape more than hues, so that a pair of them repeats late.
var shapes = []draw.GlyphDrawer{
	draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.RingGlyph{},
	draw.SquareGlyph{}, draw.TriangleGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{},
}

func getColor(i int) color.NRGBA { return seriesColors[i%len(seriesColors)] }

func getGlyph(i int) draw.GlyphStyle {
	return draw.GlyphStyle{Color: getColor(i), Radius: 3.2, Shape: shapes[i%len(shapes)]}
}

func newTextStyle(size vg.Length, c color.Color) text.Style {
	return text.Style{
		Color:   c,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

func newPlot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Tick.Label.Font, a.Tick.Label.Color = newTextStyle(textSize, textColor).Font, textColor
		a.Padding, a.Tick.Length = 0, 4
		a.Color, a.Tick.Color = secondaryColor, secondaryColor
	}
	return p
}

// drawPlot draws p and its axes' labels. The plot's own labels would shrink
// it, since it places their boxes as if every scale were linear.
func drawPlot(p *plot.Plot, c draw.Canvas, xLabel, yLabel string) {
	const labelSize = 20
	inner := draw.Crop(c, 0, 0, labelSize, 0)
	if yLabel != "" {
		inner.Min.X += labelSize
	}
	p.Draw(inner)
	data := p.DataCanvas(inner)
	style := newTextStyle(textSize+1, textColor)
	style.XAlign = draw.XCenter
	c.FillText(style, vg.Point{X: data.Center().X, Y: c.Min.Y}, escapeMissingGlyphs(xLabel))
	style.Rotation, style.YAlign = math.Pi/2, draw.YTop
	c.FillText(style, vg.Point{X: c.Min.X, Y: data.Center().Y}, escapeMissingGlyphs(yLabel))
}

// escapeMissingGlyphs spells out the characters that the font lacks or XML forbids, so
// that two names never look the same and none breaks a file.
func escapeMissingGlyphs(s string) string {
	face := font.DefaultCache.Lookup(newTextStyle(textSize, textColor).Font, textSize).Face
	var out strings.Builder
	for _, r := range s {
		if index, _ := face.GlyphIndex(nil, r); index != 0 && unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}

// shortenText cuts the middle out of s until it fits: long names tend to differ at their ends.
func shortenText(style text.Style, s string, width vg.Length) string {
	const maxRuneCount = 200 // more than any line holds
	s = escapeMissingGlyphs(s)
	runes := []rune(s)
	for keep := min(len(runes), maxRuneCount); keep > 0 && style.Width(s) > width; keep-- {
		s = string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep-1)/2:])
	}
	return s
}

// wrapText breaks s into lines at spaces.
func wrapText(style text.Style, s string, width vg.Length) []string {
	var lines []string
	for word := range strings.FieldsSeq(s) {
		word = shortenText(style, word, width)
		if last := len(lines) - 1; last >= 0 && style.Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func getLineHeight(style text.Style) vg.Length { return 1.35 * style.Font.Size }

// writeLines writes at the top left of c, and takes the space used off c.
func writeLines(c *draw.Canvas, style text.Style, lines []string) {
	style.YAlign = draw.YTop
	for _, line := range lines {
		c.FillText(style, vg.Point{X: c.Min.X, Y: c.Max.Y}, line)
		c.Max.Y -= getLineHeight(style)
	}
}

// A legend names the marks of a figure in rows below it, clear of the data.
type legend []legendEntry

type legendEntry struct {
	name  string
	marks []plot.Thumbnailer
}

const (
	legendMarkWidth vg.Length = 24
	legendRowHeight vg.Length = 16
)

// layOutEntries calls visitEntry with each entry's text and its offset from the top left,
// and returns the height used.
func (l legend) layOutEntries(visitEntry func(e legendEntry, label string, right, down vg.Length)) vg.Length {
	if len(l) == 0 {
		return 0
	}
	const width, gap = chartWidth - 2*margin, 16
	style := newTextStyle(textSize, textColor)
	right, down := vg.Length(0), margin
	for _, e := range l {
		label := shortenText(style, e.name, width-2*legendMarkWidth)
		size := legendMarkWidth + style.Width(" "+label)
		if right > 0 && right+size > width {
			right, down = 0, down+legendRowHeight
		}
		visitEntry(e, label, right, down)
		right += size + gap
	}
	return down + legendRowHeight
}

func (l legend) getHeight() vg.Length {
	return l.layOutEntries(func(legendEntry, string, vg.Length, vg.Length) {})
}

// draw draws at the bottom of c, and returns the rest of c.
func (l legend) draw(c draw.Canvas) draw.Canvas {
	top := c.Min.Y + l.getHeight()
	style := newTextStyle(textSize, textColor)
	style.YAlign = draw.YCenter
	l.layOutEntries(func(e legendEntry, label string, right, down vg.Length) {
		box := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{
			Min: vg.Point{X: c.Min.X + right, Y: top - down - legendRowHeight + 3},
			Max: vg.Point{X: c.Min.X + right + legendMarkWidth, Y: top - down - 3},
		}}
		for _, mark := range e.marks {
			mark.Thumbnail(&box)
		}
		c.FillText(style, vg.Point{X: box.Max.X + 4, Y: box.Center().Y}, label)
	})
	c.Min.Y = top
	return c
}
