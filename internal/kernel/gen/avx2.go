package main

import (
	"slices"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type avx2 struct{ *target }

func newAVX2(keySize int) avx2 {
	return avx2{&target{name: "AVX2", keySize: keySize, vecSize: 32, rows: 8, registers: []vec{
		reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
		reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
	}}}
}

func (m avx2) load(from mem) vec {
	v := m.alloc()
	build.VMOVDQU(from, v)
	return v
}

func (m avx2) store(v vec, to mem) { build.VMOVDQU(v, to) }

func (m avx2) broadcast(key gpr) vec {
	v := m.alloc()
	build.VMOVQ(key, v.AsX())
	byKey(m.target, build.VPBROADCASTD, build.VPBROADCASTQ)(v.AsX(), v)
	return v
}

// greater returns all ones in the lanes where a exceeds b.
func (m avx2) greater(a vec, b operand.Op) vec {
	mask := m.alloc()
	byKey(m.target, build.VPCMPGTD, build.VPCMPGTQ)(b, a, mask)
	return mask
}

func (m avx2) loadFirst(from mem, first int, n, pad vec) vec {
	v, mask := m.alloc(), m.greater(n, m.laneNumbers(first))
	build.VPMASKMOVD(from, mask, v)
	build.VBLENDVPS(mask, v, pad, v)
	m.free(mask)
	return v
}

func (m avx2) storeFirst(v vec, to mem, first int, n vec) {
	mask := m.greater(n, m.laneNumbers(first))
	build.VPMASKMOVD(v, mask, to)
	m.free(mask)
}

// AVX2 has no 64-bit minimum or maximum: those compare and blend.

func (m avx2) lower(v, other vec) {
	if m.keySize == 4 {
		build.VPMINSD(other, v, v)
		return
	}
	mask := m.greater(v, other)
	build.VBLENDVPD(mask, other, v, v)
	m.free(mask)
}

func (m avx2) raise(v, other vec) {
	if m.keySize == 4 {
		build.VPMAXSD(other, v, v)
		return
	}
	mask := m.greater(other, v)
	build.VBLENDVPD(mask, other, v, v)
	m.free(mask)
}

func (m avx2) order(a, b vec) (lo, hi vec) {
	lo = m.alloc()
	if m.keySize == 4 {
		build.VPMINSD(b, a, lo)
		build.VPMAXSD(b, a, a)
	} else {
		mask := m.greater(a, b)
		build.VBLENDVPD(mask, b, a, lo)
		build.VBLENDVPD(mask, a, b, a)
		m.free(mask)
	}
	m.free(b)
	return lo, a
}

func (m avx2) flipNegative(v, flip vec) {
	zero := m.alloc()
	build.VPXOR(zero, zero, zero)
	sign := m.greater(zero, v)
	build.VPAND(flip, sign, sign)
	build.VPXOR(sign, v, v)
	m.free(zero, sign)
}

// shuffle permutes each source by itself and blends the two.
func (m avx2) shuffle(a, b vec, lanes []int) vec {
	const width = 8
	picks := [2][]int{slices.Repeat([]int{anyLane}, width), slices.Repeat([]int{anyLane}, width)}
	fromB := 0
	for i, dword := range m.dwords(lanes) {
		picks[dword/width][i] = dword % width
		fromB |= dword / width << i
	}
	v := m.alloc()
	if fromB == 0 {
		if m.permute(a, picks[0], v) == a {
			build.VMOVDQA(a, v)
		}
		return v
	}
	spare := m.alloc()
	build.VPBLENDD(operand.U8(fromB), m.permute(b, picks[1], spare), m.permute(a, picks[0], v), v)
	m.free(spare)
	return v
}

// permute returns a register that holds the given dwords of v: v itself if
// they are in place, or else spare.
func (m avx2) permute(v vec, dwords []int, spare vec) vec {
	inPlace := true
	for i, dword := range dwords {
		inPlace = inPlace && (dword == i || dword == anyLane)
	}
	if inPlace {
		return v
	}
	if control, ok := withinBlocks(dwords); ok {
		build.VPSHUFD(control, v, spare)
		return spare
	}
	build.VMOVDQU(constant(4, dwords), spare)
	build.VPERMD(v, spare, spare)
	return spare
}

// anyLane stands for a lane of a permutation whose content does not matter.
const anyLane = -1

// withinBlocks returns the control byte of VPSHUFD, the cheapest shuffle, if
// the permutation does the same within each block of four dwords.
func withinBlocks(dwords []int) (control operand.U8, ok bool) {
	picks := [4]int{anyLane, anyLane, anyLane, anyLane}
	for i, dword := range dwords {
		if dword == anyLane {
			continue
		}
		if dword/4 != i/4 || picks[i%4] != anyLane && picks[i%4] != dword%4 {
			return 0, false
		}
		picks[i%4] = dword % 4
		control |= operand.U8(dword % 4 << (i % 4 * 2))
	}
	return control, true
}

func (m avx2) splitter(pivot vec) splitFunc {
	table := splitTable(m.lanes(), m.dwords)
	return func(v vec, valid gpr) (vec, gpr) {
		mask, lanes := build.GP64(), m.greater(v, pivot)
		byKey(m.target, build.VMOVMSKPS, build.VMOVMSKPD)(lanes, mask.As32())
		if valid != nil {
			build.ANDQ(valid, mask)
		}
		build.VPMOVZXBD(mem{Base: table, Index: mask, Scale: 8}, lanes)
		build.VPERMD(v, lanes, lanes)
		build.POPCNTQ(mask, mask)
		return lanes, mask
	}
}
