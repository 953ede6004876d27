package main

import "github.com/mmcloughlin/avo/build"

// narrow is AVX2 for 8-bit and 16-bit keys, as far as emitBounds needs it.
// Such keys are sorted by counting, without vectors.
type narrow struct{ avx2 }

func byNarrowKey[F any](m narrow, byteForm, wordForm F) F {
	if m.keySize == 1 {
		return byteForm
	}
	return wordForm
}

func (m narrow) broadcast(key gpr) vec {
	v := m.alloc()
	build.VMOVQ(key, v.AsX())
	byNarrowKey(m, build.VPBROADCASTB, build.VPBROADCASTW)(v.AsX(), v)
	return v
}

func (m narrow) add(v, other vec)   { byNarrowKey(m, build.VPADDB, build.VPADDW)(other, v, v) }
func (m narrow) lower(v, other vec) { byNarrowKey(m, build.VPMINSB, build.VPMINSW)(other, v, v) }
func (m narrow) raise(v, other vec) { byNarrowKey(m, build.VPMAXSB, build.VPMAXSW)(other, v, v) }

// flipNegative has nothing to do: only the codes of floats flip bits.
func (m narrow) flipNegative(_, _ vec) {}
