package analysis

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
	"golang.org/x/perf/benchmath"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

const confidence = 0.95

// An Estimate is a value with its 95% interval. What is unknown is NaN.
type Estimate struct{ Value, Lo, Hi float64 }

func newExactEstimate(value float64) Estimate { return Estimate{value, value, value} }
func newPointEstimate(value float64) Estimate { return Estimate{value, math.NaN(), math.NaN()} }

// IsKnown reports whether e has a value.
func (e Estimate) IsKnown() bool { return !math.IsNaN(e.Value) }

// HasInterval reports whether there were enough samples for Lo and Hi.
func (e Estimate) HasInterval() bool { return !math.IsNaN(e.Lo) }

// EstimateRatioOfSums estimates sum(numerators) / sum(denominators) from pairs of
// positive times, one pair from each process.
//
// A ratio of sums includes a slow iteration in full, where a median or a mean of
// ratios would drop or shrink it. The interval is Student's t on the jackknife
// error of the ratio's logarithm, as in the gate: whatever slows both times of a
// pair equally cancels, and an outlier widens the interval by more than it moves it.
func EstimateRatioOfSums(numerators, denominators []float64) Estimate {
	ratio := floats.Sum(numerators) / floats.Sum(denominators)
	if len(numerators) < minObservationCount {
		return newPointEstimate(ratio)
	}
	standardError := cellTest{isPaired: true}.computeDifferenceError(computeLogPseudovalues(denominators), computeLogPseudovalues(numerators))
	quantile := distuv.StudentsT{Sigma: 1, Nu: float64(len(numerators) - 1)}.Quantile((1 + confidence) / 2)
	factor := math.Exp(quantile * standardError)
	return Estimate{ratio, ratio / factor, ratio * factor}
}

// EstimateMean estimates the mean of positive values, one from each process.
func EstimateMean(values []float64) Estimate {
	return EstimateRatioOfSums(values, slices.Repeat([]float64{1}, len(values)))
}

// estimateMedian summarizes the samples of go test as benchstat does.
func estimateMedian(values []float64) Estimate {
	const minSampleCount = 6 // with fewer, even the extremes cover the median less than 95% of the time
	if len(values) < minSampleCount {
		median, _ := stats.Median(values)
		return newPointEstimate(median)
	}
	summary := benchmath.AssumeNothing.Summary(benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds), confidence)
	return Estimate{summary.Center, summary.Lo, summary.Hi}
}

// divideEstimates takes independent estimates. The distances to their bounds add
// in quadrature, on a logarithmic scale.
func divideEstimates(numerator, denominator Estimate) Estimate {
	quotient := numerator.Value / denominator.Value
	lowerDistance := math.Hypot(math.Log(numerator.Value/numerator.Lo), math.Log(denominator.Hi/denominator.Value))
	upperDistance := math.Hypot(math.Log(numerator.Hi/numerator.Value), math.Log(denominator.Value/denominator.Lo))
	return Estimate{quotient, quotient / math.Exp(lowerDistance), quotient * math.Exp(upperDistance)}
}
