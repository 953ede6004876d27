package agent

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/workloads"
)

// A testInstance calls those of its functions that are not nil.
type testInstance struct {
	reset, solve   func()
	check          func() error
	iterationCount int
}

func (i *testInstance) Reset() {
	if i.iterationCount++; i.reset != nil {
		i.reset()
	}
}

func (i *testInstance) Sequential() {
	if i.solve != nil {
		i.solve()
	}
}

func (i *testInstance) Parallel(w *forkjoin.Worker, _ int) {
	forkjoin.Fork(w, func(_ *forkjoin.Worker, i *testInstance) struct{} { i.Sequential(); return struct{}{} }, i)
}

func (i *testInstance) Check() error {
	if i.check == nil {
		return nil
	}
	return i.check()
}

func newTestLoop(t *testing.T, instance *testInstance, strategy string, workerCount int, request SetUpRequest) *timingLoop {
	t.Helper()
	t.Cleanup(runtime.SetDefaultGOMAXPROCS)
	request.Cell = model.NewWorkloadCell("test", 1, "", strategy, 1, "all", workerCount)
	workload := workloads.Workload{Name: "test", New: func(int, string, uint64) (workloads.Instance, error) { return instance, nil }}
	loop, err := newTimingLoop([]workloads.Workload{workload}, request)
	if err != nil {
		t.Fatal(err)
	}
	return loop
}

func newShortRequest(iterationCount int) SetUpRequest {
	return SetUpRequest{ProcessConfig: subject.ProcessConfig{IterationCount: iterationCount}}
}

func mustMeasure(t *testing.T, loop *timingLoop) subject.Measurement {
	t.Helper()
	measurement, err := loop.measure()
	if err != nil {
		t.Fatal(err)
	}
	return measurement
}

var allocationSink []byte

func TestOnlyTimedAllocationsAreCounted(t *testing.T) {
	const timedBytes, fixtureBytes = 64 << 10, 256 << 10
	instance := new(testInstance)
	instance.reset = func() { allocationSink = make([]byte, fixtureBytes) }
	instance.check = func() error { instance.reset(); return nil }
	instance.solve = func() {
		if instance.iterationCount == 1 { // in the lead-in
			allocationSink = make([]byte, 100*timedBytes)
		}
		if instance.iterationCount%10 == 0 {
			allocationSink = make([]byte, 10*timedBytes)
		}
	}
	measurement := mustMeasure(t, newTestLoop(t, instance, model.Sequential, 1, newShortRequest(40)))
	if bytes := measurement.Metrics[model.BytesUnit]; bytes < 0.98*timedBytes || bytes > 1.02*timedBytes {
		t.Errorf("got %.0f B/op, expected %d", bytes, timedBytes)
	}
}

func TestEveryIterationIsChecked(t *testing.T) {
	instance := new(testInstance)
	instance.check = func() error {
		if instance.iterationCount == 17 {
			return errors.New("off by one")
		}
		return nil
	}
	if _, err := newTestLoop(t, instance, model.ForkJoin, 2, newShortRequest(40)).measure(); err == nil || !IsFault(err.Error()) {
		t.Errorf("got error %v, expected a wrong answer", err)
	}
}

func TestPlainLoopIsWarmedUpAndLastsItsTime(t *testing.T) {
	const loopTime = 20 * time.Millisecond
	instance := &testInstance{solve: func() { time.Sleep(time.Millisecond) }}
	request := SetUpRequest{ProcessConfig: subject.ProcessConfig{LoopTime: loopTime}}
	measurement := mustMeasure(t, newTestLoop(t, instance, model.Sequential, 1, request))
	if measurement.Elapsed+measurement.UntimedTime < loopTime || measurement.IterationCount >= instance.iterationCount {
		t.Errorf("timed %d of %d iterations, for %v", measurement.IterationCount, instance.iterationCount, measurement.Elapsed)
	}
}

type listNode struct{ next *listNode }

func TestCollectionDoesNotRunOnDuringFixtures(t *testing.T) {
	var liveHeap *listNode // takes milliseconds to mark
	for range 200_000 {
		liveHeap = &listNode{liveHeap}
	}
	var counter collectorControl
	var untimedCycleCount uint64
	instance := &testInstance{solve: func() { allocationSink = make([]byte, 1<<20) }}
	instance.check = func() error {
		before := counter.readCycleCount()
		time.Sleep(2 * time.Millisecond)
		untimedCycleCount += counter.readCycleCount() - before
		return nil
	}
	loop := newTestLoop(t, instance, model.Sequential, 1, newShortRequest(40))
	// The sums are given, since a loaded machine could make the fixtures look short.
	loop.collector.configure(&totals{iterationCount: 1, elapsed: time.Millisecond, wallTime: 3 * time.Millisecond, allocated: allocationCount{bytes: 1}}, 1)
	before := counter.readCycleCount()
	if _, err := loop.runIterations(func(t *totals) bool { return t.iterationCount == 40 }); err != nil {
		t.Fatal(err)
	}
	if cycleCount := counter.readCycleCount() - before; cycleCount == 0 || untimedCycleCount > 0 {
		t.Errorf("%d of %d collections ended during Check", untimedCycleCount, cycleCount)
	}
	runtime.KeepAlive(liveHeap)
}
