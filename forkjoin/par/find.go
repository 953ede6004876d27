package par

import (
	"sync/atomic"

	"github.com/fjbench/fjbench/forkjoin"
)

// FindIndex returns the lowest index i for which match(s[i]) is true, or -1.
// It may call match on later elements too, but once a match is found, each
// worker starts at most one more call beyond it. If the job is cancelled,
// FindIndex stops and returns -1.
func FindIndex[S ~[]E, E any](w *forkjoin.Worker, s S, match func(E) bool) int {
	// Only indexes below limit are of interest. It is -1 after a cancellation.
	var limit atomic.Int64
	limit.Store(int64(len(s)))
	runPrefix := func(w *forkjoin.Worker, splitter rangeSplitter, lo, hi int) int {
		for i := lo; i < hi && int64(i) < limit.Load(); i++ {
			switch {
			case splitter.shouldSplit(i):
				return i
			case w.Cancelled():
				limit.Store(-1)
			case match(s[i]):
				lowerLimit(&limit, int64(i))
			}
		}
		return hi
	}
	// Windows grow geometrically. In one range, every worker but the first would
	// start far beyond an early match, and contribute nothing.
	findInWindows := func(w *forkjoin.Worker) {
		for lo := 0; int64(lo) < limit.Load(); {
			hi := lo + min(max(lo, minWindowPerWorker*w.Workers()), len(s)-lo)
			runAdaptiveLoop(w, lo, hi, runPrefix)
			lo = hi
		}
	}
	forkjoin.Do(w, findInWindows) // one job for all windows if w is nil
	if index := int(limit.Load()); index < len(s) {
		return index
	}
	return -1
}

const minWindowPerWorker = 32

func lowerLimit(limit *atomic.Int64, index int64) {
	for current := limit.Load(); index < current && !limit.CompareAndSwap(current, index); {
		current = limit.Load()
	}
}
