package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/mmcloughlin/avo/build"
)

// emitSortLeaf emits a sort of at most t.rows vectors, which runs the smallest
// network that holds them. Unused lanes hold the largest key.
func emitSortLeaf(m isa) {
	t := m.base()
	t.begin("sortLeaf", "func(s []K)")
	start, n := sliceParam("s")
	fullRows := 0 // certain to be full, or a smaller network would have run
	for rows := 2; rows <= t.rows; rows *= 2 {
		larger := fmt.Sprintf("over%dRows", rows)
		if rows < t.rows {
			build.CMPQ(n, imm(rows*t.lanes()))
			build.JHI(label(larger))
		}
		emitNetwork(m, start, n, rows, fullRows)
		ret()
		if rows < t.rows {
			build.Label(larger)
		}
		fullRows = rows
	}
}

func emitNetwork(m isa, start, n gpr, rows, fullRows int) {
	t := m.base()
	t.freeAll()
	address := func(row int) mem { return mem{Base: start, Disp: row * t.vecSize} }

	length := m.broadcast(n)
	pad := m.load(constant(t.keySize, slices.Repeat([]int{byKey(t, math.MaxInt32, math.MaxInt64)}, t.lanes())))
	vs := make([]vec, rows)
	for row := range vs {
		if row < fullRows {
			vs[row] = m.load(address(row))
		} else {
			vs[row] = m.loadFirst(address(row), row*t.lanes(), length, pad)
		}
	}
	t.free(pad)

	plan := planNetwork(rows, t.lanes())
	for _, s := range append(columnSort(rows), plan.steps...) {
		vs[s.rows[0]], vs[s.rows[1]] = emitStep(m, s, vs[s.rows[0]], vs[s.rows[1]])
	}

	for row := range rows {
		v := vs[plan.rowOf(row*t.lanes())]
		if row < fullRows {
			m.store(v, address(row))
		} else {
			m.storeFirst(v, address(row), row*t.lanes(), length)
		}
	}
}

// emitStep consumes a and b, and returns what the step makes of them.
func emitStep(m isa, s step, a, b vec) (vec, vec) {
	t := m.base()
	old := [2]vec{a, b}
	next := old
	for i, lanes := range s.lanes {
		switch {
		case lanes == nil:
		case slices.Min(lanes) < t.lanes():
			next[i] = m.shuffle(a, b, lanes)
		default: // b alone, which is cheaper as the first source
			own := slices.Clone(lanes)
			for j := range own {
				own[j] -= t.lanes()
			}
			next[i] = m.shuffle(b, b, own)
		}
	}
	for i := range old {
		if next[i] != old[i] {
			t.free(old[i])
		}
	}
	if s.compare {
		return m.order(next[0], next[1])
	}
	return next[0], next[1]
}
