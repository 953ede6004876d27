package peers

import (
	"cmp"
	"slices"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

// A sorter holds the ways to sort one type of element.
type sorter[E any] struct {
	sortSerially func([]E)
	sortWithPar  func(*forkjoin.Worker, []E)
	isLess       func(a, b E) bool
	getBits      func(E) uint64 // an element's term in the answer
}

func newOrderedSorter[E cmp.Ordered](getBits func(E) uint64) sorter[E] {
	return sorter[E]{slices.Sort[[]E], par.Sort[[]E], cmp.Less[E], getBits}
}

func newStableSorter[E any](sortWithPar func(*forkjoin.Worker, []E), compare func(a, b E) int, getBits func(E) uint64) sorter[E] {
	return sorter[E]{func(s []E) { slices.SortStableFunc(s, compare) }, sortWithPar, func(a, b E) bool { return compare(a, b) < 0 }, getBits}
}

type record[K cmp.Ordered, Payload any] struct {
	key     K
	payload Payload
	index   uint64
}

func newRecordProblem[K cmp.Ordered, Payload any](keys []K) problem {
	records := make([]record[K, Payload], len(keys))
	var payload Payload
	for i, key := range keys {
		records[i] = record[K, Payload]{key, payload, uint64(i)}
	}
	return newStableSorter(
		func(w *forkjoin.Worker, s []record[K, Payload]) {
			par.SortByKey(w, s, func(r record[K, Payload]) K { return r.key })
		},
		func(a, b record[K, Payload]) int { return cmp.Compare(a.key, b.key) },
		func(r record[K, Payload]) uint64 { return r.index },
	).newProblem(records)
}

func (s sorter[E]) newProblem(input []E) problem {
	const trialSize = 1 << 18
	data := make([]E, len(input))
	return problem{
		reset: func() { copyThroughCache(data, input) },
		answer: func() (sum uint64) {
			for i, element := range data {
				sum += s.getBits(element) * (2*uint64(i) + 1)
			}
			return sum
		},
		sequential: func() { s.sortSerially(data) },
		goroutines: func(depth int) { s.sortWithGoroutines([2][]E{data, make([]E, len(data))}, depth) },
		forkJoin:   func(w *forkjoin.Worker) { s.sortWithPar(w, data) },
		trial:      func() problem { return s.newProblem(input[:min(len(input), trialSize)]) },
	}
}

// copyThroughCache leaves target in the cache, as the peers' memcpy does. From
// 2 MiB, Go's copy uses stores that bypass it.
func copyThroughCache[E any](target, source []E) {
	for part := range slices.Chunk(source, 1<<12) {
		target = target[copy(target, part):]
	}
}

// sortWithGoroutines is the usual parallel merge sort, with the library's sort in its leaves.
func (s sorter[E]) sortWithGoroutines(buffers [2][]E, depth int) (_ struct{}) {
	data, scratch := buffers[0], buffers[1]
	if depth == 0 || len(data) < 2 {
		s.sortSerially(data)
		return
	}
	mid := len(data) / 2
	both(s.sortWithGoroutines, [2][]E{data[:mid], scratch[:mid]}, [2][]E{data[mid:], scratch[mid:]}, depth)
	if !s.isLess(data[mid], data[mid-1]) {
		return
	}
	left, right := scratch[:copy(scratch, data[:mid])], data[mid:]
	for ; len(left) > 0; data = data[1:] {
		if len(right) > 0 && s.isLess(right[0], left[0]) {
			data[0], right = right[0], right[1:]
		} else {
			data[0], left = left[0], left[1:]
		}
	}
	return
}
