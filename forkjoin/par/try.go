package par

import (
	"context"
	"sync/atomic"

	"github.com/fjbench/fjbench/forkjoin"
)

// TryForEach calls f on the elements of s until a call returns an error or the
// job is cancelled. After that each worker starts at most one more call.
//
// It waits for the running calls, and returns the earliest error in time, which
// need not have the lowest index. If cancellation skipped an element, it returns
// [forkjoin.Worker.Err]. An error does not cancel the job: for that, pass it to
// [forkjoin.Worker.FailJob].
func TryForEach[S ~[]E, E any](w *forkjoin.Worker, s S, f func(*forkjoin.Worker, E) error) error {
	return runFallibleLoop(w, len(s), func(w *forkjoin.Worker, loop *fallibleLoop, splitter rangeSplitter, lo, hi int) int {
		for i := lo; i < hi && loop.canContinue(w); i++ {
			if splitter.shouldSplit(i) {
				return i
			}
			if err := f(w, s[i]); err != nil {
				loop.recordError(err)
			}
		}
		return hi
	})
}

// TryMap is [Map] for a function that can fail. It stops as [TryForEach] does,
// and then returns a nil slice with the error.
func TryMap[S ~[]E, E, R any](w *forkjoin.Worker, s S, f func(*forkjoin.Worker, E) (R, error)) ([]R, error) {
	results := make([]R, len(s))
	err := runFallibleLoop(w, len(s), func(w *forkjoin.Worker, loop *fallibleLoop, splitter rangeSplitter, lo, hi int) int {
		for i := lo; i < hi && loop.canContinue(w); i++ {
			if splitter.shouldSplit(i) {
				return i
			}
			var err error
			if results[i], err = f(w, s[i]); err != nil {
				loop.recordError(err)
			}
		}
		return hi
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

type fallibleLoop struct{ firstError atomic.Pointer[error] }

func (l *fallibleLoop) recordError(err error) { l.firstError.CompareAndSwap(nil, &err) }

func (l *fallibleLoop) canContinue(w *forkjoin.Worker) bool {
	if w.Cancelled() {
		l.recordError(w.Err())
	}
	return l.firstError.Load() == nil
}

func runFallibleLoop(w *forkjoin.Worker, n int, runPrefix func(*forkjoin.Worker, *fallibleLoop, rangeSplitter, int, int) int) error {
	var loop fallibleLoop
	run := func(w *forkjoin.Worker, n int) (_ struct{}) {
		runAdaptiveLoop(w, 0, n, func(w *forkjoin.Worker, splitter rangeSplitter, lo, hi int) int {
			return runPrefix(w, &loop, splitter, lo, hi)
		})
		return
	}
	if w != nil {
		if n > 0 && loop.canContinue(w) {
			run(w, n)
		}
	} else if _, err := forkjoin.Invoke(context.Background(), nil, run, n); err != nil {
		loop.recordError(err) // a callback called FailJob
	}
	if err := loop.firstError.Load(); err != nil {
		return *err
	}
	return nil
}
