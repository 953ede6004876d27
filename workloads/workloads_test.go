package workloads

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// listSmallSizes returns sizes that are quick to solve, and include the smallest and an odd one.
func listSmallSizes(w Workload) []int {
	if w.MaxSize == maxArraySize {
		return []int{1, 2, 9, 1001}
	}
	return []int{1, 2, 9}
}

func mustNew(t *testing.T, w Workload, size int, input string) Instance {
	t.Helper()
	if input == "" && len(w.Inputs) > 0 {
		input = w.Inputs[0]
	}
	instance, err := w.New(size, input, 7)
	if err != nil {
		t.Fatal(err)
	}
	return instance
}

func solveParallel(t *testing.T, ctx context.Context, pool *forkjoin.Pool, instance Instance, threshold int) {
	t.Helper()
	instance.Reset()
	_, err := forkjoin.Invoke(ctx, pool, func(w *forkjoin.Worker, threshold int) struct{} {
		instance.Parallel(w, threshold)
		return struct{}{}
	}, threshold)
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryResultPassesCheck(t *testing.T) {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 3})
	defer pool.Close()
	for _, w := range All() {
		for _, input := range append([]string{""}, w.Inputs...) {
			for _, size := range listSmallSizes(w) {
				instance := mustNew(t, w, size, input)
				instance.Reset()
				instance.Sequential()
				if err := instance.Check(); err != nil {
					t.Errorf("%s of %d %s, sequential: %v", w.Name, size, input, err)
				}
				for _, threshold := range []int{1, 2, 5, size, 1 << 30} {
					solveParallel(t, t.Context(), pool, instance, threshold)
					if err := instance.Check(); err != nil {
						t.Errorf("%s of %d %s, threshold %d: %v", w.Name, size, input, threshold, err)
					}
				}
			}
		}
	}
}

func TestResetClearsTheResult(t *testing.T) {
	for _, w := range All() {
		instance := mustNew(t, w, 9, "")
		instance.Reset()
		instance.Sequential()
		instance.Reset()
		if instance.Check() == nil {
			t.Errorf("%s passes its check without a run", w.Name)
		}
	}
}

// forkCounter runs every fork at once and counts them.
type forkCounter struct{ forkCount int }

func (c *forkCounter) NewGroup() schedulerhook.Group { return c }
func (c *forkCounter) Block(wait func())             { wait() }
func (c *forkCounter) Fork(task func())              { c.forkCount++; task() }
func (c *forkCounter) Join()                         {}

func TestForkingStopsAtTheThreshold(t *testing.T) {
	for _, w := range All() {
		if len(w.Thresholds) < 2 {
			continue // it chooses its own
		}
		size := slices.Max(listSmallSizes(w))
		countForks := func(threshold int) int {
			var counter forkCounter
			solveParallel(t, schedulerhook.With(t.Context(), schedulerhook.Options{Scheduler: &counter}), nil, mustNew(t, w, size, ""), threshold)
			return counter.forkCount
		}
		if atThreshold, belowThreshold := countForks(size), countForks(size-1); atThreshold != 0 || belowThreshold == 0 {
			t.Errorf("%s of %d forks %d times at threshold %[2]d and %[4]d times just below", w.Name, size, atThreshold, belowThreshold)
		}
	}
}

func TestFibonacciExpectsTheValueAtMaxSize(t *testing.T) {
	w := newFibonacciWorkload()
	if actual := mustNew(t, w, w.MaxSize, "").(*fibonacci).expected; actual != 7540113804746346429 {
		t.Errorf("F(92) = %d", actual)
	}
}

func TestSelectMaxDetectsASkippedElement(t *testing.T) {
	s := mustNew(t, newSelectMaxWorkload(), 20, "").(*selectMax)
	for range 500 {
		s.Reset()
		s.actual = int64(max(findMax(s.values[:10]), findMax(s.values[11:])))
		if s.Check() != nil {
			return
		}
	}
	t.Error("a right half that starts one element late was never detected")
}

func TestFindMaxReadsEveryIndex(t *testing.T) {
	for length := 1; length <= 33; length++ {
		for maxIndex := range length {
			values := slices.Repeat([]int32{-9}, length)
			values[maxIndex] = -1
			if actual := findMax(values); actual != -1 {
				t.Errorf("length %d, maximum at index %d: findMax = %d, expected -1", length, maxIndex, actual)
			}
		}
	}
}

// BenchmarkFindMaxByLeafLength scans one array in leaves, without forks. No leaf
// length may be faster than the whole array, which is the baseline.
func BenchmarkFindMaxByLeafLength(b *testing.B) {
	values, _ := newArray(500_000, "uniform", 1)
	for _, leafLength := range []int{500_000, 31_250, 3_906, 488, 122, 31} {
		b.Run(fmt.Sprint("length=", leafLength), func(b *testing.B) {
			for b.Loop() {
				for start := 0; start < len(values); start += leafLength {
					findMax(values[start:min(start+leafLength, len(values))])
				}
			}
		})
	}
}

func TestSortCheckNeedsAPermutation(t *testing.T) {
	p, err := newSortInput(100, "uniform", 1)
	if err != nil {
		t.Fatal(err)
	}
	p.Reset()
	slices.Sort(p.values)
	p.values[40]-- // order and sum are both kept
	p.values[60]++
	if err := p.Check(); err == nil || !strings.Contains(err.Error(), "permutation") {
		t.Errorf("Check() = %v", err)
	}
}

func TestMatmulDetectsEveryWrongElement(t *testing.T) {
	m := mustNew(t, newMatmulWorkload(), 5, "").(*matmul)
	for i := range m.product {
		m.Sequential()
		m.product[i] ^= -1 << 31
		if m.Check() == nil {
			t.Errorf("element %d is wrong, but the check passes", i)
		}
	}
}

func TestUnbalancedTreeIsSkewed(t *testing.T) {
	skewedCount := 0
	for seed := range uint64(1000) {
		_, left, right := subtree{mixBits(seed), 16_000}.splitAtRoot()
		if min(left.nodeCount, right.nodeCount) < 1000 {
			skewedCount++
		}
	}
	if skewedCount < 450 || skewedCount > 580 {
		t.Errorf("%d of 1000 roots give a child under a sixteenth, expected about half", skewedCount)
	}
}

func TestInputDistributions(t *testing.T) {
	const size = 10_000
	sortCopy := func(v []int32) []int32 { return slices.Sorted(slices.Values(v)) }
	checksByInput := map[string]func([]int32) bool{
		"uniform":      func(v []int32) bool { return !slices.IsSorted(v) && sortCopy(v)[size/2]/1e7 >= 4 },
		"sorted":       slices.IsSorted[[]int32],
		"reversed":     func(v []int32) bool { slices.Reverse(v); return slices.IsSorted(v) },
		"few-distinct": func(v []int32) bool { return len(slices.Compact(sortCopy(v))) == 16 },
		"skewed":       func(v []int32) bool { return sortCopy(v)[size/2] < 10_000 },
	}
	for input, check := range checksByInput {
		values, _ := newArray(size, input, 1)
		sameSeed, _ := newArray(size, input, 1)
		otherSeed, _ := newArray(size, input, 2)
		if !slices.Equal(values, sameSeed) || slices.Equal(values, otherSeed) {
			t.Errorf("%s: the seed does not determine the values", input)
		}
		if lo, hi := slices.Min(values), slices.Max(values); lo < 0 || hi >= valueLimit || hi < valueLimit/2 {
			t.Errorf("%s: values span [%d, %d]", input, lo, hi)
		}
		if !check(values) {
			t.Errorf("%s: the values do not have the distribution", input)
		}
	}
	if _, err := newArray(size, "zigzag", 1); err == nil {
		t.Error("an unknown input is accepted")
	}
}
