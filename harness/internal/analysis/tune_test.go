package analysis

import (
	"errors"
	"math"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A formulaSampler is a SizeSampler whose speedups come from a formula.
type formulaSampler struct {
	size    int
	pools   []int
	speedup func(size, threshold, workers int) float64

	outlierThreshold int             // a threshold that looks far better than it is, until it is confirmed
	sizeErr          func(int) error // what measuring a smaller size returns
	usedBudget       float64
}

func (c formulaSampler) computeResults(size int, thresholds, pools []int, outlierThreshold int) (results []*Result) {
	for _, workers := range pools {
		for _, threshold := range thresholds {
			s := c.speedup(size, threshold, workers)
			if threshold == outlierThreshold {
				s *= 1.3
			}
			results = append(results, &Result{
				Cell:    model.NewWorkloadCell("", size, "", "", threshold, "", workers),
				Speedup: Estimate{s, s * 0.999, s * 1.001},
			})
		}
	}
	return results
}

func (c formulaSampler) ScreenThresholds(thresholds []int) ([]*Result, error) {
	return c.computeResults(c.size, thresholds, c.pools, c.outlierThreshold), nil
}

func (c formulaSampler) ConfirmThresholds(thresholds []int) ([]*Result, error) {
	return c.computeResults(c.size, thresholds, c.pools, 0), nil
}

func (c formulaSampler) ScreenSize(size int, thresholds []int) ([]*Result, error) {
	if c.sizeErr != nil && c.sizeErr(size) != nil {
		return nil, c.sizeErr(size)
	}
	return c.computeResults(size, thresholds, c.pools[len(c.pools)-1:], 0), nil
}

func (c formulaSampler) GetUsedBudget() float64 { return c.usedBudget }

// computeLoss returns a threshold's true worst loss, by an exhaustive sweep.
func (c formulaSampler) computeLoss(threshold int) (worst float64) {
	for _, workers := range c.pools {
		var best float64
		for other := 1; other <= c.size; other += 1 + other/100 {
			best = max(best, c.speedup(c.size, other, workers))
		}
		worst = max(worst, 1-c.speedup(c.size, threshold, workers)/best)
	}
	return worst
}

func (c formulaSampler) runTuning(t *testing.T, start ...int) Tuning {
	t.Helper()
	tuning, err := TuneThreshold(c, c.size, start)
	if err != nil {
		t.Fatal(err)
	}
	return tuning
}

// computeSumSpeedup has forks that cost 20 elements, a start that costs 1,000, and a last leaf that runs alone.
func computeSumSpeedup(size, threshold, workers int) float64 {
	n, leaf, p := float64(size), float64(threshold), float64(workers)
	if leaf >= n {
		return 1
	}
	return n / (1000 + (n+20*n/leaf)/p + min(leaf, n/2)*(1-1/p))
}

func TestTuneFindsThePlateauFromAnyStart(t *testing.T) {
	c := formulaSampler{size: 1 << 22, pools: []int{1, 4, 16}, speedup: computeSumSpeedup}
	for _, start := range [][]int{{1}, {3, 10}, {3000}, {1 << 21}, {1 << 22}, {1 << 30}, {1, 1 << 22}} {
		actual := c.runTuning(t, start...)
		if loss := c.computeLoss(actual.Recommended.Threshold); loss > 0.03 {
			t.Errorf("from %v: threshold %d loses %.3f", start, actual.Recommended.Threshold, loss)
		}
		if c.computeLoss(actual.Low) > 0.06 || c.computeLoss(actual.High) > 0.06 || c.computeLoss(actual.Low*2/5) < 0.05 || c.computeLoss(actual.High*5/2) < 0.05 {
			t.Errorf("from %v: the range is %d to %d", start, actual.Low, actual.High)
		}
		if actual.SequentialSize != 1024 || actual.ForkingSize != 2048 {
			t.Errorf("from %v: the crossover is between %d and %d", start, actual.SequentialSize, actual.ForkingSize)
		}
	}
}

func TestTuneTellsAnIgnoredThresholdFromAPlateau(t *testing.T) {
	ignored := formulaSampler{size: 1 << 22, pools: []int{1, 4}, speedup: func(_, threshold, workers int) float64 {
		return float64(workers) * (1 + 0.01*math.Sin(float64(threshold)))
	}}
	if !ignored.runTuning(t, 100, 10_000).HasNoEffect {
		t.Error("noise of 1% gives a recommendation")
	}
	for _, slowShare := range []float64{0.5, 0.85} {
		plateau := ignored
		plateau.speedup = func(_, threshold, workers int) float64 {
			if threshold < 10 {
				return slowShare * float64(workers)
			}
			return float64(workers)
		}
		tuning := Tuning{TriedCount: 3}
		results, _ := plateau.ScreenThresholds([]int{1, 100, 10_000})
		if err := tuning.confirmFinalists(plateau, []int{100, 10_000}, tuning.newSweep(results)); err != nil || tuning.HasNoEffect {
			t.Errorf("a threshold with %v of the best speedup has no effect; error %v", slowShare, err)
		}
	}
}

func TestWideIntervalsDoNotHideALargeDifference(t *testing.T) {
	sweep := Sweep{{Results: []*Result{{Speedup: Estimate{1, 0.1, 10}}}}, {Results: []*Result{{Speedup: Estimate{0.2, 0.02, 2}}}}}
	if !sweep.hasMeasurableDifference() {
		t.Error("speedups of 1 and 0.2 make no measurable difference")
	}
}

func TestTuneTakesSingleStepsInAnExponentialProblem(t *testing.T) {
	c := formulaSampler{size: 24, pools: []int{1, 8}, speedup: func(size, threshold, workers int) float64 {
		return computeSumSpeedup(1<<size, 1<<threshold, workers)
	}}
	actual := c.runTuning(t, 24, 1)
	if actual.Low != 9 || actual.High != 17 || actual.SequentialSize != 10 || actual.ForkingSize != 11 {
		t.Errorf("range %d to %d, crossover between %d and %d", actual.Low, actual.High, actual.SequentialSize, actual.ForkingSize)
	}
}

func TestTuneRejectsAFastOutlier(t *testing.T) {
	c := formulaSampler{size: 1 << 22, pools: []int{1, 4}, speedup: computeSumSpeedup, outlierThreshold: 100}
	if actual := c.runTuning(t, 100, 10_000, 1_000_000); c.computeLoss(actual.Recommended.Threshold) > 0.05 {
		t.Errorf("threshold %d loses %.3f", actual.Recommended.Threshold, c.computeLoss(actual.Recommended.Threshold))
	}
}

func TestTuneAvoidsTheEdgeWhenLossesAreWithinTheNoise(t *testing.T) {
	var results []*Result
	for i, s := range []float64{1.2, 1.95, 1.96, 1.97, 1.96, 2, 1} {
		results = append(results, &Result{Cell: model.NewWorkloadCell("", 0, "", "", i+1, "", 0), Speedup: Estimate{s, s / 1.04, s * 1.04}})
	}
	if s := new(Tuning).newSweep(results); s[s.selectIndex()].Threshold != 4 {
		t.Errorf("threshold %d is chosen from the plateau 2 to 6", s[s.selectIndex()].Threshold)
	}
}

func TestTuneCompromisesBetweenPools(t *testing.T) {
	c := formulaSampler{size: 20, pools: []int{2, 8}, speedup: func(_, threshold, workers int) float64 {
		return 2 - 0.1*math.Abs(float64(threshold-2*workers)) // peaks at 4 and 16
	}}
	actual := c.runTuning(t, 4, 16)
	if actual.Recommended.Threshold != 10 || actual.Low != 10 || actual.High != 10 || actual.Recommended.Loss <= TuneTolerance {
		t.Errorf("threshold %d in %d to %d, with loss %.3f", actual.Recommended.Threshold, actual.Low, actual.High, actual.Recommended.Loss)
	}
}

func TestTuneSaysWhenForkingNeverGains(t *testing.T) {
	actual := formulaSampler{size: 500, pools: []int{1, 2}, speedup: computeSumSpeedup}.runTuning(t, 10)
	if actual.Recommended.Threshold != 500 || actual.SequentialSize != 500 || actual.ForkingSize != 0 {
		t.Errorf("threshold %d, crossover between %d and %d", actual.Recommended.Threshold, actual.SequentialSize, actual.ForkingSize)
	}
}

func TestTuneSkipsARejectedSizeButNotAFailure(t *testing.T) {
	c := formulaSampler{size: 1 << 22, pools: []int{16}, speedup: computeSumSpeedup}
	c.sizeErr = func(size int) error {
		if size == 2048 {
			return ErrSizeRejected
		}
		return nil
	}
	if actual := c.runTuning(t, 1000); actual.SequentialSize != 1024 || actual.ForkingSize != 4096 {
		t.Errorf("the crossover is between %d and %d", actual.SequentialSize, actual.ForkingSize)
	}
	checkErr := errors.New("wrong answer")
	c.sizeErr = func(int) error { return checkErr }
	if _, err := TuneThreshold(c, c.size, []int{1000}); err != checkErr {
		t.Errorf("Tune() = %v", err)
	}
}

func TestTuneStopsSearchingWhenTheBudgetIsSpent(t *testing.T) {
	actual := formulaSampler{size: 1 << 22, pools: []int{4}, speedup: computeSumSpeedup, usedBudget: 0.9}.runTuning(t, 10, 100)
	if !actual.IsTruncated || actual.TriedCount != 2 || actual.Recommended.Threshold != 100 {
		t.Errorf("cut short: %v, after %d thresholds, at %d", actual.IsTruncated, actual.TriedCount, actual.Recommended.Threshold)
	}
}

// A stalledSampler is a formulaSampler on whose last pool one threshold meets a stall during the search.
type stalledSampler struct {
	formulaSampler
	threshold int
}

func (s stalledSampler) ScreenThresholds(thresholds []int) ([]*Result, error) {
	results, err := s.formulaSampler.ScreenThresholds(thresholds)
	for _, r := range results {
		if r.GetThreshold() == s.threshold && r.WorkerCount == s.pools[len(s.pools)-1] {
			r.Speedup = newPointEstimate(r.Speedup.Value / 2)
		}
	}
	return results, err
}

func TestTuneKeepsANarrowPeakThatOneStallHid(t *testing.T) {
	const peak = 50
	c := formulaSampler{size: 500_000, pools: []int{1, 2}, speedup: func(size, threshold, workers int) float64 {
		switch {
		case threshold == peak:
			return 1.25 * float64(workers)
		case threshold >= size || threshold < 500:
			return 0.9
		}
		return float64(workers)
	}}
	tuning, err := TuneThreshold(stalledSampler{c, peak}, c.size, []int{500_000, 50_000, 5_000, 500, peak})
	if err != nil || tuning.Recommended.Threshold != peak {
		t.Errorf("chose %d, with %v", tuning.Recommended.Threshold, err)
	}
}
