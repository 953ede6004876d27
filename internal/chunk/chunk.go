// Package chunk runs loops over index ranges on a forkjoin pool. It is shared
// by the algorithms behind package par.
package chunk

import (
	"sync/atomic"

	"github.com/fjbench/fjbench/forkjoin"
)

// ForEach calls body on disjoint ranges [lo, hi) that cover [0, n) and have at
// most maxLength indexes each. The calls run in parallel if fork is set, and
// otherwise in ascending order.
func ForEach(w *forkjoin.Worker, n, maxLength int, fork bool, body func(lo, hi int)) {
	if fork && n > 0 {
		forkRange(w, indexRange{0, n, maxLength, body})
		return
	}
	for lo := 0; lo < n; {
		hi := lo + min(maxLength, n-lo)
		body(lo, hi)
		lo = hi
	}
}

type indexRange struct {
	lo, hi, maxLength int
	body              func(lo, hi int)
}

func forkRange(w *forkjoin.Worker, r indexRange) (_ struct{}) {
	if r.hi-r.lo <= r.maxLength {
		r.body(r.lo, r.hi)
		return
	}
	left, right := r, r
	left.hi = r.lo + (r.hi-r.lo)/2
	right.lo = left.hi
	forkjoin.Join(w, forkRange, left, right)
	return
}

// ForEachTask calls task with each index in [0, n), in parallel. A task may fork.
func ForEachTask(w *forkjoin.Worker, n int, task func(w *forkjoin.Worker, index int)) {
	var split func(*forkjoin.Worker, [2]int) struct{}
	split = func(w *forkjoin.Worker, bounds [2]int) (_ struct{}) {
		if lo, hi := bounds[0], bounds[1]; hi-lo > 1 {
			mid := lo + (hi-lo)/2
			forkjoin.Join(w, split, [2]int{lo, mid}, [2]int{mid, hi})
		} else if lo < hi {
			task(w, lo)
		}
		return
	}
	split(w, [2]int{0, n})
}

// StoreMinimum lowers minimum to value, unless it is already as low.
func StoreMinimum(minimum *atomic.Int64, value int64) {
	for known := minimum.Load(); value < known && !minimum.CompareAndSwap(known, value); {
		known = minimum.Load()
	}
}
