package chart

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// A dimension is a way in which the results of one workload differ.
type dimension struct {
	name       string
	getText    func(result) string // the value, in words that can stand alone; "" if it has none
	clearValue func(*model.Cell)

	// For one that can be an x axis:
	label     string
	getNumber func(result) int
}

var (
	bySize = dimension{
		name: "size", label: "size (in the workload's unit)",
		getText:    func(r result) string { return formatNamedCount("size", r.GetSize()) },
		getNumber:  func(r result) int { return r.GetSize() },
		clearValue: func(c *model.Cell) { c.Parameters = c.Parameters.SetInt(model.SizeKey, 0) },
	}
	byThreshold = dimension{
		name: "threshold", label: "threshold (largest problem solved without forking)",
		getText:    func(r result) string { return formatNamedCount("threshold", r.GetThreshold()) },
		getNumber:  getThreshold,
		clearValue: func(c *model.Cell) { c.Parameters = c.Parameters.SetInt(model.ThresholdKey, 0) },
	}
	byWorkers = dimension{
		name: "workers", label: "workers (pool size)",
		getText: func(r result) string {
			if r.WorkerCount == 1 {
				return "1 worker"
			}
			return strconv.Itoa(r.WorkerCount) + " workers"
		},
		getNumber:  func(r result) int { return r.WorkerCount },
		clearValue: func(c *model.Cell) { c.WorkerCount = 0 },
	}
	byInput = dimension{
		name:       "input",
		getText:    func(r result) string { return addPrefix("input ", r.GetInput()) },
		clearValue: func(c *model.Cell) { c.Parameters = c.Parameters.Set(model.InputKey, "") },
	}
	byStrategy = dimension{
		name:       "strategy",
		getText:    func(r result) string { return r.GetStrategy() },
		clearValue: func(c *model.Cell) { c.Parameters = c.Parameters.Set(model.StrategyKey, "") },
	}
	byTopology = dimension{
		name:       "topology",
		getText:    func(r result) string { return addPrefix("topology ", r.Topology) },
		clearValue: func(c *model.Cell) { c.Topology = "" },
	}

	dimensions = []dimension{bySize, byInput, byStrategy, byThreshold, byTopology, byWorkers}
)

// formatNamedCount writes n in full unless the short form is exact, so that two values never read alike.
func formatNamedCount(name string, n int) string {
	if n == 0 {
		return ""
	}
	if len(strings.TrimRight(strconv.Itoa(n), "0")) <= 3 {
		return name + " " + formatCount(float64(n))
	}
	return name + " " + strconv.Itoa(n)
}

func addPrefix(prefix, s string) string {
	if s == "" {
		return ""
	}
	return prefix + s
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

// splitDimensions divides the dimensions into those in which results agree, and the rest.
func splitDimensions(results []result) (fixed, varying []dimension) {
	for _, d := range dimensions {
		if countDistinct(results, d.getText) == 1 {
			fixed = append(fixed, d)
		} else {
			varying = append(varying, d)
		}
	}
	return fixed, varying
}

func describeDimensions(r result, ds []dimension) string {
	var parts []string
	for _, d := range ds {
		parts = append(parts, d.getText(r))
	}
	return joinNonEmpty(", ", parts...)
}

// formatCaption says what results have in common, and what to beware of.
func formatCaption(results []result) string {
	fixed, _ := splitDimensions(results)
	var pkg, intervals string
	if countDistinct(results, func(r result) string { return r.Package }) == 1 {
		pkg = addPrefix("package ", results[0].Package)
	}
	if slices.ContainsFunc(results, func(r result) bool { return r.Seconds.HasInterval() }) {
		intervals = "95% intervals"
	}
	var warningKinds []string
	var oneWorkerSpeedup float64
	for _, r := range results {
		warningKinds, oneWorkerSpeedup = append(warningKinds, r.ListWarningKinds()...), max(oneWorkerSpeedup, r.OneWorkerSpeedup)
	}
	var remark string
	if oneWorkerSpeedup > 0 {
		remark = "a factor of up to " + formatRatio(oneWorkerSpeedup) + " is there on one worker, and is not parallelism"
	}
	slices.Sort(warningKinds)
	return joinNonEmpty("; ", joinNonEmpty(", ", pkg, describeDimensions(results[0], fixed)), intervals, remark,
		addPrefix("warnings (see the tables): ", strings.Join(slices.Compact(warningKinds), ", ")))
}

// A metric is what the value axis shows: speedup, or time where there is no baseline.
type metric struct {
	name        string
	axis        axis
	getEstimate func(result) analysis.Estimate
}

var runTime = metric{
	name: "time", axis: axis{label: "time per run", format: formatSeconds},
	getEstimate: func(r result) analysis.Estimate { return r.Seconds },
}

func getMetric(r result) metric {
	label := "speedup (× sequential)"
	if r.Baseline == analysis.NoBaseline {
		return runTime
	} else if r.BaselineName != "" {
		label = "speedup over " + r.BaselineName
	}
	return metric{
		name: "speedup", axis: axis{label: label},
		getEstimate: func(r result) analysis.Estimate { return r.Speedup },
	}
}

func (m metric) isSpeedup() bool { return m.name != runTime.name }
