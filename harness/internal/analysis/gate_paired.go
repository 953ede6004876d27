package analysis

import (
	"math"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// MinRoundCount is the number of rounds at a cell's first interim analysis. It
// is also what benchstat needs for an interval from the saved samples.
const MinRoundCount = 6

// getNextInterimAnalysis returns the first scheduled round count (6, 8, 12, 16,
// 24, 32, ...) that is at least roundCount, and its share of alpha. The shares
// 4/(4·5), 4/(5·6), ... sum to 1, so alpha holds wherever the test stops.
func getNextInterimAnalysis(roundCount int) (scheduledCount int, alphaShare float64) {
	for index := 0; ; index++ {
		scheduledCount = [2]int{MinRoundCount, 8}[index%2] << (index / 2)
		if scheduledCount >= roundCount {
			return scheduledCount, 4 / float64((index+4)*(index+5))
		}
	}
}

// A SequentialTest judges one cell from paired samples as they arrive.
//
// With one layout, the independent observations are rounds, and the verdict is
// about those two executables. With several, they are layouts: a layout's bias
// repeats in every process that runs it, so a further round of the same layout
// refines an observation and does not add one.
type SequentialTest struct {
	Cell              model.Cell
	Tolerance         Tolerance
	CellWeight        float64 // its share of the risk of a false regression; fixed before the first round
	LayoutCount       int     // 1, or at least MinLayoutCount; rounds rotate through them
	MinPassRoundCount int     // an earlier pass does not end the test

	base, head  []model.Sample
	isUnchecked bool
	isDecided   bool
}

// GetCellWeight returns the weight of the cell that is measured as number rank,
// from 1, of cellCount. Half of the risk goes to the first ranks, so the likeliest
// regression needs few rounds however many cells there are.
func GetCellWeight(rank, cellCount int) float64 {
	k, n := float64(rank), float64(cellCount)
	return (1/n + (n+1)/(n*k*(k+1))) / 2
}

// MinLayoutCount is the fewest layouts whose spread can bound a ratio.
const MinLayoutCount = minObservationCount

// AddBatch takes the next round: BASE's sample, then HEAD's.
func (s *SequentialTest) AddBatch(batch model.Batch) {
	if s.isDecided {
		return
	}
	s.base, s.head = append(s.base, batch.Samples[0]), append(s.head, batch.Samples[1])
	s.isUnchecked = s.isUnchecked || batch.Unchecked
	if scheduledCount, _ := getNextInterimAnalysis(len(s.base)); scheduledCount == len(s.base) {
		verdict := s.GetChange().Verdict
		s.isDecided = verdict != Inconclusive && (verdict != Pass || len(s.base) >= s.MinPassRoundCount)
	}
}

// IsDecided reports whether a scheduled analysis has given the final verdict.
func (s *SequentialTest) IsDecided() bool { return s.isDecided }

// GetRoundCount returns the number of batches so far.
func (s *SequentialTest) GetRoundCount() int { return len(s.base) }

// GetNextAnalysisRound returns the round after which s may next be decided.
func (s *SequentialTest) GetNextAnalysisRound() int {
	scheduledCount, _ := getNextInterimAnalysis(len(s.base) + 1)
	return scheduledCount
}

// GetChange analyzes the rounds so far. Between two scheduled analyses it uses
// the alpha of the next, so its verdict is valid only if no more rounds follow.
func (s *SequentialTest) GetChange() Change {
	roundCount := len(s.base)
	_, alphaShare := getNextInterimAnalysis(roundCount)
	test := cellTest{s.averageByLayout(s.base), s.averageByLayout(s.head), true, s.Tolerance, familyWiseAlpha * alphaShare, s.CellWeight}
	change := test.computeChange(s.Cell)
	change.Base.SampleCount, change.Head.SampleCount = roundCount, roundCount
	if roundCount < MinRoundCount || s.isUnchecked {
		change.Verdict, change.Ratio.Lo, change.Ratio.Hi, change.RequiredSampleCount = Inconclusive, 0, 0, MinRoundCount
		for index := range change.Metrics {
			change.Metrics[index].Verdict = Unjudged
		}
	} else if s.LayoutCount > 1 && change.RequiredSampleCount > 0 {
		observationCount := min(roundCount, s.LayoutCount)
		change.RequiredSampleCount = int(math.Ceil(float64(change.RequiredSampleCount*roundCount) / float64(observationCount)))
	}
	if change.Verdict == Inconclusive && s.isLimitedByLayouts(test) {
		change.RequiredSampleCount = 0
		change.Note = "Its time depends on the code layout, so more rounds of the same layouts would not decide it; choose a --tolerance outside the interval."
	}
	return change
}

// averageByLayout returns the independent observations of one side.
func (s *SequentialTest) averageByLayout(samples []model.Sample) series {
	rounds := series{}
	for _, sample := range samples {
		rounds.addSample(sample)
	}
	if s.LayoutCount == 1 {
		return rounds
	}
	for unit, values := range rounds {
		means := make([]float64, min(s.LayoutCount, len(values)))
		for index, value := range values {
			layout := index % s.LayoutCount
			means[layout] += (value - means[layout]) / float64(index/s.LayoutCount+1)
		}
		rounds[unit] = means
	}
	return rounds
}

// isLimitedByLayouts reports whether the differences between two rounds of one
// layout explain less than half of the variance between layouts.
func (s *SequentialTest) isLimitedByLayouts(test cellTest) bool {
	roundCount := len(s.base)
	if s.LayoutCount == 1 || roundCount < 2*s.LayoutCount {
		return false
	}
	getLogRatio := func(index int) float64 { return math.Log(s.head[index].Seconds / s.base[index].Seconds) }
	roundVariance := 0.0
	for index := s.LayoutCount; index < roundCount; index++ {
		roundVariance += math.Pow(getLogRatio(index)-getLogRatio(index-s.LayoutCount), 2) / float64(2*(roundCount-s.LayoutCount))
	}
	standardError := test.computeDifferenceError(computeLogPseudovalues(test.base[model.TimeUnit]), computeLogPseudovalues(test.head[model.TimeUnit]))
	return roundVariance/float64(roundCount) < standardError*standardError/2
}
