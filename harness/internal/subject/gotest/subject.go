// Package gotest measures the benchmarks of an unmodified go test binary, built
// by Go 1.20 or later.
//
// A plain loop is one whole run of the binary. Short measurements are the
// -test.count runs of one process, which a pipe blocks between runs. Every
// process exits normally unless its context ends, so that the teardown of
// TestMain and of parent benchmarks runs.
package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	namePrefix     = "Benchmark"
	defaultTimeout = 5 * time.Minute
)

// A Config describes a test binary.
type Config struct {
	Path      string
	Package   string // import path
	Directory string // where the binary runs; empty for the current directory
	Pattern   string // as go test -bench takes it; empty selects every benchmark
	// Timeout limits each benchmark's single iteration in ListBenchmarks; 0 is 5 minutes.
	Timeout time.Duration
	// RequireWorkerCount fails a benchmark that leaves GOMAXPROCS changed, since
	// its time does not belong to its cell's worker count.
	RequireWorkerCount bool
}

// A Subject is a test binary. It is not safe for concurrent use.
type Subject struct {
	Executable subject.Executable

	config  Config
	listing *listing // nil until ListBenchmarks succeeds
}

// Open returns the subject of the binary at config.Path. It starts no process.
func Open(config Config) (*Subject, error) {
	executable, err := subject.OpenExecutable(config.Path)
	if err != nil {
		return nil, err
	}
	config.Pattern, config.Timeout = cmp.Or(config.Pattern, "."), cmp.Or(config.Timeout, defaultTimeout)
	return &Subject{Executable: executable, config: config}, nil
}

// NewCell returns the cell of a listed benchmark.
func NewCell(info model.BenchmarkInfo, topology string, workerCount int) model.Cell {
	return model.Cell{Package: info.Package, Benchmark: info.Name, Parameters: info.Parameters, Topology: topology, WorkerCount: workerCount}
}

// A SkipError says that a benchmark has no time to measure, and has not failed.
type SkipError struct {
	Name   string // as go test prints it
	Output string // the reason, on indented lines that each follow a line break
}

func (e *SkipError) Error() string { return e.Name + " was skipped" + e.Output }

// StartSession implements [subject.Subject]. For a benchmark that failed in
// ListBenchmarks it returns that error at once.
func (s *Subject) StartSession(ctx context.Context, config subject.ProcessConfig) (subject.Session, error) {
	if err := s.GetListingError(config.Cell); err != nil {
		return nil, err
	}
	if config.LoopTime == 0 {
		session := &steppedSession{ctx: ctx, subject: s, config: config}
		switch err := session.startProcess(); {
		case err == nil:
			return session, nil
		case !errors.Is(err, errors.ErrUnsupported):
			return nil, err
		}
	}
	return &wholeRunSession{ctx: ctx, subject: s, config: config}, nil
}

// startProcess starts the binary with flags. stdout is nil for an ordinary pipe.
func (s *Subject) startProcess(ctx context.Context, config subject.ProcessConfig, stdout *os.File, flags ...string) (*subject.Process, error) {
	if err := s.Executable.CheckUnchanged(); err != nil {
		return nil, err
	}
	// -test.cpu overrides a GOMAXPROCS that TestMain sets, as it does under go test.
	arguments := []string{s.Executable.Path, "-test.run=^$", "-test.benchmem", "-test.paniconexit0", "-test.cpu=" + strconv.Itoa(config.Cell.WorkerCount)}
	command := subject.Command{Arguments: append(arguments, flags...), Directory: s.config.Directory, Stdout: stdout}
	process, err := subject.StartProcess(ctx, command, config)
	if err == nil {
		process.Stdin.Close() // go test gives a benchmark no input
	}
	return process, err
}

func getFullName(cell model.Cell) string { return namePrefix + cell.GetName() }

// formatPattern returns the -test.bench pattern that matches name and its sub-benchmarks.
func formatPattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

// formatRunFlags returns the flags for runCount runs of config.Cell alone.
func formatRunFlags(config subject.ProcessConfig, runCount int) []string {
	benchTime := config.LoopTime.String()
	if config.LoopTime == 0 {
		benchTime = fmt.Sprintf("%dx", config.IterationCount)
	}
	pattern := formatPattern(getFullName(config.Cell))
	return []string{
		"-test.bench=" + pattern,
		"-test.skip=" + pattern + "/.*", // b.Run("a/b") is a sibling of b.Run("a"), and matches its pattern
		"-test.benchtime=" + benchTime,
		"-test.count=" + strconv.Itoa(runCount),
	}
}
