package workloads

import (
	"math"
	"math/rand/v2"

	"github.com/fjbench/fjbench/forkjoin"
)

func newSelectMaxWorkload() Workload {
	return Workload{
		Name:       "selectmax",
		Sizes:      []int{500_000, 5_000, 50_000, 5_000_000, 50_000_000},
		MaxSize:    maxArraySize,
		Thresholds: []int{500_000, 50_000, 5_000, 500, 50},
		Inputs:     []string{"uniform"},
		New: func(size int, input string, seed uint64) (Instance, error) {
			data, err := newMaxInput(size, input, seed)
			if err != nil {
				return nil, err
			}
			return &selectMax{maxInput: data}, nil
		},
	}
}

// A maxInput implements Reset and Check for every workload that finds the
// maximum of values. Reset moves the maximum to a random index, because a fixed
// index would never detect code that skips other elements.
type maxInput struct {
	scalarResult
	values        []int32
	random        *rand.Rand
	maxIndex      int
	originalValue int32 // of values[maxIndex]
}

func newMaxInput(size int, input string, seed uint64) (maxInput, error) {
	values, err := newArray(size, input, seed)
	if err != nil {
		return maxInput{}, err
	}
	return maxInput{
		scalarResult:  scalarResult{expected: valueLimit},
		values:        values,
		random:        rand.New(rand.NewPCG(seed, 1)),
		originalValue: values[0],
	}, nil
}

func (p *maxInput) Reset() {
	p.scalarResult.Reset()
	p.values[p.maxIndex] = p.originalValue
	p.maxIndex = p.random.IntN(len(p.values))
	p.originalValue, p.values[p.maxIndex] = p.values[p.maxIndex], valueLimit
}

type selectMax struct {
	maxInput
	threshold int
}

func (s *selectMax) Sequential() { s.actual = int64(findMax(s.values)) }

func (s *selectMax) Parallel(w *forkjoin.Worker, threshold int) {
	s.threshold = threshold
	s.actual = int64(forkMax(w, maxRange{s, 0, len(s.values)}))
}

// A maxRange is small enough for two of them to reach Join in registers.
type maxRange struct {
	*selectMax
	lo, hi int
}

func forkMax(w *forkjoin.Worker, r maxRange) int32 {
	if r.hi-r.lo <= r.threshold {
		return findMax(r.values[r.lo:r.hi])
	}
	mid := r.lo + (r.hi-r.lo)/2
	left, right := forkjoin.Join(w, forkMax, maxRange{r.selectMax, r.lo, mid}, maxRange{r.selectMax, mid, r.hi})
	return max(left, right)
}

// findMax is the scalar loop of the baseline and of every leaf. Only one
// comparison per block depends on the previous block, so the loop is bound by
// instruction throughput at any length. A loop with one dependent comparison per
// element is bound by latency, and runs faster in short leaves, which the CPU
// overlaps; that would count as parallel speedup.
//
//go:noinline
func findMax(values []int32) int32 {
	const blockLength = 8
	largest := int32(math.MinInt32)
	if len(values) < blockLength {
		for _, v := range values {
			largest = max(largest, v)
		}
		return largest
	}
	// The last block can overlap the one before it, which avoids a remainder loop.
	lastBlock := (*[blockLength]int32)(values[len(values)-blockLength:])
	for ; len(values) > blockLength; values = values[blockLength:] {
		largest = max(largest, findBlockMax((*[blockLength]int32)(values)))
	}
	return max(largest, findBlockMax(lastBlock))
}

func findBlockMax(b *[8]int32) int32 {
	return max(max(max(b[0], b[1]), max(b[2], b[3])), max(max(b[4], b[5]), max(b[6], b[7])))
}
