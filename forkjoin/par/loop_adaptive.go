package par

import "github.com/fjbench/fjbench/forkjoin"

// A prefixRunner runs the iterations of a loop from lo on, until it reaches hi
// or splitter.shouldSplit is true. It returns the next index, or hi to skip the
// remainder.
type prefixRunner func(w *forkjoin.Worker, splitter rangeSplitter, lo, hi int) int

// A rangeSplitter tells a loop when to fork the rest of its range: whenever the
// worker has no stealable task (lazy binary splitting). So a few slow, adjacent
// iterations are shared, at the cost of two loads per iteration.
type rangeSplitter struct {
	worker *forkjoin.Worker
	end    int // the index from which the remainder is not split
}

func (s rangeSplitter) shouldSplit(index int) bool {
	return index < s.end && !s.worker.HasQueuedTasks()
}

type adaptiveLoop struct {
	runPrefix prefixRunner
	threshold int
}

type adaptiveRange struct {
	*adaptiveLoop
	lo, hi int
}

// runAdaptiveLoop covers [lo, hi) with calls of runPrefix. It splits the range
// as For does, and further on demand.
func runAdaptiveLoop(w *forkjoin.Worker, lo, hi int, runPrefix prefixRunner) {
	switch workerCount := w.Workers(); {
	case lo >= hi:
	case workerCount == 1:
		runPrefix(w, rangeSplitter{}, lo, hi)
	default:
		runAdaptiveRange(w, adaptiveRange{&adaptiveLoop{runPrefix, loopThreshold(hi-lo, workerCount)}, lo, hi})
	}
}

func runAdaptiveRange(w *forkjoin.Worker, r adaptiveRange) (_ struct{}) {
	if r.hi-r.lo <= r.threshold {
		if r.lo = r.runPrefix(w, rangeSplitter{w, r.hi - 1}, r.lo, r.hi); r.lo == r.hi {
			return
		}
	}
	mid := r.lo + (r.hi-r.lo)/2
	forkjoin.Join(w, runAdaptiveRange, adaptiveRange{r.adaptiveLoop, r.lo, mid}, adaptiveRange{r.adaptiveLoop, mid, r.hi})
	return
}
