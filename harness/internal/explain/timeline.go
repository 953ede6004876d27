package explain

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A timeline replays an execution trace. Between two events it knows the state
// of every goroutine, and so what each of the workerCount workers does.
type timeline struct {
	workerCount int
	now         trace.Time
	goroutines  map[trace.GoID]*goroutine
	states      [stateCount]stateSet
	stacks      map[trace.Stack]*callStack // of the current generation of the trace
	isGCPause   bool

	// The timer of the benchmark, as its calls to package testing show it.
	benchmarkID    trace.GoID
	isTimerOn      bool
	isTimerStarted bool // the timer runs from the end of the current stop-the-world
	hasFinished    bool // the goroutine benchmarkID has exited

	account *account
}

// readUsage accounts for the worker time of the last timed loop in a trace file.
func readUsage(ctx context.Context, path string, workerCount int) (*usage, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader, err := trace.NewReader(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	t := &timeline{
		workerCount: workerCount, benchmarkID: trace.NoGoroutine, account: newAccount(),
		goroutines: map[trace.GoID]*goroutine{}, stacks: map[trace.Stack]*callStack{},
	}
	for {
		event, err := reader.ReadEvent()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		if event.Kind() == trace.EventSync && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		t.applyEvent(event)
	}
	for _, g := range t.goroutines {
		t.setState(g, stateIgnored)
	}
	if t.account.elapsed == 0 {
		return nil, fmt.Errorf("%s holds no timed iteration; does the benchmark stop its timer and never start it?", path)
	}
	return t.account.computeUsage(workerCount), nil
}

func (t *timeline) applyEvent(event trace.Event) {
	if elapsed := event.Time().Sub(t.now).Seconds(); elapsed > 0 {
		if t.isTimerOn {
			t.addInterval(elapsed)
		}
		t.now = event.Time()
	}
	switch event.Kind() {
	case trace.EventSync:
		clear(t.stacks) // a key retains its whole generation
	case trace.EventStateTransition:
		if transition := event.StateTransition(); transition.Resource.Kind == trace.ResourceGoroutine {
			t.applyTransition(event, transition)
		}
	case trace.EventLabel:
		// An idle-priority mark worker runs only on a worker that has nothing else to do.
		if label := event.Label(); label.Label == "GC (idle)" {
			t.setState(t.getGoroutine(label.Resource.Goroutine()), stateIgnored)
		} else if strings.HasPrefix(label.Label, "GC") {
			t.setState(t.getGoroutine(label.Resource.Goroutine()), stateCollecting)
		}
	case trace.EventRangeBegin, trace.EventRangeEnd:
		if reason, isPause := strings.CutPrefix(event.Range().Name, "stop-the-world"); isPause {
			t.applyPause(event, reason)
		}
	case trace.EventRegionBegin, trace.EventRegionEnd:
		if event.Region().Type == subject.TimedRegion {
			t.benchmarkID, t.isTimerOn = event.Goroutine(), event.Kind() == trace.EventRegionBegin
			t.getGoroutine(t.benchmarkID).isParticipant = true
		}
	case trace.EventStackSample:
		if t.isTimerOn {
			t.addSample(event)
		}
	}
}

// applyPause follows the timer of a go test benchmark. StartTimer, StopTimer and
// ResetTimer each call runtime.ReadMemStats, which stops the world, so the trace
// of an unmodified test binary has their times and stacks.
func (t *timeline) applyPause(event trace.Event, reason string) {
	if event.Kind() == trace.EventRangeEnd {
		t.isTimerOn = t.isTimerOn || t.isTimerStarted
		t.isGCPause, t.isTimerStarted = false, false
		return
	}
	t.isGCPause = strings.Contains(reason, "GC")
	frames := t.getStack(event.Stack()).frames
	index := slices.IndexFunc(frames, func(frame trace.StackFrame) bool { return !strings.HasPrefix(frame.Func, "runtime.") })
	if index < 0 || index+1 == len(frames) {
		return
	}
	method, caller := frames[index].Func, frames[index+1].Func
	switch {
	case method == "testing.(*B).StartTimer" && caller == "testing.(*B).runN":
		t.benchmarkID, t.hasFinished = event.Goroutine(), false
		t.resetTimer()
	case t.hasFinished: // these are the calls of a parent benchmark
	case method == "testing.(*B).ResetTimer":
		t.resetTimer()
	case method == "testing.(*B).StartTimer":
		t.isTimerStarted = true
	case method == "testing.(*B).StopTimer":
		t.isTimerOn = false
	}
}

func (t *timeline) resetTimer() {
	t.account, t.isTimerOn, t.isTimerStarted = newAccount(), false, true
	for id, g := range t.goroutines {
		g.idleSecondsAtEntry = t.states[g.state].idleSecondsPerGoroutine
		if g.isParticipant = id == t.benchmarkID; !g.isParticipant && (g.state == stateBlocked || g.state == stateReceiving) {
			t.setState(g, stateIgnored)
		}
	}
}

func (t *timeline) getStack(stack trace.Stack) *callStack {
	result := t.stacks[stack]
	if result == nil {
		result = newCallStack(slices.Collect(stack.Frames()))
		t.stacks[stack] = result
	}
	return result
}

// waitingStates are in the order in which their goroutines claim idle workers.
var waitingStates = [...]state{stateWaitingForGC, stateWaitingForLock, stateRunnable, stateBlocked}

// distributeIdleWorkers gives each waiting goroutine one idle worker, while there
// are any. The rest is serialCount if a goroutine computes. Otherwise it goes to
// the state that prevents progress, or to stateIgnored if there is none.
func (t *timeline) distributeIdleWorkers() (counts [stateCount]int, serialCount int) {
	runningCount, collectingCount := t.states[stateRunning].count, t.states[stateCollecting].count
	idleCount := max(0, t.workerCount-runningCount-collectingCount-t.states[stateProfiling].count)
	if t.isGCPause {
		counts[stateCollecting] = idleCount
		return counts, 0
	}
	for _, waiting := range waitingStates {
		counts[waiting] = min(idleCount, t.states[waiting].count)
		idleCount -= counts[waiting]
	}
	if runningCount > 0 {
		return counts, idleCount
	}
	for _, waiting := range [...]state{stateWaitingForGC, stateRunnable, stateBlocked, stateWaitingForLock, stateCollecting, stateReceiving} {
		if t.states[waiting].count > 0 {
			counts[waiting] += idleCount
			return counts, 0
		}
	}
	counts[stateIgnored] = idleCount
	return counts, 0
}

func (t *timeline) addInterval(seconds float64) {
	counts, serialCount := t.distributeIdleWorkers()
	t.account.elapsed += seconds
	t.account.runningSeconds += seconds * float64(t.states[stateRunning].count)
	t.account.serialSeconds += seconds * float64(serialCount)
	t.account.collectingSeconds += seconds * float64(t.states[stateCollecting].count+counts[stateCollecting])
	for waiting, count := range counts {
		if set := &t.states[waiting]; count > 0 && set.count > 0 {
			set.idleSecondsPerGoroutine += seconds * float64(count) / float64(set.count)
		}
	}
}

func (t *timeline) addSample(event trace.Event) {
	stack := t.getStack(event.Stack())
	weights := t.account.samples[stack]
	weights.totalCount++
	if g := t.goroutines[event.Goroutine()]; g != nil && g.state == stateRunning {
		weights.runningCount++
		if _, serialCount := t.distributeIdleWorkers(); serialCount > 0 {
			weights.serialCount++
			weights.idleWorkers += float64(serialCount) / float64(t.states[stateRunning].count)
		}
		if event.Goroutine() == t.benchmarkID {
			weights.callerCount++
		}
	}
	t.account.samples[stack] = weights
}

// A state is what a goroutine means for the accounting.
type state int

const (
	stateIgnored state = iota
	stateRunning
	stateCollecting // a goroutine of the garbage collector runs
	stateProfiling  // a goroutine of the tracer or the profiler runs
	stateWaitingForGC
	stateWaitingForLock // until the goroutine runs again
	stateRunnable
	stateBlocked   // in sleep, I/O or a channel send
	stateReceiving // waiting for work or a result, which is a loss only if nothing runs
	stateCount
)

var causeByState = [stateCount]analysis.Cause{
	stateWaitingForGC:   analysis.CauseGC,
	stateWaitingForLock: analysis.CauseLock,
	stateRunnable:       analysis.CauseScheduling,
	stateBlocked:        analysis.CauseBlocked,
	stateReceiving:      analysis.CauseBlocked,
}

// A stateSet is the goroutines in one state. They share its idle worker time
// equally, so an event costs the same for any number of goroutines.
type stateSet struct {
	count                   int
	idleSecondsPerGoroutine float64 // cumulative
}
