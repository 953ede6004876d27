package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type avx512 struct{ *target }

func newAVX512(keySize int) avx512 {
	return avx512{&target{name: "AVX512", keySize: keySize, vecSize: 64, rows: 16, registers: []vec{
		reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7,
		reg.Z8, reg.Z9, reg.Z10, reg.Z11, reg.Z12, reg.Z13, reg.Z14, reg.Z15,
		reg.Z16, reg.Z17, reg.Z18, reg.Z19, reg.Z20, reg.Z21, reg.Z22, reg.Z23,
		reg.Z24, reg.Z25, reg.Z26, reg.Z27, reg.Z28, reg.Z29, reg.Z30, reg.Z31,
	}}}
}

func (m avx512) load(from mem) vec {
	v := m.alloc()
	build.VMOVDQU32(from, v)
	return v
}

func (m avx512) store(v vec, to mem) { build.VMOVDQU32(v, to) }

func (m avx512) broadcast(key gpr) vec {
	v := m.alloc()
	byKey(m.target, build.VPBROADCASTD, build.VPBROADCASTQ)(m.keyPart(key), v)
	return v
}

// greater returns the mask of the lanes where a exceeds b.
func (m avx512) greater(a vec, b operand.Op) reg.Register {
	byKey(m.target, build.VPCMPGTD, build.VPCMPGTQ)(b, a, reg.K1)
	return reg.K1
}

func (m avx512) loadFirst(from mem, first int, n, pad vec) vec {
	v := m.alloc()
	byKey(m.target, build.VPBLENDMD, build.VPBLENDMQ)(from, pad, m.greater(n, m.laneNumbers(first)), v)
	return v
}

func (m avx512) storeFirst(v vec, to mem, first int, n vec) {
	byKey(m.target, build.VMOVDQU32, build.VMOVDQU64)(v, m.greater(n, m.laneNumbers(first)), to)
}

func (m avx512) lower(v, other vec) { byKey(m.target, build.VPMINSD, build.VPMINSQ)(other, v, v) }
func (m avx512) raise(v, other vec) { byKey(m.target, build.VPMAXSD, build.VPMAXSQ)(other, v, v) }

func (m avx512) order(a, b vec) (lo, hi vec) {
	lo = m.alloc()
	byKey(m.target, build.VPMINSD, build.VPMINSQ)(b, a, lo)
	m.raise(a, b)
	m.free(b)
	return lo, a
}

func (m avx512) flipNegative(v, flip vec) {
	const xorWithAnd = 0x78 // the truth table of v ^ (sign & flip)
	sign := m.alloc()
	byKey(m.target, build.VPSRAD, build.VPSRAQ)(operand.U8(8*m.keySize-1), v, sign)
	build.VPTERNLOGD(operand.U8(xorWithAnd), flip, sign, v)
	m.free(sign)
}

func (m avx512) shuffle(a, b vec, lanes []int) vec {
	dwords := m.dwords(lanes)
	if slices.Max(lanes) >= m.lanes() {
		v := m.load(constant(4, dwords))
		build.VPERMI2D(b, a, v)
		return v
	}
	if control, ok := withinBlocks(dwords); ok {
		v := m.alloc()
		build.VPSHUFD(control, a, v)
		return v
	}
	v := m.load(constant(4, dwords))
	build.VPERMD(a, v, v)
	return v
}

func (m avx512) splitter(pivot vec) splitFunc {
	highLanes := func(v vec, valid gpr) gpr {
		mask := build.GP64()
		build.KMOVW(m.greater(v, pivot), mask.As32())
		if valid != nil {
			build.ANDQ(valid, mask)
			build.KMOVW(mask.As32(), reg.K1)
		}
		return mask
	}
	if m.keySize == 8 {
		table := splitTable(m.lanes(), slices.Clone)
		return func(v vec, valid gpr) (vec, gpr) {
			mask, lanes := highLanes(v, valid), m.alloc()
			build.VPMOVZXBQ(mem{Base: table, Index: mask, Scale: 8}, lanes)
			build.VPERMQ(v, lanes, lanes)
			build.POPCNTQ(mask, mask)
			return lanes, mask
		}
	}
	// A table for 16 lanes would not fit the cache. Compressing straight to
	// memory would save two steps, but is microcoded on Zen 4.
	backwards := sequence(0, m.lanes())
	slices.Reverse(backwards)
	reverse := m.load(constant(4, backwards))
	return func(v vec, valid gpr) (vec, gpr) {
		mask, split := highLanes(v, valid), m.alloc()
		build.KNOTW(reg.K1, reg.K2)
		build.VPCOMPRESSD_Z(v, reg.K1, split)
		build.VPERMD(split, reverse, split)
		build.VPCOMPRESSD(v, reg.K2, split)
		build.POPCNTQ(mask, mask)
		return split, mask
	}
}
