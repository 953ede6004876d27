package par

import (
	"math/bits"
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/mergesort"
)

// SortStableFunc sorts s in the order of cmp and keeps equal elements in their
// order, with the result of [slices.SortStableFunc]. It allocates one copy of s,
// except for input that is sorted or strictly descending, which takes linear time.
//
// If cmp panics, or is not a strict weak ordering, s still holds all its elements.
func SortStableFunc[S ~[]E, E any](w *forkjoin.Worker, s S, cmp func(a, b E) int) {
	if len(s) <= tinyFuncSort {
		slices.SortStableFunc(s, cmp)
		return
	}
	mergesort.Func(w, s, funcSortThreshold(w, len(s)), cmp)
}

// SortFunc sorts s in the order of cmp, as [slices.SortFunc] does. Equal
// elements may end in any order. It works in place, except that it allocates
// one copy of s if that looks nearly sorted or nearly reversed.
//
// If cmp panics, or is not a strict weak ordering, s still holds all its elements.
func SortFunc[S ~[]E, E any](w *forkjoin.Worker, s S, cmp func(a, b E) int) {
	switch {
	case len(s) <= smallFuncSort:
		slices.SortFunc(s, cmp)
	case looksMonotonic(s, cmp):
		SortStableFunc(w, s, cmp)
	default:
		q := &quicksort[E]{cmp: cmp, threshold: funcSortThreshold(w, len(s))}
		q.task = q.sort
		q.sort(w, unsorted[E]{s: s, splitsLeft: 2 * bits.Len(uint(len(s)))})
	}
}

// Up to these lengths, package slices is done before the other sorts are set up.
const (
	tinyFuncSort  = 20
	smallFuncSort = 256
)

// funcSortThreshold returns the longest sort or merge that is not forked: about
// as much work as waking a worker takes, or more while each still gets dozens.
func funcSortThreshold(w *forkjoin.Worker, n int) int {
	workers := w.Workers()
	if workers == 1 {
		return n
	}
	return max(2048, n/(64*workers))
}

// looksMonotonic reports whether evenly spaced elements of s rise and fall in a
// few long ranges, or are all equal. Merging gains from such order, and
// partitioning destroys it.
func looksMonotonic[E any](s []E, cmp func(a, b E) int) bool {
	const samples, maxTurns = 32, 4
	step := (len(s) - 1) / samples
	moves, turns, last := 0, 0, 0
	for i := range samples {
		if order := cmp(s[i*step], s[(i+1)*step]); order != 0 {
			moves++
			turns += countTrue(last != 0 && (order < 0) != (last < 0))
			last = order
		}
	}
	return turns <= maxTurns && (moves >= samples/2 || moves == 0)
}
