package main

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A target holds what all instruction sets have in common.
type target struct {
	name      string
	keySize   int   // in bytes
	vecSize   int   // in bytes
	rows      int   // vectors in the largest sorting network: half the registers
	registers []vec // all of them
	unused    []vec
}

func (t *target) base() *target { return t }
func (t *target) lanes() int    { return t.vecSize / t.keySize }

// begin starts a function. K in its signature stands for the key type.
func (t *target) begin(name, signature string) {
	bits := 8 * t.keySize
	signature = strings.ReplaceAll(signature, "K", fmt.Sprintf("int%d", bits))
	build.TEXT(fmt.Sprintf("%s%d%s", name, bits, t.name), attr.NOSPLIT, signature)
	build.Pragma("noescape")
	t.freeAll()
}

// Vector registers are allocated here, not by avo, so that a network that
// needs too many fails at once and in the place that asks for one.
func (t *target) alloc() vec {
	v := t.unused[0]
	t.unused = t.unused[1:]
	return v
}

func (t *target) free(vs ...vec) { t.unused = append(t.unused, vs...) }
func (t *target) freeAll()       { t.unused = append([]vec(nil), t.registers...) }

// byKey picks the 32-bit or the 64-bit form of an instruction.
func byKey[F any](t *target, dword, qword F) F {
	if t.keySize == 4 {
		return dword
	}
	return qword
}

// keyPart returns as much of r as a key fills.
func (t *target) keyPart(r gpr) reg.Register {
	return map[int]reg.Register{1: r.As8(), 2: r.As16(), 4: r.As32(), 8: r}[t.keySize]
}

func (t *target) add(v, other vec) { byKey(t, build.VPADDD, build.VPADDQ)(other, v, v) }

// at addresses the key with the given index.
func (t *target) at(base, index reg.Register) mem {
	return mem{Base: base, Index: index, Scale: uint8(t.keySize)}
}

// dwords turns indices of keys into indices of their 32-bit parts.
func (t *target) dwords(lanes []int) []int {
	parts := t.keySize / 4
	var out []int
	for _, lane := range lanes {
		for part := range parts {
			out = append(out, lane*parts+part)
		}
	}
	return out
}

// laneNumbers is a constant vector of the keys first, first+1, and so on.
func (t *target) laneNumbers(first int) mem {
	return constant(t.keySize, sequence(first, t.lanes()))
}

func sequence(first, n int) []int {
	out := make([]int, n)
	for i := range out {
		out[i] = first + i
	}
	return out
}

var constants = map[string]mem{}

// constant returns read-only data that holds the values, in size bytes each.
func constant(size int, values []int) mem {
	var data []byte
	for _, v := range values {
		data = append(data, binary.LittleEndian.AppendUint64(nil, uint64(v))[:size]...)
	}
	m, ok := constants[string(data)]
	if !ok {
		m = build.GLOBL(fmt.Sprintf("table%d", len(constants)), attr.RODATA|attr.NOPTR)
		for i := 0; i < len(data); i += 8 {
			build.DATA(i, operand.U64(binary.LittleEndian.Uint64(data[i:])))
		}
		constants[string(data)] = m
	}
	return m
}

// splitTable returns the address of a table with an 8-byte row for each bit
// mask of lanes. The row lists the clear lanes and then the set ones, each as
// expand renders it.
func splitTable(lanes int, expand func([]int) []int) gpr {
	var rows []int
	for mask := range 1 << lanes {
		var sides [2][]int
		for lane := range lanes {
			sides[mask>>lane&1] = append(sides[mask>>lane&1], lane)
		}
		rows = append(rows, expand(append(sides[0], sides[1]...))...)
	}
	table := build.GP64()
	build.LEAQ(constant(1, rows), table)
	return table
}

// sliceParam loads the address and the length of a slice parameter.
func sliceParam(name string) (base, n gpr) {
	base, n = build.GP64(), build.GP64()
	build.Load(build.Param(name).Base(), base)
	build.Load(build.Param(name).Len(), n)
	return base, n
}

// keyParam loads a key parameter into every lane.
func keyParam(m isa, name string) vec {
	r := build.GP64()
	build.Load(build.Param(name), m.base().keyPart(r))
	return m.broadcast(r)
}

func copyOf(r gpr) gpr {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

func imm(n int) operand.Constant { return operand.I32(n) }

func label(name string) operand.LabelRef { return operand.LabelRef(name) }

func ret() {
	build.VZEROUPPER()
	build.RET()
}
