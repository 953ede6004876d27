// Package kernel holds the sequential inner loops of sorting and of finding
// extremes: in AVX-512, in AVX2 and in plain Go.
//
// Assembly cannot be preempted, so a long call would hold up the garbage
// collector and with it the whole program. Callers hand over at most MaxBytes
// at a time.
package kernel

//go:generate go run -C gen . -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg kernel

// MaxBytes is the most memory that one call may cover: about a millisecond of
// work at most.
const MaxBytes = 16 << 20

// A Key is a signed integer. Every other number is sorted as one; see Code.
type Key interface {
	int8 | int16 | int32 | int64
}

// A Code maps the bits of a number one to one to a key of the same order. It
// xors Flip into negative values and then adds Offset. Flip never holds the
// sign bit, and is zero for keys narrower than a float. The zero Code changes
// nothing.
type Code[K Key] struct{ Flip, Offset K }

// Value returns the bits of the number that has the given key.
func (c Code[K]) Value(key K) K { return flipNegative(key-c.Offset, c.Flip) }

func flipNegative[K Key](x, flip K) K { return x ^ K(int64(x)>>63)&flip }

// A Set is the kernels for one type of key on one instruction set.
type Set[K Key] struct {
	Name string

	// SortLeaf sorts at most LeafSize keys.
	SortLeaf func(s []K)
	LeafSize int

	// Partition moves the keys that exceed pivot behind the others, and returns
	// the number of those others. It needs at least MinPartition keys, which
	// is no more than LeafSize.
	Partition    func(s []K, pivot K) int
	MinPartition int

	lanes       int                                    // keys in a vector; a power of two
	bounds      func(s []K) (lo, hi K)                 // at least one vector
	codedBounds func(s []K, flip, offset K) (lo, hi K) // at least one vector
	recode      func(s []K, before, flip, after K)     // one or more whole vectors
	swap        func(a, b []K)                         // one or more whole vectors

	// These take one or more whole blocks of runBlockLength keys.
	countOrdered      func(a, b []K) int
	codedCountOrdered func(a, b []K, flip, offset K) int
	swapReversed      func(a, b []K)
}

// runBlockLength is a multiple of the keys in one iteration of a run kernel.
const runBlockLength = 32

// The sets that this CPU can run, fastest first.
var (
	Sets8  = append(vectorSets8(), portable[int8]())
	Sets16 = append(vectorSets16(), portable[int16]())
	Sets32 = append(vectorSets32(), portable[int32]())
	Sets64 = append(vectorSets64(), portable[int64]())
)

// Bounds returns the smallest and the largest key of the numbers in s, which
// must not be empty.
func (k *Set[K]) Bounds(s []K, c Code[K]) (lo, hi K) {
	switch {
	case len(s) < k.lanes:
		return codedBoundsPortable(s, c.Flip, c.Offset)
	case c == Code[K]{}:
		return k.bounds(s)
	}
	return k.codedBounds(s, c.Flip, c.Offset)
}

// Encode replaces numbers with their keys.
func (k *Set[K]) Encode(s []K, c Code[K]) { k.recodeAll(s, 0, c.Flip, c.Offset) }

// Decode replaces keys with their numbers.
func (k *Set[K]) Decode(s []K, c Code[K]) { k.recodeAll(s, -c.Offset, c.Flip, 0) }

func (k *Set[K]) recodeAll(s []K, before, flip, after K) {
	whole := len(s) &^ (k.lanes - 1)
	if whole > 0 {
		k.recode(s[:whole], before, flip, after)
	}
	recodePortable(s[whole:], before, flip, after)
}

// Swap exchanges the keys of a with the first keys of b. They must not overlap.
func (k *Set[K]) Swap(a, b []K) {
	whole := len(a) &^ (k.lanes - 1)
	if whole > 0 {
		k.swap(a[:whole], b[:whole])
	}
	swapPortable(a[whole:], b[whole:])
}

// CountOrdered returns the first index at which the number in a has a higher
// key than the number in b, or len(a). With b = a[1:] that is the end of an
// ascending run, and with a = b[1:] of a descending one.
func (k *Set[K]) CountOrdered(a, b []K, c Code[K]) int {
	count, whole := 0, len(a)&^(runBlockLength-1)
	switch {
	case whole == 0:
	case c == Code[K]{}:
		count = k.countOrdered(a[:whole], b[:whole])
	default:
		count = k.codedCountOrdered(a[:whole], b[:whole], c.Flip, c.Offset)
	}
	// A vector kernel returns the start of the iteration that found the index.
	return count + codedCountOrderedPortable(a[count:], b[count:], c.Flip, c.Offset)
}

// SwapReversed exchanges a[i] with b[len(b)-1-i] for every i. The slices must
// have the same length and must not overlap.
func (k *Set[K]) SwapReversed(a, b []K) {
	whole := len(a) &^ (runBlockLength - 1)
	if whole > 0 {
		k.swapReversed(a[:whole], b[len(b)-whole:])
	}
	SwapReversed(a[whole:], b[:len(b)-whole])
}
