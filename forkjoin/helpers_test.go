package forkjoin_test

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fjbench/fjbench/forkjoin"
)

var poolSizes = []int{1, 2, 8}

// runAtEverySize runs test at each pool size and GOMAXPROCS, and then checks that
// no goroutine is left.
func runAtEverySize(t *testing.T, test func(t *testing.T, workers int)) {
	for _, procs := range []int{1, 2} {
		for _, workers := range poolSizes {
			t.Run(fmt.Sprintf("procs=%d/workers=%d", procs, workers), func(t *testing.T) {
				before, earlier := runtime.GOMAXPROCS(procs), goleak.IgnoreCurrent()
				t.Cleanup(func() {
					goleak.VerifyNone(t, earlier)
					runtime.GOMAXPROCS(before)
				})
				test(t, workers)
			})
		}
	}
}

func runOnEveryPool(t *testing.T, test func(t *testing.T, p *forkjoin.Pool)) {
	runAtEverySize(t, func(t *testing.T, workers int) {
		test(t, newPool(t, forkjoin.Config{Workers: workers}))
	})
}

func newPool(t testing.TB, config forkjoin.Config) *forkjoin.Pool {
	p := forkjoin.NewPool(config)
	t.Cleanup(p.Close)
	return p
}

type none = struct{}

func runAction(w *forkjoin.Worker, f func(*forkjoin.Worker)) none {
	f(w)
	return none{}
}

func doNothing(*forkjoin.Worker) {}

func invoke(t testing.TB, p *forkjoin.Pool, root func(*forkjoin.Worker)) {
	t.Helper()
	if _, err := forkjoin.Invoke(context.Background(), p, runAction, root); err != nil {
		t.Error(err)
	}
}

func submit(p *forkjoin.Pool, root func(*forkjoin.Worker)) *forkjoin.Future[none] {
	return forkjoin.Submit(context.Background(), p, runAction, root)
}

func waitForJobs(t testing.TB, futures ...*forkjoin.Future[none]) {
	t.Helper()
	for _, f := range futures {
		if _, err := f.Wait(); err != nil {
			t.Error(err)
		}
	}
}

// waitUntil polls for a state that no channel announces.
func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); runtime.Gosched() {
		if time.Now().After(deadline) {
			t.Errorf("never happened: %s", what)
			return
		}
	}
}

// stealRight joins two halves, and starts left only when another worker has
// started right. It works on one worker too.
func stealRight(w *forkjoin.Worker, left, right func(*forkjoin.Worker)) {
	started := make(chan none)
	forkjoin.Do(w, func(w *forkjoin.Worker) {
		w.Block(func() { <-started })
		left(w)
	}, func(w *forkjoin.Worker) {
		close(started)
		right(w)
	})
}

// A gauge finds the most goroutines that were ever between increment and decrement.
type gauge struct{ now, peak atomic.Int64 }

func (g *gauge) increment() {
	now := g.now.Add(1)
	for peak := g.peak.Load(); now > peak && !g.peak.CompareAndSwap(peak, now); {
		peak = g.peak.Load()
	}
}

func (g *gauge) decrement() { g.now.Add(-1) }

func capturePanic(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func cancellableFib(w *forkjoin.Worker, n int) int {
	if n < 2 || w.Cancelled() {
		return n
	}
	a, b := forkjoin.Join(w, cancellableFib, n-1, n-2)
	return a + b
}

// runChain calls bottom below depth joins whose other halves do nothing.
func runChain(w *forkjoin.Worker, depth int, bottom func(*forkjoin.Worker)) {
	var link func(*forkjoin.Worker, int) none
	link = func(w *forkjoin.Worker, depth int) none {
		if depth == 0 {
			bottom(w)
		} else if depth > 0 {
			forkjoin.Join(w, link, depth-1, -1)
		}
		return none{}
	}
	link(w, depth)
}

// runLeaves calls leaf for 0 to count-1, at the leaves of a balanced tree of joins.
func runLeaves(w *forkjoin.Worker, count int, leaf func(*forkjoin.Worker, int)) {
	var split func(*forkjoin.Worker, [2]int) none
	split = func(w *forkjoin.Worker, r [2]int) none {
		if mid := (r[0] + r[1]) / 2; mid == r[0] {
			leaf(w, mid)
		} else {
			forkjoin.Join(w, split, [2]int{r[0], mid}, [2]int{mid, r[1]})
		}
		return none{}
	}
	split(w, [2]int{0, count})
}
