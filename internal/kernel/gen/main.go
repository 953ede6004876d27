// Gen writes the vector kernels of package kernel. Each kernel is described
// once, against the isa interface, and emitted for AVX2 and AVX-512 with 32-bit
// and 64-bit keys.
//
// It is a module of its own so that users of the library do not depend on avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, keySize := range []int{4, 8} {
		for _, m := range []isa{newAVX2(keySize), newAVX512(keySize)} {
			emitPartition(m)
			emitSortLeaf(m)
			emitBounds(m, false)
			emitBounds(m, true)
			emitRecode(m)
			emitSwap(m)
		}
	}
	// Memory bandwidth bounds these, so the AVX-512 sets use the AVX2 form too.
	for _, keySize := range []int{4, 8} {
		emitCountOrdered(newAVX2(keySize), false)
		emitCountOrdered(newAVX2(keySize), true)
		emitSwapReversed(newAVX2(keySize))
	}
	for _, keySize := range []int{1, 2} {
		emitBounds(narrow{newAVX2(keySize)}, false)
		emitBounds(narrow{newAVX2(keySize)}, true)
	}
	build.Generate()
}

type (
	vec = reg.VecPhysical
	gpr = reg.GPVirtual
	mem = operand.Mem
)

// An isa emits operations on vectors of signed keys. A method that returns a
// vector has allocated it, and the caller frees it.
type isa interface {
	base() *target

	load(from mem) vec
	store(v vec, to mem)
	broadcast(key gpr) vec
	// loadFirst and storeFirst touch only the lanes whose index plus first is
	// below n, which holds a length in every lane. The other lanes load as pad.
	loadFirst(from mem, first int, n, pad vec) vec
	storeFirst(v vec, to mem, first int, n vec)

	add(v, other vec)
	// lower and raise set v to the minimum and the maximum of v and other.
	lower(v, other vec)
	raise(v, other vec)
	// order consumes a and b, and returns their minimum and maximum.
	order(a, b vec) (lo, hi vec)
	// flipNegative xors flip into the negative lanes of v.
	flipNegative(v, flip vec)

	// shuffle returns the given lanes of a and b. Those of b count on from a's.
	shuffle(a, b vec, lanes []int) vec

	// splitter prepares for splitting vectors around pivot.
	splitter(pivot vec) splitFunc
}

// A splitFunc returns a copy of v with the keys that exceed the pivot in the
// last lanes and the others in their old order, and the number of the former.
// If valid is not nil, only the lanes whose bits it sets count as exceeding.
type splitFunc func(v vec, valid gpr) (split vec, highs gpr)
