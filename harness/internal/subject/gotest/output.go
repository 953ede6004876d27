package gotest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

var errFailed = errors.New("the benchmark failed")

var (
	// resultPattern matches what follows the name in a result line under
	// -test.benchmem. A benchmark's own output can stand between the two.
	resultPattern = regexp.MustCompile(`\d+(\t *\S+ \S+)*\t *\S+ B/op\t *\S+ allocs/op\n$`)
	labelPattern  = regexp.MustCompile(`^(goos|goarch|pkg|cpu): .*\n$|^(PASS|FAIL)\n$`)
)

// findResult returns the match of resultPattern, or "".
func findResult(text string) string {
	if !strings.HasSuffix(text, " allocs/op\n") { // saves time for a benchmark that prints in its loop
		return ""
	}
	return resultPattern.FindString(text)
}

// isTestingLine reports whether line is one of testing's, which explain no failure.
func isTestingLine(line string) bool {
	return labelPattern.MatchString(line) || findResult(line) != ""
}

// A runParser reads the standard output of a process that runs one benchmark.
type runParser struct {
	config     subject.ProcessConfig
	output     *subject.TailBuffer // receives what the benchmark prints
	hasStarted bool                // testing has written the benchmark's name
}

// parseText takes a line or a single write, and returns the result if it ends a run.
func (p *runParser) parseText(text string) string {
	if !p.hasStarted {
		p.hasStarted = strings.Contains(text, getFullName(p.config.Cell)) && strings.Contains(text, "\t")
	}
	if result := findResult(text); result != "" && p.hasStarted {
		return result
	}
	if name, rest, _ := strings.Cut(text, "\t"); strings.HasPrefix(name, getFullName(p.config.Cell)) {
		text = rest
	}
	if !labelPattern.MatchString(text) {
		p.output.Write([]byte(text))
	}
	return ""
}

func (p *runParser) newMeasurement(resultText string) (subject.Measurement, error) {
	name := getFullName(p.config.Cell)
	if strings.HasPrefix(resultText, "0\t") { // b.Skip after the first iteration
		return subject.Measurement{}, &SkipError{Name: name, Output: p.output.String()}
	}
	result, err := resultfile.ParseResult([]byte(resultText))
	if err != nil {
		return subject.Measurement{}, fmt.Errorf("cannot read the result %q: %w", resultText, err)
	}
	iterationCount, metrics := result.IterationCount, result.Values
	nanoseconds := metrics[model.TimeUnit]
	delete(metrics, model.TimeUnit)
	// The pilot's single iteration can be shorter than a tick of the clock.
	if isProbe := p.config.Round == 0 && p.config.IterationCount == 1; nanoseconds == 0 && !isProbe {
		return subject.Measurement{}, &SkipError{Name: name, Output: "\n    it reports no ns/op"}
	}
	elapsed := max(time.Duration(math.Round(nanoseconds*float64(iterationCount))), 1)
	return subject.Measurement{IterationCount: iterationCount, Elapsed: elapsed, Metrics: metrics}, nil
}

// describeExit explains a process that ended early, with its last output.
func describeExit(ctx context.Context, process *subject.Process) error {
	if cause := context.Cause(ctx); cause != nil {
		return fmt.Errorf("%w%s", cause, process.Output.String())
	}
	return process.DescribeExit()
}

// describeMissingResult explains a process that ended without a result.
func (s *Subject) describeMissingResult(ctx context.Context, config subject.ProcessConfig, process *subject.Process) error {
	if !process.HasSucceeded() {
		return describeExit(ctx, process)
	}
	// testing prints the reason for a skip only under -test.v.
	name := getFullName(config.Cell)
	result, err := s.runListing(ctx, config, formatPattern(name))
	if err != nil {
		return err
	}
	for _, other := range result.names {
		if err := result.errorByName[other]; err != nil && strings.HasPrefix(name+"/", other+"/") {
			return err
		}
	}
	return fmt.Errorf("%s printed no result with GOMAXPROCS=%d; its name must be the same in every process and on every CPU set%s",
		name, config.Cell.WorkerCount, process.Output.String())
}
