package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// buildRelativeGrids gives the tables of --relative-to. Machines differ in their
// worker counts, so a row is a problem and not a cell.
func buildRelativeGrids(report *analysis.Report) []Grid {
	if report.ReferenceMachine == nil {
		return nil
	}
	grids := []Grid{buildRelativeGrid(report, "Time of each machine's fastest cell", report.Results)}
	if baselines := slices.DeleteFunc(slices.Clone(report.Results), func(r *analysis.Result) bool { return !r.IsReference }); len(baselines) > 0 {
		grids = append(grids, buildRelativeGrid(report, "Time of the baseline", baselines))
	}
	return grids
}

func buildRelativeGrid(report *analysis.Report, title string, results []*analysis.Result) Grid {
	reference := report.ReferenceMachine
	others := slices.DeleteFunc(slices.Clone(report.Machines), func(m *analysis.Machine) bool { return m == reference })
	rows := report.CompareMachines(model.GroupBy(results, (*analysis.Result).GetProblem))
	grid := Grid{Title: title + ", as a ratio to " + reference.Label + "; below 1 is faster", Columns: []string{"problem", reference.Label}}
	for _, row := range rows {
		problem := row.Reference.GetProblem()
		name := formatProblemName(problem)
		if !row.Reference.IsWorkload() {
			name = strings.TrimPrefix(problem.Package+": ", ": ") + model.Cell{Benchmark: problem.Benchmark, Parameters: problem.Parameters}.GetName()
		}
		cells := []Cell{NewLabelCell(name), newSecondsCell(row.Reference.Seconds.Value)}
		for _, machine := range others {
			var cell Cell
			if ratio, found := row.Ratios[machine]; found {
				cell = NewNumberCell(FormatSpeedup(ratio), ratio.Value)
			}
			cells = append(cells, cell)
		}
		grid.Rows = append(grid.Rows, cells)
	}
	meanRow := []Cell{NewLabelCell("geometric mean"), {}}
	for _, machine := range others {
		mean, rowCount := report.ComputeGeometricMean(rows, machine)
		grid.Columns, meanRow = append(grid.Columns, machine.Label), append(meanRow, NewNumberCell(FormatSpeedup(analysis.Estimate{Value: mean, Lo: mean, Hi: mean}), mean))
		grid.Notes = []string{fmt.Sprintf("The mean is over the problems that every machine measured: %d of %d. The times are not paired, so drift in a machine's speed shows in them.", rowCount, len(rows))}
	}
	grid.Rows = append(grid.Rows, meanRow)
	return grid
}
