// Package strategy runs a job under forkjoin or under one of the schedulers
// that it is compared with, and records a job's work and span.
package strategy

import (
	"context"
	"fmt"
	"runtime"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/internal/schedulerhook"
)

// A Runner runs jobs under one strategy, one job at a time.
type Runner struct {
	ctx    context.Context
	pool   *forkjoin.Pool
	shared *sharedQueue // set under model.SharedQueue
}

// Counts are a scheduler's cumulative counters. What a strategy does not count is 0.
type Counts struct{ QueuedForks, Steals, Parks uint64 }

// New returns a Runner for any strategy but model.Sequential. The caller of Run
// is one of its workers.
func New(name string, workerCount int) (*Runner, error) {
	r := new(Runner)
	var options schedulerhook.Options
	switch name {
	case model.ForkJoin:
	case model.Eager:
		options.Eager = true
	case model.SharedQueue:
		r.shared = newSharedQueue(workerCount)
		options.Scheduler = r.shared
	case model.Goroutines:
		options.Scheduler = goroutinePerFork{}
	default:
		return nil, fmt.Errorf("no scheduler is named %q", name)
	}
	r.ctx = schedulerhook.With(context.Background(), options)
	r.pool = forkjoin.NewPool(forkjoin.Config{Workers: workerCount})
	return r, nil
}

// Run runs root as one job. A panic in a task is returned as a *forkjoin.PanicError.
func (r *Runner) Run(root func(*forkjoin.Worker)) (err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = failure.(*forkjoin.PanicError) // Invoke raises nothing else
		}
	}()
	_, err = forkjoin.Invoke(r.ctx, r.pool, callRoot, root)
	return err
}

func callRoot(w *forkjoin.Worker, root func(*forkjoin.Worker)) struct{} {
	root(w)
	return struct{}{}
}

// Counts returns the totals since New.
func (r *Runner) Counts() Counts {
	if r.shared != nil {
		return r.shared.getCounts()
	}
	stats := r.pool.Stats()
	return Counts{stats.QueuedForks, stats.Steals, stats.Parks}
}

// WaitUntilParked returns when none of the Runner's workers runs or spins.
func (r *Runner) WaitUntilParked() {
	for r.pool.Stats().Running > 0 || r.shared != nil && !r.shared.isParked() {
		runtime.Gosched()
	}
}

// Close ends the Runner's goroutines.
func (r *Runner) Close() {
	r.pool.Close()
	if r.shared != nil {
		r.shared.close()
	}
}
