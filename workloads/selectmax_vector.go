package workloads

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/ordered"
)

// newVectorMaxWorkload is selectmax with the vector leaves of par.Max, against the
// same plain loop. At a threshold of the whole size, its speedup is that of the
// vector instructions alone.
func newVectorMaxWorkload() Workload {
	w := newSelectMaxWorkload()
	w.Name = "selectmax-vector"
	w.New = func(size int, input string, seed uint64) (Instance, error) {
		data, err := newMaxInput(size, input, seed)
		if err != nil {
			return nil, err
		}
		return &vectorMax{data}, nil
	}
	return w
}

type vectorMax struct{ maxInput }

func (v *vectorMax) Sequential() { v.actual = int64(findMax(v.values)) }

func (v *vectorMax) Parallel(w *forkjoin.Worker, threshold int) {
	_, largest := ordered.Bounds(w, v.values, threshold)
	v.actual = int64(largest)
}
