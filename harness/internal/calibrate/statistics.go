package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/floats"
)

// computeMedian returns NaN for no values.
func computeMedian(values []float64) float64 {
	median, _ := stats.Median(values)
	return median
}

func computeRMS(values []float64) float64 {
	return floats.Norm(values, 2) / math.Sqrt(float64(len(values)))
}

// formatRange formats the median, minimum and maximum of ratios.
func formatRange(ratios []float64) string {
	return fmt.Sprintf("%.2f (%.2f to %.2f)", computeMedian(ratios), slices.Min(ratios), slices.Max(ratios))
}
