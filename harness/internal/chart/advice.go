package chart

import (
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// NewTuningChart draws the finalists' speedups, with the good range shaded.
func NewTuningChart(t analysis.Tuning) Chart {
	if t.Values != nil {
		return newParameterChart(t)
	}
	var cells []result
	for _, c := range t.Sweep {
		cells = append(cells, c.Results...)
	}
	name := byWorkers.getText
	if countDistinct(cells, byTopology.getText) > 1 {
		name = func(r result) string { return describeDimensions(r, []dimension{byWorkers, byTopology}) }
	}
	pools := model.GroupBy(cells, name)
	f := newLines(sampleEvenly(pools, maxSeriesCount), byThreshold, name)
	if t.Low < t.High {
		top := analysis.FindBestResult(cells).Speedup.Value
		bottom := 0.0
		if f.y.isLogarithmic {
			bottom = min(1, t.Recommended.Results[0].Speedup.Value)
		}
		f.series = append(f.series, series{
			name: fmt.Sprintf("within %g%% of the best", 100*analysis.TuneTolerance), style: bandSeries, colorIndex: min(len(pools), maxSeriesCount),
			points: []point{{x: float64(t.Low), lo: bottom, hi: top}, {x: float64(t.High), lo: bottom, hi: top}},
		})
	}
	c := newWorkloadChart(cells, byThreshold.name, describeRecommendation(t, "threshold"), f)
	return newChart("tune "+cells[0].Benchmark, c.Title, c.Subtitle, f)
}

func describeRecommendation(t analysis.Tuning, parameter string) string {
	if t.HasNoEffect {
		return parameter + " makes no measurable difference"
	}
	return fmt.Sprintf("recommended %s %s", parameter, t.GetValue(t.Recommended))
}

// newParameterChart draws a bar per value and pool, since values need not be numbers.
func newParameterChart(t analysis.Tuning) Chart {
	first := t.Recommended.Results[0]
	f := bars{axis: axis{label: "speedup"}}
	for pool := range t.Recommended.Results {
		for _, c := range t.Sweep {
			r := c.Results[pool]
			f.bars = append(f.bars, bar{
				name:  fmt.Sprintf("%s=%s, workers=%d", t.Parameter, t.GetValue(c), r.WorkerCount),
				value: r.Speedup.Value, lo: r.Speedup.Lo, hi: r.Speedup.Hi, colorIndex: pool, note: fmt.Sprintf("%.2f", r.Speedup.Value),
			})
		}
	}
	title := fmt.Sprintf("%s: speedup by %s on %s", t.GetName(), t.Parameter, first.Machine.Label)
	return newChart("tune "+t.GetName(), title, fmt.Sprintf("%s; relative to %s", describeRecommendation(t, t.Parameter), t.Baseline), f)
}

// NewPredictionChart draws a band of bounds for each of a few thresholds, with the
// measured points in the band's colour.
func NewPredictionChart(p analysis.Prediction) Chart {
	const maxBandCount = 3
	models := p.Models
	if len(models) > maxBandCount {
		// Without a fork there is nothing to predict.
		if forking := slices.DeleteFunc(slices.Clone(models), func(m analysis.Model) bool { return m.Forks == 0 }); len(forking) > 0 {
			models = forking
		}
		models = sampleEvenly(models, maxBandCount)
	}
	f := lines{
		x: axis{label: byWorkers.label, isLogarithmic: true, hasTicksAtData: true},
		y: axis{label: getMetric(models[0].Measured[0]).axis.label, isLogarithmic: true},
	}
	workers := slices.Clone(p.WorkerCounts)
	for _, r := range models[0].Measured {
		workers = append(workers, r.WorkerCount)
	}
	slices.Sort(workers)
	workers = slices.Compact(workers)

	var cells []result
	for i, m := range models {
		name := formatNamedCount("threshold", m.Threshold)
		bounds := series{name: name + ", predicted", style: bandSeries, colorIndex: i}
		for _, n := range workers {
			lo, hi := m.PredictBounds(n)
			bounds.points = append(bounds.points, point{x: float64(n), lo: lo, hi: hi})
		}
		measured := series{name: name + ", measured", style: markerSeries, colorIndex: i}
		for _, r := range m.Measured {
			measured.points = append(measured.points, point{float64(r.WorkerCount), r.Speedup.Value, r.Speedup.Lo, r.Speedup.Hi})
		}
		f.series, cells = append(f.series, measured), append(cells, m.Measured...)
		if m.IsRefuted {
			f.series[len(f.series)-1].name += "; prediction withheld"
		} else {
			f.series = append(f.series, bounds)
		}
	}
	idealSeries := series{name: "ideal", style: idealSeriesStyle}
	for _, n := range workers {
		idealSeries.points = append(idealSeries.points, point{x: float64(n), y: float64(n)})
	}
	f.series = append(f.series, idealSeries)

	remark := "the bounds omit memory bandwidth, caches and hardware threads"
	if len(models) < len(p.Models) {
		remark += fmt.Sprintf("; %d of %d thresholds", len(models), len(p.Models))
	}
	title := fmt.Sprintf("%s: predicted speedup by workers, from work and span on %s", p.Benchmark, p.Machine.Label)
	return newChart("predict "+p.Benchmark, title, joinNonEmpty("; ", remark, formatCaption(cells)), f)
}
