package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// WriteComparison writes the gate's verdict and its cells, the worst first. CSV
// and JSON hold the cells alone, in matrix order; with those formats the verdict
// and the notes go to log, as text.
func WriteComparison(output, log io.Writer, comparison analysis.Comparison, format Format) error {
	changes := slices.Clone(comparison.Changes)
	slices.SortStableFunc(changes, func(a, b analysis.Change) int {
		return cmp.Or(cmp.Compare(a.Verdict, b.Verdict), cmp.Compare(getCertainMagnitude(b), getCertainMagnitude(a)))
	})
	if comparison.GetVerdict() == analysis.Regression { // the gate stops early, and a note says so
		changes = slices.DeleteFunc(changes, func(change analysis.Change) bool {
			return change.Verdict == analysis.Inconclusive && change.Note == ""
		})
	}
	grid := buildComparisonGrid(comparison, changes)
	var err error
	if format == CSV || format == JSON {
		err = buildComparisonData(comparison.Changes).Write(output, format)
		notes, _ := grid.ListFootnotes()
		output, format, grid = log, Text, Grid{Title: grid.Title, Notes: append(notes, grid.Notes...)}
	}
	err = errors.Join(err, grid.Write(output, format))
	for _, change := range changes {
		if change.Verdict == analysis.Failed {
			err = errors.Join(err, writeVerbatim(output, format, change.Cell.GetName()+" failed:", change.Note))
		}
	}
	if comparison.ProfileCommand != "" {
		err = errors.Join(err, writeVerbatim(output, format, "To see which functions grew:", comparison.ProfileCommand))
	}
	return err
}

// writeVerbatim indents text, which in Markdown makes it a code block.
func writeVerbatim(output io.Writer, format Format, heading, text string) error {
	heading = EscapeUnprintable(heading)
	if format == Markdown {
		heading = escapeMarkdown(heading) + "\n"
	}
	block := "\n" + heading + "\n"
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "  "), "\n") {
		block += "    " + EscapeUnprintable(line) + "\n"
	}
	_, err := io.WriteString(output, block)
	return err
}

// getCertainMagnitude orders cells of one verdict: by the change in time that the
// interval establishes, then those with a change in another unit.
func getCertainMagnitude(change analysis.Change) float64 {
	magnitude := 1e-9 * float64(min(1, len(change.Metrics)))
	if change.Ratio.Hi == 0 {
		return magnitude + 1e-6*change.Ratio.Value
	}
	return max(magnitude, math.Log(change.Ratio.Lo), -math.Log(change.Ratio.Hi))
}

func buildComparisonGrid(comparison analysis.Comparison, changes []analysis.Change) Grid {
	grid := Grid{
		Title:   formatVerdict(comparison),
		Columns: slices.Clone(changeColumns),
		Notes:   slices.Concat(comparison.BlockingIssues, comparison.Warnings),
	}
	switch {
	case comparison.IsUnpaired:
		grid.Notes = append(grid.Notes, "Unpaired, which is weaker: drift between the two runs and code layout count as change. Use --base REF for a paired comparison.")
	case comparison.LayoutCount == 1:
		grid.Notes = append(grid.Notes, "Paired, in one code layout, whose effect counts as change. Use --base REF to average over layouts.")
	case comparison.LayoutCount > 1:
		grid.Notes = append(grid.Notes, fmt.Sprintf("Paired, over %d code layouts of each side.", comparison.LayoutCount))
	}
	for _, change := range changes {
		grid.Rows = append(grid.Rows, buildChangeRow(change))
	}
	nameCells(grid.Rows, changes)
	removeEmptyColumns(&grid)
	return grid
}

func removeEmptyColumns(grid *Grid) {
	for column := len(grid.Columns) - 1; column > 0; column-- {
		if !slices.ContainsFunc(grid.Rows, func(row []Cell) bool { return row[column].Text != "" }) {
			grid.Columns = slices.Delete(grid.Columns, column, column+1)
			for index, row := range grid.Rows {
				grid.Rows[index] = slices.Delete(row, column, column+1)
			}
		}
	}
}

func formatVerdict(comparison analysis.Comparison) string {
	var counts []string
	for verdict := analysis.Regression; verdict <= analysis.Unjudged; verdict++ {
		if count := comparison.CountCells(verdict); count > 0 {
			counts = append(counts, fmt.Sprintf("%v %d", verdict, count))
		}
	}
	tolerance := fmt.Sprintf("%.6g%%", 100*comparison.Tolerance[model.TimeUnit])
	for _, unit := range model.SortUnits(comparison.Tolerance) {
		if unit != model.TimeUnit {
			tolerance += fmt.Sprintf(",%s=%.6g%%", unit, 100*comparison.Tolerance[unit])
		}
	}
	return fmt.Sprintf("Verdict: %v, at a tolerance of %s (cells: %s)", comparison.GetVerdict(), tolerance, strings.Join(counts, ", "))
}

// nameCells fills the first column. It omits a package or topology that all cells share.
func nameCells(rows [][]Cell, changes []analysis.Change) {
	packages, topologies := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		if change.Cell.Benchmark != "" {
			topologies[change.Cell.Topology] = true
		}
		packages[change.Cell.Package] = true
	}
	for index, change := range changes {
		cell, name := change.Cell, change.Cell.Package
		if cell.WorkerCount > 0 {
			if name = cell.GetName(); len(packages) > 1 {
				name = cell.Package + " " + name
			}
			if len(topologies) > 1 {
				name += " " + cell.Topology
			}
			name += fmt.Sprint(" workers=", cell.WorkerCount)
		}
		rows[index][0] = NewLabelCell(name)
	}
}

var changeColumns = []string{"cell", "BASE", "HEAD", "change", "interval", "other units", "speedup", "samples", "verdict"}

func buildChangeRow(change analysis.Change) []Cell {
	var times [2]Cell
	var speedups, metrics []string
	for index, side := range []analysis.Side{change.Base, change.Head} {
		if side.Seconds > 0 {
			times[index] = NewNumberCell(FormatSeconds(side.Seconds), side.Seconds)
		}
		if side.Speedup > 0 {
			speedups = append(speedups, fmt.Sprintf("%.2f", side.Speedup))
		}
	}
	var ratio, interval, samples Cell
	if change.Ratio.Value > 0 {
		ratio = NewNumberCell(formatPercentChange(change.Ratio.Value), change.Ratio.Value)
	}
	if change.Ratio.Hi > 0 {
		interval = NewLabelCell(formatPercentChange(change.Ratio.Lo) + " to " + formatPercentChange(change.Ratio.Hi))
	}
	if change.Base.SampleCount+change.Head.SampleCount > 0 {
		samples = NewLabelCell(fmt.Sprintf("%d+%d", change.Base.SampleCount, change.Head.SampleCount))
	}
	for _, metric := range change.Metrics {
		metrics = append(metrics, formatMetricChange(metric))
	}
	verdict := NewLabelCell(change.Verdict.String())
	if change.Note != "" && change.Verdict != analysis.Failed {
		verdict.Notes = []string{change.Note}
	}
	return []Cell{{}, times[0], times[1], ratio, interval, NewLabelCell(strings.Join(metrics, ", ")), NewLabelCell(strings.Join(speedups, " -> ")), samples, verdict}
}

func formatMetricChange(metric analysis.MetricChange) string {
	text := fmt.Sprintf("%s -> %s %s", formatMetricValue(metric.Base), formatMetricValue(metric.Head), metric.Unit)
	if metric.Verdict < analysis.Pass {
		text += fmt.Sprintf(" (%v)", metric.Verdict)
	}
	return text
}

func formatMetricValue(value float64) string {
	switch {
	case math.IsNaN(value):
		return "none"
	case math.Abs(value) >= 1000:
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

func formatPercentChange(ratio float64) string {
	if ratio >= 100 {
		return fmt.Sprintf("×%.3g", ratio)
	}
	return fmt.Sprintf("%+.2f%%", 100*(ratio-1))
}

func buildComparisonData(changes []analysis.Change) Grid {
	grid := Grid{Columns: strings.Split("package,workload,size,input,strategy,threshold,topology,workers,"+
		"base_samples,head_samples,base_seconds,head_seconds,base_speedup,head_speedup,ratio,ratio_lo,ratio_hi,verdict,name,other_units", ",")}
	newNumber := func(value float64) Cell { return NewNumberCell("", cmp.Or(value, math.NaN())) }
	for _, change := range changes {
		cell, base, head := change.Cell, change.Base, change.Head
		workload := cell.GetName()
		if cell.GetStrategy() != "" && cell.Package == "" {
			workload = cell.Benchmark
		}
		var metrics []string
		for _, metric := range change.Metrics {
			metrics = append(metrics, formatMetricChange(metric))
		}
		grid.Rows = append(grid.Rows, []Cell{
			NewLabelCell(cell.Package), NewLabelCell(workload), newNumber(float64(cell.GetSize())), NewLabelCell(cell.GetInput()),
			NewLabelCell(cell.GetStrategy()), newNumber(float64(cell.GetThreshold())), NewLabelCell(cell.Topology), newNumber(float64(cell.WorkerCount)),
			NewNumberCell("", float64(base.SampleCount)), NewNumberCell("", float64(head.SampleCount)),
			newNumber(base.Seconds), newNumber(head.Seconds), newNumber(base.Speedup), newNumber(head.Speedup),
			newNumber(change.Ratio.Value), newNumber(change.Ratio.Lo), newNumber(change.Ratio.Hi), NewLabelCell(change.Verdict.String()),
			NewLabelCell(cell.GetName()), NewLabelCell(strings.Join(metrics, ", ")),
		})
	}
	return grid
}
