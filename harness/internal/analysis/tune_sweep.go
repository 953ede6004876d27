package analysis

import (
	"cmp"
	"math"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// TuneTolerance is the loss up to which a threshold counts as good.
const TuneTolerance = 0.05

// A Candidate is one threshold, measured on every pool.
type Candidate struct {
	Threshold int
	Results   []*Result // one for each pool, in the same order in every Candidate

	// Loss is the largest share of a pool's best speedup that the threshold loses.
	Loss       float64
	isExcluded bool // on some pool, its whole interval is beyond the tolerance
}

func compareLosses(a, b Candidate) int { return cmp.Compare(a.Loss, b.Loss) }

// A Sweep is candidates in ascending order of threshold.
type Sweep []Candidate

func (t *Tuning) newSweep(results []*Result) Sweep {
	getThreshold := func(r *Result) int {
		if t.Values != nil {
			return slices.Index(t.Values, r.Parameters.Get(t.Parameter))
		}
		return r.GetThreshold()
	}
	var s Sweep
	for _, group := range model.GroupBy(results, getThreshold) {
		s = append(s, Candidate{Threshold: getThreshold(group[0]), Results: group})
	}
	slices.SortFunc(s, func(a, b Candidate) int { return cmp.Compare(a.Threshold, b.Threshold) })
	for pool := range s[0].Results {
		best := s.GetBestResult(pool).Speedup.Value
		for i := range s {
			speedup := s[i].Results[pool].Speedup
			s[i].Loss = max(s[i].Loss, 1-speedup.Value/best)
			s[i].isExcluded = s[i].isExcluded || speedup.Hi < best*(1-TuneTolerance)
		}
	}
	return s
}

// maxNoiseLoss is a loss that noise does not produce repeatedly.
const maxNoiseLoss = 0.3

// hasMeasurableDifference reports whether, on some pool, the intervals of two
// candidates are apart by more than half the tolerance, or however wide they are,
// the values by maxNoiseLoss. Without intervals, twice the tolerance is enough.
func (s Sweep) hasMeasurableDifference() bool {
	for pool := range s[0].Results {
		best := s.GetBestResult(pool).Speedup
		for _, c := range s {
			speedup, maxLoss := c.Results[pool].Speedup, maxNoiseLoss
			if !best.HasInterval() || !speedup.HasInterval() {
				maxLoss = 2 * TuneTolerance
			}
			if speedup.Hi < best.Lo*(1-TuneTolerance/2) || speedup.Value < best.Value*(1-maxLoss) {
				return true
			}
		}
	}
	return false
}

// GetBestResult returns the result with the highest speedup on a pool.
func (s Sweep) GetBestResult(pool int) *Result {
	return slices.MaxFunc(s, func(a, b Candidate) int {
		return cmp.Compare(a.Results[pool].Speedup.Value, b.Results[pool].Speedup.Value)
	}).Results[pool]
}

// selectIndex returns the index of the candidate with the smallest loss. Of losses
// that the samples cannot tell apart, it takes the one nearest the middle of the
// good candidates, which is furthest from the slopes on both sides.
func (s Sweep) selectIndex() int {
	const minTie, maxTie = 0.01, 0.03
	best := slices.MinFunc(s, compareLosses)
	tie := minTie
	for _, r := range best.Results {
		if r.Speedup.HasInterval() {
			tie = min(max(tie, r.Speedup.Hi/r.Speedup.Value-1), maxTie)
		}
	}
	var good, tied []int
	for i, c := range s {
		if c.Loss <= max(TuneTolerance, best.Loss) {
			good = append(good, i)
			if c.Loss <= best.Loss+tie {
				tied = append(tied, i)
			}
		}
	}
	middle := float64(good[0]+good[len(good)-1]) / 2
	return slices.MinFunc(tied, func(a, b int) int {
		return cmp.Or(cmp.Compare(math.Abs(float64(a)-middle), math.Abs(float64(b)-middle)), compareLosses(s[a], s[b]))
	})
}

// findGoodRange returns the indices of the outermost good candidates around the
// selected one. It passes over a candidate that only noise may have made bad.
func (s Sweep) findGoodRange() (first, last int) {
	selected := s.selectIndex()
	findOutermost := func(step int) int {
		good := selected
		for i := selected + step; i >= 0 && i < len(s) && !s[i].isExcluded; i += step {
			if s[i].Loss <= TuneTolerance {
				good = i
			}
		}
		return good
	}
	return findOutermost(-1), findOutermost(+1)
}

// IsOpenEnded reports whether the good range may be wider than the samples show:
// at one of its ends is neither a threshold that is ruled out, nor 1, nor the size.
func (s Sweep) IsOpenEnded() bool {
	first, last := s.findGoodRange()
	closedBelow := s[first].Threshold == 1 || first > 0 && s[first-1].isExcluded
	closedAbove := s[last].Threshold >= s[last].Results[0].GetSize() || last+1 < len(s) && s[last+1].isExcluded
	return !closedBelow || !closedAbove
}

// A scale says how far apart two sizes or thresholds are, in steps that each
// about double the work.
type scale int

const (
	logarithmicScale scale = iota
	linearScale
)

// selectScale takes a problem with a small size for one whose work is exponential
// in it, as with a depth or a number of queens. If it is not, the search is only
// finer than it need be.
func selectScale(size int) scale {
	if size <= 100 {
		return linearScale
	}
	return logarithmicScale
}

func (s scale) countSteps(from, to int) float64 {
	if s == linearScale {
		return float64(to - from)
	}
	return math.Log2(float64(to) / float64(from))
}

// addSteps returns a round number that is about some steps from n, within [1, limit].
func (s scale) addSteps(n int, steps float64, limit int) int {
	moved := float64(n) + steps
	if s == logarithmicScale {
		moved = float64(n) * math.Exp2(steps)
		secondDigit := math.Pow10(int(math.Log10(moved)) - 1)
		moved = math.Round(moved/secondDigit) * secondDigit
	}
	if moved >= float64(limit) {
		return limit
	}
	return max(1, int(math.Round(moved)))
}

// listNextThresholds returns the thresholds to try next: beyond an end of the sweep that the
// good range reaches, and in the gaps in and around that range.
func (s Sweep) listNextThresholds(size int) []int {
	scale := selectScale(size)
	first, last := s.findGoodRange()
	var next []int
	for _, steps := range []float64{2, 5} {
		if first == 0 {
			next = append(next, scale.addSteps(s[first].Threshold, -steps, size))
		}
		if last == len(s)-1 && s[last].Threshold < size {
			next = append(next, scale.addSteps(s[last].Threshold, steps, size))
		}
	}
	for i := max(first-1, 0); i <= last && i+1 < len(s); i++ {
		maxGap := 1.2 // at the edges, which are reported
		if i >= first && i < last {
			maxGap = 5
		}
		if gap := scale.countSteps(s[i].Threshold, min(s[i+1].Threshold, size)); gap > maxGap {
			next = append(next, scale.addSteps(s[i].Threshold, gap/2, size))
		}
	}
	slices.Sort(next)
	return slices.DeleteFunc(slices.Compact(next), func(threshold int) bool {
		return slices.ContainsFunc(s, func(c Candidate) bool { return c.Threshold == threshold })
	})
}

// listFinalists returns the thresholds worth fresh samples: the selected one,
// the ends of the good range and a value adjacent to each. The next smallest losses are
// among them wherever they lie, because one fast outlier can move the whole range.
// So is each pool's best, to which a slow outlier on another pool may have given a
// large loss. Each finalist costs a pilot on every pool.
func (s Sweep) listFinalists() []int {
	const topCount = 2
	first, last := s.findGoodRange()
	thresholds := []int{s[max(first-1, 0)].Threshold, s[s.selectIndex()].Threshold, s[min(last+1, len(s)-1)].Threshold}
	thresholds = append(thresholds, s[first].Threshold, s[last].Threshold)
	ranked := slices.SortedStableFunc(slices.Values(s), compareLosses)
	for _, c := range ranked[:min(topCount, len(s))] {
		thresholds = append(thresholds, c.Threshold)
	}
	for pool := range s[0].Results {
		thresholds = append(thresholds, s.GetBestResult(pool).GetThreshold())
	}
	slices.Sort(thresholds)
	return slices.Compact(thresholds)
}
