package agent

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/agent/strategy"
	"github.com/fjbench/fjbench/harness/internal/machine"
)

const (
	// Idle workers spin for about 50 µs. After a longer gap between two iterations
	// than maxIdleGap, some may be about to park.
	maxIdleGap = 20 * time.Microsecond
	// wakeTimeout bounds the wait for workers that the OS does not run.
	wakeTimeout = 500 * time.Microsecond
	// threadSleepDelay is the time that a parked worker's thread gets to go to sleep.
	threadSleepDelay = 200 * time.Microsecond
)

// A workerControl starts each iteration with the pool awake, as in a loop without
// fixtures, or parked if isCold. It keeps the scheduler's counts of the timed code.
// Its zero value is that of the sequential code.
type workerControl struct {
	runner      *strategy.Runner
	threadCount int32
	isCold      bool

	hasForked   bool // code that never forks would find spinning workers in its way
	wasPrepared bool // in the latest iteration

	wakeJob       func(*forkjoin.Worker)
	cpus          []int         // nil if the system cannot pin
	isCPUTaken    []atomic.Bool // by index of cpus
	arrivalCount  atomic.Int32
	wakeDeadline  time.Duration
	counts, start strategy.Counts
}

func (c *workerControl) configure(runner *strategy.Runner, workerCount int, cpus []int, isCold bool) {
	c.cpus, c.isCPUTaken = cpus, make([]atomic.Bool, len(cpus))
	c.runner, c.threadCount, c.isCold = runner, int32(min(workerCount, runtime.NumCPU())), isCold && workerCount > 1
	c.wakeJob = func(w *forkjoin.Worker) { // a job ends only when its unjoined forks have
		for range c.threadCount - 1 {
			forkjoin.Fork(w, waitAtBarrier, c)
		}
		waitAtBarrier(w, c)
	}
}

func waitAtBarrier(_ *forkjoin.Worker, c *workerControl) struct{} {
	c.claimCPU()
	for c.arrivalCount.Add(1); c.arrivalCount.Load() < c.threadCount && readClock() < c.wakeDeadline; {
		machine.Yield() // a worker may be queued behind this one
	}
	return struct{}{}
}

// claimCPU moves the calling worker off a CPU that another has claimed. Linux often
// wakes a thread on its waker's CPU, and leaves it there for milliseconds.
func (c *workerControl) claimCPU() {
	cpu, _ := machine.CurrentCPU()
	start, _ := slices.BinarySearch(c.cpus, cpu)
	for offset := range c.cpus {
		if index := (start + offset) % len(c.cpus); c.isCPUTaken[index].CompareAndSwap(false, true) {
			_ = machine.MoveTo(c.cpus[index]) // if it fails, the pilot finds the measurement too slow
			return
		}
	}
}

func (c *workerControl) wakeWorkers() {
	for index := range c.isCPUTaken {
		c.isCPUTaken[index].Store(false)
	}
	c.arrivalCount.Store(0)
	c.wakeDeadline = readClock() + wakeTimeout
	_ = c.runner.Run(c.wakeJob) // it cannot fail
}

// prepare reports whether it had to wake or park the workers.
func (c *workerControl) prepare(idleGap time.Duration) bool {
	isNeeded := c.isCold || c.hasForked && c.threadCount > 1 && idleGap > maxIdleGap
	if !isNeeded {
		c.wasPrepared = false
		return false
	}
	if !c.wasPrepared {
		c.addCounts()
	}
	if c.isCold {
		c.runner.WaitUntilParked()
		for parked := readClock(); readClock()-parked < threadSleepDelay; {
		}
	} else {
		c.wakeWorkers()
	}
	c.start, c.wasPrepared = c.runner.Counts(), true
	return true
}

// endIteration reads the counts only around slow fixtures: a reading moves every
// worker's counters to this CPU's cache.
func (c *workerControl) endIteration() {
	if c.wasPrepared {
		c.addCounts()
	}
}

func (c *workerControl) addCounts() {
	now := c.runner.Counts()
	c.counts.QueuedForks += now.QueuedForks - c.start.QueuedForks
	c.counts.Steals += now.Steals - c.start.Steals
	c.counts.Parks += now.Parks - c.start.Parks
	c.start = now
}

func (c *workerControl) restartCounts() {
	if c.runner != nil {
		c.counts, c.start, c.wasPrepared = strategy.Counts{}, c.runner.Counts(), false
	}
}

func (c *workerControl) finishCounts() strategy.Counts {
	if c.runner != nil && !c.wasPrepared {
		c.addCounts()
	}
	c.hasForked = c.hasForked || c.counts.QueuedForks > 0
	return c.counts
}
