package forkjoin_test

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
)

func fib(w *forkjoin.Worker, n int) int {
	if n < 2 {
		return n
	}
	a, b := forkjoin.Join(w, fib, n-1, n-2)
	return a + b
}

func ExampleInvoke() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 4})
	defer pool.Close()
	fmt.Println(forkjoin.Invoke(context.Background(), pool, fib, 20))
	// Output: 6765 <nil>
}

// A nil Worker sends the work to the common pool.
func ExampleJoin() {
	fmt.Println(forkjoin.Join(nil, fib, 10, 20))
	// Output: 55 6765
}

func ExampleFork() {
	sumOfFibs := func(w *forkjoin.Worker, count int) (sum int) {
		var tasks []*forkjoin.Task[int]
		for n := range count {
			tasks = append(tasks, forkjoin.Fork(w, fib, n))
		}
		for _, task := range tasks {
			sum += task.Join(w)
		}
		return sum
	}
	fmt.Println(forkjoin.Invoke(context.Background(), nil, sumOfFibs, 20))
	// Output: 10945 <nil>
}

func ExampleDo() {
	var number int
	var text string
	forkjoin.Do(nil,
		func(w *forkjoin.Worker) { number = fib(w, 20) },
		func(w *forkjoin.Worker) { text = fmt.Sprintf("%b", fib(w, 10)) },
	)
	fmt.Println(number, text)
	// Output: 6765 110111
}

func ExampleSubmit() {
	future := forkjoin.Submit(context.Background(), nil, fib, 20)
	select {
	case <-future.Done():
	case <-time.After(time.Minute):
		future.Cancel()
	}
	fmt.Println(future.Wait())
	// Output: 6765 <nil>
}

func ExampleGo() {
	pool := forkjoin.NewPool(forkjoin.Config{})
	defer pool.Close() // waits for the job
	err := forkjoin.Go(context.Background(), pool, func(w *forkjoin.Worker) { fmt.Println(fib(w, 20)) })
	if err != nil {
		fmt.Println("refused:", err)
	}
	// Output: 6765
}

func ExampleFuture_Join() {
	ctx := context.Background()
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 1})
	defer pool.Close()
	outer := forkjoin.Submit(ctx, pool, func(w *forkjoin.Worker, n int) int {
		// Wait would keep the pool's only place, and never return.
		inner, _ := forkjoin.Submit(ctx, pool, fib, n).Join(w)
		return 2 * inner
	}, 10)
	fmt.Println(outer.Wait())
	// Output: 110 <nil>
}

func ExamplePool_Shutdown() {
	pool := forkjoin.NewPool(forkjoin.Config{})
	endless := forkjoin.Submit(context.Background(), pool, func(w *forkjoin.Worker, _ int) int {
		for !w.Cancelled() {
			fib(w, 15)
		}
		return 0
	}, 0)

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(pool.Shutdown(ctx))
	fmt.Println(endless.Wait())
	// Output:
	// context deadline exceeded
	// 0 context canceled
}

// Each worker gets a thread of its own, which it could pin or renice, and a
// label in CPU profiles.
func ExampleConfig_wrapWorker() {
	pool := forkjoin.NewPool(forkjoin.Config{
		WrapWorker: func(work func()) {
			runtime.LockOSThread() // never unlocked, so the thread ends with the worker
			pprof.Do(context.Background(), pprof.Labels("pool", "batch"), func(context.Context) { work() })
		},
	})
	defer pool.Close()
	fmt.Println(forkjoin.Submit(context.Background(), pool, fib, 20).Wait())
	// Output: 6765 <nil>
}

func ExampleConfig_onPanic() {
	pool := forkjoin.NewPool(forkjoin.Config{
		OnPanic: func(err *forkjoin.PanicError) { fmt.Println("a job failed:", err.Value) },
	})
	defer pool.Close()
	forkjoin.Go(context.Background(), pool, func(*forkjoin.Worker) { panic("out of cheese") })
	// Output: a job failed: out of cheese
}

// First in, first out visits a tree level by level.
func ExampleConfig_fifo() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 1, FIFO: true})
	defer pool.Close()
	var order []int
	var visit func(*forkjoin.Worker, int) struct{}
	visit = func(w *forkjoin.Worker, node int) struct{} {
		order = append(order, node)
		if node < 4 {
			forkjoin.Fork(w, visit, 2*node)
			forkjoin.Fork(w, visit, 2*node+1)
		}
		return struct{}{}
	}
	forkjoin.Invoke(context.Background(), pool, visit, 1)
	fmt.Println(order)
	// Output: [1 2 3 4 5 6 7]
}

func ExampleConfig_maxWaitingJobs() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 1, MaxWaitingJobs: 1})
	defer pool.Close()
	gate := make(chan struct{})
	defer close(gate)
	for range 2 { // one runs and one waits
		forkjoin.Go(context.Background(), pool, func(*forkjoin.Worker) { <-gate })
	}

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	err := forkjoin.Go(ctx, pool, func(*forkjoin.Worker) {})
	fmt.Println("shed:", errors.Is(err, context.DeadlineExceeded))
	// Output: shed: true
}

func ExampleWorker_Block() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 1})
	defer pool.Close()
	answers := make(chan int)
	fmt.Println(forkjoin.Invoke(context.Background(), pool, func(w *forkjoin.Worker, n int) (answer int) {
		forkjoin.Fork(w, func(w *forkjoin.Worker, n int) bool { answers <- fib(w, n); return true }, n)
		w.Block(func() { answer = <-answers }) // a spare worker runs the fork
		return answer
	}, 20))
	// Output: 6765 <nil>
}

// Tasks find more tasks as they go: here, the nodes that can be reached in a graph.
func ExampleInScope() {
	edges := [][]int{0: {1, 2}, 1: {3}, 2: {3, 0}, 3: {}, 4: {0}}
	seen := make([]atomic.Bool, len(edges))
	var reached atomic.Int32
	forkjoin.InScope(nil, func(w *forkjoin.Worker, scope *forkjoin.Scope) {
		var visit func(*forkjoin.Worker, int)
		visit = func(w *forkjoin.Worker, node int) {
			if seen[node].Swap(true) {
				return
			}
			reached.Add(1)
			for _, next := range edges[node] {
				scope.Spawn(w, func(w *forkjoin.Worker) { visit(w, next) })
			}
		}
		visit(w, 0)
	})
	fmt.Println(reached.Load())
	// Output: 4
}

// A join is a barrier, so repeated phases are a loop. Each phase here makes the
// next row of Pascal's triangle from the one before.
func Example_phases() {
	triangle := func(w *forkjoin.Worker, rows int) []int {
		row := []int{1}
		for range rows {
			next := make([]int, len(row)+1)
			next[0], next[len(row)] = 1, 1
			fill := func(_ *forkjoin.Worker, span [2]int) struct{} {
				for i := max(span[0], 1); i < span[1]; i++ {
					next[i] = row[i-1] + row[i]
				}
				return struct{}{}
			}
			forkjoin.Join(w, fill, [2]int{0, len(row) / 2}, [2]int{len(row) / 2, len(row)})
			row = next
		}
		return row
	}
	fmt.Println(forkjoin.Invoke(context.Background(), nil, triangle, 6))
	// Output: [1 6 15 20 15 6 1] <nil>
}

func ExamplePool_Stats() {
	pool := forkjoin.NewPool(forkjoin.Config{Workers: 1})
	defer pool.Close()
	forkjoin.Invoke(context.Background(), pool, fib, 3)
	stats := pool.Stats()
	fmt.Println(stats.Workers, "worker,", stats.QueuedForks, "queued forks,", stats.Steals, "steals")
	// Output: 1 worker, 2 queued forks, 0 steals
}

// F(100000) has far more than 64 bits, and recursion would never reach it. The
// doubling identities take one step for each bit of n, with two independent
// products in each step.
func Example_bigFibonacci() {
	const n = 100_000
	a, b := big.NewInt(0), big.NewInt(1) // F(k) and F(k+1)
	for bit := 16; bit >= 0; bit-- {
		even, odd := new(big.Int), new(big.Int)
		forkjoin.Do(nil,
			func(*forkjoin.Worker) { even.Lsh(b, 1).Sub(even, a).Mul(even, a) },
			func(*forkjoin.Worker) { odd.Mul(a, a).Add(odd, new(big.Int).Mul(b, b)) },
		)
		a, b = even, odd
		if n>>bit&1 == 1 {
			a, b = odd, even.Add(even, odd)
		}
	}
	digits := a.String()
	fmt.Println(len(digits), "digits:", digits[:10], "...", digits[len(digits)-10:])
	// Output: 20899 digits: 2597406934 ... 3428746875
}

func ExampleJoinPair() {
	words := []string{"fork", "and", "join"}
	longest, letterCount := forkjoin.JoinPair(nil,
		func(*forkjoin.Worker) string {
			return slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) })
		},
		func(*forkjoin.Worker) int { return len(strings.Join(words, "")) })
	fmt.Println(longest, letterCount)
	// Output: fork 11
}

func ExampleWorker_FailJob() {
	var sum func(*forkjoin.Worker, []string) int
	sum = func(w *forkjoin.Worker, fields []string) int {
		if w.Cancelled() {
			return 0
		}
		if len(fields) == 1 {
			n, err := strconv.Atoi(fields[0])
			w.FailJob(err) // does nothing if err is nil
			return n
		}
		a, b := forkjoin.Join(w, sum, fields[:len(fields)/2], fields[len(fields)/2:])
		return a + b
	}
	fmt.Println(forkjoin.Invoke(context.Background(), nil, sum, []string{"1", "2", "x", "4"}))
	// Output: 0 strconv.Atoi: parsing "x": invalid syntax
}
