package gotest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/subject"
)

// teardownTimeout is how long Close waits for a process after its last run.
const teardownTimeout = 30 * time.Second

// A steppedSession takes each -test.count run of one process as a measurement.
//
// testing writes the benchmark's name before each run and the result after it.
// The pipe holds one write, and Measure leaves the result in it. The process
// then blocks on its next write, before its next run, until the next Measure.
type steppedSession struct {
	processControl
	ctx     context.Context
	subject *Subject
	config  subject.ProcessConfig

	pipe              *packetPipe
	parser            runParser
	remainingRunCount int // of this process
	measurementCount  int // of all processes
	longestRun        time.Duration
}

// startProcess returns after the first run, which is the warm-up: with b.Loop it
// precedes the first write, so the pipe cannot delay it.
func (s *steppedSession) startProcess() error {
	pipe, writer, err := newPacketPipe()
	if err != nil {
		return err
	}
	runCount := 1 + cmp.Or(s.config.MeasurementCount, s.measurementCount, 1)
	process, err := s.subject.startProcess(s.ctx, s.config, writer, formatRunFlags(s.config, runCount)...)
	writer.Close()
	if err != nil {
		pipe.close()
		return err
	}
	s.attachProcess(process)
	s.pipe, s.remainingRunCount = pipe, runCount
	s.parser = runParser{config: s.config, output: &process.Output}
	_, err = s.takeRun()
	return err
}

func (s *steppedSession) Measure() (subject.Measurement, error) {
	if s.remainingRunCount == 0 {
		s.Close()
		if err := s.startProcess(); err != nil {
			return subject.Measurement{}, err
		}
	}
	s.measurementCount++
	return s.takeRun()
}

// takeRun unblocks the process for one run. It closes the session on an error.
func (s *steppedSession) takeRun() (subject.Measurement, error) {
	start := time.Now()
	measurement, err := s.readResult()
	s.remainingRunCount--
	s.longestRun = max(s.longestRun, time.Since(start))
	if err != nil {
		s.Close()
	}
	return measurement, err
}

func (s *steppedSession) readResult() (subject.Measurement, error) {
	for {
		text, err := s.pipe.peekNext()
		if err != nil {
			return subject.Measurement{}, s.subject.describeMissingResult(s.ctx, s.config, s.process)
		}
		if result := s.parser.parseText(text); result != "" {
			return s.parser.newMeasurement(result)
		}
		if strings.HasPrefix(text, "--- FAIL: "+namePrefix) {
			return subject.Measurement{}, fmt.Errorf("%w%s", errFailed, s.process.Output.String())
		}
	}
}

// Close lets the process take its remaining runs and exit.
func (s *steppedSession) Close() error {
	process := s.process
	if process == nil {
		return nil
	}
	defer s.pipe.close()
	defer s.closeProcess()
	timer := time.AfterFunc(teardownTimeout+2*time.Duration(s.remainingRunCount)*s.longestRun, func() { process.Close() })
	defer timer.Stop()
	s.Resume()
	for {
		if _, err := s.pipe.peekNext(); err != nil {
			<-process.Exited()
			return nil
		}
	}
}
