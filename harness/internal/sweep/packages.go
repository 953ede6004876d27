package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/build"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
)

// A PackageRequest selects go test benchmarks of the working tree.
type PackageRequest struct {
	Patterns    []string      // as the go command takes them
	Bench, Tags string        // as go test takes -bench and -tags
	Timeout     time.Duration // of one iteration while listing; 0 is the default
	Log         io.Writer     // receives progress and skipped benchmarks; may be nil
}

// A PackageSet holds the test binaries of a PackageRequest.
type PackageSet struct {
	// Benchmarks have each run one iteration without failing.
	Benchmarks []model.BenchmarkInfo
	// Failures name each package that does not build, and each benchmark that
	// fails, panics or times out, with its output.
	Failures []error

	tree             *build.Tree
	subjectByPackage map[string]*gotest.Subject
}

// OpenPackages builds the test binaries and lists their benchmarks. It returns
// an error unless at least one can be measured. The caller must Close the set.
func OpenPackages(ctx context.Context, request PackageRequest) (*PackageSet, error) {
	tree, err := build.OpenWorkingTree(".", request.Tags)
	if err != nil {
		return nil, err
	}
	if request.Log == nil {
		request.Log = io.Discard
	}
	set := &PackageSet{tree: tree, subjectByPackage: make(map[string]*gotest.Subject)}
	if err := set.addPackages(ctx, request); err != nil {
		set.Close()
		return nil, err
	}
	return set, nil
}

// GetSubject returns the test binary that measures cell.
func (s *PackageSet) GetSubject(cell model.Cell) *gotest.Subject {
	return s.subjectByPackage[cell.Package]
}

// Close removes the test binaries.
func (s *PackageSet) Close() error { return s.tree.Close() }

func (s *PackageSet) addPackages(ctx context.Context, request PackageRequest) error {
	packages, err := s.tree.ListPackages(ctx, request.Patterns)
	if err != nil {
		return err
	}
	for _, p := range packages {
		if p.IsHarness {
			return fmt.Errorf("%s calls harness.Main, so it measures its own workloads; start it with go run %[1]s", p.ImportPath)
		}
	}
	for _, p := range packages {
		if err := s.addPackage(ctx, p, request); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			s.Failures = append(s.Failures, err)
		}
	}
	patterns := strings.Join(request.Patterns, " ")
	switch {
	case len(s.Benchmarks) > 0:
		return nil
	case len(s.Failures) > 0:
		return errors.Join(s.Failures...)
	case len(packages) > 0 && request.Bench != "":
		return fmt.Errorf("--bench %s selects no benchmark that runs in %s; go test -list Benchmark %[2]s lists the functions", request.Bench, patterns)
	}
	return fmt.Errorf("%s has no benchmark that runs; ./... includes subdirectories, and --tags includes files with build constraints", patterns)
}

func (s *PackageSet) addPackage(ctx context.Context, p *build.Package, request PackageRequest) error {
	fmt.Fprintf(request.Log, "building and listing %s\n", p.ImportPath)
	path, err := p.BuildBinary(ctx, 0)
	if err != nil {
		return err
	}
	binary, err := gotest.Open(gotest.Config{
		Path: path, Package: p.ImportPath, Directory: p.Directory,
		Pattern: request.Bench, Timeout: request.Timeout, RequireWorkerCount: true,
	})
	if err != nil {
		return err
	}
	benchmarks, err := binary.ListBenchmarks(ctx)
	if err != nil {
		return err
	}
	s.subjectByPackage[p.ImportPath] = binary
	for _, skip := range binary.ListSkipped() {
		fmt.Fprintf(request.Log, "%s: %v\n", p.ImportPath, skip)
	}
	for _, info := range benchmarks {
		cell := gotest.NewCell(info, "", 0)
		if err := binary.GetListingError(cell); err != nil {
			s.Failures = append(s.Failures, fmt.Errorf("%s: Benchmark%s: %w", p.ImportPath, cell.GetName(), err))
		} else {
			s.Benchmarks = append(s.Benchmarks, info)
		}
	}
	return nil
}
