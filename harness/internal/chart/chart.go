// Package chart draws the results of an analysis. It computes no statistics.
//
// A file that adds a kind of chart fills in one of three figures (lines, bars or
// grid), and hands it to newChart with a heading.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// A Chart is a picture that can be read without its page.
type Chart struct {
	Name     string // safe as a file name; has no extension
	Title    string // what is shown, and of which workload
	Subtitle string // the machine, and what is held fixed

	figure figure
}

// A figure is the part of a chart below its heading.
type figure interface {
	getHeight() vg.Length
	draw(draw.Canvas) error
}

var nameWord = regexp.MustCompile(`[a-z0-9]+`)

// newChart makes a file name of name, which may be any text.
func newChart(name, title, subtitle string, f figure) Chart {
	const maxLength = 100
	name = strings.Join(nameWord.FindAllString(strings.ToLower(name), -1), "-")
	return Chart{Name: name[:min(len(name), maxLength)], Title: title, Subtitle: subtitle, figure: f}
}

// renderChart draws the chart on the canvas that newCanvas makes for its size.
func renderChart[C vg.CanvasSizer](c Chart, newCanvas func(w, h vg.Length) C) (C, error) {
	const width = chartWidth - 2*margin
	titleStyle, subtitleStyle := newTextStyle(titleSize, textColor), newTextStyle(textSize, secondaryColor)
	title, subtitle := wrapText(titleStyle, c.Title, width), wrapText(subtitleStyle, c.Subtitle, width)
	heading := vg.Length(len(title))*getLineHeight(titleStyle) + vg.Length(len(subtitle))*getLineHeight(subtitleStyle) + margin

	canvas := newCanvas(chartWidth, heading+c.figure.getHeight()+2*margin)
	page := draw.New(canvas)
	page.SetColor(backgroundColor)
	page.Fill(page.Rectangle.Path())
	page = draw.Crop(page, margin, -margin, margin, -margin)
	writeLines(&page, titleStyle, title)
	writeLines(&page, subtitleStyle, subtitle)
	page.Max.Y -= margin
	if err := c.figure.draw(page); err != nil {
		return canvas, fmt.Errorf("drawing %s: %w", c.Name, err)
	}
	return canvas, nil
}

// PNG returns the chart as a PNG file.
func (c Chart) PNG() ([]byte, error) {
	canvas, err := renderChart(c, func(w, h vg.Length) *vgimg.Canvas {
		return vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(dotsPerInch))
	})
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = png.Encode(&file, convertToPaletted(canvas.Image()))
	return file.Bytes(), err
}

// svgFont matches the font of a text. A quote in the text itself is escaped.
var svgFont = regexp.MustCompile(`\s+style="font-family:[^"]*?font-style:normal;`)

// SVG returns the chart as an SVG file.
func (c Chart) SVG() ([]byte, error) {
	canvas, err := renderChart(c, vgsvg.New)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	if _, err := canvas.WriteTo(&file); err != nil {
		return nil, err
	}
	// Most viewers lack the font that the text was laid out in. These have its widths.
	svg := bytes.Replace(file.Bytes(), []byte("<svg "), []byte(`<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" `), 1)
	return svgFont.ReplaceAll(svg, []byte(` style="`)), nil
}

// Save writes each chart to dir as PNG and SVG, and returns the paths of the
// PNG files. It makes dir if need be. A file is replaced whole or not at all.
func Save(directory string, charts []Chart) ([]string, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, err
	}
	paths, isTaken := make([]string, len(charts)), map[string]bool{}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for index, c := range charts {
		name := c.Name
		for number := 2; isTaken[name]; number++ {
			name = fmt.Sprintf("%s-%d", c.Name, number)
		}
		stem := filepath.Join(directory, name)
		isTaken[name], paths[index] = true, stem+".png"
		group.Go(func() error { return cmp.Or(saveFile(stem+".png", c.PNG), saveFile(stem+".svg", c.SVG)) })
	}
	return paths, group.Wait()
}

func saveFile(path string, encode func() ([]byte, error)) error {
	data, err := encode()
	if err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o666)
}
