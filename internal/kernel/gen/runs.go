package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
)

// emitCountOrdered emits a search for the first index at which a exceeds b. It
// returns the start of the iteration that holds that index, or len(a). If
// coded, each element is first turned into its key.
func emitCountOrdered(m avx2, coded bool) {
	const vectorsPerIteration = 4
	if coded {
		m.begin("codedCountOrdered", "func(a, b []K, flip, offset K) int")
	} else {
		m.begin("countOrdered", "func(a, b []K) int")
	}
	load := newKeyLoader(m, coded)
	a, length := sliceParam("a")
	b := build.Load(build.Param("b").Base(), build.GP64())
	index, laneMask := build.GP64(), build.GP64()
	build.XORQ(index, index)

	build.Label("iteration")
	var anyGreater vec
	for i := range vectorsPerIteration {
		x, y := load(m.at(a, index).Offset(i*m.vecSize)), load(m.at(b, index).Offset(i*m.vecSize))
		greater := m.greater(x, y)
		m.free(x, y)
		if i == 0 {
			anyGreater = greater
			continue
		}
		build.VPOR(greater, anyGreater, anyGreater)
		m.free(greater)
	}
	build.VPMOVMSKB(anyGreater, laneMask.As32())
	build.TESTL(laneMask.As32(), laneMask.As32())
	build.JNZ(label("done"))
	build.ADDQ(imm(vectorsPerIteration*m.lanes()), index)
	build.CMPQ(index, length)
	build.JNE(label("iteration"))

	build.Label("done")
	build.Store(index, build.ReturnIndex(0))
	ret()
}

// emitSwapReversed emits an exchange of a[i] with b[len(a)-1-i], for one or
// more whole vectors.
func emitSwapReversed(m avx2) {
	m.begin("swapReversed", "func(a, b []K)")
	a, remaining := sliceParam("a")
	b := build.Load(build.Param("b").Base(), build.GP64())
	reversedLanes := sequence(0, m.lanes())
	slices.Reverse(reversedLanes)
	permutation := m.load(constant(4, m.dwords(reversedLanes)))

	build.Label("vector")
	front, back := mem{Base: a}, m.at(b, remaining).Offset(-m.vecSize)
	x, y := m.alloc(), m.alloc()
	build.VPERMD(front, permutation, x)
	build.VPERMD(back, permutation, y)
	m.store(y, front)
	m.store(x, back)
	build.ADDQ(imm(m.vecSize), a)
	build.SUBQ(imm(m.lanes()), remaining)
	build.JNZ(label("vector"))
	ret()
}
