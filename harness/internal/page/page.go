// Package page writes a report as one HTML file that needs no other.
package page

import (
	"cmp"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/table"
)

//go:embed page.html
var source string

var layout = template.Must(template.New("page").Funcs(template.FuncMap{"text": table.EscapeUnprintable}).Parse(source))

type content struct {
	Title    string
	Machines []machine
	Warnings []string
	Charts   []chartImage
	Omitted  int
	Tables   []grid
}

type chartImage struct {
	Description string
	// As an image's source, an SVG can run no script and load nothing.
	Source template.URL
}

type grid struct {
	Title            string
	Columns          []cell
	Rows             [][]cell
	Footnotes, Notes []string
}

type cell struct {
	Text, References string
	Best, Numeric    bool
}

// Write writes the page: machines, warnings, charts and tables.
func Write(w io.Writer, report *analysis.Report, metrics []table.Metric) error {
	c := content{Title: formatTitle(report), Warnings: listWarnings(report)}
	for _, m := range report.Machines {
		c.Machines = append(c.Machines, machine{Label: m.Label, Facts: listFacts(m), Repeat: buildRepeatCommands(m)})
	}
	for _, g := range table.BuildGrids(report, metrics) {
		c.Tables = append(c.Tables, newGrid(g))
	}
	var charts []chart.Chart
	charts, c.Omitted = chart.ListCharts(report)
	for _, ch := range charts {
		svg, err := ch.SVG()
		if err != nil {
			return err
		}
		c.Charts = append(c.Charts, chartImage{
			Description: ch.Title + ". " + ch.Subtitle,
			Source:      template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)),
		})
	}
	return layout.Execute(w, c)
}

func formatTitle(report *analysis.Report) string {
	if len(report.Machines) == 1 {
		return "Parallel speedup on " + report.Machines[0].Label
	}
	return fmt.Sprintf("Parallel speedup on %d machines", len(report.Machines))
}

// listWarnings gathers at the top of the page what the tables have in footnotes.
func listWarnings(report *analysis.Report) []string {
	var all []string
	for _, results := range model.GroupBy(report.Results, (*analysis.Result).GetMachine) {
		m := results[0].Machine
		for _, w := range m.Warnings {
			all = append(all, m.Label+": "+w.Message)
		}
		var related []analysis.Warning
		for _, r := range results {
			related = append(related, r.Warnings...)
		}
		for _, same := range model.GroupBy(related, func(w analysis.Warning) string { return w.Message }) {
			all = append(all, fmt.Sprintf("%s, %d of %d cells: %s", m.Label, len(same), len(results), same[0].Message))
		}
	}
	return append(all, table.ListFirstProblems(report)...)
}

func newGrid(g table.Grid) grid {
	footnotes, references := g.ListFootnotes()
	out := grid{Title: cmp.Or(g.Title, "Notes"), Footnotes: footnotes, Notes: g.Notes}
	for i, name := range g.Columns {
		out.Columns = append(out.Columns, cell{Text: name, Numeric: g.IsNumeric(i)})
	}
	for _, row := range g.Rows {
		cells := slices.Clone(out.Columns)
		for i, c := range row {
			cells[i].Text, cells[i].Best, cells[i].References = c.Text, c.IsBest, strings.TrimSpace(references(c))
		}
		out.Rows = append(out.Rows, cells)
	}
	return out
}
