package agent

import (
	"runtime"
	"testing"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

func TestWakingTheWorkersIsNotCounted(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("one CPU has no second worker to wake")
	}
	// The job's own allocations vary under the race detector, so a known amount is added.
	const iterationBytes, wakeBytes = 256 << 10, 128 << 10
	instance := &testInstance{reset: func() { time.Sleep(2 * maxIdleGap) }, solve: func() { allocationSink = make([]byte, iterationBytes) }}
	loop := newTestLoop(t, instance, model.Eager, 2, newShortRequest(40))
	if loop.wakeAllocations.bytes <= 0 {
		t.Errorf("a wake-up allocates %g bytes, expected those of a job", loop.wakeAllocations.bytes)
	}
	loop.wakeAllocations.bytes += wakeBytes
	metrics := mustMeasure(t, loop).Metrics
	if forkCount, bytes := metrics[model.QueuedForksUnit], metrics[model.BytesUnit]; forkCount != 1 || bytes > iterationBytes-wakeBytes/2 {
		t.Errorf("got %g queued forks and %.0f B/op, expected 1 and about %d", forkCount, bytes, iterationBytes-wakeBytes)
	}
}
