package peers

import "github.com/fjbench/fjbench/forkjoin"

// forkProblems are the recursions that fork at every call. Every driver splits
// them in the same way.
var forkProblems = map[string]func(size int) problem{
	"fibonacci": func(n int) problem { return valueProblem(n, fibPlain, fibGoroutines, fibJoin) },
	"treesum":   func(n int) problem { return valueProblem(newTree(0, uint64(n)), sumPlain, sumGoroutines, sumJoin) },
	"queens": func(n int) problem {
		all := uint32(1)<<n - 1
		return valueProblem(board{open: all, choices: all}, queensPlain, queensGoroutines, queensJoin)
	},
}

func valueProblem[A any](arg A, plain func(A) uint64, goroutines func(A, int) uint64, ours func(*forkjoin.Worker, A) uint64) problem {
	var answer uint64
	return problem{
		answer:     func() uint64 { return answer },
		sequential: func() { answer = plain(arg) },
		goroutines: func(depth int) { answer = goroutines(arg, depth) },
		forkJoin:   func(w *forkjoin.Worker) { answer = ours(w, arg) },
	}
}

func fibPlain(n int) uint64 {
	if n < 2 {
		return uint64(n)
	}
	return fibPlain(n-1) + fibPlain(n-2)
}

func fibGoroutines(n, depth int) uint64 {
	if n < 2 || depth == 0 {
		return fibPlain(n)
	}
	a, b := both(fibGoroutines, n-1, n-2, depth)
	return a + b
}

func fibJoin(w *forkjoin.Worker, n int) uint64 {
	if n < 2 {
		return uint64(n)
	}
	a, b := forkjoin.Join(w, fibJoin, n-1, n-2)
	return a + b
}

// A node of a balanced tree that has a right child has a left one too.
type node struct {
	value       uint64
	left, right *node
}

// newTree builds the balanced tree of the values from lo up to hi, allocating parents first.
func newTree(lo, hi uint64) *node {
	if lo == hi {
		return nil
	}
	n := &node{value: lo + (hi-lo)/2}
	n.left, n.right = newTree(lo, n.value), newTree(n.value+1, hi)
	return n
}

func sumPlain(n *node) uint64 {
	sum := n.value
	if n.left != nil {
		sum += sumPlain(n.left)
	}
	if n.right != nil {
		sum += sumPlain(n.right)
	}
	return sum
}

func sumGoroutines(n *node, depth int) uint64 {
	if n.right == nil || depth == 0 {
		return sumPlain(n)
	}
	a, b := both(sumGoroutines, n.left, n.right, depth)
	return n.value + a + b
}

func sumJoin(w *forkjoin.Worker, n *node) uint64 {
	switch {
	case n.left == nil:
		return n.value
	case n.right == nil:
		return n.value + sumJoin(w, n.left)
	}
	a, b := forkjoin.Join(w, sumJoin, n.left, n.right)
	return n.value + a + b
}

// A board has a bit for each column of the current row: those without a queen,
// those attacked along each diagonal, and those still to be tried.
type board struct{ open, rising, falling, choices uint32 }

// split returns the next row after a queen on the first choice, and this row without that choice.
func (b board) split() (placed, others board) {
	queen := b.choices & -b.choices
	placed = board{open: b.open ^ queen, rising: (b.rising | queen) << 1, falling: (b.falling | queen) >> 1}
	placed.choices = placed.open &^ (placed.rising | placed.falling)
	b.choices ^= queen
	return placed, b
}

// solutions counts those of a board without choices.
func (b board) solutions() uint64 {
	if b.open == 0 {
		return 1
	}
	return 0
}

func queensPlain(b board) uint64 {
	if b.choices == 0 {
		return b.solutions()
	}
	placed, others := b.split()
	return queensPlain(placed) + queensPlain(others)
}

func queensGoroutines(b board, depth int) uint64 {
	if b.choices == 0 || depth == 0 {
		return queensPlain(b)
	}
	placed, others := b.split()
	x, y := both(queensGoroutines, placed, others, depth)
	return x + y
}

func queensJoin(w *forkjoin.Worker, b board) uint64 {
	if b.choices == 0 {
		return b.solutions()
	}
	placed, others := b.split()
	x, y := forkjoin.Join(w, queensJoin, placed, others)
	return x + y
}
