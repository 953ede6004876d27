package main

import "github.com/mmcloughlin/avo/build"

const (
	cacheLine = 64
	// prefetchDistance is about what a partition reads while memory answers.
	prefetchDistance = 4096
	// Input of fewer bytes than coldSize was most likely just written.
	coldSize = 64 << 10
)

// emitPartition emits an in-place partition of at least t.rows vectors.
//
// A block is half that many vectors. The first and the last block wait in
// registers, which opens a gap at each end. Each vector read is split, and
// stored whole into both gaps: the left one keeps its low keys, the right one
// its high keys, and the rest is overwritten later. The gaps always add up to
// two blocks, so reading the next block beside the smaller gap leaves room for
// a block on both sides.
func emitPartition(m isa) {
	t := m.base()
	t.begin("partition", "func(s []K, pivot K) int")
	block := t.rows / 2
	blockSize := block * t.vecSize

	start, n := sliceParam("s")
	split := m.splitter(keyParam(m, "pivot"))
	end := build.GP64()
	build.LEAQ(t.at(start, n), end)

	prefetchEnds(t, start, end, n)

	// With highs keys moved right so far, the left gap starts at
	// t.at(left, -highs) and the right one ends at t.at(end, -highs).
	left, minusHighs := copyOf(start), build.GP64()
	build.XORQ(minusHighs, minusHighs)
	put := func(v vec, offset int, valid gpr) {
		v, highs := split(v, valid)
		defer t.free(v)
		m.store(v, t.at(left, minusHighs).Offset(offset))
		m.store(v, t.at(end, minusHighs).Offset(-t.vecSize))
		build.SUBQ(highs, minusHighs)
	}
	putAll := func(vs []vec) {
		for i, v := range vs {
			put(v, i*t.vecSize, nil)
		}
	}
	loadBlock := func(from gpr) (vs []vec) {
		for i := range block {
			vs = append(vs, m.load(mem{Base: from, Disp: i * t.vecSize}))
		}
		return vs
	}

	// The unread keys lie between readLeft and readRight.
	readLeft, readRight := build.GP64(), build.GP64()
	build.LEAQ(mem{Base: start, Disp: blockSize}, readLeft)
	build.LEAQ(mem{Base: end, Disp: -blockSize}, readRight)
	waiting := append(loadBlock(start), loadBlock(readRight)...)

	build.Comment("Keys beyond a whole number of vectors.")
	odd, valid := copyOf(n), build.GP64()
	build.ANDQ(imm(t.lanes()-1), odd)
	build.MOVQ(imm(-1), valid)
	build.BZHIQ(odd, valid, valid)
	putNext := func(valid gpr) {
		v := m.load(mem{Base: readLeft})
		put(v, 0, valid)
		t.free(v)
	}
	putNext(valid)
	build.LEAQ(t.at(readLeft, odd), readLeft)
	build.LEAQ(t.at(left, odd), left)

	build.Comment("Vectors beyond a whole number of blocks. The right gap has room for them all.")
	vectors := copyOf(n)
	build.ANDQ(imm((block-1)*t.lanes()), vectors)
	build.JZ(label("blocks"))
	build.Label("vector")
	putNext(nil)
	build.ADDQ(imm(t.vecSize), readLeft)
	build.ADDQ(imm(t.vecSize), left)
	build.SUBQ(imm(t.lanes()), vectors)
	build.JNZ(label("vector"))

	build.Label("blocks")
	build.CMPQ(readLeft, readRight)
	build.JEQ(label("drain"))
	build.Label("block")
	build.Comment("The side is as good as random, so choose it without a branch.")
	limit, from, nextLeft, nextRight := build.GP64(), copyOf(readLeft), build.GP64(), build.GP64()
	build.LEAQ(t.at(left, minusHighs).Offset(blockSize), limit)
	build.LEAQ(mem{Base: readLeft, Disp: blockSize}, nextLeft)
	build.LEAQ(mem{Base: readRight, Disp: -blockSize}, nextRight)
	build.CMPQ(readLeft, limit)
	build.CMOVQHI(nextRight, from)
	build.CMOVQHI(nextRight, readRight)
	build.CMOVQLS(nextLeft, readLeft)
	vs := loadBlock(from)
	build.Comment("Each address waits for the block before, so the CPU cannot run ahead by itself.")
	ahead, behind := build.GP64(), build.GP64()
	build.LEAQ(mem{Base: from, Disp: prefetchDistance}, ahead)
	build.LEAQ(mem{Base: from, Disp: -prefetchDistance}, behind)
	build.CMOVQHI(behind, ahead)
	for offset := 0; offset < blockSize; offset += cacheLine {
		build.PREFETCHT0(mem{Base: ahead, Disp: offset})
	}
	build.Comment("Store the block before this one, whose keys have long arrived.")
	putAll(waiting[:block])
	for i, v := range vs {
		build.VMOVAPS(v, waiting[i])
	}
	build.ADDQ(imm(blockSize), left)
	build.CMPQ(readLeft, readRight)
	build.JNE(label("block"))

	build.Label("drain")
	build.Comment("One gap of whole vectors is left. The last two stores coincide.")
	putAll(waiting)
	build.ADDQ(minusHighs, n)
	build.Store(n, build.ReturnIndex(0))
	ret()
}

// prefetchEnds asks for what the prefetches in the main loop come too late for.
func prefetchEnds(t *target, start, end, n gpr) {
	build.CMPQ(n, imm(coldSize/t.keySize))
	build.JCS(label("warm"))
	left, right, lines := copyOf(start), copyOf(end), build.GP64()
	build.MOVQ(imm((prefetchDistance+t.rows*t.vecSize)/cacheLine), lines)
	build.Label("prefetch")
	build.SUBQ(imm(cacheLine), right)
	build.PREFETCHT0(mem{Base: left})
	build.PREFETCHT0(mem{Base: right})
	build.ADDQ(imm(cacheLine), left)
	build.DECQ(lines)
	build.JNZ(label("prefetch"))
	build.Label("warm")
}
