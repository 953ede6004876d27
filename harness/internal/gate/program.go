package gate

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fjbench/fjbench/harness/internal/build"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
)

// builtLayoutCount bounds the disk space of one package. Later rounds reuse layouts.
const builtLayoutCount = 32

// ProgramOptions say how to run every program of a comparison.
type ProgramOptions struct {
	Bench   string        // selects go test benchmarks
	Timeout time.Duration // of one iteration while listing them

	// These apply to harness programs.
	Seed     uint64
	Cold     bool
	Launcher []string
}

// A Program is one side of one package, in several code layouts. As a subject it
// runs each round in the next layout, which OpenLayouts must have opened: a
// session never builds, because a build would disturb the other side's measurement.
type Program struct {
	IsHarness bool

	options    ProgramOptions
	importPath string
	source     *build.Package // nil if paths is set
	commit     string
	paths      []string
	subjects   []subject.Subject
}

// newProgram returns the program of a package of tree. It builds nothing.
func newProgram(tree *build.Tree, source *build.Package, options ProgramOptions) *Program {
	return &Program{IsHarness: source.IsHarness, options: options, importPath: source.ImportPath, source: source, commit: tree.Commit}
}

func (p *Program) getLayoutCount() int {
	if p.source != nil {
		return builtLayoutCount
	}
	return len(p.paths)
}

// OpenLayouts builds and opens the layouts of rounds 1 to roundCount.
func (p *Program) OpenLayouts(ctx context.Context, roundCount int) error {
	for len(p.subjects) < min(roundCount, p.getLayoutCount()) {
		layout, err := p.openLayout(ctx, len(p.subjects))
		if err != nil {
			return err
		}
		p.subjects = append(p.subjects, layout)
	}
	return nil
}

func (p *Program) openLayout(ctx context.Context, index int) (subject.Subject, error) {
	if p.source == nil {
		return p.openSubject(p.paths[index])
	}
	path, err := p.source.BuildBinary(ctx, index+1)
	if err != nil {
		return nil, err
	}
	return p.openSubject(path)
}

func (p *Program) openSubject(path string) (subject.Subject, error) {
	config := gotest.Config{Path: path, Package: p.importPath, Pattern: p.options.Bench, Timeout: p.options.Timeout}
	if p.source != nil {
		config.Directory = p.source.Directory
	}
	if !p.IsHarness {
		return gotest.Open(config)
	}
	program, err := workload.Open(config.Path)
	if err != nil {
		return nil, err
	}
	program.Seed, program.Cold, program.Launcher = p.options.Seed, p.options.Cold, p.options.Launcher
	return program, nil
}

// GetFirstLayout returns a *gotest.Subject or a *workload.Subject. It must follow OpenLayouts.
func (p *Program) GetFirstLayout() subject.Subject { return p.subjects[0] }

// ListBenchmarks implements [subject.Subject].
func (p *Program) ListBenchmarks(ctx context.Context) ([]model.BenchmarkInfo, error) {
	if err := p.OpenLayouts(ctx, 1); err != nil {
		return nil, err
	}
	return p.subjects[0].ListBenchmarks(ctx)
}

// StartSession implements [subject.Subject].
func (p *Program) StartSession(ctx context.Context, config subject.ProcessConfig) (subject.Session, error) {
	index := (max(config.Round, 1) - 1) % p.getLayoutCount()
	if index >= len(p.subjects) {
		return nil, fmt.Errorf("the layout of round %d has not been built", config.Round)
	}
	return p.subjects[index].StartSession(ctx, config)
}

// describeBuild identifies the first layout in a result file.
func (p *Program) describeBuild(ctx context.Context) (description model.Build, err error) {
	switch layout := p.subjects[0].(type) {
	case *workload.Subject:
		_, description, err = layout.Describe(ctx)
	case *gotest.Subject:
		description.Binary = layout.Executable.Hash
	}
	if p.source != nil {
		description.Commit = p.commit
	}
	return description, err
}

// A Pair is one package in BASE and HEAD. A side that lacks it is nil.
type Pair struct{ Base, Head *Program }

var sideNames = [2]string{"BASE", "HEAD"}

func (p Pair) listSides() [2]*Program { return [2]*Program{p.Base, p.Head} }

// GetImportPath is empty for harness binaries that were given as files.
func (p Pair) GetImportPath() string { return p.getAnySide().importPath }

func (p Pair) getAnySide() *Program {
	if p.Head != nil {
		return p.Head
	}
	return p.Base
}

// IsIdentical reports whether both sides were built from source, to the same
// machine code, and have the same test data.
func (p Pair) IsIdentical(ctx context.Context) (bool, error) {
	if p.Base == nil || p.Head == nil || p.Base.source == nil {
		return false, nil
	}
	return p.Base.source.IsIdentical(ctx, p.Head.source)
}

// OpenLayouts builds both sides in parallel.
func (p Pair) OpenLayouts(ctx context.Context, roundCount int) error {
	var group errgroup.Group
	for _, program := range p.listSides() {
		if program != nil {
			group.Go(func() error { return program.OpenLayouts(ctx, roundCount) })
		}
	}
	return group.Wait()
}
