package workloads

import (
	"fmt"
	"math/rand/v2"

	"github.com/fjbench/fjbench/forkjoin"
)

// newMatmulWorkload multiplies two n × n matrices, in int32 arithmetic that wraps.
// A task is a block of the product, and its size is its longer side.
func newMatmulWorkload() Workload {
	return Workload{
		Name:       "matmul",
		Sizes:      []int{256, 32, 64, 128, 512},
		MaxSize:    40_000, // n² fits an int32
		Thresholds: []int{256, 128, 32, 8, 1},
		New:        newMatmul,
	}
}

// A matmul stores b by columns, so an element of the product costs the same in
// a block of any shape, and the threshold changes only the forking.
type matmul struct {
	n             int
	a, b, product []int32
	threshold     int

	// Freivalds' check takes O(n²): product·testVector must equal a·(b·testVector).
	testVector, expected []int32
}

func newMatmul(n int, _ string, seed uint64) (Instance, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	m := &matmul{
		n: n, a: make([]int32, n*n), b: make([]int32, n*n), product: make([]int32, n*n),
		testVector: make([]int32, n), expected: make([]int32, n),
	}
	for i := range m.a {
		m.a[i], m.b[i] = random.Int32(), random.Int32()
	}
	for i := range m.testVector {
		m.testVector[i] = random.Int32() | 1 // odd, so invertible: one wrong element always changes the sum
	}
	bTimesVector := make([]int32, n)
	for i, v := range m.b {
		bTimesVector[i%n] += v * m.testVector[i/n]
	}
	for i, v := range m.a {
		m.expected[i/n] += v * bTimesVector[i%n]
	}
	return m, nil
}

func (m *matmul) Reset() { clear(m.product) }

func (m *matmul) Check() error {
	for row, expected := range m.expected {
		var actual int32
		for column, v := range m.product[row*m.n:][:m.n] {
			actual += v * m.testVector[column]
		}
		if actual != expected {
			return fmt.Errorf("row %d of the product is wrong", row)
		}
	}
	return nil
}

func (m *matmul) Sequential() { multiplyBlock(m.getFullBlock()) }

func (m *matmul) Parallel(w *forkjoin.Worker, threshold int) {
	m.threshold = threshold
	forkMultiply(w, m.getFullBlock())
}

func (m *matmul) getFullBlock() block { return block{m, 0, m.n, 0, m.n} }

// A block is rows [top, bottom) and columns [left, right) of the product.
type block struct {
	*matmul
	top, bottom, left, right int
}

func forkMultiply(w *forkjoin.Worker, b block) struct{} {
	height, width := b.bottom-b.top, b.right-b.left
	if max(height, width) <= b.threshold {
		multiplyBlock(b)
		return struct{}{}
	}
	first, second := b, b
	if height >= width {
		first.bottom = b.top + height/2
		second.top = first.bottom
	} else {
		first.right = b.left + width/2
		second.left = first.right
	}
	forkjoin.Join(w, forkMultiply, first, second)
	return struct{}{}
}

//go:noinline
func multiplyBlock(target block) {
	n := target.n
	for i := target.top; i < target.bottom; i++ {
		row := target.a[i*n:][:n]
		for j := target.left; j < target.right; j++ {
			var sum int32
			for k, v := range target.b[j*n:][:n] {
				sum += row[k] * v
			}
			target.product[i*n+j] = sum
		}
	}
}
