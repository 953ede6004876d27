package workloads

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/ordered"
)

// newSortWorkload compares the algorithm of par.Sort with slices.Sort. At a
// threshold of the whole size, its speedup is that of the algorithm alone.
func newSortWorkload() Workload {
	return Workload{
		Name:       "sort",
		Sizes:      []int{20_000_000, 100_000, 1_000_000},
		MaxSize:    maxArraySize,
		Thresholds: []int{20_000_000, 1_000_000, 16_384, 1_000},
		Inputs:     arrayInputs,
		New: func(size int, input string, seed uint64) (Instance, error) {
			data, err := newSortInput(size, input, seed)
			if err != nil {
				return nil, err
			}
			return &vectorSort{data}, nil
		},
	}
}

type vectorSort struct{ sortInput }

func (s *vectorSort) Sequential() { sortWithLibrary(s.values) }

func (s *vectorSort) Parallel(w *forkjoin.Worker, threshold int) {
	ordered.Sort(w, s.values, threshold)
}
