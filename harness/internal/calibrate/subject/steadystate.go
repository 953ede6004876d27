package main

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/workloads"
)

// listSteadyStateWorkloads returns workloads whose cost in a long loop differs
// from their cost in short alternating measurements.
func listSteadyStateWorkloads() (all []workloads.Workload) {
	for _, name := range slices.Sorted(maps.Keys(constructors)) {
		all = append(all, workloads.Workload{Name: name, Sizes: []int{1}, Thresholds: []int{1},
			New: func(int, string, uint64) (workloads.Instance, error) { return constructors[name](), nil }})
	}
	return all
}

type instance struct {
	sequential, parallel func()
	untimedStepCount     int // of burnCPU, in Reset and again in Check
}

func (i instance) Reset()                         { burnCPU(i.untimedStepCount) }
func (i instance) Sequential()                    { i.sequential() }
func (i instance) Parallel(*forkjoin.Worker, int) { i.parallel() }
func (i instance) Check() error                   { burnCPU(i.untimedStepCount); return nil }

var constructors = map[string]func() instance{
	// The parallel side evicts the sequential side's 3 MB table from the cache.
	"eviction": func() instance {
		const lineCount = 3 << 20 / 64
		next, scratch := newRandomCycle(lineCount), make([]byte, 48<<20)
		return instance{sequential: func() { chasePointers(next, 2*lineCount) }, parallel: func() {
			for i := 0; i < len(scratch); i += 64 {
				scratch[i]++
			}
		}}
	},
	// 4 MB on every 10th iteration, with a live heap of 50 MB.
	"burstalloc": func() instance {
		liveHeap = newTree(20)
		allocate := callEvery(10, func() { runtime.KeepAlive(make([]byte, 4<<20)) })
		return instance{sequential: func() { burnCPU(500_000) }, parallel: func() { burnCPU(500_000); allocate() }}
	},
	// Every 100th iteration takes 100 times as long.
	"periodic": func() instance {
		flush := callEvery(100, func() { burnCPU(50_000_000) })
		return instance{sequential: func() { burnCPU(500_000) }, parallel: func() { burnCPU(500_000); flush() }}
	},
	// The sequential side's garbage collections empty the parallel side's sync.Pool.
	"syncpool": func() instance {
		newTable := func() any {
			table := make([]uint64, 1<<20)
			for i := range table {
				table[i] = uint64(i)
			}
			return &table
		}
		pool := &sync.Pool{New: newTable}
		return instance{sequential: func() { newTable(); burnCPU(1_500_000) }, parallel: func() { table := pool.Get(); burnCPU(1_500_000); pool.Put(table) }}
	},
	// Half of the parallel side's work is in a goroutine that outlives the iteration.
	"background": func() instance {
		semaphore := make(chan struct{}, 4)
		return instance{sequential: func() { burnCPU(1_000_000) }, parallel: func() {
			burnCPU(1_000_000)
			semaphore <- struct{}{}
			go func() { burnCPU(1_000_000); <-semaphore }()
		}}
	},
	// 1 µs on a cache hit, and a 1 ms wait on every 10th iteration.
	"bimodal": func() instance {
		miss := callEvery(10, func() { time.Sleep(time.Millisecond) })
		return instance{sequential: func() { burnCPU(100_000) }, parallel: func() { burnCPU(1000); miss() }}
	},
	// Each iteration adds 100 keys to a search tree, which gets deeper and outgrows the caches.
	"growing": func() instance {
		random := rand.New(rand.NewPCG(1, 2))
		return instance{sequential: func() { burnCPU(200_000) }, parallel: func() {
			burnCPU(100_000)
			for range 100 {
				insertKey(&liveHeap, random.Int())
			}
		}}
	},
	// A quota of fast iterations runs out after about 0.1 s. Later ones take three times as long.
	"latecost": func() instance {
		remainingQuota := 1000
		return instance{sequential: func() { burnCPU(200_000) }, parallel: func() {
			burnCPU(100_000)
			if remainingQuota--; remainingQuota < 0 {
				burnCPU(200_000)
			}
		}}
	},
	// Small objects beside a live heap of 100 MB, whose collections are rare and long.
	"largeheap": func() instance {
		liveHeap = newTree(21)
		return instance{sequential: func() { burnCPU(300_000) }, parallel: func() { runtime.KeepAlive(newTree(13)) }}
	},
	// Reset and Check take longer than the iteration, so a collection that it starts can finish in them.
	"slowcheck": func() instance {
		liveHeap = newTree(17)
		return instance{sequential: func() { burnCPU(300_000) }, parallel: func() { runtime.KeepAlive(newTree(13)) }, untimedStepCount: 500_000}
	},
	// Four waits of 2 ms, in series or overlapped. A timer also runs while its process is stopped.
	"sleeping": func() instance {
		wait := func() { time.Sleep(2 * time.Millisecond) }
		return instance{sequential: func() { wait(); wait(); wait(); wait() }, parallel: func() {
			var waits sync.WaitGroup
			for range 4 {
				waits.Go(wait)
			}
			waits.Wait()
		}}
	},
	// The sequential side fills a cache that the parallel side only reads, and otherwise always misses.
	"warming": func() instance {
		next := newRandomCycle(1 << 20 / 64)
		var cachedIndex *uint32
		lookUp := func() uint32 { return chasePointers(next, 50_000) }
		return instance{sequential: func() { cachedIndex = new(lookUp()) }, parallel: func() {
			burnCPU(100_000)
			if cachedIndex == nil {
				lookUp()
			}
		}}
	},
	// Small objects beside a live heap of 12 MB: frequent collections, for the experiment allocation.
	"garbage": func() instance {
		liveHeap = newTree(18)
		return instance{sequential: func() { burnCPU(300_000) }, parallel: func() { runtime.KeepAlive(newTree(13)) }}
	},
}
