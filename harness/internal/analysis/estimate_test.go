package analysis

import (
	"math"
	"math/rand/v2"
	"testing"
)

func assertEstimate(t *testing.T, got, expected Estimate) {
	t.Helper()
	near := func(a, b float64) bool { return math.Abs(a-b) <= 1e-6*b || math.IsNaN(a) && math.IsNaN(b) }
	if !near(got.Value, expected.Value) || !near(got.Lo, expected.Lo) || !near(got.Hi, expected.Hi) {
		t.Errorf("got %v, expected %v", got, expected)
	}
}

func TestRatioOfSumsByHand(t *testing.T) {
	// Leaving out one pair gives 2, 1 and 1/2. Their logarithms' squares sum to
	// 2 ln²2, so the jackknife variance is 4/3 ln²2. t is 4.302653 at 2 degrees.
	factor := math.Exp(4.302653 * math.Ln2 * math.Sqrt(4.0/3))
	assertEstimate(t, EstimateRatioOfSums([]float64{1, 1, 3}, []float64{3, 1, 1}), Estimate{1, 1 / factor, factor})
}

func TestDriftBetweenProcessesCancels(t *testing.T) {
	assertEstimate(t, EstimateRatioOfSums([]float64{2, 4, 3, 9}, []float64{1, 2, 1.5, 4.5}), newExactEstimate(2))
}

func TestOneSlowProcessIsChargedInFull(t *testing.T) {
	steady, spiky := []float64{1, 1, 1, 1, 1, 1}, []float64{1, 1, 1, 1, 1, 7}
	if slower, faster := EstimateRatioOfSums(steady, spiky).Value, EstimateRatioOfSums(spiky, steady).Value; slower != 0.5 || faster != 2 {
		t.Errorf("got %v and %v, expected 0.5 and 2", slower, faster)
	}
}

func TestFewSamplesGiveNoInterval(t *testing.T) {
	assertEstimate(t, EstimateMean([]float64{1, 3}), newPointEstimate(2))
	assertEstimate(t, estimateMedian([]float64{5, 1, 4, 2, 3}), newPointEstimate(3))
	assertEstimate(t, estimateMedian(nil), newPointEstimate(math.NaN()))
	assertEstimate(t, divideEstimates(Estimate{4, 3, 5}, newPointEstimate(2)), newPointEstimate(2))
}

func TestMedianAndQuotientByHand(t *testing.T) {
	assertEstimate(t, estimateMedian([]float64{6, 1, 5, 2, 4, 3}), Estimate{3.5, 1, 6})
	e := math.Exp
	assertEstimate(t, divideEstimates(Estimate{2, 2 / e(3), 2 * e(5)}, Estimate{1, 1 / e(12), e(4)}), Estimate{2, 2 / e(5), 2 * e(13)})
}

func TestIntervalsCoverTheTruth(t *testing.T) {
	const trialCount, trueRatio = 2000, 1.8
	noises := map[string]func(*rand.Rand) float64{
		"bell":   func(r *rand.Rand) float64 { return math.Exp(0.03 * r.NormFloat64()) },
		"skewed": func(r *rand.Rand) float64 { return 1 + 0.1*r.ExpFloat64() },
		"spikes": func(r *rand.Rand) float64 {
			if r.IntN(10) == 0 {
				return 1.5
			}
			return 1 + 0.01*r.NormFloat64()
		},
	}
	for _, name := range []string{"bell", "skewed", "spikes"} {
		for _, n := range []int{3, 6, 20} {
			rng, noise := rand.New(rand.NewPCG(1, uint64(n))), noises[name]
			getCoverageShare := func(e Estimate) float64 {
				if e.Lo <= trueRatio && trueRatio <= e.Hi {
					return 1.0 / trialCount
				}
				return 0
			}
			var paired, unpaired float64
			for range trialCount {
				numerators, denominators := make([]float64, n), make([]float64, n)
				for i := range n {
					numerators[i], denominators[i] = trueRatio*noise(rng), noise(rng)
				}
				unpaired += getCoverageShare(divideEstimates(estimateMedian(numerators), estimateMedian(denominators)))
				for i := range n {
					drift := 1 + rng.Float64()
					numerators[i], denominators[i] = numerators[i]*drift, denominators[i]*drift
				}
				paired += getCoverageShare(EstimateRatioOfSums(numerators, denominators))
			}
			t.Logf("%s noise, %d samples: paired %.3f, unpaired %.3f", name, n, paired, unpaired)
			// An interval that is always right is too wide to be a 95% one.
			if paired < 0.93 || paired > 0.99 || n >= 6 && unpaired < 0.93 {
				t.Errorf("%s noise, %d samples: coverage is off", name, n)
			}
		}
	}
}

// An interval cannot know of a slow event that no process met, so the docs give
// these figures as a limit.
func TestCoverageWhenRareSpikesHitOnlyTheCell(t *testing.T) {
	const trialCount, trueRatio = 2000, 1 / 1.05
	for n, documented := range map[int]float64{6: 0.47, 20: 0.87} {
		rng, coverage := rand.New(rand.NewPCG(2, uint64(n))), 0.0
		for range trialCount {
			numerators, denominators := make([]float64, n), make([]float64, n)
			for i := range n {
				numerators[i], denominators[i] = 1, 1+0.01*rng.NormFloat64()
				if rng.IntN(10) == 0 {
					denominators[i] = 1.5
				}
			}
			if e := EstimateRatioOfSums(numerators, denominators); e.Lo <= trueRatio && trueRatio <= e.Hi {
				coverage += 1.0 / trialCount
			}
		}
		if math.Abs(coverage-documented) > 0.03 {
			t.Errorf("%d processes: coverage is %.2f, but the docs say %.2f", n, coverage, documented)
		}
	}
}

func TestIntervalCoversTheRatioWithoutAnOutlier(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 1000 {
		var sides [2][]float64
		for range 3 + random.IntN(20) {
			sides[0], sides[1] = append(sides[0], 1.8*(1+0.01*random.Float64())), append(sides[1], 1+0.01*random.Float64())
		}
		sides[random.IntN(2)][0] *= math.Pow(10, 0.3+9*random.Float64())
		if estimate := EstimateRatioOfSums(sides[0], sides[1]); !(estimate.Lo <= 1.8 && 1.8 <= estimate.Hi) {
			t.Fatalf("%v: got %v", sides, estimate)
		}
	}
}
