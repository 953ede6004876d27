// Package planted has a benchmark for each cause that explain reports.
package planted

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var sink atomic.Uint64

// compute takes about a nanosecond per step, and touches no memory.
//
//go:noinline
func compute(stepCount int) uint64 {
	state := uint64(stepCount)
	for range stepCount {
		state = state*6364136223846793005 + 1442695040888963407
	}
	return state
}

// runOnWorkers divides stepCount among GOMAXPROCS goroutines.
func runOnWorkers(stepCount int, task func(workerIndex, stepCount int)) {
	var group sync.WaitGroup
	workerCount := runtime.GOMAXPROCS(0)
	for workerIndex := range workerCount {
		group.Go(func() { task(workerIndex, stepCount/workerCount) })
	}
	group.Wait()
}

func computeShare(_, stepCount int) { compute(stepCount) }

func BenchmarkScales(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			compute(10_000)
		}
	})
}

// Its serial set-up takes longer than its timed loop.
func BenchmarkUntimedSetup(b *testing.B) {
	compute(100_000_000)
	for b.Loop() {
		b.StopTimer()
		compute(20_000_000)
		b.StartTimer()
		runOnWorkers(20_000_000, computeShare)
	}
}

func prepareInput(stepCount int) { compute(stepCount) }

func BenchmarkSerial(b *testing.B) {
	for b.Loop() {
		prepareInput(6_000_000)
		runOnWorkers(4_000_000, computeShare)
	}
}

// A goroutine that sleeps beside serial code delays no iteration.
func BenchmarkBackgroundSleep(b *testing.B) {
	var isDone atomic.Bool
	defer isDone.Store(true)
	go func() {
		for !isDone.Load() {
			time.Sleep(5 * time.Millisecond)
		}
	}()
	for b.Loop() {
		prepareInput(1_000_000)
	}
}

type Store struct{ mutex sync.Mutex }

func (s *Store) Add(stepCount int) {
	s.mutex.Lock()
	compute(stepCount)
	s.mutex.Unlock()
}

func BenchmarkLock(b *testing.B) {
	var store Store
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			store.Add(20_000)
		}
	})
}

func waitForDevice() { time.Sleep(4 * time.Millisecond) }

func BenchmarkBlocked(b *testing.B) {
	for b.Loop() {
		waitForDevice()
		runOnWorkers(2_000_000, computeShare)
	}
}

// With a small heap, the collector's cycles are frequent and cannot use a second worker.
func BenchmarkGC(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			allocateBuffer()
		}
	})
}

var lastBuffer atomic.Pointer[[16 << 10]*int]

func allocateBuffer() { lastBuffer.Store(new([16 << 10]*int)) }

func startGoroutines(count int) {
	var group sync.WaitGroup
	for range count {
		group.Go(func() { compute(20) })
	}
	group.Wait()
}

func BenchmarkScheduling(b *testing.B) {
	for b.Loop() {
		startGoroutines(100)
	}
}

var counters [8]atomic.Uint64 // in one cache line

func incrementCounter(workerIndex, stepCount int) {
	for range stepCount {
		counters[workerIndex%len(counters)].Add(1)
	}
}

func BenchmarkInflation(b *testing.B) {
	for b.Loop() {
		runOnWorkers(1_000_000, incrementCounter)
	}
}

func recomputeBoundary(stepCount int) {
	state := uint64(stepCount)
	for range stepCount {
		state = state*6364136223846793005 + 1
	}
	sink.Store(state)
}

func BenchmarkOverhead(b *testing.B) {
	b.Run("mode=sequential", func(b *testing.B) {
		for b.Loop() {
			compute(5_000_000)
		}
	})
	b.Run("mode=parallel", func(b *testing.B) {
		for b.Loop() {
			runOnWorkers(5_000_000, func(_, stepCount int) {
				compute(stepCount)
				recomputeBoundary(stepCount)
			})
		}
	})
}

// runPhases runs serial code, then code under one lock, then parallel code, for
// the given numbers of time units.
func runPhases(b *testing.B, serialUnits, lockedUnits, parallelUnits int) {
	const unit, addsPerUnit = 5_000_000, 25
	var store Store
	for b.Loop() {
		prepareInput(serialUnits * unit)
		var addCount atomic.Int64 // shared, so that all workers contend until the end
		runOnWorkers(0, func(int, int) {
			for addCount.Add(1) <= int64(lockedUnits*addsPerUnit) {
				store.Add(unit / addsPerUnit)
			}
		})
		runOnWorkers(parallelUnits*unit, computeShare)
	}
}

// On two workers an iteration takes 6 units. One worker is idle for 2 of them
// beside the serial code, and for 4 beside the lock.
func BenchmarkMostlyLock(b *testing.B) { runPhases(b, 2, 4, 0) }

// Again 6 units, of which 3 are serial and 1 is locked.
func BenchmarkMostlySerial(b *testing.B) { runPhases(b, 3, 1, 4) }
