package table

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// maxColumnCount keeps a table readable, and its size linear in its results.
const maxColumnCount = 12

// A pivot lays results out with a column for each value of one number, such as the threshold.
type pivot struct {
	title   string
	metric  Metric
	rowAxes []axis

	getColumn     func(*analysis.Result) int
	isDescending  bool
	formatHeading func(int) string
}

// An axis is a column that names rows.
type axis struct {
	name    string
	getText func(*analysis.Result) string
}

// buildGrids takes the results of each row.
func (p pivot) buildGrids(rows [][]*analysis.Result) (grids []Grid) {
	var columns []int
	for _, r := range slices.Concat(rows...) {
		columns = append(columns, p.getColumn(r))
	}
	slices.Sort(columns)
	if columns = slices.Compact(columns); p.isDescending {
		slices.Reverse(columns)
	}
	indexByColumn := make(map[int]int, len(columns))
	for index, column := range columns {
		indexByColumn[column] = index
	}
	for chunk := range slices.Chunk(columns, maxColumnCount) {
		grids = append(grids, Grid{Title: p.title, Columns: p.listHeadings(chunk)})
	}
	getGridIndex := func(r *analysis.Result) int { return indexByColumn[p.getColumn(r)] / maxColumnCount }
	for _, row := range rows {
		for _, part := range model.GroupBy(row, getGridIndex) {
			gridIndex := getGridIndex(part[0])
			slots := make([]*analysis.Result, min(maxColumnCount, len(columns)-gridIndex*maxColumnCount))
			for _, r := range part {
				slots[indexByColumn[p.getColumn(r)]%maxColumnCount] = r
			}
			grids[gridIndex].Rows = append(grids[gridIndex].Rows, p.buildRow(row, slots))
		}
	}
	if len(grids) > 0 && p.metric.isSpeedup() {
		grids[len(grids)-1].Notes = describeOneWorkerSpeedup(slices.Concat(rows...))
	}
	return grids
}

func describeOneWorkerSpeedup(results []*analysis.Result) []string {
	r := slices.MaxFunc(results, func(a, b *analysis.Result) int { return cmp.Compare(a.OneWorkerSpeedup, b.OneWorkerSpeedup) })
	if r.OneWorkerSpeedup == 0 {
		return nil
	}
	return []string{fmt.Sprintf("On one worker this code already beats its baseline, by up to %.2f times (%s). That part of a speedup is not parallelism.", r.OneWorkerSpeedup, r.GetName())}
}

func (p pivot) listHeadings(columns []int) (headings []string) {
	for _, a := range p.rowAxes {
		headings = append(headings, a.name)
	}
	for _, column := range columns {
		headings = append(headings, p.formatHeading(column))
	}
	if p.metric.isSpeedup() {
		headings = append(headings, "baseline", "best time")
	}
	return headings
}

// buildRow puts a warning that holds for a whole row on the row's name, not in every cell.
func (p pivot) buildRow(row, slots []*analysis.Result) (cells []Cell) {
	for _, a := range p.rowAxes {
		cells = append(cells, NewLabelCell(a.getText(row[0])))
	}
	cells[0].Notes = listMessages(row[0].Machine.Warnings, nil)
	var rowWarnings []analysis.Warning
	if len(row) > 1 {
		rowWarnings = slices.DeleteFunc(slices.Clone(row[0].Warnings), func(w analysis.Warning) bool {
			return slices.ContainsFunc(row, func(r *analysis.Result) bool { return !slices.Contains(r.Warnings, w) })
		})
	}
	lastName := &cells[len(cells)-1]
	lastName.Notes = append(lastName.Notes, listMessages(rowWarnings, nil)...)

	best := cmp.Or(analysis.FindBestResult(row), row[0])
	for _, r := range slots {
		var cell Cell
		if r != nil {
			cell = p.metric.newCell(r)
			cell.IsBest = p.metric.isSpeedup() && r == best && len(row) > 1
			cell.Notes = listMessages(r.Warnings, rowWarnings)
		}
		cells = append(cells, cell)
	}
	if p.metric.isSpeedup() {
		cells = append(cells, newSecondsCell(best.BaselineSeconds), newSecondsCell(best.Seconds.Value))
	}
	return cells
}

func newSecondsCell(seconds float64) Cell { return NewNumberCell(FormatSeconds(seconds), seconds) }

func listMessages(warnings, omitted []analysis.Warning) (notes []string) {
	for _, w := range warnings {
		if !slices.Contains(omitted, w) {
			notes = append(notes, w.Message)
		}
	}
	return notes
}
