package workloads

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/mergesort"
)

// newMergeSortWorkload is a stable merge sort with one scratch buffer and a parallel merge.
func newMergeSortWorkload() Workload {
	return Workload{
		Name:       "mergesort",
		Sizes:      []int{20_000_000, 2_000, 20_000, 200_000, 2_000_000},
		MaxSize:    maxArraySize,
		Thresholds: []int{1_000_000, 10_000, 100},
		Inputs:     arrayInputs,
		New: func(size int, input string, seed uint64) (Instance, error) {
			data, err := newSortInput(size, input, seed)
			if err != nil {
				return nil, err
			}
			return &mergeSort{data, make([]int32, size)}, nil
		},
	}
}

type mergeSort struct {
	sortInput
	scratch []int32
}

// Reset also clears the scratch buffer: the sorted runs from the previous
// iteration would hide a task that never ran.
func (s *mergeSort) Reset() {
	s.sortInput.Reset()
	clear(s.scratch)
}

func (s *mergeSort) Sequential() { mergesort.Sequential(s.values, s.scratch) }

func (s *mergeSort) Parallel(w *forkjoin.Worker, threshold int) {
	mergesort.Parallel(w, s.values, s.scratch, threshold)
}
