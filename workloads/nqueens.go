package workloads

import (
	"math/bits"

	"github.com/fjbench/fjbench/forkjoin"
)

// solutionCounts[n] is the published number of ways to place n queens (OEIS A000170).
var solutionCounts = [...]int64{
	1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2_680, 14_200, 73_712, 365_596,
	2_279_184, 14_772_512, 95_815_104, 666_090_624,
}

// newQueensWorkload counts the ways to place n queens. A task's size is its number of empty rows.
func newQueensWorkload() Workload {
	return Workload{
		Name:       "nqueens",
		Sizes:      []int{13, 7, 9, 11},
		MaxSize:    len(solutionCounts) - 1,
		Thresholds: []int{13, 11, 9, 7, 4, 1},
		New: func(n int, _ string, _ uint64) (Instance, error) {
			return &queens{scalarResult{expected: solutionCounts[n]}, board{columns: 1<<n - 1}}, nil
		},
	}
}

type queens struct {
	scalarResult
	emptyBoard board
}

func (q *queens) Sequential() { q.actual = countQueens(q.emptyBoard) }

func (q *queens) Parallel(w *forkjoin.Worker, threshold int) {
	// No board has more than 32 rows, so a larger threshold means the same.
	q.actual = forkQueens(w, searchState{q.emptyBoard, q.emptyBoard.getSafeColumns(), uint32(min(threshold, 32))})
}

// A board has a queen in each of its first rows. Its fields are sets of columns.
type board struct {
	columns     uint32 // that have no queen yet
	left, right uint32 // that a diagonal attacks in the next row
}

func (b board) getSafeColumns() uint32 { return b.columns &^ (b.left | b.right) }

func (b board) placeQueen(column uint32) board {
	return board{b.columns &^ column, (b.left | column) << 1, (b.right | column) >> 1}
}

// A searchState is a board and some of the safe columns of its next row.
type searchState struct {
	board
	candidates uint32
	threshold  uint32
}

func forkQueens(w *forkjoin.Worker, c searchState) int64 {
	// A board at or below the threshold is only ever reached with all its candidates.
	if bits.OnesCount32(c.columns) <= int(c.threshold) {
		return countQueens(c.board)
	}
	firstCandidate := c.candidates & -c.candidates
	if firstCandidate == 0 {
		return 0
	}
	next := c.placeQueen(firstCandidate)
	afterFirst := searchState{next, next.getSafeColumns(), c.threshold}
	if firstCandidate == c.candidates {
		return forkQueens(w, afterFirst)
	}
	a, b := forkjoin.Join(w, forkQueens, afterFirst, searchState{c.board, c.candidates &^ firstCandidate, c.threshold})
	return a + b
}

//go:noinline
func countQueens(b board) (count int64) {
	if b.columns == 0 {
		return 1
	}
	for candidates := b.getSafeColumns(); candidates != 0; candidates &= candidates - 1 {
		count += countQueens(b.placeQueen(candidates & -candidates))
	}
	return count
}
