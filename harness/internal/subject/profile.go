package subject

import "context"

// A Profiler is a Subject that can run a cell under Go's profilers.
type Profiler interface {
	Subject
	// RecordProfiles runs one loop of config.LoopTime in a fresh process, and writes
	// the four files named below into directory, an absolute path.
	RecordProfiles(ctx context.Context, config ProcessConfig, directory string) (Measurement, error)
}

// The files that RecordProfiles writes.
const (
	CPUProfileFile   = "cpu.pprof"
	MutexProfileFile = "mutex.pprof"
	BlockProfileFile = "block.pprof"
	TraceFile        = "trace.out"
)

// The sampling rates of RecordProfiles. Recording every event would slow the
// contended code that is being explained.
const (
	MutexProfileFraction = 100
	BlockProfileRate     = 100_000 // nanoseconds
)

// TimedRegion is the type of the trace regions that hold a workload's timed calls.
const TimedRegion = "fjbench.timed"
