package analysis

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// familyWiseAlpha bounds two probabilities: that any cell within its tolerance
	// is called a regression, and that a comparison with a regression passes.
	// Neither bound covers a kind of observation that no sample contains.
	familyWiseAlpha = 0.05

	// minObservationCount gives an interval of finite practical width.
	minObservationCount = 3

	maxRequiredSampleCount = 1000
)

// A series holds the independent observations of one side of a cell, by unit.
// Under model.TimeUnit they are seconds.
type series map[string][]float64

func (s series) addSample(sample model.Sample) {
	s[model.TimeUnit] = append(s[model.TimeUnit], sample.Seconds)
	for unit, value := range sample.Metrics {
		s[unit] = append(s[unit], value)
	}
}

// A cellTest is one hypothesis test of each unit of one cell.
type cellTest struct {
	base, head series
	isPaired   bool // observations of equal index were taken together
	tolerance  Tolerance
	alpha      float64 // of this analysis, for the whole comparison
	cellWeight float64 // the weights of a comparison's cells sum to at most 1
}

// getQuantiles returns how many standard errors lie between an estimate and the
// bounds that decide a regression and a pass. Any one cell can make a comparison
// fail, so the first has a weighted Bonferroni correction. All cells must pass, so
// the second needs none (an intersection-union test).
func (t cellTest) getQuantiles(observationCount int) (toRegression, toPass float64) {
	// The degrees of freedom are the smaller sample's: Satterthwaite's estimate
	// misses too often at the small alpha of one cell.
	student := distuv.StudentsT{Sigma: 1, Nu: float64(observationCount - 1)}
	return -student.Quantile(t.alpha * t.cellWeight / float64(len(t.tolerance))), -student.Quantile(t.alpha)
}

func (t cellTest) computeChange(cell model.Cell) Change {
	change := Change{Cell: cell, Base: t.base.summarize(), Head: t.head.summarize(), Verdict: Unjudged}
	if t.base[model.TimeUnit] != nil || t.head[model.TimeUnit] != nil {
		t.judgeTime(&change)
	}
	for _, unit := range model.SortUnits(t.base) {
		if unit == model.TimeUnit {
			continue
		}
		metric, hasChanged := t.judgeMetric(unit)
		change.Verdict = min(change.Verdict, metric.Verdict)
		if hasChanged || metric.Verdict < Pass {
			change.Metrics = append(change.Metrics, metric)
		}
	}
	return change
}

func (s series) summarize() Side {
	var side Side
	for _, values := range s {
		side.SampleCount = max(side.SampleCount, len(values))
	}
	if seconds := s[model.TimeUnit]; seconds != nil {
		side.Seconds = stat.Mean(seconds, nil)
	}
	return side
}

// judgeTime uses the ratio of means, which charges slow observations in full,
// and the jackknife error of its logarithm. That error is at least as large as
// the shift that any one observation causes, so an outlier widens the interval by
// more than it moves it. A first-order error would saturate instead.
func (t cellTest) judgeTime(change *Change) {
	base, head := t.base[model.TimeUnit], t.head[model.TimeUnit]
	count := min(len(base), len(head))
	change.Verdict = Inconclusive
	if count > 0 {
		change.Ratio.Value = change.Head.Seconds / change.Base.Seconds
	}
	if count < minObservationCount {
		return
	}
	standardError := t.computeDifferenceError(computeLogPseudovalues(base), computeLogPseudovalues(head))
	toRegression, toPass := t.getQuantiles(count)
	ratio, limit := change.Ratio.Value, 1+t.tolerance[model.TimeUnit]
	change.Ratio.Lo = ratio * math.Exp(-toRegression*standardError)
	change.Ratio.Hi = min(ratio*math.Exp(toPass*standardError), math.MaxFloat32)
	if change.Verdict = judgeInterval(change.Ratio.Lo, change.Ratio.Hi, limit); change.Verdict != Inconclusive {
		return
	}
	quantile := toPass
	if ratio > limit {
		quantile = toRegression
	}
	if required := float64(count) * math.Pow(quantile*standardError/math.Log(ratio/limit), 2); required <= maxRequiredSampleCount {
		change.RequiredSampleCount = max(count+1, int(math.Ceil(required)))
	}
}

// computeLogPseudovalues returns Tukey's jackknife pseudovalues of the logarithm
// of the mean, up to a constant. The standard error of their mean is the jackknife's.
func computeLogPseudovalues(values []float64) []float64 {
	pseudovalues := make([]float64, len(values))
	sum := floats.Sum(values)
	for index, value := range values {
		// The bound keeps the logarithm finite when rounding absorbs all other values.
		pseudovalues[index] = -float64(len(values)-1) * math.Log1p(-min(value/sum, 1-1e-15))
	}
	return pseudovalues
}

// computeDifferenceError returns the standard error of mean(head) - mean(base).
func (t cellTest) computeDifferenceError(base, head []float64) float64 {
	computeError := func(values []float64) float64 {
		return math.Sqrt(max(0, stat.Variance(values, nil)) / float64(len(values)))
	}
	if t.isPaired && len(base) == len(head) {
		return computeError(floats.SubTo(slices.Clone(head), head, base))
	}
	return math.Hypot(computeError(base), computeError(head))
}

// judgeMetric tests a difference, because BASE's value can be 0.
func (t cellTest) judgeMetric(unit string) (metric MetricChange, hasChanged bool) {
	base, head := t.base[unit], t.head[unit]
	metric = MetricChange{unit, stat.Mean(base, nil), stat.Mean(head, nil), Unjudged} // the mean of nothing is NaN
	tolerance, isJudged := t.tolerance[unit]
	if isJudged {
		metric.Verdict = Inconclusive
	}
	worsening, isLarge := metric.getWorsening(), false
	resolution := 1e-12 * math.Abs(metric.Base) // the rounding error of a mean
	if unit == model.BytesUnit || unit == model.AllocationsUnit {
		// The runtime's own allocations add a fraction, which go test rounds off.
		resolution = 0.5
		isLarge = math.Abs(worsening) > max(resolution, 0.05*metric.Base)
	}
	count := min(len(base), len(head))
	if count < minObservationCount {
		return metric, isLarge
	}
	standardError := t.computeDifferenceError(base, head)
	toRegression, toPass := t.getQuantiles(count)
	if isJudged {
		metric.Verdict = judgeInterval(worsening-toRegression*standardError, worsening+toPass*standardError, tolerance*math.Abs(metric.Base)+resolution)
	}
	return metric, isLarge && math.Abs(worsening) > toPass*standardError || math.Abs(worsening) > resolution+toRegression*standardError
}

func judgeInterval(lowerBound, upperBound, limit float64) Verdict {
	switch {
	case lowerBound > limit:
		return Regression
	case upperBound <= limit:
		return Pass
	}
	return Inconclusive
}
