package par_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
)

// forEachKernelSet runs test once on each instruction set that this CPU has.
// Tests that use it must not call t.Parallel.
func forEachKernelSet(t *testing.T, test func(t *testing.T)) {
	sets32, sets64 := kernel.Sets32, kernel.Sets64
	defer func() { kernel.Sets32, kernel.Sets64 = sets32, sets64 }()
	for i, set := range sets64 {
		kernel.Sets32, kernel.Sets64 = sets32[i:], sets64[i:]
		t.Run(set.Name, test)
	}
}

// forEachPool runs test outside any job, and as a job on pools of 1 and 5 workers.
func forEachPool(t *testing.T, test func(w *forkjoin.Worker)) {
	test(nil)
	onPool(t, 1, test)
	onPool(t, 5, test)
}

func generateSlice[E any](length int, generate func(r *rand.Rand, index int) E) []E {
	r, s := rand.New(rand.NewPCG(7, uint64(length))), make([]E, length)
	for i := range s {
		s[i] = generate(r, i)
	}
	return s
}

// describeCall names the input and the pool of a failed check.
func describeCall(w *forkjoin.Worker, input string, length int) string {
	return fmt.Sprintf("%s, %d elements, %d workers", input, length, w.Workers())
}

// measureAllocatedBytes returns the bytes that f allocates on a pool of workerCount workers.
func measureAllocatedBytes(t *testing.T, workerCount int, f func(*forkjoin.Worker)) int {
	var before, after runtime.MemStats
	onPool(t, workerCount, func(w *forkjoin.Worker) {
		runtime.ReadMemStats(&before)
		f(w)
		runtime.ReadMemStats(&after)
	})
	return int(after.TotalAlloc - before.TotalAlloc)
}
