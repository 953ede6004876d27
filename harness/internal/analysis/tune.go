package analysis

import (
	"errors"
	"slices"
	"strconv"
)

// A Tuning is the recommendation for one parameter of one benchmark.
type Tuning struct {
	Sweep                 // the finalists, on samples that had no part in selecting them
	Recommended Candidate // has the smallest loss
	Low, High   int       // the range of thresholds within the tolerance, or else Recommended's
	TriedCount  int       // of values
	IsTruncated bool      // the budget ended the search early
	// HasNoEffect is set if no value that was tried is measurably slower than another.
	HasNoEffect bool

	// Parameter and Values are set for a go test benchmark. Each threshold is then an index of Values.
	Parameter string
	Values    []string
	Baseline  string // what the speedups are relative to

	// On the largest pool, forking gained no more than the tolerance at the first
	// size, and more at the second. Either is 0 if no such size was found.
	SequentialSize, ForkingSize int
}

// GetName returns the name of the tuned go test benchmark, without Parameter.
func (t Tuning) GetName() string {
	cell := t.Recommended.Results[0].Cell
	cell.Parameters = cell.Parameters.Set(t.Parameter, "")
	return "Benchmark" + cell.GetName()
}

// GetValue returns the parameter's value in c.
func (t Tuning) GetValue(c Candidate) string {
	if t.Values != nil {
		return t.Values[c.Threshold]
	}
	return strconv.Itoa(c.Threshold)
}

// ExceedsBaseline reports whether a speedup of results is above 1 by more than the tolerance.
func ExceedsBaseline(results []*Result) bool {
	return FindBestResult(results).Speedup.Value > 1+TuneTolerance
}

// ErrSizeRejected is what a [SizeSampler] returns for a size that the workload does not accept.
var ErrSizeRejected = errors.New("the workload rejects the size")

// A TuneSampler measures thresholds on every pool. It returns their results
// without the references, and with the pools always in the same order.
type TuneSampler interface {
	// ScreenThresholds takes a few quick samples.
	ScreenThresholds(thresholds []int) ([]*Result, error)
	// ConfirmThresholds takes many fresh samples.
	ConfirmThresholds(thresholds []int) ([]*Result, error)
	// GetUsedBudget returns the share of the budget that has elapsed, or 0 without a budget.
	GetUsedBudget() float64
}

// A SizeSampler also measures smaller problems.
type SizeSampler interface {
	TuneSampler
	// ScreenSize takes a few quick samples on the largest pool.
	ScreenSize(size int, thresholds []int) ([]*Result, error)
}

// TuneThreshold searches the thresholds of a workload, starting from the given ones.
func TuneThreshold(sampler SizeSampler, size int, thresholds []int) (Tuning, error) {
	const maxStepCount, searchBudgetShare = 12, 0.25
	var t Tuning
	var screened []*Result
	var sweep Sweep
	for step := 0; len(thresholds) > 0 && step < maxStepCount; step++ {
		if t.IsTruncated = step > 0 && sampler.GetUsedBudget() > searchBudgetShare; t.IsTruncated {
			break
		}
		results, err := sampler.ScreenThresholds(thresholds)
		if err != nil {
			return Tuning{}, err
		}
		screened = append(screened, results...)
		sweep = t.newSweep(screened)
		thresholds = sweep.listNextThresholds(size)
	}
	t.TriedCount = len(sweep)
	if err := t.findCrossover(sampler, size, sweep[sweep.selectIndex()].Threshold); err != nil {
		return Tuning{}, err
	}
	if err := t.confirmFinalists(sampler, sweep.listFinalists(), sweep); err != nil {
		return Tuning{}, err
	}
	if !slices.ContainsFunc(t.Sweep, func(c Candidate) bool { return ExceedsBaseline(c.Results) }) {
		t.SequentialSize, t.ForkingSize = size, 0
	} else if t.ForkingSize == 0 {
		t.ForkingSize = size
	}
	return t, nil
}

// TuneParameter compares the sub-benchmarks whose parameter has one of values.
// The sampler's thresholds are indices of values.
func TuneParameter(sampler TuneSampler, parameter string, values []string) (Tuning, error) {
	const maxFinalistCount = 6
	t := Tuning{Parameter: parameter, Values: values, TriedCount: len(values)}
	var finalists []int
	for index := range values {
		finalists = append(finalists, index)
	}
	var screened Sweep
	if len(values) > maxFinalistCount {
		results, err := sampler.ScreenThresholds(finalists)
		if err != nil {
			return Tuning{}, err
		}
		screened, finalists = t.newSweep(results), nil
		for _, c := range slices.SortedStableFunc(slices.Values(screened), compareLosses)[:maxFinalistCount] {
			finalists = append(finalists, c.Threshold)
		}
	}
	err := t.confirmFinalists(sampler, finalists, screened)
	return t, err
}

func (t *Tuning) confirmFinalists(sampler TuneSampler, finalists []int, screened Sweep) error {
	results, err := sampler.ConfirmThresholds(finalists)
	if err != nil {
		return err
	}
	t.Sweep = t.newSweep(results)
	t.HasNoEffect = t.TriedCount > 1 && !t.Sweep.hasMeasurableDifference()
	if t.HasNoEffect && len(screened) > 0 {
		if err := t.checkWorstValue(sampler, results, screened); err != nil {
			return err
		}
	}
	first, last := t.findGoodRange()
	t.Recommended = t.Sweep[t.selectIndex()]
	if t.HasNoEffect {
		first, last = 0, len(t.Sweep)-1
		t.Recommended = t.Sweep[last/2]
	}
	t.Low, t.High = t.Sweep[first].Threshold, t.Sweep[last].Threshold
	return nil
}

// checkWorstValue clears HasNoEffect if the equal finalists, whose results are
// given, are a plateau: the worst value of the search is then slower than they are.
func (t *Tuning) checkWorstValue(sampler TuneSampler, results []*Result, screened Sweep) (err error) {
	const maxUsedBudget = 0.8
	worst := slices.MaxFunc(screened, compareLosses)
	isWorst := func(c Candidate) bool { return c.Threshold == worst.Threshold }
	if slices.ContainsFunc(t.Sweep, isWorst) {
		return nil
	}
	if sampler.GetUsedBudget() < maxUsedBudget {
		if worst.Loss > maxNoiseLoss { // a screening costs much less than a confirmation
			repeated, err := sampler.ScreenThresholds([]int{t.Sweep[0].Threshold, worst.Threshold})
			if err != nil || slices.ContainsFunc(t.newSweep(repeated), func(c Candidate) bool { return isWorst(c) && c.Loss > maxNoiseLoss }) {
				t.HasNoEffect = false
				return err
			}
		}
		if worst.Results, err = sampler.ConfirmThresholds([]int{worst.Threshold}); err != nil {
			return err
		}
	}
	extended := t.newSweep(slices.Concat(results, worst.Results))
	if t.HasNoEffect = !extended.hasMeasurableDifference(); t.HasNoEffect {
		t.Sweep = extended
	}
	return nil
}

// findCrossover bisects the sizes below size for the one at which forking starts to gain.
func (t *Tuning) findCrossover(sampler SizeSampler, size, threshold int) error {
	const crossoverBudgetShare = 0.35
	// Halving keeps a power of two one, as some workloads require.
	var sizes []int
	for smaller := size; smaller > 2; {
		if selectScale(size) == linearScale {
			smaller--
		} else {
			smaller /= 2
		}
		sizes = append(sizes, smaller)
	}
	sizes = slices.DeleteFunc(sizes, func(smaller int) bool { return smaller < 2 })
	for len(sizes) > 0 {
		if sampler.GetUsedBudget() > crossoverBudgetShare {
			t.IsTruncated = true
			break
		}
		middle := len(sizes) / 2
		smaller := sizes[middle]
		// A small problem may be below the tuned threshold, so two coarse ones are measured too.
		thresholds := []int{min(threshold, smaller-1), selectScale(size).addSteps(smaller, -3, smaller), smaller - 1}
		slices.Sort(thresholds)
		results, err := sampler.ScreenSize(smaller, slices.Compact(thresholds))
		switch {
		case errors.Is(err, ErrSizeRejected):
			sizes = slices.Delete(sizes, middle, middle+1)
		case err != nil:
			return err
		case ExceedsBaseline(results):
			t.ForkingSize, sizes = smaller, sizes[middle+1:]
		default:
			t.SequentialSize, sizes = smaller, sizes[:middle]
		}
	}
	return nil
}
