package resultfile

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A File is all that one input holds.
type File struct {
	Name       string
	Runs       []*Run       // of fjbench; a log may hold several
	Benchmarks []*Benchmark // of any other program, in order of first appearance
	Problems   []ParseError // every line that was left out, or reports a failure
}

// A Run is one fjbench run, or one shard of it.
type Run struct {
	model.RunHeader
	Batches     []model.Batch
	FailedCells []FailedCell
	Complete    bool
	Failure     string // why the run ended early, if it says
}

// A FailedCell is a cell that a run stopped measuring while it continued with others.
type FailedCell struct {
	model.Cell
	Reason string
}

// A Benchmark is every result of one name in `go test -bench` output. Its Cell
// is unique among the benchmarks of one Origin in a File. The cell's Parameters
// are the name's parts and the Settings, without the topology and worker count.
type Benchmark struct {
	Origin
	model.Cell
	Name     string           // as written, without "Benchmark"
	Stem     string           // Name without its worker count, with Settings
	Settings model.Parameters // the "key: value" lines that vary for some benchmark of the file

	GOMAXPROCS           int  // by the name's suffix
	OverriddenGOMAXPROCS int  // the value that the benchmark set itself, or 0
	HasAmbiguousSuffix   bool // the suffix was read as GOMAXPROCS, but may be part of the name
	HasWorkersParameter  bool // WorkerCount is from the name, and not GOMAXPROCS

	Seconds []float64            // empty if the benchmark reports no time
	Metrics map[string][]float64 // by unit as written, without time

	suffix           string
	workersParameter *workersParameter // nil for the default
	announcedName    string            // by go test -v, which omits the suffix
}

func (b *Benchmark) addResult(result Result) {
	for unit, value := range result.Values {
		if unit == model.TimeUnit {
			b.Seconds = append(b.Seconds, value/1e9)
			continue
		}
		if b.Metrics == nil {
			b.Metrics = make(map[string][]float64)
		}
		b.Metrics[unit] = append(b.Metrics[unit], value)
	}
}

// An Origin is what the lines above a benchmark's results say of its machine and build.
type Origin struct {
	GOOS, GOARCH, CPU, Commit string
	Source                    string // the pod, container, build step or CI job, if a log names it
}

// A ParseError is a result that could not be used, or a benchmark that failed.
type ParseError struct {
	File    string
	Line    int
	Message string
}

func (e ParseError) String() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Read reads result files and `go test -bench` output, also as JSON or inside
// a log. Every time that it returns is positive and finite. Input without any
// result gives a [*NoResultError].
func Read(r io.Reader, name string) (*File, error) {
	file, err := parse(r, name)
	if err != nil {
		return nil, err
	}
	if len(file.Benchmarks) == 0 && !slices.ContainsFunc(file.Runs, func(run *Run) bool { return len(run.Batches) > 0 }) {
		return nil, &NoResultError{file}
	}
	return file, nil
}

// ReadFile is [Read] on the file at path.
func ReadFile(path string) (*File, error) { return readPath(path, Read) }

// ReadRun returns the one fjbench run in the file at path, even if it has no
// samples yet.
func ReadRun(path string) (*Run, error) {
	file, err := readPath(path, parse)
	if err != nil {
		return nil, err
	}
	return file.getOnlyRun()
}

// StandardInputName is the File.Name of the path "-".
const StandardInputName = "standard input"

// ReadArgument is [ReadFile], but reads stdin for the path "-".
func ReadArgument(path string, stdin io.Reader) (*File, error) {
	if path == "-" {
		return Read(stdin, StandardInputName)
	}
	return ReadFile(path)
}

func readPath(path string, read func(io.Reader, string) (*File, error)) (*File, error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	return read(input, path)
}

func (f *File) getOnlyRun() (*Run, error) {
	if len(f.Runs) != 1 {
		return nil, fmt.Errorf("%s: holds %d fjbench runs; give a file that one `run` wrote", f.Name, len(f.Runs))
	}
	return f.Runs[0], nil
}

// DescribeEmptyRun says which run has no sample, and why.
func (r *Run) DescribeEmptyRun() string {
	name := "the run"
	if r.Shard.Count > 1 {
		name = fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count)
	}
	switch {
	case r.Failure != "":
		return fmt.Sprintf("%s failed before its first sample: %q", name, r.Failure)
	case len(r.FailedCells) > 0:
		return fmt.Sprintf("%s has no sample, and %v failed: %q", name, r.FailedCells[0].Cell, r.FailedCells[0].Reason)
	}
	return name + " stopped before its first sample; finish it with `run --resume`"
}

// A NoResultError says that an input was read, and holds no result.
type NoResultError struct{ File *File }

func (e *NoResultError) Error() string {
	const maxProblemCount = 10
	file := e.File
	lines := []string{file.Name + ": no result was found; give a file that `run` wrote, or the output of `go test -bench`"}
	if len(file.Runs) > 0 {
		lines[0] = file.Name + ": no result was found: " + file.Runs[0].DescribeEmptyRun()
	} else if len(file.Problems) > 0 {
		lines[0] = file.Name + ": benchmarks failed or their lines are damaged, and no result was found"
	}
	for _, problem := range file.Problems[:min(len(file.Problems), maxProblemCount)] {
		lines = append(lines, problem.String())
	}
	return strings.Join(lines, "\n  ")
}
