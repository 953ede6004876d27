package gotest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

const (
	// eventMarker precedes testing's own lines under -test.v=test2json.
	eventMarker = "\x16"
	// maxCrashCount bounds the restarts for one benchmark function, whose
	// sub-benchmark names may differ in each process.
	maxCrashCount = 8
)

// A listing is the outcome of one iteration of each selected benchmark.
type listing struct {
	names       []string         // in order of execution
	errorByName map[string]error // nil for a result, *SkipError for a skip
}

// addOutcome keeps the first outcome of a name, which a restart may repeat.
func (l *listing) addOutcome(name string, err error) {
	if _, isListed := l.errorByName[name]; !isListed {
		l.names, l.errorByName[name] = append(l.names, name), err
	}
}

// ListBenchmarks implements [subject.Subject]. Its first call runs one iteration
// of each benchmark that Config.Pattern selects, since only that reveals
// sub-benchmarks. It includes those that fail, panic or time out, but not those
// that are skipped.
func (s *Subject) ListBenchmarks(ctx context.Context) ([]model.BenchmarkInfo, error) {
	if s.listing == nil {
		config := subject.ProcessConfig{Cell: model.Cell{WorkerCount: runtime.GOMAXPROCS(0)}}
		result, err := s.runListing(ctx, config, s.config.Pattern)
		if err != nil {
			return nil, err
		}
		s.listing = result
	}
	var benchmarks []model.BenchmarkInfo
	for _, fullName := range s.listing.names {
		if _, isSkipped := errors.AsType[*SkipError](s.listing.errorByName[fullName]); !isSkipped {
			name, parameters, _ := strings.Cut(strings.TrimPrefix(fullName, namePrefix), "/")
			benchmarks = append(benchmarks, model.BenchmarkInfo{Package: s.config.Package, Name: name, Parameters: model.Parameters(parameters)})
		}
	}
	return benchmarks, nil
}

// ListSkipped returns the benchmarks that ListBenchmarks omitted.
func (s *Subject) ListSkipped() []*SkipError {
	if s.listing == nil {
		return nil
	}
	var skipped []*SkipError
	for _, name := range s.listing.names {
		if skip, isSkipped := errors.AsType[*SkipError](s.listing.errorByName[name]); isSkipped {
			skipped = append(skipped, skip)
		}
	}
	return skipped
}

// GetListingError returns how cell's benchmark failed or was skipped in
// ListBenchmarks, or nil.
func (s *Subject) GetListingError(cell model.Cell) error {
	if s.listing == nil {
		return nil
	}
	return s.listing.errorByName[getFullName(cell)]
}

// runListing restarts the binary after each crash or timeout, without the
// benchmark that caused it and without the functions that had finished.
func (s *Subject) runListing(ctx context.Context, config subject.ProcessConfig, pattern string) (*listing, error) {
	result := &listing{errorByName: make(map[string]error)}
	excludedPatterns := make(map[string]bool)
	crashCountByFunction := make(map[string]int)
	for {
		parser := listingParser{listing: result, output: new(subject.TailBuffer)}
		crash := s.runListingProcess(ctx, config, &parser, "-test.bench="+pattern,
			"-test.skip="+strings.Join(slices.Sorted(maps.Keys(excludedPatterns)), "|"))
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case crash == nil:
			return result, nil
		case parser.functions == nil:
			return nil, fmt.Errorf("cannot list the benchmarks of %s: %w", s.describeBinary(), crash)
		}
		lastIndex := len(parser.functions) - 1
		crashedName, function := parser.currentName, parser.functions[lastIndex]
		crashCountByFunction[function]++
		if _, hadFinished := result.errorByName[crashedName]; hadFinished || crashCountByFunction[function] >= maxCrashCount {
			crashedName = function
		}
		result.addOutcome(crashedName, crash)
		for _, name := range append(parser.functions[:lastIndex], crashedName) {
			excludedPatterns[formatPattern(name)] = true
		}
	}
}

func (s *Subject) describeBinary() string {
	if s.config.Package != "" {
		return s.config.Package
	}
	return s.config.Path
}

// runListingProcess returns nil if the process ran all of its benchmarks.
func (s *Subject) runListingProcess(ctx context.Context, config subject.ProcessConfig, parser *listingParser, flags ...string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(s.config.Timeout, func() {
		cancel(fmt.Errorf("one iteration did not finish within %v; raise --timeout if it is only slow", s.config.Timeout))
	})
	defer timer.Stop()
	process, err := s.startProcess(ctx, config, nil, append(flags, "-test.benchtime=1x", "-test.v=test2json")...)
	if err != nil {
		return err
	}
	defer process.Close()
	for reader := bufio.NewReader(process.Stdout); err == nil; {
		var line string
		line, err = reader.ReadString('\n')
		if parser.parseLine(line) {
			timer.Reset(s.config.Timeout)
		}
	}
	<-process.Exited()
	switch {
	case parser.hasEnded:
		return nil
	case parser.functions == nil && process.HasSucceeded():
		reason := parser.output.String() + process.Output.String()
		parser.listing.addOutcome("TestMain", &SkipError{Name: "every benchmark", Output: reason + "\n    the binary exited without calling testing.M.Run"})
		return nil
	}
	return fmt.Errorf("%w%s", describeExit(ctx, process), parser.output.String())
}

// A listingParser reads the output of one process under -test.v=test2json.
type listingParser struct {
	listing     *listing
	functions   []string            // the benchmark functions that have started
	currentName string              // the last benchmark or sub-benchmark that started
	output      *subject.TailBuffer // printed since then
	hasEnded    bool
}

// parseLine reports whether line starts a benchmark.
func (p *listingParser) parseLine(line string) bool {
	text, event, _ := strings.Cut(line, eventMarker)
	if strings.TrimSpace(text) != p.currentName && !isTestingLine(text) {
		p.output.Write([]byte(text))
	}
	fields := strings.Fields(event) // a benchmark's name has no white space
	switch {
	case len(fields) == 1 && (fields[0] == "PASS" || fields[0] == "FAIL"):
		p.hasEnded = true
	case len(fields) == 2 && fields[1] == "NAME": // follows each result line
		p.listing.addOutcome(p.currentName, nil)
	case len(fields) == 3 && fields[1] == "RUN":
		p.startBenchmark(fields[2])
		return true
	case len(fields) == 3 && fields[1] == "SKIP:":
		p.listing.addOutcome(fields[2], &SkipError{Name: fields[2], Output: p.output.String()})
	case len(fields) == 3 && fields[1] == "FAIL:":
		p.addFailure(fields[2])
	}
	return false
}

func (p *listingParser) startBenchmark(name string) {
	p.currentName, p.output = name, new(subject.TailBuffer)
	if strings.Contains(name, "/") {
		return
	}
	if slices.Contains(p.functions, name) {
		p.listing.addOutcome(name+" (external test package)", &SkipError{Name: name + " of the external test package",
			Output: "\n    the package's own test files declare the same name, and -test.bench cannot select one; rename it"})
	}
	p.functions = append(p.functions, name)
}

// addFailure omits a parent that only inherits the failure of a sub-benchmark.
func (p *listingParser) addFailure(name string) {
	for other, err := range p.listing.errorByName {
		if errors.Is(err, errFailed) && strings.HasPrefix(other, name+"/") {
			return
		}
	}
	p.listing.addOutcome(name, fmt.Errorf("%w%s", errFailed, p.output.String()))
}
