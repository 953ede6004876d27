package forkjoin

import (
	"math"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestDequeHandsOutEachTaskOnceAcrossGrowthAndWrap(t *testing.T) {
	const count = 50_000
	for _, start := range []uint64{math.MaxUint64 - 1000, math.MaxInt64 - 1000} {
		for _, thieves := range []int{0, 1, 7} {
			var d deque
			d.setRing(make(ring, 2))
			d.top.Store(start)
			d.bottom.Store(start)
			var taken atomic.Int64
			take := func(x *task) {
				if x != nil {
					taken.Add(1)
					if !x.tryClaim() {
						t.Error("a task was handed out twice")
					}
				}
			}

			var finished atomic.Bool
			var group sync.WaitGroup
			for range thieves {
				group.Go(func() {
					for !finished.Load() {
						if index, ok := d.getOldestIndex(); ok {
							take(d.steal(index))
						} else {
							runtime.Gosched()
						}
					}
				})
			}
			random, counted := rand.New(rand.NewPCG(start, 1)), new(latch)
			for range count {
				d.push(&task{latch: counted})
				for random.IntN(5) < 2 {
					take(d.pop())
				}
			}
			for !d.isEmpty() {
				take(d.pop())
			}
			finished.Store(true)
			group.Wait()
			if taken.Load() != count {
				t.Errorf("from index %d with %d thieves: %d of %d tasks came out", start, thieves, taken.Load(), count)
			}
		}
	}
}

func TestJoinedTasksDoNotAccumulateInTheDeque(t *testing.T) {
	p := NewPool(Config{Workers: 1})
	defer p.Close()
	same := func(_ *Worker, n int) int { return n }
	slide := func(w *Worker, window int) int {
		var tasks []*Task[int]
		for i := range 10_000 {
			if tasks = append(tasks, Fork(w, same, i)); i >= window {
				tasks[i-window].Join(w)
			}
		}
		return w.deque.getSize()
	}
	slideAboveFrame := func(w *Worker, window int) int {
		size, _ := Join(w, slide, window, 0)
		return size
	}
	for _, root := range []func(*Worker, int) int{slide, slideAboveFrame} {
		for _, window := range []int{1, 100} {
			if size, _ := Invoke(t.Context(), p, root, window); size > 2*(window+1)+minCompactionCount {
				t.Errorf("%d tasks are outstanding, but the deque holds %d", window, size)
			}
		}
	}
}

// A chain's other halves are trivial, so the fork at its bottom is the one that matters.
func TestForksThatMayBeCoarseAreQueued(t *testing.T) {
	var burst func(*Worker, int) int
	burst = func(w *Worker, n int) int {
		if n > 1 {
			Join(w, burst, n-1, n-2)
		}
		return 0
	}
	size := func(w *Worker, _ int) int { return w.deque.getSize() }
	p := NewPool(Config{Workers: 1}) // no thief refills the tokens
	defer p.Close()
	for _, burstDepth := range []int{-1, 0, 25, 50} {
		var link func(*Worker, int) int
		link = func(w *Worker, depth int) (stealable int) {
			if depth < 0 {
				return 0
			}
			if depth == burstDepth {
				burst(w, 16)
			}
			if depth == 0 {
				stealable, _ = Join(w, size, 0, 0)
			} else {
				stealable, _ = Join(w, link, depth-1, -1)
			}
			return stealable
		}
		if got, _ := Invoke(t.Context(), p, link, 50); got != 51 {
			t.Errorf("with a burst at depth %d, %d of the chain's 51 forks were stealable", burstDepth, got)
		}
	}
}

func TestIdlePoolHasNoTimer(t *testing.T) {
	p := NewPool(Config{Workers: 1})
	defer p.Close()
	armed := p.preemption.isTimerArmed.Load
	gate := make(chan struct{})
	for range 2 {
		Go(t.Context(), p, func(*Worker) { <-gate })
	}
	if !armed() {
		t.Error("a job waits for a full pool, but no time slice will end")
	}
	close(gate)
	for armed() || p.Stats().Running > 0 {
		runtime.Gosched()
	}
}
