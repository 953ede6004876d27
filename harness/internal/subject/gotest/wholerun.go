package gotest

import (
	"bufio"
	"context"
	"fmt"
	"regexp"

	"github.com/fjbench/fjbench/harness/internal/subject"
)

var changedGOMAXPROCSPattern = regexp.MustCompile(`testing: \S+ left GOMAXPROCS set to (\d+)`)

// A wholeRunSession runs one process from start to exit in each Measure.
type wholeRunSession struct {
	processControl
	ctx     context.Context
	subject *Subject
	config  subject.ProcessConfig
	flags   []string
}

// RunBenchmark runs config.Cell once, in a process that also receives flags such
// as -test.cpuprofile=FILE, and returns when that process has exited.
func (s *Subject) RunBenchmark(ctx context.Context, config subject.ProcessConfig, flags ...string) (subject.Measurement, error) {
	if err := s.GetListingError(config.Cell); err != nil {
		return subject.Measurement{}, err
	}
	return (&wholeRunSession{ctx: ctx, subject: s, config: config, flags: flags}).Measure()
}

func (*wholeRunSession) Close() error { return nil }

func (w *wholeRunSession) Measure() (subject.Measurement, error) {
	process, err := w.subject.startProcess(w.ctx, w.config, nil, append(formatRunFlags(w.config, 1), w.flags...)...)
	if err != nil {
		return subject.Measurement{}, err
	}
	w.attachProcess(process)
	defer w.closeProcess()
	parser := runParser{config: w.config, output: &process.Output}
	var result string
	for reader := bufio.NewReader(process.Stdout); err == nil; {
		var line string
		line, err = reader.ReadString('\n')
		// A second result is that of an external test package's function of the same name.
		if next := parser.parseText(line); result == "" {
			result = next
		}
	}
	if result == "" || !process.HasSucceeded() {
		return subject.Measurement{}, w.subject.describeMissingResult(w.ctx, w.config, process)
	}
	if match := changedGOMAXPROCSPattern.FindStringSubmatch(process.Output.String()); match != nil && w.subject.config.RequireWorkerCount {
		return subject.Measurement{}, fmt.Errorf("the benchmark sets GOMAXPROCS to %s, so its time does not belong to a worker count of %d; remove its call of runtime.GOMAXPROCS",
			match[1], w.config.Cell.WorkerCount)
	}
	return parser.newMeasurement(result)
}
