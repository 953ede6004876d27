package par

import "github.com/fjbench/fjbench/forkjoin"

// For calls body on disjoint, non-empty ranges [lo, hi) that together cover
// [0, n), and returns when all the calls have. It does nothing if n <= 0.
//
// The ranges depend on n and the pool size. They are single indexes for a small
// n, so a few slow iterations run in parallel as well as many fast ones do.
// Body may fork, through the Worker that it receives.
func For(w *forkjoin.Worker, n int, body func(w *forkjoin.Worker, lo, hi int)) {
	if n <= 0 {
		return
	}
	split(w, n, loopThreshold(n, w.Workers()), body)
}

// split is For with a given threshold, for n > 0.
func split(w *forkjoin.Worker, n, threshold int, body func(w *forkjoin.Worker, lo, hi int)) {
	forRange(w, loopRange{&loop{body, threshold}, 0, n})
}

// loopThreshold returns the longest range of a loop that is not split. Nothing
// is known of an iteration's cost, so every worker gets dozens of ranges to
// even out the load, and hundreds once they are long enough to hide a fork.
func loopThreshold(n, workers int) int {
	if workers == 1 {
		return n
	}
	ranges := min(max(n/64, 32*workers), 256*workers)
	return (n-1)/ranges + 1
}

type loop struct {
	body      func(w *forkjoin.Worker, lo, hi int)
	threshold int
}

type loopRange struct {
	*loop
	lo, hi int
}

func forRange(w *forkjoin.Worker, r loopRange) (_ struct{}) {
	if r.hi-r.lo <= r.threshold {
		r.body(w, r.lo, r.hi)
		return
	}
	mid := r.lo + (r.hi-r.lo)/2
	forkjoin.Join(w, forRange, loopRange{r.loop, r.lo, mid}, loopRange{r.loop, mid, r.hi})
	return
}
