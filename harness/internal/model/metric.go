package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// The units that fjbench itself reports. Any other unit passes through.
const (
	TimeUnit        = "ns/op"
	SpeedupUnit     = "speedup"
	BytesUnit       = "B/op"
	AllocationsUnit = "allocs/op"
	CPUTimeUnit     = "cpu-ns/op"
	PeakMemoryUnit  = "peak-B"
	QueuedForksUnit = "queued-forks/op"
	StealsUnit      = "steals/op"
	ParksUnit       = "parks/op"
)

// An Aggregation is the rule that combines the values of several measurements.
type Aggregation int

const (
	MeanPerIteration Aggregation = iota // weighted by iteration count
	MeanPerSecond                       // weighted by elapsed time
	Maximum
)

// A Quantity decides how tables scale a metric's values.
type Quantity int

const (
	Count       Quantity = iota
	Bytes                // with binary prefixes
	Nanoseconds          // tables and CSV show seconds
)

// A Metric describes the values of one unit.
type Metric struct {
	Unit        string
	Name        string // for report --show
	Column      string // in CSV and JSON
	Title       string
	Quantity    Quantity
	Aggregation Aggregation
}

// Metrics lists the known metrics other than time and speedup, in the order of
// their columns. A new metric needs only an entry here and code that measures it.
var Metrics = []Metric{
	{CPUTimeUnit, "cpu", "cpu_seconds", "CPU time per run", Nanoseconds, MeanPerIteration},
	{BytesUnit, "bytes", "bytes", "bytes allocated per run", Bytes, MeanPerIteration},
	{AllocationsUnit, "allocs", "allocs", "allocations per run", Count, MeanPerIteration},
	{PeakMemoryUnit, "memory", "peak_memory", "peak memory of the process", Bytes, Maximum},
	{QueuedForksUnit, "forks", "queued_forks", "queued forks per run", Count, MeanPerIteration},
	{StealsUnit, "steals", "steals", "steals per run", Count, MeanPerIteration},
	{ParksUnit, "parks", "parks", "parks per run", Count, MeanPerIteration},
}

// FindMetric returns the metric of any unit, known or not.
func FindMetric(unit string) Metric {
	if IsKnownUnit(unit) {
		return Metrics[getUnitIndex(unit)]
	}
	metric := Metric{Unit: unit, Name: unit, Column: unit, Title: unit}
	if strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec") {
		metric.Aggregation = MeanPerSecond
	}
	return metric
}

// IsKnownUnit reports whether Metrics lists unit.
func IsKnownUnit(unit string) bool { return getUnitIndex(unit) < len(Metrics) }

// SortUnits returns the keys of valuesByUnit: those of Metrics in its order,
// then the others in alphabetical order.
func SortUnits[V any](valuesByUnit map[string]V) []string {
	return slices.SortedFunc(maps.Keys(valuesByUnit), func(a, b string) int {
		return cmp.Or(cmp.Compare(getUnitIndex(a), getUnitIndex(b)), cmp.Compare(a, b))
	})
}

// getUnitIndex returns len(Metrics) for an unknown unit.
func getUnitIndex(unit string) int {
	for i, metric := range Metrics {
		if metric.Unit == unit {
			return i
		}
	}
	return len(Metrics)
}
