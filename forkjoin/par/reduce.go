package par

import "github.com/fjbench/fjbench/forkjoin"

// Reduce combines the elements of s into one value. For an associative combine,
// commutative or not, that is the result of the loop
//
//	result := identity
//	for _, element := range s {
//		result = combine(result, element)
//	}
//
// Identity must leave any value unchanged, as 0 does in a sum and 1 in a
// product: it is the result for an empty s, and takes no part otherwise. To
// start from another value, combine that with the result.
//
// The elements are combined in a tree that depends on len(s) alone, so a sum of
// floats has the same bits in every run and at every pool size.
func Reduce[S ~[]E, E any](w *forkjoin.Worker, s S, identity E, combine func(a, b E) E) E {
	return reduce(w, len(s), identity, combine, func(lo, hi int) E {
		result := s[lo]
		for _, element := range s[lo+1 : hi] {
			result = combine(result, element)
		}
		return result
	})
}

// MapReduce is [Reduce] of the result of [Map], without the slice between them.
func MapReduce[S ~[]E, E, R any](w *forkjoin.Worker, s S, f func(E) R, identity R, combine func(a, b R) R) R {
	return reduce(w, len(s), identity, combine, func(lo, hi int) R {
		result := f(s[lo])
		for _, element := range s[lo+1 : hi] {
			result = combine(result, f(element))
		}
		return result
	})
}

// treeWorkers is the pool size that the tree of a reduction is cut for, whatever
// the real one is. That gives it up to 2048 leaves. Changing it, or
// loopThreshold, changes the last bits of users' floating-point results.
const treeWorkers = 8

type reduction[R any] struct {
	leaf      func(lo, hi int) R
	combine   func(a, b R) R
	threshold int
	task      func(*forkjoin.Worker, subtree) R // the method value of reduce, which allocates
}

type subtree struct{ lo, hi int }

func reduce[R any](w *forkjoin.Worker, n int, identity R, combine func(a, b R) R, leaf func(lo, hi int) R) R {
	if n == 0 {
		return identity
	}
	r := &reduction[R]{leaf: leaf, combine: combine, threshold: loopThreshold(n, treeWorkers)}
	r.task = r.reduce
	return r.reduce(w, subtree{0, n})
}

func (r *reduction[R]) reduce(w *forkjoin.Worker, t subtree) R {
	if t.hi-t.lo <= r.threshold {
		return r.leaf(t.lo, t.hi)
	}
	mid := t.lo + (t.hi-t.lo)/2
	return r.combine(forkjoin.Join(w, r.task, subtree{t.lo, mid}, subtree{mid, t.hi}))
}
