package explain

import (
	"strings"

	"golang.org/x/exp/trace"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

type goroutine struct {
	state              state
	location           analysis.Location // to which the idle worker time of state is attributed
	idleSecondsAtEntry float64           // idleSecondsPerGoroutine of its stateSet

	runningState state // stateRunning, unless it belongs to the runtime
	// isParticipant is set for the benchmark's goroutine, and spreads when one
	// goroutine starts or wakes another while the timer runs. The sleep of any
	// other goroutine, such as a periodic cleanup, delays no iteration.
	isParticipant bool
}

func (t *timeline) getGoroutine(id trace.GoID) *goroutine {
	g := t.goroutines[id]
	if g == nil {
		g = &goroutine{runningState: stateRunning}
		t.goroutines[id] = g
		t.states[stateIgnored].count++
	}
	return g
}

// setState attributes the idle worker time of g's current state to g.location,
// and moves g to next.
func (t *timeline) setState(g *goroutine, next state) {
	previous := &t.states[g.state]
	if seconds := previous.idleSecondsPerGoroutine - g.idleSecondsAtEntry; seconds > 0 && causeByState[g.state] != "" {
		t.account.waits.addTime(causeByState[g.state], g.location, seconds)
	}
	previous.count--
	t.states[next].count++
	g.state, g.idleSecondsAtEntry = next, t.states[next].idleSecondsPerGoroutine
}

func (t *timeline) applyTransition(event trace.Event, transition trace.StateTransition) {
	id := transition.Resource.Goroutine()
	g := t.getGoroutine(id)
	from, to := transition.Goroutine()
	stack := t.getStack(transition.Stack)
	if len(stack.frames) > 0 {
		g.runningState = classifyGoroutine(stack)
	}
	if from == to { // each generation of the trace repeats the states
		return
	}
	switch {
	case to == trace.GoNotExist:
		t.setState(g, stateIgnored)
		t.states[stateIgnored].count--
		delete(t.goroutines, id)
		t.hasFinished = t.hasFinished || id == t.benchmarkID
	case to == trace.GoRunning:
		t.setState(g, g.runningState)
	case g.runningState != stateRunning:
		t.setState(g, stateIgnored)
	case to == trace.GoRunnable:
		t.makeRunnable(g, event)
	default:
		t.setState(g, classifyWait(g, to, transition.Reason, stack))
		g.location = stack.getLeafLocation()
	}
}

// makeRunnable handles an event whose goroutine, if it has one, starts, wakes or is g.
func (t *timeline) makeRunnable(g *goroutine, event trace.Event) {
	if source := t.goroutines[event.Goroutine()]; source != nil && source.runningState == stateRunning && t.isTimerOn {
		g.isParticipant = g.isParticipant || source.isParticipant
		source.isParticipant = g.isParticipant
	}
	location := t.getStack(event.Stack()).getLeafLocation()
	if g.state != stateWaitingForLock {
		t.setState(g, stateRunnable)
	}
	// For a lock, this replaces the waiter by the holder, as the mutex profile does.
	if location.Function != "" {
		g.location = location
	}
}

// classifyGoroutine returns the state in which a goroutine with this stack runs.
func classifyGoroutine(stack *callStack) state {
	switch root := stack.frames[len(stack.frames)-1].Func; {
	case root == "runtime.gcBgMarkWorker", root == "runtime.bgsweep", root == "runtime.bgscavenge":
		return stateCollecting
	case strings.HasPrefix(root, "runtime/"), strings.HasPrefix(root, "runtime.trace"), strings.HasPrefix(root, "runtime.(*trace"):
		return stateProfiling
	}
	return stateRunning
}

// classifyWait takes the reasons of the runtime's traceBlockReasonStrings.
func classifyWait(g *goroutine, to trace.GoState, reason string, stack *callStack) state {
	switch {
	case reason == "preempted": // suspended for a stack scan
		return stateWaitingForGC
	case strings.Contains(reason, "GC"), reason == "sync" && stack.activity == analysis.CauseGC:
		return stateWaitingForGC
	case reason == "sync" && stack.activity == analysis.CauseLock:
		return stateWaitingForLock
	case !g.isParticipant, reason == "sync": // a WaitGroup is a join
		return stateIgnored
	case to == trace.GoSyscall, reason == "sleep", reason == "network", reason == "chan send":
		return stateBlocked
	}
	return stateReceiving
}
