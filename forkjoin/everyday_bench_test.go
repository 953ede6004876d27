package forkjoin_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// measureRatio alternates candidate and reference, and reports the ratio of
// their total times.
func measureRatio(b *testing.B, unit string, candidate, reference func()) {
	var totals [2]time.Duration
	for b.Loop() {
		for i, run := range []func(){candidate, reference} {
			start := time.Now()
			run()
			totals[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(totals[0])/float64(b.N), "ns/op")
	b.ReportMetric(float64(totals[0])/float64(totals[1]), unit)
}

// computeFor iterates a dependent multiplication, at about 1 ns per iteration.
func computeFor(iterationCount int) {
	x := uint64(iterationCount)
	for range iterationCount {
		x = x*6364136223846793005 + 1
	}
	runtime.KeepAlive(x)
}

// BenchmarkJobsSharingMutex submits three jobs that each hold one mutex across
// their joins. A job that is blocked on the mutex keeps its worker, so the two
// references are the jobs in sequence on one worker and on all of them.
func BenchmarkJobsSharingMutex(b *testing.B) {
	var mutex sync.Mutex
	root := func(w *forkjoin.Worker) {
		mutex.Lock()
		defer mutex.Unlock()
		fib(w, 33)
	}
	for _, workerCounts := range [][2]int{{1, 1}, {2, 1}, {2, 2}} {
		b.Run(fmt.Sprintf("workers=%d/reference-workers=%d", workerCounts[0], workerCounts[1]), func(b *testing.B) {
			measureRatio(b, "x-in-sequence", func() {
				p := forkjoin.NewPool(forkjoin.Config{Workers: workerCounts[0]})
				defer p.Close()
				for range 3 {
					submit(p, root)
				}
			}, func() {
				p := forkjoin.NewPool(forkjoin.Config{Workers: workerCounts[1]})
				defer p.Close()
				for range 3 {
					submit(p, root).Wait()
				}
			})
		})
	}
}

// BenchmarkShortSpawns compares tasks of about 0.25 µs with a goroutine each.
func BenchmarkShortSpawns(b *testing.B) {
	const taskCount, iterationCount = 150_000, 250
	for _, workerCount := range []int{2, 48} {
		b.Run(fmt.Sprintf("workers=%d", workerCount), func(b *testing.B) {
			p := newPool(b, forkjoin.Config{Workers: workerCount})
			measureRatio(b, "x-goroutines", func() {
				invoke(b, p, func(w *forkjoin.Worker) {
					forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
						for range taskCount {
							s.Spawn(w, func(*forkjoin.Worker) { computeFor(iterationCount) })
						}
					})
				})
			}, func() {
				var group sync.WaitGroup
				for range taskCount {
					group.Go(func() { computeFor(iterationCount) })
				}
				group.Wait()
			})
		})
	}
}
