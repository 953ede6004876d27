package par

import (
	"sync/atomic"

	"github.com/fjbench/fjbench/forkjoin"
)

// Map returns a new slice that holds f of each element of s, in the order of s.
func Map[S ~[]E, E, R any](w *forkjoin.Worker, s S, f func(E) R) []R {
	results := make([]R, len(s))
	runAdaptiveLoop(w, 0, len(s), func(_ *forkjoin.Worker, splitter rangeSplitter, lo, hi int) int {
		return lo + mapPrefix(results[lo:hi], s[lo:hi], f, splitter, lo)
	})
	return results
}

// mapPrefix returns the number of elements that it mapped. s[0] has the index offset.
func mapPrefix[E, R any](results []R, s []E, f func(E) R, splitter rangeSplitter, offset int) int {
	results = results[:len(s)]
	for i, element := range s {
		if splitter.shouldSplit(offset + i) {
			return i
		}
		results[i] = f(element)
	}
	return len(s)
}

// serialGather is the longest input whose kept elements Filter copies without
// forking. Unlike a callback's, the cost of a copy is known to be small.
const serialGather = 1 << 14

// Filter returns a new slice of the elements of s for which keep is true, in
// the order of s. It calls keep once for each element, and does not change s.
// Beside the result, it allocates about a byte for each element.
func Filter[S ~[]E, E any](w *forkjoin.Worker, s S, keep func(E) bool) S {
	if len(s) == 0 {
		return s[:0:0]
	}
	size := loopThreshold(len(s), w.Workers())
	blocks := (len(s)-1)/size + 1
	block := func(b int) S { return s[b*size:][:min(size, len(s)-b*size)] }
	kept := make([]uint8, len(s))
	counts := make([]atomic.Int64, blocks)
	runAdaptiveLoop(w, 0, len(s), func(_ *forkjoin.Worker, splitter rangeSplitter, lo, hi int) int {
		for lo < hi {
			b := lo / size
			end := lo + min(size-lo%size, hi-lo)
			length, keptCount := markPrefix(kept[lo:], s[lo:end], keep, splitter, lo)
			counts[b].Add(int64(keptCount))
			if lo += length; lo < end {
				break
			}
		}
		return lo
	})
	starts := make([]int, blocks+1) // of each block's elements in results
	for b := range blocks {
		starts[b+1] = starts[b] + int(counts[b].Load())
	}

	results := make(S, starts[blocks])
	if len(s) <= serialGather {
		gather(results, s, kept)
		return results
	}
	split(w, blocks, 1, func(_ *forkjoin.Worker, b, _ int) {
		gather(results[starts[b]:starts[b+1]], block(b), kept[b*size:])
	})
	return results
}

// markPrefix sets kept[i] to 1 where keep is true. It returns the numbers of
// elements that it tested and marked. s[0] has the index offset.
func markPrefix[E any](kept []uint8, s []E, keep func(E) bool, splitter rangeSplitter, offset int) (length, count int) {
	kept = kept[:len(s)]
	for i, element := range s {
		if splitter.shouldSplit(offset + i) {
			return i, count
		}
		one := countTrue(keep(element))
		kept[i] = uint8(one)
		count += one
	}
	return len(s), count
}

// gather fills dst with the marked elements of s. It overwrites unmarked
// ones instead of skipping them, which would be a branch that is hard to predict.
func gather[E any](dst, s []E, kept []uint8) {
	if len(dst) == len(s) {
		copy(dst, s)
		return
	}
	for i, filled := 0, 0; filled < len(dst); i++ {
		dst[filled] = s[i]
		filled += int(kept[i])
	}
}

// countTrue compiles to a flag read, not to a branch. It is generic because only
// then is it always inlined into generic code that another package instantiates.
func countTrue[B ~bool](b B) int {
	if b {
		return 1
	}
	return 0
}
