package strategy

import (
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

func runUnderEveryStrategy(t *testing.T, test func(t *testing.T, name string, r *Runner)) {
	for _, name := range []string{model.ForkJoin, model.Eager, model.SharedQueue, model.Goroutines} {
		for _, workers := range []int{1, 2, 8} {
			t.Run(fmt.Sprintf("%s/workers=%d", name, workers), func(t *testing.T) {
				r, err := New(name, workers)
				if err != nil {
					t.Fatal(err)
				}
				defer r.Close()
				test(t, name, r)
				r.WaitUntilParked()
			})
		}
	}
}

// countLeaves makes 2^depth - 1 forks.
func countLeaves(w *forkjoin.Worker, depth int) int {
	if depth == 0 {
		return 1
	}
	a, b := forkjoin.Join(w, countLeaves, depth-1, depth-1)
	return a + b
}

func TestEveryKindOfForkRunsUnderEveryStrategy(t *testing.T) {
	runUnderEveryStrategy(t, func(t *testing.T, name string, r *Runner) {
		var leaves atomic.Int64
		add := func(w *forkjoin.Worker) { leaves.Add(int64(countLeaves(w, 6))) }
		err := r.Run(func(w *forkjoin.Worker) {
			forkjoin.Do(w, add, add)
			forkjoin.Fork(w, callRoot, add).Join(w)
			forkjoin.InScope(w, func(w *forkjoin.Worker, s *forkjoin.Scope) {
				s.Spawn(w, func(w *forkjoin.Worker) { s.Spawn(w, add) })
			})
			w.Block(func() { leaves.Add(1000) })
			if leaves.Load() != 4*64+1000 {
				t.Errorf("joins returned after %d leaves", leaves.Load())
			}
			forkjoin.Fork(w, callRoot, func(w *forkjoin.Worker) { forkjoin.Fork(w, callRoot, add) })
		})
		if err != nil || leaves.Load() != 5*64+1000 {
			t.Errorf("the job ended after %d leaves, with %v", leaves.Load(), err)
		}
		const forks = 5*63 + 6
		if actual := r.Counts().QueuedForks; (name == model.Eager || name == model.SharedQueue) && actual != forks {
			t.Errorf("%d of %d forks were queued", actual, forks)
		}
	})
}

func TestPanicIsReturnedAsAnError(t *testing.T) {
	injected := errors.New("injected")
	panicTask, emptyTask := func(*forkjoin.Worker) { panic(injected) }, func(*forkjoin.Worker) {}
	runUnderEveryStrategy(t, func(t *testing.T, _ string, r *Runner) {
		for _, tasks := range [][]func(*forkjoin.Worker){{panicTask, emptyTask}, {emptyTask, panicTask}} {
			if err := r.Run(func(w *forkjoin.Worker) { forkjoin.Do(w, tasks...) }); !errors.Is(err, injected) {
				t.Errorf("got %v", err)
			}
		}
	})
}

// waitOnlyQueue is the shared queue with joins that run nothing.
type waitOnlyQueue struct{ *sharedQueue }

type waitOnlyGroup struct{ *sharedGroup }

func (q waitOnlyQueue) NewGroup() schedulerhook.Group {
	return waitOnlyGroup{q.sharedQueue.NewGroup().(*sharedGroup)}
}

func (g waitOnlyGroup) Join() {
	g.queue.mu.Lock()
	defer g.queue.mu.Unlock()
	for g.pendingCount > 0 {
		g.changed.Wait()
	}
}

func TestClassicPoolDeadlocksIfJoinsOnlyWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, depth = 4, 5
		queue := newSharedQueue(workers)
		defer queue.close()
		pool := forkjoin.NewPool(forkjoin.Config{Workers: workers})
		defer pool.Close()
		var leaves atomic.Int64
		go func() {
			leafCount, _ := forkjoin.Invoke(schedulerhook.With(t.Context(), schedulerhook.Options{Scheduler: waitOnlyQueue{queue}}), pool, countLeaves, depth)
			leaves.Store(int64(leafCount))
		}()

		synctest.Wait() // returns when no goroutine can proceed
		queue.mu.Lock()
		if leaves.Load() != 0 || queue.parkedCount != 0 || queue.sentinel.next == &queue.sentinel {
			t.Error("expected every worker blocked in a join, with tasks still queued")
		}
		queue.mu.Unlock()

		for range 1 << depth { // only a thread per fork ends the deadlock
			queue.goroutines.Go(queue.runWorkerLoop)
		}
		synctest.Wait()
		if leaves.Load() != 1<<depth {
			t.Errorf("got %d leaves", leaves.Load())
		}
	})
}

func TestPanicCancelsTheRunningSibling(t *testing.T) {
	runUnderEveryStrategy(t, func(t *testing.T, _ string, r *Runner) {
		panicTask := func(*forkjoin.Worker) { panic("injected") }
		if r.Run(func(w *forkjoin.Worker) { forkjoin.Do(w, panicTask, func(w *forkjoin.Worker) { <-w.Context().Done() }) }) == nil {
			t.Error("the job did not fail")
		}
	})
}

func TestSharedQueueSurvivesGoexit(t *testing.T) {
	r, _ := New(model.SharedQueue, 2)
	defer r.Close()
	for range 2 {
		started := make(chan struct{})
		err := r.Run(func(w *forkjoin.Worker) {
			forkjoin.Do(w, func(*forkjoin.Worker) { <-started }, func(*forkjoin.Worker) { close(started); runtime.Goexit() })
		})
		if !errors.Is(err, forkjoin.ErrGoexit) {
			t.Errorf("got %v", err)
		}
	}
}
