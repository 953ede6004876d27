package keysort

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
	"github.com/fjbench/fjbench/internal/ordered"
)

// SortByKey sorts s stably, in the order of cmp.Compare on its keys. It calls key
// once for each element.
func SortByKey[E any, K cmp.Ordered](w *forkjoin.Worker, s []E, key func(E) K) {
	if len(s) == 0 {
		return
	}
	if uint64(len(s)) > MaxLength {
		panic(fmt.Sprintf("par.SortByKey: the slice has %d elements and the limit is %d; use SortStableFunc", len(s), uint64(MaxLength)))
	}
	if !ordered.IsString[K]() {
		sortByNumberKey(w, s, key)
		return
	}
	keys := make([]K, len(s))
	forEachCallbackRange(w, len(s), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			keys[i] = key(s[i])
		}
	})
	if !ordered.IsSorted(w, keys) {
		strings := unsafe.Slice((*string)(unsafe.Pointer(&keys[0])), len(keys))
		permuteElements(w, s, sortStringKeys(w, strings, 0))
	}
}

// forEachCallbackRange runs a pass whose cost per element is unknown.
func forEachCallbackRange(w *forkjoin.Worker, n int, body func(lo, hi int)) {
	chunk.Fold(w, n, func(segment *chunk.Segment[struct{}], end int) { body(segment.End, end) })
}
