package chart

import (
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"maps"
	"slices"
)

// convertToPaletted returns an opaque picture in at most 256 colours, which makes
// its PNG file a third of the size. The colours that give way are those of a
// few smoothed edge pixels.
func convertToPaletted(source image.Image) *image.Paletted {
	full := image.NewRGBA(source.Bounds())
	draw.Draw(full, full.Rect, source, full.Rect.Min, draw.Src)
	// runs visits stretches of one colour, since most of a chart is blank.
	runs := func(visit func(c color.RGBA, from, to int)) {
		at := func(i int) [4]byte { return [4]byte(full.Pix[4*i:]) }
		for from, to, end := 0, 0, len(full.Pix)/4; from < end; from = to {
			c := at(from)
			for to < end && at(to) == c {
				to++
			}
			visit(color.RGBA{c[0], c[1], c[2], c[3]}, from, to)
		}
	}

	pixels := map[color.RGBA]int{}
	runs(func(c color.RGBA, from, to int) { pixels[c] += to - from })
	colours := slices.SortedFunc(maps.Keys(pixels), func(a, b color.RGBA) int {
		return cmp.Or(pixels[b]-pixels[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	})
	// Taking each shade of grey in the text would leave no room for a thin coloured line.
	const size, coarseness, flatArea = 256, 16, 2000
	var palette color.Palette
	isTaken := map[[3]byte]bool{}
	for _, c := range colours {
		near := [3]byte{c.R / coarseness, c.G / coarseness, c.B / coarseness}
		if len(palette) < size && (!isTaken[near] || pixels[c] >= flatArea) {
			palette, isTaken[near] = append(palette, c), true
		}
	}
	index := make(map[color.RGBA]byte, len(colours))
	for _, c := range colours {
		index[c] = byte(palette.Index(c))
	}

	out := image.NewPaletted(full.Rect, palette)
	runs(func(c color.RGBA, from, to int) {
		for i, value := from, index[c]; i < to; i++ {
			out.Pix[i] = value
		}
	})
	return out
}
