package forkjoin_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

func TestEndedScopeRunsNoFurtherTask(t *testing.T) {
	invoke(t, newPool(t, forkjoin.Config{Workers: 1}), func(w *forkjoin.Worker) {
		isInScope := false
		older := forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
			forkjoin.Fork(w, runAction, func(*forkjoin.Worker) {
				if isInScope {
					t.Error("an unrelated task ran on the scope's stack")
				}
			})
		})
		isInScope = true
		forkjoin.InScope(w, func(w *forkjoin.Worker, _ *forkjoin.Scope) { older.Join(w) })
		isInScope = false
	})
}

func TestJoinerStealsNoOlderTaskAfterCompaction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		invoke(t, newPool(t, forkjoin.Config{Workers: 2}), func(joiner *forkjoin.Worker) {
			awaited, compacted := make(chan *forkjoin.Task[none], 1), make(chan none)
			hasJoined := make(chan none)
			forkjoin.Fork(joiner, runAction, func(w *forkjoin.Worker) {
				forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
					w.Block(func() { <-hasJoined }) // deadlocks on the joiner's stack
				})
				awaited <- forkjoin.Fork(w, runAction, func(w *forkjoin.Worker) {
					tasks := make([]*forkjoin.Task[int], 100)
					for i := range tasks {
						tasks[i] = forkjoin.Fork(w, fib, 0)
					}
					for _, task := range tasks {
						task.Join(w)
					}
					close(compacted)
					time.Sleep(time.Second)
				})
			})
			<-compacted
			(<-awaited).Join(joiner)
			close(hasJoined)
		})
	})
}

func TestNestedJobDoesNotCancelATaskOfAnOuterScope(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	forkjoin.InScope(nil, func(outer *forkjoin.Worker, s *forkjoin.Scope) {
		forkjoin.Invoke(ctx, nil, runAction, func(*forkjoin.Worker) {
			cancel()
			s.Spawn(outer, func(w *forkjoin.Worker) {
				if w.Cancelled() {
					t.Error("the scope's task saw the nested job's cancellation")
				}
			})
		})
	})
}

// A yield would stop the bubble's clock, and a periodic timer would fire 6e9 times.
func TestBubbleHasNoTimeSlicing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(t, forkjoin.Config{Workers: 1})
		var mutex sync.Mutex
		for _, delay := range []time.Duration{365 * 24 * time.Hour, 0} {
			submit(p, func(w *forkjoin.Worker) {
				time.Sleep(delay)
				mutex.Lock()
				defer mutex.Unlock()
				forkjoin.Do(w, doNothing, doNothing)
			})
		}
	})
}
