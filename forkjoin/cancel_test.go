package forkjoin_test

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
)

func TestCancellingStopsAJobThatAsks(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() {
			waitUntil(t, "the job forks", func() bool { return p.Stats().QueuedForks > 0 })
			cancel()
		}()
		if got, err := forkjoin.Invoke(ctx, p, cancellableFib, 60); got != 0 || err != context.Canceled {
			t.Errorf("got %d, %v", got, err)
		}
	})
}

func TestCancelledJobRunsItsTasksAndReturnsNoResult(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		for _, submitted := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			inner := 0
			root := func(w *forkjoin.Worker, n int) int {
				cancel()
				if !w.Cancelled() || w.Context().Err() == nil {
					t.Error("the task does not see the cancellation")
				}
				inner = fib(w, n)
				return inner
			}
			var got int
			var err error
			if submitted {
				got, err = forkjoin.Submit(ctx, p, root, 15).Wait()
			} else {
				got, err = forkjoin.Invoke(ctx, p, root, 15)
			}
			if got != 0 || err != context.Canceled || inner != 610 {
				t.Errorf("submitted=%v: got %d, %v, with %d inside", submitted, got, err, inner)
			}
			if _, err := forkjoin.Invoke(ctx, p, runAction, func(*forkjoin.Worker) { t.Error("a cancelled job started") }); err != context.Canceled {
				t.Error(err)
			}
		}
	})
}

func TestWaitingJobIsDroppedAtOnce(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		defer occupyWorkers(p)()
		never := func(*forkjoin.Worker) { t.Error("a dropped job ran") }
		ctx, cancel := context.WithCancel(t.Context())
		byContext, byFuture, byShutdown := forkjoin.Submit(ctx, p, runAction, never), submit(p, never), submit(p, never)
		for _, way := range []struct {
			cancel func()
			future *forkjoin.Future[none]
		}{{cancel, byContext}, {byFuture.Cancel, byFuture}, {func() { p.Shutdown(ctx) }, byShutdown}} {
			way.cancel()
			if _, err := way.future.Wait(); err != context.Canceled {
				t.Errorf("a dropped job ended with %v", err)
			}
		}
	})
}

func TestEachJobEndsOnceAsRunOrCancelled(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		runs := make([]atomic.Int32, 2000)
		futures := make([]*forkjoin.Future[int], len(runs))
		for i := range futures {
			ctx, cancel := context.WithCancel(t.Context())
			futures[i] = forkjoin.Submit(ctx, p, func(_ *forkjoin.Worker, i int) int { runs[i].Add(1); return i }, i)
			go cancel()
			if i%2 == 0 {
				runtime.Gosched()
			}
			futures[i].Cancel()
		}
		for i, future := range futures {
			got, err := future.Wait()
			ran := err == nil && got == i && runs[i].Load() == 1
			cancelled := err == context.Canceled && got == 0 && runs[i].Load() <= 1
			if !ran && !cancelled {
				t.Fatalf("job %d ran %d times and gave %d, %v", i, runs[i].Load(), got, err)
			}
		}
	})
}

func TestShutdownCancelsRunningJobs(t *testing.T) {
	runOnEveryPool(t, func(t *testing.T, p *forkjoin.Pool) {
		ctx, cancel := context.WithCancel(t.Context())
		job := submit(p, func(w *forkjoin.Worker) {
			done := w.Context().Done()
			cancel()
			<-done
			if !w.Cancelled() {
				t.Error("the context is done, but Cancelled is false")
			}
		})
		if err := p.Shutdown(ctx); err != context.Canceled {
			t.Errorf("Shutdown returned %v", err)
		}
		if _, err := job.Wait(); err != context.Canceled {
			t.Errorf("the job ended with %v", err)
		}
	})
}
