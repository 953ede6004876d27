package peers

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math"
	"math/bits"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// A problem is one task and input, with each way that Go has to solve it.
type problem struct {
	reset  func() // optional
	answer func() uint64

	sequential func()
	goroutines func(depth int) // starts goroutines down to that depth of the recursion
	forkJoin   func(*forkjoin.Worker)

	// trial, if set, is a smaller problem on which to tune the depth.
	trial func() problem
}

func newProblem(task, input string) (problem, error) {
	if build, ok := forkProblems[task]; ok {
		size, err := strconv.Atoi(input)
		if err != nil {
			return problem{}, err
		}
		return build(size), nil
	}
	return newFileProblem(task, input)
}

// ServeGo is the driver of every implementation that is written in Go. After the
// answer, each reply has the number of forks that were queued.
func ServeGo(implementation, task string, workerCount int, input string, requests io.Reader, replies io.Writer) error {
	p, err := newProblem(task, input)
	if err != nil {
		return err
	}
	solve := p.forkJoin
	switch implementation {
	case Sequential:
		solve = func(*forkjoin.Worker) { p.sequential() }
	case Goroutines:
		depth := tuneDepth(p, workerCount)
		solve = func(*forkjoin.Worker) { p.goroutines(depth) }
	}
	pool := forkjoin.NewPool(forkjoin.Config{Workers: workerCount})
	defer pool.Close()
	ctx := schedulerhook.With(context.Background(), schedulerhook.Options{Eager: implementation == Eager})

	runtime.GC() // of the set-up alone: the runs pay for collecting their own garbage
	lines := bufio.NewScanner(requests)
	for lines.Scan() {
		runCount, err := strconv.Atoi(strings.TrimSpace(lines.Text()))
		if err != nil {
			return err
		}
		queued := pool.Stats().QueuedForks
		var total time.Duration
		// As in the other drivers, the runs of a request are made from inside the pool.
		answers, err := forkjoin.Invoke(ctx, pool, func(w *forkjoin.Worker, runCount int) (answers [2]uint64) {
			for run := 0; run < runCount && answers[0] == answers[1]; run++ {
				total += p.measureRun(func() { solve(w) })
				if answers[1] = p.answer(); run == 0 {
					answers[0] = answers[1]
				}
			}
			return answers
		}, runCount)
		if err != nil {
			return err
		}
		if answers[0] != answers[1] {
			return fmt.Errorf("two runs gave the answers %d and %d", answers[0], answers[1])
		}
		if _, err := fmt.Fprintln(replies, total.Nanoseconds(), answers[0], pool.Stats().QueuedForks-queued); err != nil {
			return err
		}
	}
	return lines.Err()
}

func (p problem) measureRun(solve func()) time.Duration {
	if p.reset != nil {
		p.reset()
	}
	start := time.Now()
	solve()
	return time.Since(start)
}

// tuneDepth tunes the cutoff of the goroutines, from one for each worker to 4096 for each.
func tuneDepth(p problem, workerCount int) (best int) {
	if p.trial != nil {
		p = p.trial()
	}
	bestTime := time.Duration(math.MaxInt64)
	for range 2 {
		for _, extra := range []int{0, 1, 2, 4, 6, 9, 12} {
			depth := bits.Len(uint(workerCount-1)) + extra
			if elapsed := p.measureRun(func() { p.goroutines(depth) }); elapsed < bestTime {
				best, bestTime = depth, elapsed
			}
		}
	}
	return best
}

// both calls f on left and right, the latter in a new goroutine.
func both[A, R any](f func(A, int) R, left, right A, depth int) (a, b R) {
	done := make(chan R, 1)
	go func() { done <- f(right, depth-1) }()
	return f(left, depth-1), <-done
}
