package chart

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	maxSeriesCount = 8  // in one chart
	maxBarCount    = 40 // in one chart
)

// listWorkloadCharts draws one workload on one machine: a chart for each dimension that
// was varied, through the cells that tell most about it.
func listWorkloadCharts(results []result) []Chart {
	var charts []Chart
	findVariedSlice := func(free ...dimension) ([]result, bool) {
		cells := selectSlice(results, free...)
		return cells, countDistinct(cells, free[0].getText) > 1
	}

	thresholds, byThresholdShown := findVariedSlice(byThreshold, byStrategy)
	if byThresholdShown {
		charts = append(charts, newSweepChart(thresholds, byThreshold, byStrategy))
	}
	if cells, ok := findVariedSlice(byWorkers, byThreshold); ok {
		charts = append(charts, newSweepChart(cells, byWorkers, byThreshold))
	}
	if cells, ok := findVariedSlice(byThreshold, byWorkers); ok && getMetric(cells[0]).isSpeedup() && countDistinct(cells, byWorkers.getNumber) > 1 {
		charts = append(charts, newHeatMap(cells))
	}
	if cells, ok := findVariedSlice(bySize, byThreshold); ok {
		charts = append(charts, newSweepChart(cells, bySize, byThreshold))
	}
	if cells, ok := findVariedSlice(byStrategy, byThreshold); ok && (!byThresholdShown || countDistinct(thresholds, byStrategy.getText) == 1) {
		charts = append(charts, newBestChart(cells, byStrategy))
	}
	if cells, ok := findVariedSlice(byInput, byThreshold); ok {
		charts = append(charts, newBestChart(cells, byInput))
	}
	if cells, ok := findVariedSlice(byTopology, byWorkers, byThreshold); ok {
		charts = append(charts, newBestChart(cells, byTopology))
	}
	if len(charts) == 0 {
		cells := results[:min(len(results), maxBarCount)]
		_, varying := splitDimensions(cells)
		name := func(r result) string { return cmp.Or(describeDimensions(r, varying), r.GetStrategy(), r.Benchmark) }
		charts = append(charts, newWorkloadChart(cells, "cell", "", newBars(cells, getMetric(cells[0]), name)))
	}
	return charts
}

// newWorkloadChart gives a figure of cells its heading.
func newWorkloadChart(cells []result, by, remark string, f figure) Chart {
	return newTitledChart(cells[0].GetWorkloadName(), cells, by, remark, f)
}

// newSweepChart draws cells along x, with a line for each value of per.
func newSweepChart(cells []result, x, per dimension) Chart {
	groups, remark := model.GroupBy(cells, per.getText), ""
	// A single point says nothing about a dimension that was varied by itself.
	if multiPointGroups := slices.DeleteFunc(slices.Clone(groups), func(g []result) bool { return len(g) == 1 }); len(multiPointGroups) > 0 && per.getNumber != nil {
		groups = multiPointGroups
	}
	if len(groups) > maxSeriesCount {
		remark = fmt.Sprintf("%d of %d lines", maxSeriesCount, len(groups))
		groups = sampleEvenly(groups, maxSeriesCount)
	}
	f := newLines(groups, x, func(r result) string { return cmp.Or(per.getText(r), r.Benchmark) })
	// A strategy has the same colour in every chart.
	order := []string{model.ForkJoin, model.Eager, model.SharedQueue, model.Goroutines}
	if !slices.ContainsFunc(cells, func(r result) bool { return !slices.Contains(order, per.getText(r)) }) {
		for i := range groups {
			f.series[i].colorIndex = slices.Index(order, f.series[i].name)
		}
	}
	return newWorkloadChart(slices.Concat(groups...), x.name, remark, f)
}

// sampleEvenly returns n evenly spaced items, the first and last among them.
func sampleEvenly[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	picked := make([]T, n)
	for i := range picked {
		picked[i] = items[i*(len(items)-1)/(n-1)]
	}
	return picked
}

// newLines draws a line along x for each group, and then the lines of reference.
func newLines(groups [][]result, x dimension, name func(result) string) lines {
	first := groups[0][0]
	m := getMetric(first)
	f := lines{x: axis{label: x.label, hasTicksAtData: true}, y: m.axis}
	if x.name == byWorkers.name && !first.IsWorkload() {
		f.x.label = "workers"
	}
	var xs, ys []float64
	ideals := map[float64]float64{}
	for i, group := range groups {
		s := series{name: name(group[0]), colorIndex: i}
		for _, r := range group {
			at, e := float64(x.getNumber(r)), m.getEstimate(r)
			s.points = append(s.points, point{at, e.Value, e.Lo, e.Hi})
			xs, ys = append(xs, at), append(ys, e.Value)
			ideals[at] = max(ideals[at], getIdealSpeedup(r))
		}
		f.series = append(f.series, s)
	}

	// Linear axes are easier to read, as long as they leave the small values apart.
	const linearRange = 8
	f.x.isLogarithmic = slices.Min(xs) > 0 && slices.Max(xs) > linearRange*slices.Min(xs) && !isEvenlySpaced(xs)
	if !m.isSpeedup() {
		f.y.isLogarithmic = slices.Max(ys) > linearRange*slices.Min(ys)
		return f
	}
	idealSeries := series{name: "ideal", style: idealSeriesStyle}
	baselineSeries := series{name: "as fast as the baseline", style: referenceSeriesStyle, points: []point{{x: xs[0], y: 1}}}
	for _, at := range slices.Sorted(maps.Keys(ideals)) {
		idealSeries.points = append(idealSeries.points, point{x: at, y: ideals[at]})
	}
	top := slices.Max(slices.Collect(maps.Values(ideals)))
	// On unlike scales the ideal line would bend.
	if f.y.isLogarithmic = top > linearRange; x.name == byWorkers.name {
		f.y.isLogarithmic = f.x.isLogarithmic
	}
	f.series = append(f.series, idealSeries)
	if top > 1 {
		f.series = append(f.series, baselineSeries)
	}
	return f
}

// isEvenlySpaced reports whether values lie like 1, 10, 20, 30 more than like 1, 10, 100.
func isEvenlySpaced(values []float64) bool {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	lo, hi := values[0], values[len(values)-1]
	middle := (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	return len(values) > 3 && middle-lo > (hi-lo)/4
}

func newHeatMap(cells []result) Chart {
	const maxColumnCount, maxRowCount = 16, 24
	f := grid{xLabel: byThreshold.label, yLabel: byWorkers.label}
	values := func(d dimension, maxCount int, labels *[]string) []int {
		var all []int
		for _, r := range cells {
			all = append(all, d.getNumber(r))
		}
		slices.Sort(all)
		all = sampleEvenly(slices.Compact(all), maxCount)
		for _, v := range all {
			*labels = append(*labels, formatCount(float64(v)))
		}
		return all
	}
	columns, rows := values(byThreshold, maxColumnCount, &f.columns), values(byWorkers, maxRowCount, &f.rows)
	for _, r := range cells {
		if column, row := slices.Index(columns, r.GetThreshold()), slices.Index(rows, r.WorkerCount); column >= 0 && row >= 0 {
			f.tiles = append(f.tiles, tile{column, row, r.Speedup.Value, r.Speedup.Lo, r.Speedup.Hi})
		}
	}
	var remark string
	if len(f.tiles) < len(cells) {
		remark = fmt.Sprintf("%d of %d cells", len(f.tiles), len(cells))
	}
	return newWorkloadChart(cells, "threshold and workers", remark, f)
}

// newBestChart draws a bar for each value of a dimension, at its best.
func newBestChart(cells []result, per dimension) Chart {
	cells = keepSharedThresholds(cells, per)
	bestResults := findBestByKey(cells, per.getText)
	var remark string
	if len(bestResults) < len(cells) {
		remark = "the best comparable cell of each " + per.name
	}
	if len(bestResults) > maxBarCount {
		remark = joinNonEmpty("; ", remark, fmt.Sprintf("the first %d of %d", maxBarCount, len(bestResults)))
		bestResults = bestResults[:maxBarCount]
	}
	_, varying := splitDimensions(bestResults)
	others := slices.DeleteFunc(varying, func(d dimension) bool { return d.name == per.name })
	name := func(r result) string { return joinNonEmpty(", ", per.getText(r), describeDimensions(r, others)) }
	return newWorkloadChart(bestResults, per.name, remark, newBars(bestResults, getMetric(bestResults[0]), name))
}

// keepSharedThresholds keeps the thresholds at which every value of a dimension
// was measured, if there are any, so that no value gets more tries than another.
func keepSharedThresholds(cells []result, per dimension) []result {
	values := countDistinct(cells, per.getText)
	shared := slices.DeleteFunc(model.GroupBy(cells, getThreshold), func(g []result) bool { return countDistinct(g, per.getText) < values })
	if len(shared) == 0 {
		return cells
	}
	return slices.Concat(shared...)
}

// newBars draws a bar for each cell. Its note gives both speedup and time,
// because a slow baseline inflates a speedup.
func newBars(cells []result, m metric, name func(result) string) bars {
	f := bars{axis: m.axis}
	var values []float64
	for _, r := range cells {
		e := m.getEstimate(r)
		b := bar{name: name(r), value: e.Value, lo: e.Lo, hi: e.Hi, note: formatSeconds(r.Seconds.Value)}
		if r.Speedup.IsKnown() {
			b.note = formatRatio(r.Speedup.Value) + "×, " + b.note
		}
		if m.isSpeedup() {
			b.ideal = getIdealSpeedup(r)
		}
		f.bars, values = append(f.bars, b), append(values, e.Value)
	}
	const linearRange = 50
	f.axis.isLogarithmic = !m.isSpeedup() && slices.Max(values) > linearRange*slices.Min(values)
	return f
}
