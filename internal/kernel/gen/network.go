package main

import (
	"fmt"
	"maps"
	"slices"
)

// A network is a plan for sorting a few vectors, its rows, whose columns are
// sorted already. It merges the columns as a bitonic sorter does.
//
// A wire is a position in the sorted result. Wires do not stay in one lane or
// row: a step moves them only as far as the next comparison needs, and the
// network notes where they are.
type network struct {
	wires [][]int // by row and lane
	steps []step
	cost  int // shuffles so far
}

// A step rearranges two rows, and may then compare them lane by lane.
type step struct {
	rows    [2]int
	lanes   [2][]int // new content of each row, as lanes of both; nil keeps it
	compare bool     // the minimum goes to the first row
}

// planNetwork returns the network with the fewest shuffles that it can find.
func planNetwork(rows, lanes int) network {
	first := network{wires: make([][]int, rows)}
	for wire := range rows * lanes {
		first.wires[wire%rows] = append(first.wires[wire%rows], wire)
	}
	candidates := []network{first}
	for run := 2 * rows; run <= rows*lanes; run *= 2 {
		candidates = extend(candidates, run-1)
		for distance := run / 4; distance > 0; distance /= 2 {
			candidates = extend(candidates, distance)
		}
	}
	for i := range candidates {
		candidates[i] = candidates[i].transposed()
	}
	return slices.MinFunc(candidates, byCost)
}

func byCost(a, b network) int { return a.cost - b.cost }

// extend adds, in every possible way, the stage that compares each wire w with
// w^mask. Of the networks that group wires into rows alike it keeps the best.
func extend(candidates []network, mask int) []network {
	best := map[string]network{}
	for _, n := range candidates {
		for _, next := range n.stages(mask) {
			grouping := fmt.Sprint(slices.Sorted(slices.Values(next.wires[next.rowOf(0)])))
			if old, ok := best[grouping]; !ok || next.cost < old.cost {
				best[grouping] = next
			}
		}
	}
	var out []network
	for _, grouping := range slices.Sorted(maps.Keys(best)) {
		out = append(out, best[grouping])
	}
	slices.SortStableFunc(out, byCost)
	const searchWidth = 200
	return out[:min(len(out), searchWidth)]
}

// stages returns the ways to compare each wire w with w^mask. All rows are
// alike up to an xor of their wires, so what holds for wire 0 holds for all.
func (n network) stages(mask int) []network {
	home := n.rowOf(0)
	if n.rowOf(mask) != home {
		// Partners are in another row: line that row up.
		return []network{n.pairRows(mask, true, func(a, _ []int) (x, y []int) {
			for _, wire := range a {
				y = append(y, wire^mask)
			}
			return a, y
		})}
	}
	// Partners share a row: swap one of each pair with any other row. Half
	// of the wires keep their lane, which spares AVX2 half of its shuffles.
	var out []network
	for row, wires := range n.wires {
		if row == home {
			continue
		}
		out = append(out, n.pairRows(wires[0], true, func(a, b []int) (x, y []int) {
			for lane := range a {
				if slices.Index(a, a[lane]^mask) > lane {
					x, y = append(x, a[lane]), append(y, a[lane]^mask)
				} else {
					x, y = append(x, b[lane]^mask), append(y, b[lane])
				}
			}
			return x, y
		}))
	}
	return out
}

// transposed adds the steps that leave consecutive wires in each row. The last
// stage parted wires 0 and 1, so there is at least one, and it orders the lanes.
func (n network) transposed() network {
	lanes := len(n.wires[0])
	for bit := 1; bit < lanes; bit *= 2 {
		if n.rowOf(bit) != n.rowOf(0) {
			n = n.pairRows(bit, false, func(a, b []int) (x, y []int) {
				both := slices.Sorted(slices.Values(slices.Concat(a, b)))
				return both[:lanes], both[lanes:]
			})
		}
	}
	return n
}

// pairRows adds a step for each two rows whose wires differ by mask. Given
// their wires, arrange says where these must go.
func (n network) pairRows(mask int, compare bool, arrange func(a, b []int) (x, y []int)) network {
	next := network{wires: slices.Clone(n.wires), steps: slices.Clone(n.steps), cost: n.cost}
	for a := range n.wires {
		b := n.rowOf(n.wires[a][0] ^ mask)
		if b < a {
			continue
		}
		s := step{rows: [2]int{a, b}, compare: compare}
		both := slices.Concat(n.wires[a], n.wires[b])
		x, y := arrange(n.wires[a], n.wires[b])
		for i, wires := range [2][]int{x, y} {
			if slices.Equal(wires, n.wires[s.rows[i]]) {
				continue
			}
			next.cost++
			for _, wire := range wires {
				s.lanes[i] = append(s.lanes[i], slices.Index(both, wire))
			}
		}
		x, y = slices.Clone(x), slices.Clone(y)
		for lane := range x {
			if compare && x[lane] > y[lane] {
				x[lane], y[lane] = y[lane], x[lane]
			}
		}
		next.wires[a], next.wires[b] = x, y
		next.steps = append(next.steps, s)
	}
	return next
}

func (n network) rowOf(wire int) int {
	return slices.IndexFunc(n.wires, func(row []int) bool { return slices.Contains(row, wire) })
}

// columnSort returns the steps of Batcher's odd-even merge sort over the rows.
func columnSort(rows int) (steps []step) {
	for run := 1; run < rows; run *= 2 {
		for distance := run; distance > 0; distance /= 2 {
			for group := distance % run; group+distance < rows; group += 2 * distance {
				for a := group; a < group+distance; a++ {
					if b := a + distance; a/(2*run) == b/(2*run) {
						steps = append(steps, step{rows: [2]int{a, b}, compare: true})
					}
				}
			}
		}
	}
	return steps
}
