// Package driver measures programs that speak the line protocol of the peers'
// drivers. For each line of standard input, a run count, a driver prints the
// runs' total time in nanoseconds, their answer, and optionally the number of
// forks that they queued.
package driver

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A Subject is one driver on one task and input.
type Subject struct {
	Command     []string // followed by Task, the worker count and Input
	Environment []string
	Task, Input string

	// Every process runs the task at least once and for WarmUpTime before its
	// first measurement, so that start-up, page faults and JIT compilation are not timed.
	WarmUpTime time.Duration
	// MinLoopTime raises the length of a plain loop, for a driver with periodic costs.
	MinLoopTime time.Duration
	// CheckAnswer receives the answer of every reply. Its error ends the session.
	CheckAnswer func(answer uint64) error
}

// ListBenchmarks returns the one task.
func (s *Subject) ListBenchmarks(context.Context) ([]model.BenchmarkInfo, error) {
	return []model.BenchmarkInfo{{Name: s.Task}}, nil
}

type session struct {
	*subject.Process
	replies     *bufio.Reader
	checkAnswer func(uint64) error
	runCount    int // of each measurement
}

// StartSession starts the driver and warms it up. A plain loop's run count
// follows from the warm-up's wall time, which includes restoring the input and
// computing the answer.
func (s *Subject) StartSession(ctx context.Context, config subject.ProcessConfig) (subject.Session, error) {
	arguments := slices.Concat(s.Command, []string{s.Task, strconv.Itoa(config.Cell.WorkerCount), s.Input})
	process, err := subject.StartProcess(ctx, subject.Command{Arguments: arguments, Environment: s.Environment}, config)
	if err != nil {
		return nil, err
	}
	result := &session{process, bufio.NewReader(process.Stdout), s.CheckAnswer, config.IterationCount}
	runTime, err := result.warmUp(s.WarmUpTime)
	if err != nil {
		return nil, err
	}
	if config.LoopTime > 0 {
		result.runCount = int((max(config.LoopTime, s.MinLoopTime)-1)/runTime) + 1
	}
	return result, nil
}

// warmUp returns the wall time of a run in its last request.
func (s *session) warmUp(warmUpTime time.Duration) (runTime time.Duration, err error) {
	// The first reply also waits for start-up and loading, so only its timed part counts.
	measurement, err := s.requestRuns(1)
	runTime = max(measurement.Elapsed, 1)
	for remaining := warmUpTime - runTime; err == nil && remaining > 0; {
		const maxGrowthFactor = 16
		runCount := min(int((remaining-1)/runTime)+1, maxGrowthFactor*measurement.IterationCount)
		measurement, err = s.requestRuns(runCount)
		wallTime := measurement.Elapsed + measurement.UntimedTime
		runTime, remaining = max(wallTime/time.Duration(runCount), 1), remaining-wallTime
	}
	return runTime, err
}

func (s *session) Measure() (subject.Measurement, error) { return s.requestRuns(s.runCount) }

// requestRuns ends the process if it returns an error.
func (s *session) requestRuns(runCount int) (_ subject.Measurement, err error) {
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	start := time.Now()
	var line string
	if _, err = fmt.Fprintln(s.Stdin, runCount); err == nil {
		line, err = s.replies.ReadString('\n')
	}
	if err != nil {
		return subject.Measurement{}, s.DescribeExit()
	}
	wallTime := time.Since(start)

	var elapsed time.Duration
	var answer, queuedForkCount uint64
	if fieldCount, _ := fmt.Sscan(line, &elapsed, &answer, &queuedForkCount); fieldCount < 2 || elapsed < 0 {
		return subject.Measurement{}, fmt.Errorf("the driver's reply %q is not a time in nanoseconds and an answer", line)
	}
	return subject.Measurement{
		IterationCount: runCount, Elapsed: elapsed, UntimedTime: max(0, wallTime-elapsed),
		Metrics: map[string]float64{model.QueuedForksUnit: float64(queuedForkCount) / float64(runCount)},
	}, s.checkAnswer(answer)
}
