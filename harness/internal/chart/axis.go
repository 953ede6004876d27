package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
)

// An axis says how one coordinate is shown. A linear one starts at 0, unless
// it has ticks at its data.
type axis struct {
	label          string // with the unit
	isLogarithmic  bool
	hasTicksAtData bool                 // ticks stand at the data's own values, as for thresholds and workers
	format         func(float64) string // of a tick; nil is count
}

func (a axis) getTitle() string {
	if a.isLogarithmic {
		return a.label + ", log scale"
	}
	return a.label
}

// canShow reports whether the axis can show v.
func (a axis) canShow(v float64) bool {
	return !math.IsInf(v, 0) && (v > 0 || v == 0 && !a.isLogarithmic)
}

// fitRange sets an axis's range and ticks, with at most maxTickCount labels, for values
// that it holds. It must follow the last Add, which widens ranges. The range is
// never empty, since the plot would widen it by 1 each way, which a log scale
// cannot take.
func (a axis) fitRange(target *plot.Axis, values []float64, maxTickCount float64) {
	values = slices.Compact(slices.Sorted(slices.Values(values)))
	if len(values) == 0 {
		values = []float64{1}
	}
	lo, hi := values[0], values[len(values)-1]
	switch {
	case a.isLogarithmic:
		pad := max(math.Pow(hi/lo, 0.04), 1.05)
		target.Scale, target.Min, target.Max = plot.LogScale{}, lo/pad, hi*pad
	case a.hasTicksAtData && lo < hi:
		pad := 0.04 * (hi - lo)
		target.Min, target.Max = lo-pad, hi+pad
	default:
		target.Min, target.Max = 0, cmp.Or(1.06*hi, 1)
	}

	switch {
	case a.hasTicksAtData:
	case !a.isLogarithmic:
		values = listLinearTicks(target.Max, min(maxTickCount, 9))
	default:
		values = listLogTicks(target.Min, target.Max)
	}
	format := a.format
	if format == nil {
		format = formatCount
	}
	var ticks plot.ConstantTicks
	next := math.Inf(1)
	for _, v := range slices.Backward(values) {
		if at := target.Norm(v); next-at >= 1/maxTickCount {
			ticks, next = append(ticks, plot.Tick{Value: v, Label: format(v)}), at
		}
	}
	target.Tick.Marker = ticks
}

// listLinearTicks returns round numbers from 0 to hi, with fewer than maxTickCount steps.
func listLinearTicks(hi, maxTickCount float64) []float64 {
	decade := math.Pow(10, math.Floor(math.Log10(hi/maxTickCount)))
	steps := []float64{decade, 2 * decade, 5 * decade, 10 * decade}
	step := steps[max(slices.IndexFunc(steps, func(s float64) bool { return hi/s < maxTickCount }), 0)]
	var ticks []float64
	for i := 0.0; i*step <= hi; i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

// listLogTicks returns round numbers from lo to hi.
func listLogTicks(lo, hi float64) []float64 {
	for _, mantissas := range [][]float64{{1}, {1, 2, 5}, {1, 1.5, 2, 3, 4, 5, 7}, {1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9}} {
		var ticks []float64
		for power := math.Floor(math.Log10(lo)); power <= math.Log10(hi); power++ {
			for _, m := range mantissas {
				if v := m * math.Pow(10, power); lo <= v && v <= hi {
					ticks = append(ticks, v)
				}
			}
		}
		if len(ticks) >= 4 {
			return ticks
		}
	}
	return []float64{lo * math.Pow(hi/lo, 0.1), math.Sqrt(lo * hi), hi / math.Pow(hi/lo, 0.1)}
}

// formatCount writes a number as it may be typed in a flag: 0.25, 35, 1024, 500k, 20M.
func formatCount(v float64) string {
	switch {
	case v >= 1e9:
		return formatDigits(v/1e9) + "G"
	case v >= 1e6:
		return formatDigits(v/1e6) + "M"
	case v >= 1e4 || v >= 1e3 && math.Mod(v, 1e3) == 0:
		return formatDigits(v/1e3) + "k"
	case v == math.Trunc(v):
		return strconv.Itoa(int(v))
	}
	return formatDigits(v)
}

// formatSeconds writes a time in the unit that suits it.
func formatSeconds(v float64) string {
	switch {
	case v == 0:
		return "0"
	case v >= 0.9995:
		return formatDigits(v) + " s"
	case v >= 0.9995e-3:
		return formatDigits(v*1e3) + " ms"
	case v >= 0.9995e-6:
		return formatDigits(v*1e6) + " µs"
	}
	return formatDigits(v*1e9) + " ns"
}

// formatDigits writes three significant digits, with no exponent.
func formatDigits(v float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// formatRatio writes a speedup.
func formatRatio(v float64) string {
	if v >= 10 {
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}
