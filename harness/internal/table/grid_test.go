package table

import (
	"math"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

func renderGrid(t *testing.T, g Grid, f Format) string {
	t.Helper()
	var b strings.Builder
	if err := g.Write(&b, f); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGridInEveryFormat(t *testing.T) {
	best := NewNumberCell("1.23", 1.23456789012)
	best.IsBest, best.Notes = true, []string{"noisy", "busy"}
	g := Grid{Title: "Title", Columns: []string{"name", "value"}, Notes: []string{"general"}, Rows: [][]Cell{
		{{Text: "a", Notes: []string{"busy"}}, best},
		{NewLabelCell("日本"), NewNumberCell("?", math.NaN())},
	}}
	for format, expected := range map[Format]string{
		Text:     "Title\n name         value\n--------------------\n a [1]  *1.23 [2,1]\n 日本             ?\n [1] busy\n [2] noisy\n general\n",
		Markdown: "### Title\n\n| name | value |\n| --- | ---:|\n| a [1] | **1.23** [2,1] |\n| 日本 | ? |\n\n- [1] busy\n- [2] noisy\n- general\n",
		CSV:      "name,value\na,1.23456789\n日本,\n",
		JSON:     "[\n{\"name\":\"a\",\"value\":1.23456789},\n{\"name\":\"日本\",\"value\":null}\n]\n",
	} {
		if got := renderGrid(t, g, format); got != expected {
			t.Errorf("%s: got\n%s\nexpected\n%s", format, got, expected)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, c := range []struct {
		format         Format
		name, expected string
	}{
		{Text, "a\x1b[2Jb\nc\u202e", `a\x1b[2Jb\nc\u202e`},
		{Markdown, "a|b *c* <img> [x](y) `z`", "a\\|b \\*c\\* &lt;img&gt; \\[x\\](y) \\`z\\`"},
		{CSV, "Zoë 👨\u200d🎨", "Zoë 👨\u200d🎨"},
		{CSV, "=SUM(A1)", "'=SUM(A1)"},
		{CSV, " @x", "' @x"},
		{CSV, `-1,"2"`, `"'-1,""2"""`},
		{JSON, "=a\n", `"=a\n"`},
	} {
		g := Grid{Title: c.name, Columns: []string{c.name}, Rows: [][]Cell{{{Text: c.name, Notes: []string{c.name}}}}, Notes: []string{c.name}}
		occurrenceCount := 5
		if c.format == CSV || c.format == JSON {
			occurrenceCount = 2
		}
		if got := renderGrid(t, g, c.format); strings.Count(got, c.expected) != occurrenceCount {
			t.Errorf("%s: expected %s %d times in\n%s", c.format, c.expected, occurrenceCount, got)
		}
	}
}

func TestSpellingOfNumbers(t *testing.T) {
	for _, c := range [][2]string{
		{FormatSpeedup(analysis.Estimate{Value: 1.874, Lo: 1.869, Hi: 1.881}), "1.87 (1.86–1.89)"},
		{FormatSpeedup(analysis.Estimate{Value: 0.0042, Lo: 0.004, Hi: 0.0044}), "0.0042 (0.0040–0.0044)"},
		{FormatSpeedup(analysis.Estimate{Value: 11.809, Lo: math.NaN(), Hi: math.NaN()}), "11.81"},
		{FormatSeconds(231207e-9), "231.2 µs"},
		{FormatSeconds(0.3733e-9), "0.3733 ns"},
		{FormatSeconds(1500), "1500 s"},
		{formatBytes(3 << 20), "3.000 MiB"},
		{formatBytes(96), "96 B"},
		{FormatCount(500_000) + " " + FormatCount(20_000_000) + " " + FormatCount(1500), "500k 20M 1500"},
		{formatPlainNumber(3.733e-10) + " " + formatPlainNumber(12345678901), "0.0000000003733 12345678901"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, expected %q", c[0], c[1])
		}
	}
}
