package strategy

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// stolenTaskTime is the duration of a stolen task. After an empty one, a thief backs off.
const stolenTaskTime = 5 * time.Microsecond

// MeasureCosts times the scheduler for about 50 ms. With a GOMAXPROCS of 1, a
// steal and a wake are only switches between goroutines.
func MeasureCosts(now func() time.Duration) (model.SchedulerCosts, error) {
	singleWorker, err := New(model.Eager, 1)
	if err != nil {
		return model.SchedulerCosts{}, err
	}
	defer singleWorker.Close()
	twoWorkers, err := New(model.ForkJoin, 2)
	if err != nil {
		return model.SchedulerCosts{}, err
	}
	defer twoWorkers.Close()

	const sampleCount, depth, stealCount = 31, 12, 20
	sharesCPU := runtime.GOMAXPROCS(0) == 1
	var forkTimes, stealTimes, wakeTimes []time.Duration
	getMeanTime := func(iterationCount int, step func()) time.Duration {
		start := now()
		for range iterationCount {
			step()
		}
		return (now() - start) / time.Duration(iterationCount)
	}
	for range sampleCount {
		if err := singleWorker.Run(func(w *forkjoin.Worker) {
			forkTimes = append(forkTimes, getMeanTime(1, func() { forkEmptyTree(w, depth) })/(1<<depth-1))
		}); err != nil {
			return model.SchedulerCosts{}, err
		}
		if err := twoWorkers.Run(func(w *forkjoin.Worker) {
			// A sequential phase lets the other worker park, and then its thread sleep.
			busyWait(now, time.Millisecond)
			wakeTimes = append(wakeTimes, getMeanTime(1, func() { forceSteal(w, now, sharesCPU) })-stolenTaskTime)
			stealTimes = append(stealTimes, getMeanTime(stealCount, func() { forceSteal(w, now, sharesCPU) })-stolenTaskTime)
		}); err != nil {
			return model.SchedulerCosts{}, err
		}
	}
	getMedian := func(times []time.Duration) time.Duration {
		slices.Sort(times)
		return times[sampleCount/2]
	}
	return model.SchedulerCosts{Fork: getMedian(forkTimes), Steal: getMedian(stealTimes), Wake: getMedian(wakeTimes)}, nil
}

// forceSteal forks a task that takes stolenTaskTime, and spins until another worker has stolen it.
func forceSteal(w *forkjoin.Worker, now func() time.Duration, sharesCPU bool) {
	var isStolen atomic.Bool
	task := forkjoin.Fork(w, func(_ *forkjoin.Worker, d time.Duration) struct{} {
		isStolen.Store(true)
		busyWait(now, d)
		return struct{}{}
	}, stolenTaskTime)
	for !isStolen.Load() {
		if sharesCPU {
			runtime.Gosched()
		}
	}
	task.Join(w)
}

func busyWait(now func() time.Duration, d time.Duration) {
	for start := now(); now()-start < d; {
	}
}
