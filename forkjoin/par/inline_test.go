package par_test

import (
	"runtime"
	"testing"

	"github.com/fjbench/fjbench/forkjoin/par"
)

var inlinedCallCount int

// countInlinedCall increments inlinedCallCount if its caller was inlined.
//
//go:noinline
func countInlinedCall() int {
	var programCounters [8]uintptr
	count := runtime.Callers(2, programCounters[:])
	if frame, _ := runtime.CallersFrames(programCounters[:count]).Next(); frame.Func == nil {
		inlinedCallCount++
	}
	return 0
}

// An indirect call costs several times as much as a cheap callback's body.
func TestCallbacksAreInlinedIntoSerialLoops(t *testing.T) {
	if testing.CoverMode() != "" {
		t.Skip("coverage counters change what is inlined")
	}
	inlinedCallCount = 0
	par.FoldSlice(nil, []int{1}, func() int { return 0 }, func(_, _ int) int { return countInlinedCall() }, func(_, _ int) int { return 0 })
	if inlinedCallCount != 1 {
		t.Error("FoldSlice did not inline add")
	}
	inlinedCallCount = 0
	par.ScanInclusive(nil, []int{1, 2}, func(_, _ int) int { return countInlinedCall() })
	if inlinedCallCount != 1 {
		t.Error("ScanInclusive did not inline combine")
	}
}
