package agent

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/agent/strategy"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/workloads"
)

const (
	// A short measurement starts with one untimed iteration for every leadInDivisor
	// timed ones. They take the caches and branch predictors back from other processes.
	leadInDivisor = 4
	// A plain loop is warmed up for LoopTime / warmUpDivisor.
	warmUpDivisor = 10
	// A plain loop ends after maxLoopStretch times LoopTime, if Reset and Check take most of it.
	maxLoopStretch = 2
)

const (
	wrongAnswerPrefix = "wrong answer: "
	noAnswerPrefix    = "no answer: "
)

// IsFault reports whether an error's text, as a result file keeps it, tells of a
// wrong answer or of a panic in a task. More samples cannot correct those.
func IsFault(text string) bool {
	return strings.Contains(text, wrongAnswerPrefix) || strings.Contains(text, noAnswerPrefix)
}

// A timingLoop times the iterations of one cell. Reset and Check are its fixtures.
type timingLoop struct {
	config   SetUpRequest
	instance workloads.Instance
	solve    func() error

	workers     workerControl
	allocations allocationCounter
	collector   collectorControl

	wakeAllocations allocationCount // of one call of wakeWorkers
	previousEnd     time.Duration   // of the latest iteration's timed part
}

// totals are the sums over consecutive iterations.
type totals struct {
	iterationCount, wakeCount    int
	elapsed, wallTime, cpuTime   time.Duration
	allocated, fixturesAllocated allocationCount
	schedulerCounts              strategy.Counts
}

func newTimingLoop(all []workloads.Workload, config SetUpRequest) (*timingLoop, error) {
	if err := machine.CheckMask(config.CPUs); err != nil {
		return nil, err
	}
	cell := config.Cell
	runtime.GOMAXPROCS(cell.WorkerCount) // the program may have changed it on its way to Main
	index := slices.IndexFunc(all, func(w workloads.Workload) bool { return w.Name == cell.Benchmark })
	if index < 0 {
		return nil, fmt.Errorf("this program has no workload %q", cell.Benchmark)
	}
	instance, err := all[index].New(cell.GetSize(), cell.GetInput(), config.Seed)
	switch {
	case err != nil:
		return nil, subject.SetupError("refused: " + err.Error())
	case instance == nil:
		return nil, errors.New("the workload's New returned neither an instance nor an error")
	}
	loop := &timingLoop{config: config, instance: instance, solve: func() error { instance.Sequential(); return nil }}
	if cell.GetStrategy() != model.Sequential {
		runner, err := strategy.New(cell.GetStrategy(), cell.WorkerCount)
		if err != nil {
			return nil, err
		}
		threshold := cell.GetThreshold()
		root := func(w *forkjoin.Worker) { instance.Parallel(w, threshold) }
		loop.solve = func() error { return runner.Run(root) }
		loop.workers.configure(runner, cell.WorkerCount, config.CPUs, config.Cold)
		if loop.workers.threadCount > 1 && !config.Cold {
			loop.wakeAllocations = loop.allocations.findMinimum(loop.workers.wakeWorkers)
		}
	}
	runtime.GC() // the set-up's garbage is not the cell's
	return loop, nil
}

// measure takes a plain loop or a short measurement, as configured.
func (l *timingLoop) measure() (subject.Measurement, error) {
	loopTime, iterationCount := l.config.LoopTime, l.config.IterationCount
	isWarm := func(t *totals) bool { return t.iterationCount >= iterationCount/leadInDivisor }
	isComplete := func(t *totals) bool { return t.iterationCount >= iterationCount }
	if loopTime > 0 {
		isWarm = func(t *totals) bool { return t.wallTime >= loopTime/warmUpDivisor }
		isComplete = func(t *totals) bool { return t.elapsed >= loopTime || t.wallTime >= maxLoopStretch*loopTime }
	}
	if _, err := l.runIterations(isWarm); err != nil {
		return subject.Measurement{}, err
	}
	t, err := l.runIterations(isComplete)
	if err != nil {
		return subject.Measurement{}, err
	}
	count := float64(t.iterationCount)
	return subject.Measurement{
		IterationCount: t.iterationCount,
		Elapsed:        t.elapsed,
		UntimedTime:    max(0, t.wallTime-t.elapsed),
		Metrics: map[string]float64{
			model.BytesUnit:       t.allocated.bytes / count,
			model.AllocationsUnit: t.allocated.objects / count,
			model.CPUTimeUnit:     float64(t.cpuTime) / count,
			model.PeakMemoryUnit:  float64(readPeakMemory()),
			model.QueuedForksUnit: float64(t.schedulerCounts.QueuedForks) / count,
			model.StealsUnit:      float64(t.schedulerCounts.Steals) / count,
			model.ParksUnit:       float64(t.schedulerCounts.Parks) / count,
		},
	}, nil
}

// runIterations allocates nothing itself between its two readings of the heap.
func (l *timingLoop) runIterations(isComplete func(*totals) bool) (t *totals, err error) {
	if t = new(totals); isComplete(t) {
		return t, nil
	}
	allocatedBefore := l.allocations.readTotal()
	l.workers.restartCounts()
	cpuTimeBefore, start := readCPUTime(), readClock()
	for !isComplete(t) {
		if err := l.runIteration(t); err != nil {
			return nil, err
		}
		t.wallTime = l.previousEnd - start
	}
	t.wallTime = readClock() - start
	cpuTime := readCPUTime() - cpuTimeBefore
	t.schedulerCounts = l.workers.finishCounts()
	t.fixturesAllocated = t.fixturesAllocated.add(l.wakeAllocations.scale(float64(t.wakeCount)))
	t.allocated = l.allocations.readTotal().subtract(allocatedBefore).subtract(t.fixturesAllocated)

	// One thread ran the fixtures, for at most the process's share of a CPU.
	busyShare := min(1, cpuTime.Seconds()/max(t.wallTime, 1).Seconds())
	t.cpuTime = max(0, cpuTime-time.Duration(busyShare*float64(t.wallTime-t.elapsed)))
	l.collector.configure(t, l.config.Cell.WorkerCount)
	return t, nil
}

func (l *timingLoop) runIteration(t *totals) error {
	l.allocations.startIteration(l.previousEnd)
	l.instance.Reset()
	l.allocations.endFixture()

	start := readClock()
	if l.workers.prepare(start - l.previousEnd) {
		t.wakeCount++
		start = readClock()
	}
	err := l.solve()
	l.previousEnd = readClock()
	if err != nil {
		return fmt.Errorf("%s%w", noAnswerPrefix, err)
	}
	l.workers.endIteration()
	t.iterationCount++
	t.elapsed += l.previousEnd - start + l.collector.finishCollection()

	l.allocations.startFixture()
	err = l.instance.Check()
	t.fixturesAllocated = t.fixturesAllocated.add(l.allocations.endIteration())
	if err != nil {
		return fmt.Errorf("%s%w", wrongAnswerPrefix, err)
	}
	return nil
}
