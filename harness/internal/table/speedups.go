package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

var (
	machineAxis   = axis{"machine", func(r *analysis.Result) string { return r.Machine.Label }}
	topologyAxis  = axis{"topology", func(r *analysis.Result) string { return r.Topology }}
	workersAxis   = axis{"workers", func(r *analysis.Result) string { return strconv.Itoa(r.WorkerCount) }}
	benchmarkAxis = axis{"benchmark", func(r *analysis.Result) string { return cmp.Or(r.Name, r.GetName()) }}
)

// BuildGrids returns a report's tables. The last has no columns: its notes describe
// the method, the machines and any input that was left out.
func BuildGrids(report *analysis.Report, metrics []Metric) (grids []Grid) {
	thresholdResults, otherResults := splitByLayout(report.Results)
	for _, metric := range metrics {
		if !slices.ContainsFunc(report.Results, metric.hasValue) {
			grids = append(grids, Grid{Notes: []string{"No result has this figure: " + metric.Title + "."}})
		}
		for _, results := range model.GroupBy(thresholdResults, (*analysis.Result).GetProblem) {
			if slices.ContainsFunc(results, metric.hasValue) {
				grids = append(grids, buildThresholdGrids(results, metric)...)
			}
		}
		grids = append(grids, buildWorkerGrids(otherResults, metric, len(report.Machines) > 1)...)
	}
	return append(append(grids, buildRelativeGrids(report)...), Grid{Notes: listLegendNotes(report)})
}

// hasValue counts a time as a speedup, since it is shown where there is no baseline.
func (m Metric) hasValue(r *analysis.Result) bool {
	if m.isSpeedup() || m.Unit == model.TimeUnit {
		return r.Seconds.IsKnown()
	}
	_, found := r.Metrics[m.Unit]
	return found
}

// splitByLayout picks the results for tables with a column per threshold. Their
// baselines need no row, since such a table gives their time.
func splitByLayout(results []*analysis.Result) (thresholdResults, otherResults []*analysis.Result) {
	type machineProblem struct {
		*analysis.Machine
		analysis.Problem
	}
	hasThreshold := func(r *analysis.Result) bool {
		return r.GetThreshold() > 0 && r.GetStrategy() != model.Sequential && (r.Baseline == analysis.Paired || r.Baseline == analysis.Sibling)
	}
	hasThresholdTable := make(map[machineProblem]bool)
	for _, r := range results {
		if hasThreshold(r) {
			thresholdResults = append(thresholdResults, r)
			hasThresholdTable[machineProblem{r.Machine, r.GetProblem()}] = true
		}
	}
	return thresholdResults, slices.DeleteFunc(slices.Clone(results), func(r *analysis.Result) bool {
		return hasThreshold(r) || r.GetStrategy() == model.Sequential && hasThresholdTable[machineProblem{r.Machine, r.GetProblem()}]
	})
}

// buildThresholdGrids gives the tables of one problem: one for each strategy, and,
// for several machines, a row per machine before them and each one's best after.
func buildThresholdGrids(results []*analysis.Result, metric Metric) (grids []Grid) {
	name := formatProblemName(results[0].GetProblem())
	for _, group := range model.GroupBy(results, (*analysis.Result).GetStrategy) {
		p := pivot{
			title:         fmt.Sprintf("%s: %s by threshold%s", strings.TrimSuffix(name+", "+group[0].GetStrategy(), ", "), describeMetric(metric, group[0]), describePoolStates(group)),
			metric:        metric,
			rowAxes:       []axis{machineAxis, topologyAxis, workersAxis},
			getColumn:     (*analysis.Result).GetThreshold,
			isDescending:  true,
			formatHeading: FormatCount,
		}
		rows := p.groupRows(group)
		if machineRows := selectWholeMachineRows(rows); len(machineRows) > 1 && len(machineRows) < len(rows) {
			overview := p
			overview.title += ", one row per machine"
			grids = append(grids, overview.buildGrids(machineRows)...)
		}
		grids = append(grids, p.buildGrids(rows)...)
	}
	if machines := model.GroupBy(results, (*analysis.Result).GetMachine); len(machines) > 1 && metric.isSpeedup() {
		grids = append(grids, buildBestGrid(name, machines))
	}
	return grids
}

func (p pivot) groupRows(results []*analysis.Result) [][]*analysis.Result {
	return model.GroupBy(results, func(r *analysis.Result) (key string) {
		for _, a := range p.rowAxes {
			key += a.getText(r) + "\x00"
		}
		return key
	})
}

// selectWholeMachineRows picks for each machine its largest pool that is not
// oversubscribed: one worker per hardware thread, where that was measured.
func selectWholeMachineRows(rows [][]*analysis.Result) (selected [][]*analysis.Result) {
	getRank := func(row []*analysis.Result) int {
		if row[0].IsOversubscribed() {
			return -row[0].WorkerCount
		}
		return row[0].WorkerCount
	}
	for _, group := range model.GroupBy(rows, func(row []*analysis.Result) *analysis.Machine { return row[0].Machine }) {
		selected = append(selected, slices.MaxFunc(group, func(a, b []*analysis.Result) int { return cmp.Compare(getRank(a), getRank(b)) }))
	}
	return selected
}

// buildBestGrid marks the shortest time, not the highest speedup, which a slow baseline inflates.
func buildBestGrid(name string, machines [][]*analysis.Result) Grid {
	grid := Grid{
		Title:   name + ": each machine at its best",
		Columns: []string{"machine", "strategy", "topology", "workers", "threshold", "speedup", "baseline", "time"},
	}
	var bestResults []*analysis.Result
	for _, results := range machines {
		bestResults = append(bestResults, analysis.FindBestResult(results))
	}
	fastest := slices.MinFunc(bestResults, func(a, b *analysis.Result) int { return cmp.Compare(a.Seconds.Value, b.Seconds.Value) })
	for _, r := range bestResults {
		machine, speedup, time := NewLabelCell(r.Machine.Label), speedupMetric.newCell(r), timeMetric.newCell(r)
		machine.Notes, speedup.Notes, time.IsBest = listMessages(r.Machine.Warnings, nil), listMessages(r.Warnings, nil), r == fastest
		grid.Rows = append(grid.Rows, []Cell{
			machine, NewLabelCell(r.GetStrategy()), NewLabelCell(r.Topology), NewLabelCell(workersAxis.getText(r)), NewLabelCell(FormatCount(r.GetThreshold())),
			speedup, newSecondsCell(r.BaselineSeconds), time,
		})
	}
	return grid
}

// buildWorkerGrids gives a row per benchmark and topology and a column per worker
// count, in a table for each package and baseline.
func buildWorkerGrids(results []*analysis.Result, metric Metric, hasSeveralMachines bool) (grids []Grid) {
	results = slices.DeleteFunc(slices.Clone(results), func(r *analysis.Result) bool { return !metric.hasValue(r) })
	getTitle := func(r *analysis.Result) string {
		if metric.isSpeedup() && r.Baseline == analysis.NoBaseline {
			return cmp.Or(r.Package, "Benchmarks") + ": time per run; no baseline, so no speedups"
		}
		return cmp.Or(r.Package, "Benchmarks") + ": " + describeMetric(metric, r)
	}
	for _, group := range model.GroupBy(results, func(r *analysis.Result) [2]string { return [2]string{getTitle(r), string(r.Baseline)} }) {
		p := pivot{
			title:         getTitle(group[0]) + describePoolStates(group),
			metric:        metric,
			rowAxes:       []axis{benchmarkAxis},
			getColumn:     func(r *analysis.Result) int { return r.WorkerCount },
			formatHeading: formatWorkerCount,
		}
		if metric.isSpeedup() && group[0].Baseline == analysis.NoBaseline {
			p.metric = timeMetric
		} else if metric.isSpeedup() {
			group = analysis.OmitReferences(group)
		}
		if hasSeveralMachines {
			p.rowAxes = []axis{machineAxis, benchmarkAxis}
		}
		// The output of go test has the topology in its names, and the one-CPU
		// reference fits in the row of a benchmark that has no cell with one worker.
		if slices.ContainsFunc(group, func(r *analysis.Result) bool {
			return !r.Machine.IsGoTestOutput && r.Topology != "all" && !(r.IsReference && r.Baseline == analysis.OneCPU)
		}) || hasColumnCollision(p.groupRows(group)) {
			p.rowAxes = append(p.rowAxes, topologyAxis)
		}
		grids = append(grids, p.buildGrids(p.groupRows(group))...)
	}
	return grids
}

func hasColumnCollision(rows [][]*analysis.Result) bool {
	return slices.ContainsFunc(rows, func(row []*analysis.Result) bool { return len(model.GroupBy(row, workersAxis.getText)) < len(row) })
}

func formatWorkerCount(workerCount int) string {
	if workerCount == 1 {
		return "1 worker"
	}
	return strconv.Itoa(workerCount) + " workers"
}

func describeMetric(metric Metric, r *analysis.Result) string {
	if metric.isSpeedup() && r.BaselineName != "" {
		return "speedup over " + r.BaselineName
	}
	return metric.Title
}

func describePoolStates(results []*analysis.Result) string {
	var states []string
	for _, r := range results {
		if state := getPoolState(r); state != "" && !slices.Contains(states, state) {
			states = append(states, state)
		}
	}
	if len(states) == 0 {
		return ""
	}
	return ", " + strings.Join(states, " and ") + " pools"
}

func getPoolState(r *analysis.Result) string {
	switch {
	case !r.IsWorkload():
		return ""
	case r.Machine.Header.Cold:
		return "cold"
	}
	return "warm"
}

func formatProblemName(p analysis.Problem) string {
	cell := model.Cell{Benchmark: p.Benchmark, Parameters: p.Parameters}
	name := cell.GetWorkloadName()
	if p.Package != "" {
		name = p.Package + ": " + name
	}
	if cell.GetSize() > 0 {
		name += " of " + FormatCount(cell.GetSize())
	}
	if cell.GetInput() != "" {
		name += " (" + cell.GetInput() + ")"
	}
	return name
}
