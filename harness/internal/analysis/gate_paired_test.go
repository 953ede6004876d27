package analysis

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/model"
)

var fivePercent = Tolerance{model.TimeUnit: 0.05}

func newSequentialTest(cellCount, layoutCount int) *SequentialTest {
	return &SequentialTest{Tolerance: fivePercent, CellWeight: 1 / float64(cellCount), LayoutCount: layoutCount}
}

func newPairBatch(baseSeconds, headSeconds float64) model.Batch {
	return model.Batch{Samples: []model.Sample{{Seconds: baseSeconds}, {Seconds: headSeconds}}}
}

// The first analysis has a fifth of alpha. The quantiles are from a table of
// Student's t with 5 degrees of freedom, one-sided at 1% and 0.1%.
func TestOnlyTheLowerBoundIsCorrectedForTheCellCount(t *testing.T) {
	test := newSequentialTest(10, 1)
	for round := range 6 {
		test.AddBatch(newPairBatch(1, 1.01+0.02*float64(round%2)))
	}
	standardError := 0.01 / 1.02 / math.Sqrt(5)
	expected, actual := Ratio{1.02, 1.02 * math.Exp(-5.893*standardError), 1.02 * math.Exp(3.365*standardError)}, test.GetChange().Ratio
	if !(math.Abs(actual.Value-expected.Value)+math.Abs(actual.Lo-expected.Lo)+math.Abs(actual.Hi-expected.Hi) < 1e-4) {
		t.Errorf("ratio %v, expected %v", actual, expected)
	}
}

func TestCellWeightsSumToOneAndFavorTheFirstRank(t *testing.T) {
	for _, cellCount := range []int{1, 2, 500} {
		sum := 0.0
		for index := range cellCount {
			sum += GetCellWeight(index+1, cellCount)
		}
		if firstWeight := GetCellWeight(1, cellCount); math.Abs(sum-1) > 1e-9 || firstWeight < 0.25 {
			t.Errorf("%d cells: the weights sum to %v, and the first is %v", cellCount, sum, firstWeight)
		}
	}
}

func TestPairingCancelsDrift(t *testing.T) {
	test := newSequentialTest(1, 1)
	for _, slowdown := range []float64{1, 2, 1, 3, 1.5, 1} {
		test.AddBatch(newPairBatch(slowdown, 1.1*slowdown))
	}
	if change := test.GetChange(); change.Verdict != Regression {
		t.Errorf("%+v, expected a regression", change)
	}
}

func TestRepeatingALayoutAddsNoObservation(t *testing.T) {
	test := newSequentialTest(1, 3)
	for round := range 601 {
		test.AddBatch(newPairBatch(1, []float64{0.98, 1, 1.02}[round%3]))
	}
	if change := test.GetChange(); change.Verdict != Inconclusive || !strings.Contains(change.Note, "layout") || math.Abs(change.Ratio.Value-1) > 1e-9 {
		t.Errorf("%+v, expected an inconclusive ratio of 1 with a note on layouts", change)
	}
}

func TestVerdictNeedsSixCheckedRoundsAndIsFinal(t *testing.T) {
	checked, unchecked := newSequentialTest(1, 1), newSequentialTest(1, 1)
	for round := range MinRoundCount {
		if checked.IsDecided() || checked.GetChange().Verdict != Inconclusive {
			t.Fatalf("decided after %d rounds", round)
		}
		batch := newPairBatch(1, 1)
		checked.AddBatch(batch)
		batch.Unchecked = round == 0
		unchecked.AddBatch(batch)
	}
	checked.AddBatch(newPairBatch(1, 9))
	if change := checked.GetChange(); change.Verdict != Pass || change.Head.SampleCount != MinRoundCount {
		t.Errorf("%+v, expected a pass on %d rounds", change, MinRoundCount)
	}
	if change := unchecked.GetChange(); change.Verdict != Inconclusive {
		t.Errorf("an unchecked batch gave %+v", change)
	}
}

func TestMinPassRoundCountFindsARareSlowProcess(t *testing.T) {
	test := newSequentialTest(1, 1)
	test.MinPassRoundCount = 12
	for round := range 1000 {
		test.AddBatch(newPairBatch(1, []float64{1, 1, 1, 1, 1, 1, 1, 1, 3}[round%9]))
	}
	if change := test.GetChange(); change.Verdict != Regression {
		t.Errorf("%+v, expected a regression", change)
	}
}

// A median or a trimmed mean would pass this HEAD.
func TestSlowRoundsCountInFull(t *testing.T) {
	test := newSequentialTest(1, 1)
	for round := range 1000 {
		test.AddBatch(newPairBatch(1, []float64{1, 1, 1, 1, 2.5}[round%5]))
	}
	if change := test.GetChange(); change.Verdict != Regression || math.Abs(change.Ratio.Value-1.3) > 0.03 {
		t.Errorf("%+v, expected a regression of 30%%", change)
	}
}

func TestNoSingleOutlierTurnsARegressionIntoAPass(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	regressionCount := 0
	for range 3000 {
		count, ratio, noise := 3+random.IntN(30), 1.055+math.Pow(random.Float64(), 3), 0.02*random.Float64()
		var sides [2][]float64
		for range count {
			sides[0], sides[1] = append(sides[0], 1+noise*random.NormFloat64()), append(sides[1], ratio*(1+noise*random.NormFloat64()))
		}
		getVerdicts := func() []Verdict {
			paired := newSequentialTest(1, 1)
			for index := range count {
				paired.AddBatch(newPairBatch(sides[0][index], sides[1][index]))
			}
			return []Verdict{paired.GetChange().Verdict, mustCompareFiles(t, newRunFile(sides[0]), newRunFile(sides[1])).GetVerdict()}
		}
		before := getVerdicts()
		if !slices.Contains(before, Regression) || slices.Contains(before, Pass) {
			continue
		}
		regressionCount++
		sides[random.IntN(2)][random.IntN(count)] *= math.Exp(45 * math.Pow(2*random.Float64()-1, 5))
		if slices.Contains(getVerdicts(), Pass) {
			t.Fatalf("a ratio of %.3f passed with the samples %v", ratio, sides)
		}
	}
	if regressionCount < 2000 {
		t.Errorf("only %d cases were regressions", regressionCount)
	}
}

func TestMetricsAreShownAndJudgedIfTheyHaveATolerance(t *testing.T) {
	for _, test := range []struct {
		unit       string
		base, head float64
		isJudged   bool
		expected   Verdict
		isShown    bool
	}{
		{"allocs/op", 0, 1, true, Regression, true},
		{"allocs/op", 1000, 1001, true, Regression, true},
		{"allocs/op", 1000, 1001, false, Pass, true},
		{"allocs/op", 0, 0.01, true, Pass, false},
		{"allocs/op", 3, 2, true, Pass, true},
		{"MB/s", 100, 90, true, Regression, true},
		{"MB/s", 90, 100, true, Pass, true},
		{"misses/op", 0.1, 0.1, true, Pass, false},
	} {
		sequential := &SequentialTest{Tolerance: Tolerance{model.TimeUnit: 0.05}, CellWeight: 1, LayoutCount: 4}
		if test.isJudged {
			sequential.Tolerance[test.unit] = 0
		}
		batch := newPairBatch(1, 1)
		batch.Samples[0].Metrics, batch.Samples[1].Metrics = map[string]float64{test.unit: test.base}, map[string]float64{test.unit: test.head}
		for range MinRoundCount {
			sequential.AddBatch(batch)
		}
		if change := sequential.GetChange(); change.Verdict != test.expected || (len(change.Metrics) == 1) != test.isShown {
			t.Errorf("%+v gave %+v", test, change)
		}
	}
}

// A gateSimulation compares cells that all have the same true ratio.
type gateSimulation struct {
	cellCount, layoutCount, maxRoundCount int
	ratio                                 float64
	drawLayoutBias, drawNoise             func(*rand.Rand) float64
}

func (s gateSimulation) countVerdicts(comparisonCount int) map[Verdict]int {
	random, counts := rand.New(rand.NewPCG(1, 2)), map[Verdict]int{}
	for range comparisonCount {
		var comparison Comparison
		for index := range s.cellCount {
			test, biases := newSequentialTest(s.cellCount, s.layoutCount), make([]float64, s.layoutCount)
			test.CellWeight = GetCellWeight(index+1, s.cellCount)
			for layout := range biases {
				biases[layout] = s.drawLayoutBias(random)
			}
			for round := 0; round < s.maxRoundCount && !test.IsDecided(); round++ {
				test.AddBatch(newPairBatch(1, s.ratio*(1+biases[round%s.layoutCount]+s.drawNoise(random))))
			}
			comparison.Changes = append(comparison.Changes, test.GetChange())
		}
		counts[comparison.GetVerdict()]++
	}
	return counts
}

func newNormalNoise(deviation float64) func(*rand.Rand) float64 {
	return func(random *rand.Rand) float64 { return deviation * random.NormFloat64() }
}

// drawSpikeNoise slows either side of one round in ten by a third.
func drawSpikeNoise(random *rand.Rand) float64 {
	return 0.005*random.NormFloat64() + [20]float64{0.3, -0.3}[random.IntN(20)]
}

// drawAlignmentBias models a loop that is 10% slower in half of each side's layouts.
func drawAlignmentBias(random *rand.Rand) float64 {
	return 0.1 * float64(random.IntN(2)-random.IntN(2))
}

// A true ratio at the tolerance is the worst case: the test has as many interim
// analyses as it can, and either verdict is an error.
func TestErrorRatesHoldUnderOptionalStopping(t *testing.T) {
	const comparisonCount = 400
	for name, simulation := range map[string]gateSimulation{
		"one cell":     {1, 1, 128, 1.05, newNormalNoise(0), newNormalNoise(0.02)},
		"twenty cells": {20, 1, 16, 1.05, newNormalNoise(0), newNormalNoise(0.02)},
		"spikes":       {4, 1, 32, 1.05, newNormalNoise(0), drawSpikeNoise},
		"few layouts":  {4, 4, 32, 1.05, newNormalNoise(0.04), newNormalNoise(0.005)},
		"alignment":    {4, 32, 32, 1.05, drawAlignmentBias, newNormalNoise(0.005)},
	} {
		if counts := simulation.countVerdicts(comparisonCount); max(counts[Regression], counts[Pass]) > familyWiseAlpha*comparisonCount {
			t.Errorf("%s: verdicts %v in %d comparisons", name, counts, comparisonCount)
		}
	}
}

func TestClearCasesAreDecided(t *testing.T) {
	for ratio, expected := range map[float64]Verdict{0.7: Pass, 1: Pass, 1.1: Regression} {
		if counts := (gateSimulation{4, 32, 128, ratio, newNormalNoise(0.01), newNormalNoise(0.04)}).countVerdicts(40); counts[expected] != 40 {
			t.Errorf("ratio %v: verdicts %v, expected 40 of %v", ratio, counts, expected)
		}
	}
}
