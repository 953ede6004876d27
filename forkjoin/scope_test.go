package forkjoin_test

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
)

func TestScopeWaitsForAllWithAFlatStack(t *testing.T) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		for _, fifo := range []bool{false, true} {
			const chains, links = 4, 5000
			var ran atomic.Int32
			invoke(t, newPool(t, forkjoin.Config{Workers: workers, FIFO: fifo}), func(w *forkjoin.Worker) {
				forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
					var spawn func(*forkjoin.Worker, int)
					spawn = func(w *forkjoin.Worker, left int) {
						s.Spawn(w, func(w *forkjoin.Worker) {
							ran.Add(1)
							if left > 1 {
								spawn(w, left-1)
							} else if depth := getStackDepth(); depth > 50 {
								t.Errorf("%d frames at the end of a chain", depth)
							}
						})
					}
					runLeaves(w, chains, func(w *forkjoin.Worker, _ int) { spawn(w, links) })
				})
				if ran.Load() != chains*links {
					t.Errorf("the scope ended after %d of %d tasks", ran.Load(), chains*links)
				}
			})
		}
	})
}

func TestScopeOrder(t *testing.T) {
	for fifo, expected := range map[bool][]int{true: {0, 1, 2}, false: {2, 1, 0}} {
		var got []int
		invoke(t, newPool(t, forkjoin.Config{Workers: 1, FIFO: fifo}), func(w *forkjoin.Worker) {
			runChain(w, 3, func(w *forkjoin.Worker) { // older tasks lie under the scope's
				forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
					for i := range 3 {
						s.Spawn(w, func(*forkjoin.Worker) { got = append(got, i) })
					}
				})
			})
		})
		if !slices.Equal(got, expected) {
			t.Errorf("FIFO=%v: the order is %v", fifo, got)
		}
	}
}

func TestLockHeldAcrossAScope(t *testing.T) {
	var mu sync.Mutex
	t.Run("that joins an older task", func(t *testing.T) {
		locked := func(w *forkjoin.Worker) {
			mu.Lock()
			defer mu.Unlock()
			older := forkjoin.Fork(w, fib, 3)
			forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) { older.Join(w); s.Spawn(w, doNothing) })
		}
		runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
			invoke(t, p, func(w *forkjoin.Worker) { forkjoin.Do(w, locked, locked) })
		})
	})
	t.Run("into which a thief spawns before it resumes its joiner", func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 2})
		var contenders []*forkjoin.Future[none]
		waitForJobs(t, submit(p, func(w *forkjoin.Worker) {
			mu.Lock()
			defer mu.Unlock()
			stolen := make(chan none)
			forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
				forkjoin.Do(w, func(*forkjoin.Worker) { <-stolen }, func(w *forkjoin.Worker) {
					for range 3 {
						contenders = append(contenders, submit(p, func(*forkjoin.Worker) { mu.Lock(); defer mu.Unlock() }))
					}
					close(stolen)
					waitUntil(t, "a contender has the joiner's permit", func() bool { return p.Stats().WaitingJobs < 3 })
					s.Spawn(w, doNothing)
				})
			})
		}))
		waitForJobs(t, contenders...)
	})
}

func TestScopeReportsAPanicOutsideItsJob(t *testing.T) {
	outcome := capturePanic(func() {
		forkjoin.InScope(nil, func(_ *forkjoin.Worker, s *forkjoin.Scope) {
			s.Spawn(nil, func(w *forkjoin.Worker) { forkjoin.Do(w, panicTask, doNothing) })
		})
	})
	if failure, _ := outcome.(*forkjoin.PanicError); failure == nil || failure.Value != "first" {
		t.Errorf("got %v", outcome)
	}
	runtime.GC() // the common pool crashes on a panic that it thinks nobody saw
}
