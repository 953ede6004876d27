package par

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/ordered"
)

// Max returns the largest element of s, as [slices.Max] does: it panics if s
// is empty, returns NaN if s holds one, and prefers +0 to -0.
func Max[S ~[]E, E cmp.Ordered](w *forkjoin.Worker, s S) E {
	switch {
	case len(s) <= tinySearch:
		return slices.Max(s)
	case ordered.IsString[E]():
		return searchStrings(w, s, slices.Max, func(a, b E) E { return max(a, b) })
	}
	_, largest := ordered.Bounds(w, s, searchThreshold(w, s))
	return largest
}

// Min returns the smallest element of s, as [slices.Min] does: it panics if s
// is empty, returns NaN if s holds one, and prefers -0 to +0.
func Min[S ~[]E, E cmp.Ordered](w *forkjoin.Worker, s S) E {
	switch {
	case len(s) <= tinySearch:
		return slices.Min(s)
	case ordered.IsString[E]():
		return searchStrings(w, s, slices.Min, func(a, b E) E { return min(a, b) })
	}
	smallest, _ := ordered.Bounds(w, s, searchThreshold(w, s))
	return smallest
}

// tinySearch elements are searched before a kernel could be chosen.
const tinySearch = 32

// searchThreshold returns the most numbers that are searched without a fork:
// at least a few microseconds of work. A worker's share that may fit its cache
// stays whole, since a stolen part of it would be read from further away.
func searchThreshold[E cmp.Ordered](w *forkjoin.Worker, s []E) int {
	size := int(unsafe.Sizeof(s[0]))
	least, most := 512<<10/size, 4<<20/size
	if len(s) <= least {
		return least
	}
	return min(max(least, len(s)/w.Workers()+1), most)
}

func searchStrings[E cmp.Ordered](w *forkjoin.Worker, s []E, search func([]E) E, pick func(a, b E) E) E {
	const threshold = 4096
	if len(s) <= threshold {
		return search(s)
	}
	return reduce(w, len(s), s[0], pick, func(lo, hi int) E { return search(s[lo:hi]) })
}
