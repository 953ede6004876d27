// Package agent runs inside a child process whose main function is harness.Main.
// It sets up one cell, and times it on request. The child owns the clock:
// nothing between it and its parent is timed.
package agent

import (
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// The parent writes one Request a line, as JSON, to the child's standard input.
// The child answers each with one line on its standard output: ReplyPrefix, then
// a Reply. The parent skips all other lines, since a program may print before
// it reaches the harness. At the end of its input the child exits.
const (
	// ProtocolVersion changes when two builds can no longer be compared: with an
	// incompatible message, or a change to how iterations are timed.
	ProtocolVersion = 2

	ChildVariable = "FJBENCH_CHILD" // set in a child's environment
	ReplyPrefix   = "\x1efjbench "
)

// A Request has one field set. Describe and Costs need no SetUp before them.
type Request struct {
	Describe bool            `json:"describe,omitempty"`
	SetUp    *SetUpRequest   `json:"set_up,omitempty"`
	Measure  bool            `json:"measure,omitempty"`
	Profile  *ProfileRequest `json:"work_and_span,omitempty"`
	Costs    bool            `json:"scheduler_costs,omitempty"`
	// ProfileDirectory asks for a measurement under Go's profilers, and receives their files.
	ProfileDirectory string `json:"profile_directory,omitempty"`
}

// A SetUpRequest builds the instance of the child's one cell.
type SetUpRequest struct {
	subject.ProcessConfig
	Seed uint64
	Cold bool // park the workers before each iteration
}

// A ProfileRequest asks for the work and span of the cell.
type ProfileRequest struct {
	WorkerCount int           // of the pool that the tasks see
	Duration    time.Duration // for which serial runs are repeated
}

// A Reply answers one Request.
type Reply struct {
	Version      int    `json:"version"`
	Error        string `json:"error,omitempty"`
	IsSetupError bool   `json:"is_setup_error,omitempty"`

	Benchmarks  []model.BenchmarkInfo `json:"benchmarks,omitempty"` // to Describe
	Build       model.Build           `json:"build,omitzero"`       // to Describe
	HasCloser   bool                  `json:"has_closer,omitempty"` // to SetUp: the child must exit by itself
	Measurement subject.Measurement   `json:"measurement,omitzero"`
	Profile     model.Profile         `json:"profile,omitzero"`
	Costs       model.SchedulerCosts  `json:"costs,omitzero"`
}
