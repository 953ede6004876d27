package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/build"
)

// A Request names the two sides of a comparison.
type Request struct {
	// Base and Head are git revisions. An empty Head is the working tree.
	Base, Head string
	// Arguments are package patterns if Base is set. Otherwise they are two
	// binaries, or two directories of binaries in different code layouts.
	Arguments []string
	Tags      string
	ProgramOptions
}

// Sources holds the programs of a Request.
type Sources struct {
	Pairs []Pair
	// These are nil if the Request names binaries.
	WorkingTree, BaseTree, HeadTree *build.Tree

	request Request
}

// OpenSources checks out the revisions and lists their packages, or opens the
// binaries. It builds nothing. The caller must Close the result.
func OpenSources(ctx context.Context, request Request) (*Sources, error) {
	sources := &Sources{request: request}
	if request.Base == "" {
		pair, err := openBinaries(request)
		if err != nil {
			return nil, err
		}
		sources.Pairs = []Pair{pair}
		return sources, nil
	}
	var err error
	if sources.WorkingTree, err = build.OpenWorkingTree(".", request.Tags); err != nil {
		return nil, err
	}
	if err := sources.addRevisions(ctx); err != nil {
		return nil, errors.Join(err, sources.Close())
	}
	return sources, nil
}

// Close removes the checkouts and the binaries built from them.
func (s *Sources) Close() error {
	if s.WorkingTree == nil {
		return nil
	}
	return s.WorkingTree.Close()
}

func (s *Sources) addRevisions(ctx context.Context) (err error) {
	if s.BaseTree, err = s.WorkingTree.CheckOutRevision(ctx, s.request.Base); err != nil {
		return err
	}
	if s.HeadTree = s.WorkingTree; s.request.Head != "" {
		if s.HeadTree, err = s.WorkingTree.CheckOutRevision(ctx, s.request.Head); err != nil {
			return err
		}
	}
	var programs [2][]*Program
	var patternErrors [2]*build.PatternError
	for side, tree := range []*build.Tree{s.BaseTree, s.HeadTree} {
		programs[side], err = s.listPrograms(ctx, tree)
		if err != nil && !errors.As(err, &patternErrors[side]) {
			return fmt.Errorf("%s, %v: %w", sideNames[side], tree, err)
		}
	}
	if patternErrors[0] != nil && patternErrors[1] != nil { // on one side only, the package is new or lost
		return patternErrors[1]
	}
	if s.Pairs = matchPrograms(programs[0], programs[1]); s.Pairs == nil {
		return fmt.Errorf("%s has no benchmark; ./... includes subdirectories, and --tags includes files with build constraints", strings.Join(s.listPatterns(), " "))
	}
	return nil
}

// listPrograms also returns the programs of the other patterns with a *build.PatternError.
func (s *Sources) listPrograms(ctx context.Context, tree *build.Tree) (programs []*Program, err error) {
	packages, err := tree.ListPackages(ctx, s.listPatterns())
	for _, source := range packages {
		programs = append(programs, newProgram(tree, source, s.request.ProgramOptions))
	}
	return programs, err
}

// An UnusableCommitError says that a commit lacks a package, or cannot build it.
type UnusableCommitError struct{ Reason string }

func (e *UnusableCommitError) Error() string { return e.Reason }

// OpenCommit checks out another commit, and builds its version of program.
func (s *Sources) OpenCommit(ctx context.Context, commit string, program *Program) (*Program, error) {
	tree, err := s.WorkingTree.CheckOutRevision(ctx, commit)
	if tree == nil {
		return nil, err
	}
	var programs []*Program
	if err == nil {
		programs, err = s.listPrograms(ctx, tree)
	}
	reason := "it lacks the benchmark"
	if index := slices.IndexFunc(programs, program.isSamePackage); index >= 0 {
		if err = programs[index].OpenLayouts(ctx, 1); !isError[*build.CompileError](err) {
			return programs[index], err
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil && !isError[*build.PatternError](err) {
		reason = "it does not build"
	}
	return nil, &UnusableCommitError{reason}
}

func isError[E error](err error) bool {
	_, isMatch := errors.AsType[E](err)
	return isMatch
}

func (p *Program) isSamePackage(other *Program) bool {
	return p.importPath == other.importPath && p.IsHarness == other.IsHarness
}

// listPatterns returns patterns that mean the same in every checkout.
func (s *Sources) listPatterns() []string {
	if len(s.request.Arguments) == 0 {
		return []string{"./..."}
	}
	patterns := slices.Clone(s.request.Arguments)
	for index, pattern := range patterns {
		if relativePath, err := filepath.Rel(s.WorkingTree.Directory, pattern); err == nil && filepath.IsAbs(pattern) {
			patterns[index] = "./" + filepath.ToSlash(relativePath)
		}
	}
	return patterns
}

func matchPrograms(base, head []*Program) (pairs []Pair) {
	for _, program := range base {
		pairs = append(pairs, Pair{Base: program})
	}
	for _, program := range head {
		if index := slices.IndexFunc(base, program.isSamePackage); index < 0 {
			pairs = append(pairs, Pair{Head: program})
		} else {
			pairs[index].Head = program
		}
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int { return cmp.Compare(a.GetImportPath(), b.GetImportPath()) })
	return pairs
}
