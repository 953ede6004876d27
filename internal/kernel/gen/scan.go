package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// emitBounds emits a search for the smallest and the largest key of at least
// one vector. If coded, each element is first turned into its key.
func emitBounds(m isa, coded bool) {
	t := m.base()
	if coded {
		t.begin("codedBounds", "func(s []K, flip, offset K) (lo, hi K)")
	} else {
		t.begin("bounds", "func(s []K) (lo, hi K)")
	}
	const chains = 4 // independent, to hide the latency of a comparison
	var lo, hi [chains]vec
	for i := range chains {
		lo[i], hi[i] = t.alloc(), t.alloc()
	}
	load := newKeyLoader(m, coded)
	next, n := sliceParam("s")
	last := build.GP64()
	build.LEAQ(t.at(next, n).Offset(-t.vecSize), last)

	build.Comment("The first and the last vector cover the ends, so all other loads can be aligned.")
	for i := range chains {
		v := load(mem{Base: []gpr{next, last}[i%2]})
		build.VMOVAPS(v, lo[i])
		build.VMOVAPS(v, hi[i])
		t.free(v)
	}
	build.ADDQ(imm(t.vecSize), next)
	build.ANDQ(imm(-t.vecSize), next)
	visit := func(chain int, from mem) {
		v := load(from)
		m.lower(lo[chain], v)
		m.raise(hi[chain], v)
		t.free(v)
	}

	build.Comment("Read both halves side by side: two streams keep more reads from memory in flight.")
	step := chains / 2 * t.vecSize
	half, middle := copyOf(last), build.GP64()
	build.SUBQ(next, half)
	build.SARQ(operand.U8(1), half)
	build.ANDQ(imm(-step), half)
	build.JLE(label("restTest"))
	build.LEAQ(mem{Base: next, Index: half, Scale: 1}, middle)
	build.Label("halves")
	for i := range chains / 2 {
		visit(2*i, mem{Base: next, Disp: i * t.vecSize})
		visit(2*i+1, mem{Base: next, Index: half, Scale: 1, Disp: i * t.vecSize})
	}
	build.ADDQ(imm(step), next)
	build.CMPQ(next, middle)
	build.JNE(label("halves"))
	build.ADDQ(half, next)
	build.JMP(label("restTest"))

	build.Label("rest")
	visit(0, mem{Base: next})
	build.ADDQ(imm(t.vecSize), next)
	build.Label("restTest")
	build.CMPQ(next, last)
	build.JCS(label("rest"))

	emitFold(m, lo[:], m.lower, "lo")
	emitFold(m, hi[:], m.raise, "hi")
	ret()
}

// newKeyLoader returns a function that loads a vector of keys. If coded, it
// encodes the elements with the parameters flip and offset.
func newKeyLoader(m isa, coded bool) func(from mem) vec {
	if !coded {
		return m.load
	}
	flip, offset := keyParam(m, "flip"), keyParam(m, "offset")
	return func(from mem) vec {
		v := m.load(from)
		m.flipNegative(v, flip)
		m.add(v, offset)
		return v
	}
}

// emitFold combines all lanes of vs into the named result.
func emitFold(m isa, vs []vec, combine func(v, other vec), result string) {
	t := m.base()
	for _, v := range vs[1:] {
		combine(vs[0], v)
	}
	// These are among the first 16 registers, which the short encodings need.
	v, upper := vs[0], vs[1]
	for half := t.vecSize / 2; half >= t.keySize; half /= 2 {
		switch half {
		case 32:
			build.VEXTRACTI64X4(operand.U8(1), v, upper.AsY())
		case 16:
			build.VEXTRACTI128(operand.U8(1), v.AsY(), upper.AsX())
		default:
			build.VPSRLDQ(operand.U8(half), v.AsX(), upper.AsX())
		}
		combine(v, upper)
	}
	key := build.GP64()
	build.VMOVQ(v.AsX(), key)
	build.Store(t.keyPart(key), build.Return(result))
}

// emitRecode emits the vector form of recodePortable, for one or more whole
// vectors.
func emitRecode(m isa) {
	t := m.base()
	t.begin("recode", "func(s []K, before, flip, after K)")
	before, flip, after := keyParam(m, "before"), keyParam(m, "flip"), keyParam(m, "after")
	next, n := sliceParam("s")
	build.Label("vector")
	v := m.load(mem{Base: next})
	m.add(v, before)
	m.flipNegative(v, flip)
	m.add(v, after)
	m.store(v, mem{Base: next})
	build.ADDQ(imm(t.vecSize), next)
	build.SUBQ(imm(t.lanes()), n)
	build.JNZ(label("vector"))
	ret()
}

// emitSwap emits an exchange of one or more whole vectors.
func emitSwap(m isa) {
	t := m.base()
	t.begin("swap", "func(a, b []K)")
	a, n := sliceParam("a")
	b := build.Load(build.Param("b").Base(), build.GP64())
	build.Label("vector")
	x, y := m.load(mem{Base: a}), m.load(mem{Base: b})
	m.store(y, mem{Base: a})
	m.store(x, mem{Base: b})
	build.ADDQ(imm(t.vecSize), a)
	build.ADDQ(imm(t.vecSize), b)
	build.SUBQ(imm(t.lanes()), n)
	build.JNZ(label("vector"))
	ret()
}
