package workloads

import (
	"fmt"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

// newBlockingWorkload serves requests that each wait for a millisecond, as for a
// disk or a network. Its input selects whether leaves wait inside Worker.Block.
func newBlockingWorkload() Workload {
	inputs := []string{"with-block", "without-block"}
	return Workload{
		Name:       "blocking",
		Sizes:      []int{32},
		MaxSize:    100_000,
		Thresholds: []int{32, 8, 1},
		Inputs:     inputs,
		New: func(size int, input string, _ uint64) (Instance, error) {
			if err := checkInput(input, inputs); err != nil {
				return nil, err
			}
			return &blocking{serveCounts: make([]int, size), useBlock: input == "with-block"}, nil
		},
	}
}

type blocking struct {
	serveCounts []int // by request index
	useBlock    bool
	threshold   int
}

func (b *blocking) Reset() { clear(b.serveCounts) }

func (b *blocking) Check() error {
	for request, count := range b.serveCounts {
		if count != 1 {
			return fmt.Errorf("request %d was served %d times, expected 1", request, count)
		}
	}
	return nil
}

func (b *blocking) Sequential() { serveRequests(b.serveCounts) }

func (b *blocking) Parallel(w *forkjoin.Worker, threshold int) {
	b.threshold = threshold
	b.forkServe(w, b.serveCounts)
}

func (b *blocking) forkServe(w *forkjoin.Worker, requests []int) struct{} {
	switch {
	case len(requests) > b.threshold:
		mid := len(requests) / 2
		forkjoin.Join(w, b.forkServe, requests[:mid], requests[mid:])
	case b.useBlock:
		w.Block(func() { serveRequests(requests) })
	default:
		serveRequests(requests)
	}
	return struct{}{}
}

//go:noinline
func serveRequests(requests []int) {
	for i := range requests {
		time.Sleep(time.Millisecond)
		requests[i]++
	}
}
