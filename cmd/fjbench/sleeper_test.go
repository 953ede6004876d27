package main

import (
	"sync"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/workloads"
)

// sleeperWorkload has leaves that sleep, so a loaded machine hardly changes its
// speedups. Under the input "locked" each leaf holds one mutex, and under
// "ignored" the threshold has no effect.
var sleeperWorkload = workloads.Workload{
	Name:       "sleeper",
	Sizes:      []int{4},
	Thresholds: []int{1},
	Inputs:     []string{"locked", "ignored"},
	New: func(size int, input string, _ uint64) (workloads.Instance, error) {
		return &sleeper{size: size, input: input}, nil
	},
}

type sleeper struct {
	size  int
	input string
	mutex sync.Mutex
}

func (*sleeper) Reset()        {}
func (*sleeper) Check() error  { return nil }
func (s *sleeper) Sequential() { s.runLeaf(s.size) }

func (s *sleeper) runLeaf(size int) {
	duration := time.Duration(size) * time.Millisecond
	if s.input == "ignored" {
		duration = 30 * time.Millisecond // long beside the delays of a loaded machine
	}
	if !s.mutex.TryLock() {
		s.mutex.Lock()
		duration *= 20 // so that contention shows through any noise
	}
	time.Sleep(duration)
	s.mutex.Unlock()
}

func (s *sleeper) Parallel(w *forkjoin.Worker, threshold int) {
	var solve func(*forkjoin.Worker, int) struct{}
	solve = func(w *forkjoin.Worker, size int) struct{} {
		if size <= threshold || s.input == "ignored" {
			s.runLeaf(size)
		} else {
			forkjoin.Join(w, solve, size/2, size-size/2)
		}
		return struct{}{}
	}
	solve(w, s.size)
}
