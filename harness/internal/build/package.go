package build

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const harnessImportPath = "github.com/fjbench/fjbench/harness"

// A Package has something to measure. Different packages may be built concurrently.
type Package struct {
	ImportPath string
	Directory  string // a test binary runs here
	// IsHarness is set for a main package that imports the harness and that a
	// pattern names without a wildcard. Its binary is the program, not its test.
	IsHarness bool

	tree         *Tree
	listing      listing
	pathByLayout map[int]string
	sources      *sourceSet // set by IsIdentical
}

// A listing is a package as go list describes it.
type listing struct {
	ImportPath, Name, Dir, DefaultGODEBUG string
	Standard                              bool
	Match, Deps                           []string
	Module                                *moduleListing
	Error                                 *struct{ Err string }

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles, InvalidGoFiles            []string
	CFiles, CXXFiles, MFiles, HFiles, FFiles, SFiles, SysoFiles, EmbedFiles []string
}

type moduleListing struct {
	Path, Version, Dir, GoVersion string
	Replace                       *moduleListing
}

func (t *Tree) runGoList(ctx context.Context, arguments ...string) ([]listing, error) {
	output, err := t.runGo(ctx, "list", append([]string{"-e", "-json"}, arguments...)...)
	if err != nil {
		return nil, err
	}
	var listings []listing
	for decoder := json.NewDecoder(strings.NewReader(output)); decoder.More(); {
		var next listing
		if err := decoder.Decode(&next); err != nil {
			return nil, fmt.Errorf("cannot read the output of go list: %w", err)
		}
		listings = append(listings, next)
	}
	return listings, nil
}

// A PatternError says that patterns name no package in a tree.
type PatternError struct{ Messages []string }

func (e *PatternError) Error() string { return strings.Join(e.Messages, "\n") }

// ListPackages returns those packages of patterns that declare a benchmark
// function or are harness programs. With a *PatternError it also returns the
// packages of the other patterns.
func (t *Tree) ListPackages(ctx context.Context, patterns []string) ([]*Package, error) {
	listings, err := t.runGoList(ctx, append([]string{"--"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	var packages []*Package
	var messages []string
	for _, entry := range listings {
		// Other errors are left to the compiler, which reports them with their lines.
		if entry.Error != nil && entry.Name == "" && entry.InvalidGoFiles == nil {
			messages = append(messages, entry.Error.Err)
			continue
		}
		isNamed := slices.ContainsFunc(entry.Match, func(pattern string) bool { return !strings.Contains(pattern, "...") })
		isHarness := isNamed && entry.Name == "main" && slices.Contains(entry.Deps, harnessImportPath)
		hasBenchmark, err := entry.declaresBenchmark()
		if err != nil {
			return nil, err
		}
		if isHarness || hasBenchmark {
			packages = append(packages, &Package{
				ImportPath: entry.ImportPath, Directory: entry.Dir, IsHarness: isHarness,
				tree: t, listing: entry, pathByLayout: make(map[int]string),
			})
		}
	}
	if messages != nil {
		return packages, &PatternError{messages}
	}
	return packages, nil
}

var benchmarkDeclaration = regexp.MustCompile(`\bfunc\s+Benchmark`)

func (l listing) declaresBenchmark() (bool, error) {
	for _, name := range slices.Concat(l.TestGoFiles, l.XTestGoFiles, l.InvalidGoFiles) {
		source, err := os.ReadFile(filepath.Join(l.Dir, name))
		if err != nil || benchmarkDeclaration.Match(source) {
			return err == nil, err
		}
	}
	return false, nil
}

// BuildBinary returns the path of p's binary in a code layout, and builds it at
// the first call. Layout 0 is the linker's default; any other is the seed of a
// random order of functions. The binary exists until the tree is closed.
//
// It does not pass -trimpath: benchmarks find files through runtime.Caller, and
// the user's build cache holds the dependencies without that flag.
func (p *Package) BuildBinary(ctx context.Context, layout int) (string, error) {
	if binaryPath, isBuilt := p.pathByLayout[layout]; isBuilt {
		return binaryPath, nil
	}
	binaryPath, err := p.linkBinary(ctx, layout)
	if err != nil {
		return "", err
	}
	if err := p.checkSourcesUnchanged(); err != nil {
		return "", err
	}
	p.pathByLayout[layout] = binaryPath
	return binaryPath, nil
}

func (p *Package) linkBinary(ctx context.Context, layout int, buildFlags ...string) (string, error) {
	directory, err := os.MkdirTemp(p.tree.temporaryDirectory, "bin-")
	if err != nil {
		return "", err
	}
	linkerFlags, err := p.tree.getLinkerFlags(ctx, layout)
	if err != nil {
		return "", err
	}
	subcommand, arguments, name := "build", append(buildFlags, linkerFlags), path.Base(p.ImportPath)
	if !p.IsHarness {
		subcommand, arguments, name = "test", append(arguments, "-c", "-vet=off"), name+".test"
	}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	binaryPath := filepath.Join(directory, name)
	_, err = p.tree.runGo(ctx, subcommand, append(arguments, "-o", binaryPath, p.ImportPath)...)
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", &CompileError{p, err.Error()}
	}
	return binaryPath, nil
}

// BuildLayouts builds one layout of each of several distinct packages, in parallel.
func BuildLayouts(ctx context.Context, packages []*Package, layout int) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range packages {
		group.Go(func() error {
			_, err := p.BuildBinary(ctx, layout)
			return err
		})
	}
	return group.Wait()
}

// A CompileError says that the go command rejects a package.
type CompileError struct {
	Package *Package
	Output  string
}

func (e *CompileError) Error() string {
	return fmt.Sprintf("%s does not build in %v:\n%s", e.Package.ImportPath, e.Package.tree, e.Output)
}

func (t *Tree) getLinkerFlags(ctx context.Context, layout int) (string, error) {
	goFlags, err := t.getGoVariable(ctx, "GOFLAGS")
	if err != nil {
		return "", err
	}
	var flags []string
	for flag := range strings.FieldsSeq(goFlags) { // the command line's -ldflags would replace these
		if value, found := strings.CutPrefix(flag, "-ldflags="); found {
			flags = []string{value}
		}
	}
	if layout != 0 {
		flags = append(flags, "-s", "-w", fmt.Sprint("-randlayout=", layout))
		if runtime.GOOS == "linux" {
			// The data segment follows the table of source paths. Coarse alignment
			// keeps its address, and so the machine code, independent of their length.
			flags = append(flags, "-R=0x100000")
		}
	}
	return "-ldflags=" + strings.Join(flags, " "), nil
}
