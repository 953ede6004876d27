package ordered

import (
	"cmp"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
)

// Bounds returns what slices.Min and slices.Max return for s, which must hold
// at least one number. It does not fork for a part of threshold elements or fewer.
func Bounds[E cmp.Ordered](w *forkjoin.Worker, s []E, threshold int) (lo, hi E) {
	switch unsafe.Sizeof(lo) {
	case 1:
		return boundsWith(kernel.Sets8[0], w, s, threshold)
	case 2:
		return boundsWith(kernel.Sets16[0], w, s, threshold)
	case 4:
		return boundsWith(kernel.Sets32[0], w, s, threshold)
	default:
		return boundsWith(kernel.Sets64[0], w, s, threshold)
	}
}

func boundsWith[K kernel.Key, E cmp.Ordered](set *kernel.Set[K], w *forkjoin.Worker, s []E, threshold int) (lo, hi E) {
	code := codeOf[K, E]()
	found := keyBounds(w, set, asKeys[K](s), code, threshold)
	*(*K)(unsafe.Pointer(&lo)) = code.Value(found.lo)
	*(*K)(unsafe.Pointer(&hi)) = code.Value(found.hi)
	return lo, max(lo, hi) // a NaN has the lowest key, and is both extremes
}

// An interval holds the keys from lo to hi, both included.
type interval[K kernel.Key] struct{ lo, hi K }

func (a interval[K]) union(b interval[K]) interval[K] {
	return interval[K]{min(a.lo, b.lo), max(a.hi, b.hi)}
}

func keyBounds[K kernel.Key](w *forkjoin.Worker, set *kernel.Set[K], s []K, code kernel.Code[K], threshold int) interval[K] {
	if len(s) <= threshold {
		return serialBounds(set, s, code)
	}
	var search func(*forkjoin.Worker, []K) interval[K]
	search = func(w *forkjoin.Worker, s []K) interval[K] {
		if len(s) <= threshold {
			return serialBounds(set, s, code)
		}
		left, right := forkjoin.Join(w, search, s[:len(s)/2], s[len(s)/2:])
		return left.union(right)
	}
	return search(w, s)
}

func serialBounds[K kernel.Key](set *kernel.Set[K], s []K, code kernel.Code[K]) interval[K] {
	if len(s) > maxCall[K]() {
		return serialBounds(set, s[:len(s)/2], code).union(serialBounds(set, s[len(s)/2:], code))
	}
	lo, hi := set.Bounds(s, code)
	return interval[K]{lo, hi}
}
