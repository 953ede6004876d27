package par

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/grouping"
)

// GroupByKey returns the distinct keys of the elements of s in order of first
// occurrence, and for each the elements that have it, in the order of s. It
// calls key once for each element, and does not change s.
//
// Keys are equal as in a map: -0 equals +0, and each NaN is a key of its own.
// The groups share one new array. Each has no spare capacity, so appending to
// one does not overwrite the next.
func GroupByKey[S ~[]E, E any, K comparable](w *forkjoin.Worker, s S, key func(E) K) ([]K, []S) {
	return grouping.GroupByKey(w, s, key)
}

// ReduceByKey calls entry once for each element of s. It returns the distinct
// keys in order of first occurrence, and for each its values combined in the
// order of s. Keys are equal as in [GroupByKey].
//
// For an associative combine, commutative or not, the result is that of the
// serial loop at every pool size. The grouping of the calls differs between
// runs, and so can the last bits of a sum of floats. Each value is passed to
// combine at most once, so combine may modify and return its first argument.
func ReduceByKey[S ~[]E, E any, K comparable, V any](w *forkjoin.Worker, s S, entry func(E) (K, V), combine func(a, b V) V) ([]K, []V) {
	return grouping.ReduceByKey(w, s, entry, combine)
}
