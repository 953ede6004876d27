package chart

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// listCrossMachineCharts compares the machines on each workload that several have
// measured, at the size and input that most of them share.
func listCrossMachineCharts(results []result) []Chart {
	var charts []Chart
	for _, results := range model.GroupBy(omitBaselines(results), getWorkload) {
		if countDistinct(results, getMachine) < 2 {
			continue
		}
		// The strategy is part of the key: a machine's best must not be another scheduler's.
		type work struct {
			analysis.Problem
			strategy string
		}
		shared := slices.MaxFunc(
			model.GroupBy(results, func(r result) work { return work{r.GetProblem(), r.GetStrategy()} }),
			func(a, b []result) int {
				return cmp.Or(cmp.Compare(countDistinct(a, getMachine), countDistinct(b, getMachine)), cmp.Compare(len(a), len(b)))
			})
		if machines := model.GroupBy(shared, getMachine); len(machines) > 1 {
			charts = append(charts, compareMachines(machines)...)
		}
	}
	return charts
}

// compareMachines takes each machine's results for the same work.
func compareMachines(machines [][]result) []Chart {
	var (
		bestResults              []result
		byThresholds, byPoolSize [][]result
	)
	for _, results := range machines {
		bestResults = append(bestResults, findBestResult(results))
		if cells := selectSlice(results, byThreshold); len(cells) > 1 {
			byThresholds = append(byThresholds, cells)
		}
		if cells := findBestByKey(selectSlice(results, byWorkers, byThreshold), byWorkers.getNumber); len(cells) > 1 {
			byPoolSize = append(byPoolSize, cells)
		}
	}
	workload, m := bestResults[0].GetWorkloadName(), getMetric(bestResults[0])
	chart := func(name, what, remark string, cells []result, f figure) Chart {
		title := fmt.Sprintf("%s on %d machines: %s", workload, countDistinct(cells, getMachine), what)
		return newChart(workload+" machines "+name, title, joinNonEmpty("; ", remark, formatCaption(cells)), f)
	}
	withWorkers := func(r result) string { return r.Machine.Label + ", " + byWorkers.getText(r) }

	var charts []Chart
	for cells := range slices.Chunk(bestResults, maxBarCount) {
		_, varying := splitDimensions(cells)
		f := newBars(cells, runTime, func(r result) string { return joinNonEmpty(", ", r.Machine.Label, describeDimensions(r, varying)) })
		charts = append(charts, chart("best", "time at their best", "each machine's best cell", cells, f))
	}
	if len(byThresholds) > 1 {
		for groups := range slices.Chunk(byThresholds, maxSeriesCount) {
			f := newLines(groups, byThreshold, withWorkers)
			if i := slices.IndexFunc(f.series, func(s series) bool { return s.style == idealSeriesStyle }); i >= 0 {
				f.series[i].name = "ideal for the most workers"
			}
			charts = append(charts, chart(byThreshold.name, m.name+" by threshold", "", slices.Concat(groups...), f))
		}
	}
	if len(byPoolSize) > 1 {
		for groups := range slices.Chunk(byPoolSize, maxSeriesCount) {
			cells, remark := slices.Concat(groups...), ""
			if countDistinct(slices.Concat(machines...), getThreshold) > 1 {
				remark = "each point at its best threshold"
			}
			f := newLines(groups, byWorkers, func(r result) string { return r.Machine.Label })
			charts = append(charts, chart(byWorkers.name, m.name+" by workers", remark, cells, f))
		}
	}
	return charts
}
