package workloads

import "github.com/fjbench/fjbench/forkjoin"

func newFibonacciWorkload() Workload {
	return Workload{
		Name:       "fibonacci",
		Sizes:      []int{35, 20, 25, 30},
		MaxSize:    92, // F(93) overflows an int64
		Thresholds: []int{35, 30, 25, 20, 15, 10, 5, 1},
		New: func(n int, _ string, _ uint64) (Instance, error) {
			var current, previous int64 = 0, 1
			for range n {
				current, previous = current+previous, current
			}
			return &fibonacci{scalarResult{expected: current}, n}, nil
		},
	}
}

type fibonacci struct {
	scalarResult
	n int
}

func (f *fibonacci) Sequential() { f.actual = computeFibonacci(f.n) }

func (f *fibonacci) Parallel(w *forkjoin.Worker, threshold int) {
	f.actual = forkFibonacci(w, fibonacciArguments{f.n, threshold})
}

type fibonacciArguments struct{ n, threshold int }

func forkFibonacci(w *forkjoin.Worker, c fibonacciArguments) int64 {
	if c.n < 2 {
		return int64(c.n)
	}
	if c.n <= c.threshold {
		return computeFibonacci(c.n)
	}
	a, b := forkjoin.Join(w, forkFibonacci, fibonacciArguments{c.n - 1, c.threshold}, fibonacciArguments{c.n - 2, c.threshold})
	return a + b
}

//go:noinline
func computeFibonacci(n int) int64 {
	if n < 2 {
		return int64(n)
	}
	return computeFibonacci(n-1) + computeFibonacci(n-2)
}
