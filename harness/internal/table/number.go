package table

import (
	"fmt"
	"math"
	"strconv"

	"golang.org/x/perf/benchunit"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

// roundingTolerance keeps the error of floating point from rounding a bound a whole step outwards.
const roundingTolerance = 1e-9

// FormatSeconds spells a time with four significant digits, such as 231.2 µs.
func FormatSeconds(v float64) string {
	if v >= 999.95 { // nobody counts in kiloseconds
		return fmt.Sprintf("%.0f s", v)
	}
	return formatScaled(v, benchunit.Decimal, "s")
}

func formatBytes(v float64) string {
	if v < 1024 {
		return formatRate(v) + " B"
	}
	return formatScaled(v, benchunit.Binary, "B")
}

func formatScaled(v float64, class benchunit.Class, unit string) string {
	if math.IsNaN(v) {
		return ""
	}
	if v == 0 {
		return "0 " + unit
	}
	s := benchunit.CommonScale([]float64{v}, class)
	return strconv.FormatFloat(v/s.Factor, 'f', s.Prec, 64) + " " + s.Prefix + unit
}

// FormatCount spells a size or threshold as the flags take it, such as 500k, and never rounds.
func FormatCount(n int) string {
	suffixes := []string{"", "k", "M", "G"}
	for len(suffixes) > 1 && n != 0 && n%1000 == 0 {
		n, suffixes = n/1000, suffixes[1:]
	}
	return strconv.Itoa(n) + suffixes[0]
}

// formatRate spells a mean number of events a run.
func formatRate(v float64) string {
	switch {
	case math.IsNaN(v):
		return ""
	case math.Abs(v) >= 100:
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 3, 64)
}

// FormatSpeedup spells a speedup and its interval, such as 1.87 (1.85–1.90). The
// bounds are rounded outwards, so the printed interval holds the computed one.
func FormatSpeedup(e analysis.Estimate) string {
	if !e.IsKnown() {
		return ""
	}
	decimals := max(2, 1-int(math.Floor(math.Log10(e.Value))))
	value := strconv.FormatFloat(e.Value, 'f', decimals, 64)
	if !e.HasInterval() || e.Lo == e.Hi {
		return value
	}
	steps := math.Pow10(decimals)
	return fmt.Sprintf("%s (%.*f–%.*f)", value, decimals, math.Floor(e.Lo*steps+roundingTolerance)/steps, decimals, math.Ceil(e.Hi*steps-roundingTolerance)/steps)
}

func formatTimeEstimate(e analysis.Estimate) string {
	if !e.HasInterval() {
		return FormatSeconds(e.Value)
	}
	if e.Hi > 2*e.Value { // a percentage would misstate the lower bound
		return fmt.Sprintf("%s (%s–%s)", FormatSeconds(e.Value), FormatSeconds(e.Lo), FormatSeconds(e.Hi))
	}
	return fmt.Sprintf("%s ±%.0f%%", FormatSeconds(e.Value), max(0, math.Ceil(100*max(e.Hi/e.Value-1, 1-e.Lo/e.Value)-roundingTolerance)))
}
