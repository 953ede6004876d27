package strategy

import (
	"sync"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
)

func countLeavesWithGoroutines(depth int) int {
	if depth == 0 {
		return 1
	}
	var right int
	var group sync.WaitGroup
	group.Go(func() { right = countLeavesWithGoroutines(depth - 1) })
	left := countLeavesWithGoroutines(depth - 1)
	group.Wait()
	return left + right
}

// BenchmarkSchedulerHook shows what the hook adds to a goroutine for each fork.
func BenchmarkSchedulerHook(b *testing.B) {
	const depth = 14
	b.Run("direct", func(b *testing.B) {
		for b.Loop() {
			countLeavesWithGoroutines(depth)
		}
	})
	b.Run("through-hook", func(b *testing.B) {
		r, _ := New(model.Goroutines, 2)
		defer r.Close()
		for b.Loop() {
			r.Run(func(w *forkjoin.Worker) { countLeaves(w, depth) })
		}
	})
}
