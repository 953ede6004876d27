// Package subject defines what the engine measures, and starts the processes
// that run it. Each kind of subject is a package below this one.
package subject

import (
	"context"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Subject is a program whose benchmarks can be measured.
type Subject interface {
	ListBenchmarks(context.Context) ([]model.BenchmarkInfo, error)
	// StartSession starts a fresh process for config.Cell alone, and returns when
	// the cell is set up. The process is killed when the context ends.
	StartSession(context.Context, ProcessConfig) (Session, error)
}

// A ProcessConfig says what one process measures. Exactly one of IterationCount
// and LoopTime is positive.
type ProcessConfig struct {
	Cell  model.Cell
	CPUs  []int // nil if the system cannot pin
	Round int   // from 1; 0 in the pilot, which must run the code layout of round 1

	// IterationCount is the number of timed iterations in each measurement.
	IterationCount int
	// MeasurementCount is the planned number of calls of Measure, or 0 if unknown.
	// More or fewer calls are allowed, and may cost time.
	MeasurementCount int
	// LoopTime asks for one measurement: an uninterrupted loop that lasts at least
	// this long, after a warm-up that the subject runs itself.
	LoopTime time.Duration
}

// A Session is one live process. The engine suspends it after StartSession and
// after each Measure, and resumes it before each Measure. Embedding a [Process]
// provides all methods but Measure.
type Session interface {
	// Measure takes the next measurement. After an error the session has ended.
	Measure() (Measurement, error)
	Suspend()
	Resume()
	// ReadUsage returns the scheduler's counts since the previous call. It may be
	// called during Measure and Suspend.
	ReadUsage() machine.Usage
	// Close ends the process, suspended or not.
	Close() error
}

// A Measurement is a number of consecutive timed iterations.
type Measurement struct {
	IterationCount int
	Elapsed        time.Duration      // of the timed iterations alone
	UntimedTime    time.Duration      // between and after them, such as Reset and Check; 0 if unknown
	Metrics        map[string]float64 // by unit, as a result line shows them; without time
}

// A SetupError says that a benchmark rejected its parameters.
type SetupError string

func (e SetupError) Error() string { return string(e) }
