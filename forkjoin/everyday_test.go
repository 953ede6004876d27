package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/fjbench/fjbench/forkjoin"
)

func TestCommonPoolFollowsGOMAXPROCS(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cpuCount := range []int{1, 6, 2, 4, 1} {
		runtime.GOMAXPROCS(cpuCount)
		var barrier sync.WaitGroup // passed only if cpuCount leaves run at once
		barrier.Add(cpuCount)
		runLeaves(nil, cpuCount, func(*forkjoin.Worker, int) { barrier.Done(); barrier.Wait() })

		var running gauge
		var jobs []*forkjoin.Future[none]
		for range 10 {
			jobs = append(jobs, submit(nil, func(w *forkjoin.Worker) {
				runLeaves(w, 20, func(*forkjoin.Worker, int) { running.increment(); runtime.Gosched(); running.decrement() })
			}))
		}
		waitForJobs(t, jobs...)
		if peak := int(running.peak.Load()); peak > cpuCount {
			t.Errorf("GOMAXPROCS is %d, but %d tasks ran at once", cpuCount, peak)
		}
	}
}

func TestCommonPoolLeavesNoGoroutine(t *testing.T) {
	waitForJobs(t, submit(nil, func(w *forkjoin.Worker) { stealRight(w, doNothing, doNothing) }))
	goleak.VerifyNone(t)
}

func TestCommonPoolInConcurrentBubblesAndOutside(t *testing.T) {
	usePool := func(t *testing.T) {
		for range 20 {
			sleep := func(*forkjoin.Worker) { time.Sleep(time.Microsecond) }
			stealRight(nil, sleep, sleep)
			if result, err := forkjoin.Submit(t.Context(), nil, fib, 15).Wait(); result != 610 {
				t.Errorf("got %d, %v", result, err)
			}
			runtime.GC()
		}
	}
	usePool(t)
	for i := range 3 {
		t.Run(fmt.Sprint("bubble", i), func(t *testing.T) { t.Parallel(); synctest.Test(t, usePool) })
	}
	t.Run("outside", func(t *testing.T) { t.Parallel(); usePool(t) })
}

func TestClosuresMayUseAnOuterWorker(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		var sum atomic.Int64
		invoke(t, p, func(outer *forkjoin.Worker) {
			useOuter := func(*forkjoin.Worker) {
				sum.Add(int64(fib(outer, 12) + forkjoin.Fork(outer, fib, 12).Join(outer)))
				forkjoin.InScope(outer, func(_ *forkjoin.Worker, s *forkjoin.Scope) {
					s.Spawn(outer, func(*forkjoin.Worker) { sum.Add(144) })
				})
				outer.Block(runtime.Gosched)
			}
			stealRight(outer, useOuter, useOuter)
			stealRight(nil, useOuter, useOuter) // in a nested job
			var group sync.WaitGroup
			group.Go(func() { sum.Add(int64(fib(outer, 12))) })
			outer.Block(group.Wait)
		})
		if expected := int64(13 * 144); sum.Load() != expected {
			t.Errorf("the sum is %d; expected %d", sum.Load(), expected)
		}
	})
}

func TestOuterWorkerNamesItsOwnJobInANestedOne(t *testing.T) {
	_, err := forkjoin.Invoke(t.Context(), nil, runAction, func(outer *forkjoin.Worker) {
		stealRight(nil, doNothing, func(inner *forkjoin.Worker) {
			if outer.FailJob(errInjected); !outer.Cancelled() || inner.Cancelled() {
				t.Error("FailJob cancelled the wrong job")
			}
		})
	})
	if err != errInjected {
		t.Errorf("Invoke returned %v", err)
	}
}

// Each of these deadlocks one worker if the task keeps its permit.
func TestWaitsInsideATaskReleaseThePermit(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1, MaxWaitingJobs: 1})
	waitForJobs(t, submit(p, func(w *forkjoin.Worker) {
		submit(p, doNothing).Wait()
		submit(p, doNothing).Join(nil)
		forkjoin.Fork(w, fib, 5).Join(nil)
		for range 3 {
			submit(p, doNothing)
		}
	}))
}

func TestErrorHoldsTheContextsCause(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	ctx, cancel := context.WithCancelCause(t.Context())
	release := occupyWorkers(p)
	defer release()
	waiting := forkjoin.Submit(ctx, p, runAction, doNothing)
	errs := map[string]error{}
	_, errs["running"] = forkjoin.Invoke(ctx, p, runAction, func(w *forkjoin.Worker) {
		cancel(errInjected)
		errs["Worker.Err"] = w.Err()
		if cause := context.Cause(w.Context()); cause != errInjected {
			t.Errorf("the cause of Worker.Context is %v", cause)
		}
	})
	_, errs["waiting"] = waiting.Wait()
	_, errs["refused"] = forkjoin.Invoke(ctx, p, runAction, doNothing)
	errs["Shutdown"] = p.Shutdown(ctx)
	for name, err := range errs {
		if !errors.Is(err, errInjected) || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestFailJobReturnsTheFirstError(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		root := func(w *forkjoin.Worker, n int) int {
			w.FailJob(nil)
			stealRight(w, func(w *forkjoin.Worker) { w.FailJob(errInjected) }, func(w *forkjoin.Worker) {
				ctx := w.Context()
				w.Block(func() { <-ctx.Done() })
				if w.FailJob(errors.New("second")); context.Cause(ctx) != errInjected {
					t.Errorf("the context's cause is %v", context.Cause(ctx))
				}
			})
			return n
		}
		if result, err := forkjoin.Invoke(t.Context(), p, root, 1); result != 0 || err != errInjected {
			t.Errorf("Invoke returned %d, %v", result, err)
		}
		if result, err := forkjoin.Submit(t.Context(), p, root, 1).Wait(); result != 0 || err != errInjected {
			t.Errorf("Wait returned %d, %v", result, err)
		}
	})
}

// Virtual time stops while a goroutine waits for a sync.Mutex, so the lock is a channel.
func TestJobsThatShareALockDoNotStall(t *testing.T) {
	const jobCount, stepCount, stepTime = 3, 20, time.Millisecond
	for _, workerCount := range []int{1, 2, 4} {
		synctest.Test(t, func(t *testing.T) {
			p, lock, start := newPool(t, forkjoin.Config{Workers: workerCount}), make(chan none, 1), time.Now()
			p.EnableYieldInBubble()
			for range jobCount {
				submit(p, func(w *forkjoin.Worker) {
					lock <- none{}
					defer func() { <-lock }()
					runLeaves(w, stepCount, func(*forkjoin.Worker, int) { time.Sleep(stepTime) })
				})
			}
			p.Close()
			if elapsed := time.Since(start); elapsed > jobCount*stepCount*stepTime {
				t.Errorf("%d workers took %v, more than the serial time", workerCount, elapsed)
			}
		})
	}
}

func TestWorkersThatLeaveBlockYieldAtTheirNextForks(t *testing.T) {
	const workerCount = 2
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: workerCount})
		p.EnableYieldInBubble()
		var running gauge
		for range 6 {
			submit(p, func(w *forkjoin.Worker) {
				w.Block(func() { time.Sleep(time.Second) })
				for range 10 {
					forkjoin.Do(w, doNothing, doNothing)
					running.increment()
					time.Sleep(time.Millisecond)
					running.decrement()
				}
			})
		}
		time.Sleep(time.Second + 2500*time.Microsecond)
		if count := running.now.Load(); count > workerCount {
			t.Errorf("%d tasks still run", count)
		}
	})
}

func TestThiefTakesScopeTasksInBatches(t *testing.T) {
	p := newPool(t, forkjoin.Config{Workers: 1})
	invoke(t, p, func(w *forkjoin.Worker) {
		forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
			stealCount := make(chan uint64)
			s.Spawn(w, func(*forkjoin.Worker) { stealCount <- p.Stats().Steals })
			for range 100 {
				s.Spawn(w, doNothing)
			}
			w.Block(func() {
				if count := <-stealCount; count != 1+50 {
					t.Errorf("the first steal took %d of 101 tasks; expected one and half of the rest", count)
				}
			})
		})
	})
}

func TestJoinPairRunsBothHalvesConcurrently(t *testing.T) {
	invoke(t, newPool(t, forkjoin.Config{Workers: 2}), func(w *forkjoin.Worker) {
		started := make(chan none)
		a, b := forkjoin.JoinPair(w,
			func(*forkjoin.Worker) int { <-started; return 1 },
			func(*forkjoin.Worker) []int { close(started); return []int{2} })
		if a != 1 || !slices.Equal(b, []int{2}) {
			t.Errorf("got %d, %v", a, b)
		}
	})
}
