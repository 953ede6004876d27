package chart

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// listBenchmarkCharts draws the go test benchmarks of one package, machine and kind
// of baseline, several to a chart: lines for those with several worker counts, and
// bars for the others and to compare topologies.
func listBenchmarkCharts(results []result) (charts []Chart) {
	oneCPUByName := make(map[string]result)
	for _, r := range results {
		if r.IsReference && r.Baseline == analysis.OneCPU {
			oneCPUByName[r.GetName()] = r
		}
	}
	results = omitBaselines(results)
	hasTopologies := countDistinct(results, byTopology.getText) > 1
	var lineResults, barResults []result
	for _, group := range model.GroupBy(results, func(r result) [2]string { return [2]string{r.GetName(), r.Topology} }) {
		// The speedup of 1 that a benchmark has over itself is no measurement.
		measured := slices.DeleteFunc(slices.Clone(group), func(r result) bool {
			return len(group) > 1 && r.Machine.IsGoTestOutput && r.Baseline == analysis.OneCPU && r.WorkerCount == 1
		})
		if len(measured) == 1 || hasTopologies {
			barResults = append(barResults, findBestResult(measured))
		}
		if reference := oneCPUByName[group[0].GetName()]; reference != nil && !slices.ContainsFunc(group, func(r result) bool { return r.WorkerCount == 1 }) {
			start := *reference
			start.Topology, start.Warnings = group[0].Topology, nil
			group = append([]result{&start}, group...)
		}
		if len(measured) > 1 {
			lineResults = append(lineResults, group...)
		}
	}
	for _, group := range model.GroupBy(lineResults, func(r result) int { return len(listNameParts(r)) }) {
		charts = append(charts, listScalingCharts(group)...)
	}
	for chunk := range slices.Chunk(barResults, maxBarCount) {
		charts = append(charts, newBenchmarkBarChart(chunk))
	}
	return charts
}

// listNameParts returns all that distinguishes a benchmark in its package, except the worker count.
func listNameParts(r result) []string { return append(strings.Split(r.GetName(), "/"), r.Topology) }

// listScalingCharts takes results with equally many name parts. The part that has
// the most values distinguishes the lines, and the others the charts.
func listScalingCharts(results []result) (charts []Chart) {
	linePartIndex, maxValueCount := 0, 0
	for index := range listNameParts(results[0]) {
		if valueCount := countDistinct(results, func(r result) string { return listNameParts(r)[index] }); valueCount > maxValueCount {
			linePartIndex, maxValueCount = index, valueCount
		}
	}
	isByTopology := linePartIndex == len(listNameParts(results[0]))-1
	getLineName := func(r result) string {
		if isByTopology {
			return byTopology.getText(r)
		}
		return listNameParts(r)[linePartIndex]
	}
	getFamily := func(r result) [2]string {
		parts := listNameParts(r)
		if maxValueCount > 1 {
			parts[linePartIndex] = "*"
		}
		return [2]string{strings.Join(parts[:len(parts)-1], "/"), parts[len(parts)-1]}
	}
	for _, family := range model.GroupBy(results, getFamily) {
		name := strings.TrimPrefix(getFamily(family[0])[0], "*/")
		if name == "*" {
			name = getPackageName(family[0])
		}
		if !isByTopology && countDistinct(results, byTopology.getText) > 1 {
			name += ", " + byTopology.getText(family[0]) + ","
		}
		for groups := range slices.Chunk(model.GroupBy(family, getLineName), maxSeriesCount) {
			charts = append(charts, newTitledChart(name, slices.Concat(groups...), byWorkers.name, "", newLines(groups, byWorkers, getLineName)))
		}
	}
	return charts
}

func getPackageName(r result) string { return path.Base(cmp.Or(r.Package, "benchmarks")) }

// newBenchmarkBarChart gives each topology its own colour.
func newBenchmarkBarChart(results []result) Chart {
	_, varying := splitDimensions(results)
	varying = slices.DeleteFunc(varying, func(d dimension) bool { return d.name != byTopology.name && d.name != byWorkers.name })
	f := newBars(results, getMetric(results[0]), func(r result) string { return joinNonEmpty(", ", r.GetName(), describeDimensions(r, varying)) })
	topologies := model.GroupBy(results, byTopology.getText)
	for index, r := range results {
		f.bars[index].colorIndex = slices.IndexFunc(topologies, func(group []result) bool { return group[0].Topology == r.Topology })
	}
	if len(topologies) > 1 {
		return newTitledChart(getPackageName(results[0]), results, "benchmark and topology", "each bar at its best worker count", f)
	}
	return newTitledChart(getPackageName(results[0]), results, "benchmark", "", f)
}

func newTitledChart(subject string, results []result, dimensionName, remark string, f figure) Chart {
	r := results[0]
	title := fmt.Sprintf("%s on %s: %s by %s", subject, r.Machine.Label, getMetric(r).name, dimensionName)
	return newChart(subject+" "+dimensionName+" "+r.Machine.Label, title, joinNonEmpty("; ", remark, formatCaption(results)), f)
}
