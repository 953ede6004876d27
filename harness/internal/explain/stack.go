package explain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/trace"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

const (
	// computing is time in the benchmark's own code. Its growth is inflation.
	computing = analysis.CauseInflation
	// spinning is the busy wait of a forkjoin worker that has no task.
	spinning analysis.Cause = "spinning"
)

const (
	modulePrefix = `github\.com/[^/]+/fjbench/`
	// The compiler names the closure of an inlined Join after Join's caller.
	schedulerPrefix = `(` + modulePrefix + `(forkjoin|internal/goroutine|harness/internal/agent/strategy)|.*\.Join(Pair)?\[\.\.\.\])\.`
)

var (
	// infrastructurePattern matches the functions that are never a location: their
	// time is attributed to the code that calls them.
	infrastructurePattern = regexp.MustCompile(`^((runtime|sync|sync/atomic|syscall|time|os|net|testing)\.|runtime/|internal/|[^.]*$|` + schedulerPrefix + `)`)
	// agentPattern matches the timing loop of a workload, above which a stack is the harness's.
	agentPattern = regexp.MustCompile(`^` + modulePrefix + `harness/internal/agent\.`)
)

// activityPatterns classify a CPU sample by the infrastructure frames at its
// leaf. The first pattern that matches any of these frames decides.
var activityPatterns = []struct {
	cause   analysis.Cause
	pattern *regexp.Regexp
}{
	{analysis.CauseGC, regexp.MustCompile(`^runtime\.(mallocgc|gc[A-Z]|wbBuf|bulkBarrier|GC$)|^gcWriteBarrier`)},
	{spinning, regexp.MustCompile(`^` + schedulerPrefix + `.*(?i:spin|backoff|search|await)`)},
	{analysis.CauseLock, regexp.MustCompile(`^(internal/)?sync\.\(\*(RW)?Mutex\)`)},
	{analysis.CauseBlocked, regexp.MustCompile(`^runtime\.(chansend|chanrecv|selectgo)|^time\.Sleep`)},
	{analysis.CauseScheduling, regexp.MustCompile(`^runtime\.(newproc|goexit[01]|gopark|goready|Gosched|gosched|mcall|newstack)|^sync\.\(\*(WaitGroup\)\.(Add|Done|Wait)|Cond\))|^` + schedulerPrefix)},
}

// A callStack is a stack of the trace with what the accounting derives from it.
type callStack struct {
	frames    []trace.StackFrame  // leaf first
	locations []analysis.Location // of the frames outside the infrastructure, leaf first
	activity  analysis.Cause      // of a CPU sample with this stack
}

func newCallStack(frames []trace.StackFrame) *callStack {
	stack := &callStack{frames: frames}
	leafFrameCount := len(frames)
	for index, frame := range frames {
		if infrastructurePattern.MatchString(frame.Func) {
			continue
		}
		if leafFrameCount = min(leafFrameCount, index); agentPattern.MatchString(frame.Func) {
			break
		}
		stack.locations = append(stack.locations, analysis.Location{Function: trimPackage(frame.Func), File: path.Base(frame.File), Line: int(frame.Line)})
	}
	for index := len(stack.locations) - 2; index >= 0; index-- {
		location, caller := &stack.locations[index], stack.locations[index+1]
		location.Caller = caller.Function
		if caller.Function == location.Function {
			location.Caller = caller.Caller
		}
	}
	stack.activity = classifyActivity(frames[:leafFrameCount])
	return stack
}

func classifyActivity(leafFrames []trace.StackFrame) analysis.Cause {
	for _, candidate := range activityPatterns {
		if slices.ContainsFunc(leafFrames, func(frame trace.StackFrame) bool { return candidate.pattern.MatchString(frame.Func) }) {
			return candidate.cause
		}
	}
	return computing
}

// trimPackage turns "example.com/store.(*Store).Add" into "(*Store).Add". The
// linker escapes the dots in the last element of an import path.
func trimPackage(function string) string {
	_, name, _ := strings.Cut(function[strings.LastIndex(function, "/")+1:], ".")
	return name
}

// getLeafLocation returns the zero Location if all frames are infrastructure.
func (s *callStack) getLeafLocation() analysis.Location {
	if len(s.locations) == 0 {
		return analysis.Location{}
	}
	return s.locations[0]
}
