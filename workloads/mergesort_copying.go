package workloads

import (
	"runtime"
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
)

// newCopyingSortWorkload is merge sort as tutorials teach it: it copies both
// halves at every level, sorts leaves with the library, merges sequentially, and
// uses the CPU count as a threshold.
func newCopyingSortWorkload() Workload {
	return Workload{
		Name:       "mergesort-copying",
		Sizes:      []int{20_000_000},
		MaxSize:    maxArraySize,
		Thresholds: []int{1_000_000, 10_000, runtime.NumCPU()},
		Inputs:     arrayInputs,
		New: func(size int, input string, seed uint64) (Instance, error) {
			data, err := newSortInput(size, input, seed)
			if err != nil {
				return nil, err
			}
			return &copyingSort{data}, nil
		},
	}
}

type copyingSort struct{ sortInput }

func (s *copyingSort) Sequential() { sortWithLibrary(s.values) }

func (s *copyingSort) Parallel(w *forkjoin.Worker, threshold int) {
	forkCopyingSort(w, sortArguments{s.values, threshold})
}

type sortArguments struct {
	values    []int32
	threshold int
}

func forkCopyingSort(w *forkjoin.Worker, p sortArguments) []int32 {
	if len(p.values) <= p.threshold {
		sortWithLibrary(p.values)
		return p.values
	}
	mid := len(p.values) / 2
	left, right := forkjoin.Join(w, forkCopyingSort,
		sortArguments{slices.Clone(p.values[:mid]), p.threshold},
		sortArguments{slices.Clone(p.values[mid:]), p.threshold})

	merged := p.values[:0]
	for len(left) > 0 && len(right) > 0 {
		if left[0] <= right[0] {
			merged, left = append(merged, left[0]), left[1:]
		} else {
			merged, right = append(merged, right[0]), right[1:]
		}
	}
	return append(append(merged, left...), right...)
}

//go:noinline
func sortWithLibrary(values []int32) { slices.Sort(values) }
