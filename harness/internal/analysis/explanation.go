package analysis

// A Cause is a reason why the speedup is below the worker count.
type Cause string

const (
	CauseSerial      Cause = "serial"      // workers are idle while others compute
	CauseLock        Cause = "lock"        // waiting for a mutex, or spinning on it
	CauseBlocked     Cause = "blocked"     // sleep, I/O and channels
	CauseGC          Cause = "gc"          // allocation and garbage collection
	CauseScheduling  Cause = "scheduling"  // creating, waking and switching goroutines and tasks
	CauseInflation   Cause = "inflation"   // the same functions take more CPU time
	CauseOverhead    Cause = "overhead"    // the parallel code on one worker against the sequential code
	CauseUnexplained Cause = "unexplained" // the remainder
)

// Causes lists every Cause.
var Causes = []Cause{CauseSerial, CauseLock, CauseBlocked, CauseGC, CauseScheduling, CauseInflation, CauseOverhead, CauseUnexplained}

// A Location is a source line, with the function that calls its function.
type Location struct {
	Function string // without its package
	File     string // without its directory
	Line     int
	Caller   string // empty if only the runtime, testing or forkjoin calls Function
}

// A Loss is the speedup that one cause takes. It is negative if the cause takes
// less time per iteration than in the reference.
type Loss struct {
	Cause       Cause
	LostSpeedup float64
	Locations   []Location // one per function, largest share first
}

// A Breakdown accounts for one worker count: the speedup of Result and the
// losses sum to it.
type Breakdown struct {
	Result           *Result
	Losses           []Loss // largest first, then CauseUnexplained
	ProfileDirectory string
}

// An Explanation holds the breakdowns of one benchmark, by ascending worker count.
type Explanation struct {
	Name       string
	Baseline   string // what the speedups are relative to
	Breakdowns []Breakdown
}

// A FunctionChange is the CPU time per iteration of one function in two builds.
type FunctionChange struct {
	Location
	BaseSeconds, HeadSeconds float64
}

// A ProfileDifference compares the CPU profiles of one cell in two builds.
type ProfileDifference struct {
	Name                     string
	Result                   *Result          // HEAD's, with its speedup over BASE
	BaseSeconds, HeadSeconds float64          // elapsed time per iteration, without profiling
	Changes                  []FunctionChange // largest growth first
	BaseProfile, HeadProfile string           // paths
}
