// Package workloads holds the contract between the harness and the code that
// it measures, and the built-in workloads.
package workloads

import "github.com/fjbench/fjbench/forkjoin"

// A Workload is a family of problems with a sequential and a parallel solution.
type Workload struct {
	Name       string
	Sizes      []int    // defaults; the first is the main one
	MaxSize    int      // optional; a larger size is refused
	Thresholds []int    // defaults, in the workload's own unit
	Inputs     []string // input distributions, optional; the first is the default

	// New builds one problem. The same arguments must give the same problem.
	New func(size int, input string, seed uint64) (Instance, error)
}

// An Instance is one problem, which the harness solves many times.
type Instance interface {
	// Reset restores the input and clears the result. It is called, untimed,
	// before every iteration.
	Reset()
	// Sequential solves the problem with plain sequential code: the baseline.
	Sequential()
	// Parallel solves the problem, and does not fork for a subproblem whose size is
	// threshold or smaller.
	Parallel(w *forkjoin.Worker, threshold int)
	// Check returns an error if the last result is wrong. It is called, untimed,
	// after every iteration.
	Check() error
}
