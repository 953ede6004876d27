package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Metric is a figure that a table can show for each cell.
type Metric struct {
	model.Metric
	newCell func(*analysis.Result) Cell
}

var (
	speedupMetric = Metric{model.Metric{Unit: model.SpeedupUnit, Name: "speedup", Title: "speedup"},
		func(r *analysis.Result) Cell { return NewNumberCell(FormatSpeedup(r.Speedup), r.Speedup.Value) }}
	timeMetric = Metric{model.Metric{Unit: model.TimeUnit, Name: "time", Title: "time per run"},
		func(r *analysis.Result) Cell { return NewNumberCell(formatTimeEstimate(r.Seconds), r.Seconds.Value) }}
)

func newMetric(metric model.Metric) Metric {
	return Metric{metric, func(r *analysis.Result) Cell {
		value := r.GetMetric(metric.Unit)
		switch metric.Quantity {
		case model.Nanoseconds:
			return newSecondsCell(value / 1e9)
		case model.Bytes:
			return NewNumberCell(formatBytes(value), value)
		}
		return NewNumberCell(formatRate(value), value)
	}}
}

func (m Metric) isSpeedup() bool { return m.Metric == speedupMetric.Metric }

func listBuiltInMetrics() (metrics []Metric) {
	for _, metric := range model.Metrics {
		metrics = append(metrics, newMetric(metric))
	}
	return metrics
}

// listCustomMetrics returns the units of report that benchmarks have defined.
func listCustomMetrics(report *analysis.Report) (metrics []Metric) {
	units := make(map[string]bool)
	for _, r := range report.Results {
		for unit := range r.Metrics {
			units[unit] = true
		}
	}
	for _, unit := range slices.DeleteFunc(model.SortUnits(units), model.IsKnownUnit) {
		metrics = append(metrics, newMetric(model.FindMetric(unit)))
	}
	return metrics
}

// FormatMetricNames lists the names that [ParseMetrics] takes for any report.
func FormatMetricNames() string { return formatNames(listMetrics(&analysis.Report{})) }

func listMetrics(report *analysis.Report) []Metric {
	return slices.Concat([]Metric{speedupMetric, timeMetric}, listBuiltInMetrics(), listCustomMetrics(report))
}

func formatNames(metrics []Metric) string {
	var names []string
	for _, metric := range metrics {
		names = append(names, EscapeUnprintable(metric.Name))
	}
	return strings.Join(names, ", ")
}

// ParseMetrics finds metrics by unit, or else by name in any letter case. With no
// names, it returns the speedup and each unit that a benchmark has defined.
func ParseMetrics(names []string, report *analysis.Report) (selected []Metric, err error) {
	if len(names) == 0 {
		return append([]Metric{speedupMetric}, listCustomMetrics(report)...), nil
	}
	metrics := listMetrics(report)
	for _, name := range names {
		index := slices.IndexFunc(metrics, func(m Metric) bool { return m.Unit == name })
		if index < 0 {
			index = slices.IndexFunc(metrics, func(m Metric) bool { return strings.EqualFold(m.Name, name) })
		}
		if index < 0 {
			return nil, fmt.Errorf("%s: no such figure; there are: %s", name, formatNames(metrics))
		}
		selected = append(selected, metrics[index])
	}
	return selected, nil
}
