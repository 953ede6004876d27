package chart

import (
	"cmp"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// MaxChartCount is the most charts that ListCharts returns.
const MaxChartCount = 100

// ListCharts returns the charts of a report, those across machines first, and how many
// more there would be without the MaxChartCount.
func ListCharts(report *analysis.Report) (charts []Chart, omitted int) {
	results := slices.DeleteFunc(slices.Clone(report.Results), func(r result) bool { return !r.Seconds.IsKnown() })
	charts = listCrossMachineCharts(results)
	for _, machineResults := range model.GroupBy(results, getMachine) {
		var benchmarkResults []result
		for _, group := range model.GroupBy(machineResults, getWorkload) {
			// go test benchmarks are many, so they share charts unless they sweep a threshold.
			parallel := omitBaselines(group)
			if group[0].IsWorkload() || group[0].Machine.IsGoTestOutput && countDistinct(parallel, getThreshold) > 1 {
				charts = append(charts, listWorkloadCharts(parallel)...)
			} else {
				benchmarkResults = append(benchmarkResults, group...)
			}
		}
		for _, group := range model.GroupBy(benchmarkResults, func(r result) [2]string { return [2]string{r.Package, r.BaselineName} }) {
			charts = append(charts, listBenchmarkCharts(group)...)
		}
	}
	return charts[:min(len(charts), MaxChartCount)], max(len(charts)-MaxChartCount, 0)
}

type result = *analysis.Result

// A workload's results all have the same kind of baseline, so that one axis suits them.
type workload struct {
	pkg, name string
	baseline  analysis.Baseline
}

func getWorkload(r result) workload         { return workload{r.Package, r.GetWorkloadName(), r.Baseline} }
func getMachine(r result) *analysis.Machine { return r.Machine }
func getThreshold(r result) int             { return r.GetThreshold() }

// omitBaselines drops the references and sequential cells, unless there are no others.
func omitBaselines(results []result) []result {
	parallel := slices.DeleteFunc(analysis.OmitReferences(results), func(r result) bool { return r.GetStrategy() == model.Sequential && r.Baseline != analysis.OneCPU })
	if len(parallel) == 0 {
		return results
	}
	return parallel
}

func countDistinct[K comparable](results []result, key func(result) K) int {
	return len(model.GroupBy(results, key))
}

// selectSlice returns results that differ only in the free dimensions: those with the
// most values of the first, then the most cells, then the most workers that
// have a CPU each. Ties go to the first in matrix order.
func selectSlice(results []result, free ...dimension) []result {
	candidateSlices := model.GroupBy(results, func(r result) model.Cell {
		fixed := r.Cell
		for _, d := range free {
			d.clearValue(&fixed)
		}
		return fixed
	})
	return slices.MaxFunc(candidateSlices, func(a, b []result) int {
		return cmp.Or(
			cmp.Compare(countDistinct(a, free[0].getText), countDistinct(b, free[0].getText)),
			cmp.Compare(len(a), len(b)),
			cmp.Compare(getIdealSpeedup(a[0]), getIdealSpeedup(b[0])),
		)
	})
}

// findBestResult returns the result with the highest speedup, or without any the shortest time.
func findBestResult(results []result) result {
	return slices.MaxFunc(results, func(a, b result) int {
		return cmp.Or(cmp.Compare(a.Speedup.Value, b.Speedup.Value), cmp.Compare(b.Seconds.Value, a.Seconds.Value))
	})
}

// findBestByKey returns the best result for each value of key.
func findBestByKey[K comparable](results []result, key func(result) K) []result {
	var bestResults []result
	for _, group := range model.GroupBy(results, key) {
		bestResults = append(bestResults, findBestResult(group))
	}
	return bestResults
}

// getIdealSpeedup is the number of CPUs that a cell can keep busy.
func getIdealSpeedup(r result) float64 {
	ideal, machine := float64(r.WorkerCount), &r.Machine.Header.Machine
	for _, t := range machine.Topologies {
		if t.Name == r.Topology && machine.Pinned {
			ideal = min(ideal, float64(len(t.CPUs)))
		}
	}
	if machine.Threads > 0 {
		ideal = min(ideal, float64(machine.Threads))
	}
	if machine.Quota > 0 { // it holds the baseline back too, if it is below 1
		ideal = min(ideal, max(machine.Quota, 1))
	}
	return ideal
}
