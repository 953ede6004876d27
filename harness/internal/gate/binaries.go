package gate

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// IsProgramPath reports whether path is a directory or a Go binary, and so not a result file.
func IsProgramPath(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || readBuildInfo(path) != nil
}

// readBuildInfo opens only a regular file: a pipe of results can be read just once.
func readBuildInfo(path string) *buildinfo.BuildInfo {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	info, _ := buildinfo.ReadFile(path) // nil for any other file
	return info
}

func openBinaries(request Request) (pair Pair, err error) {
	if len(request.Arguments) != 2 {
		return pair, fmt.Errorf("got %d arguments; give BASE and HEAD, or --base REF", len(request.Arguments))
	}
	basePath, headPath := request.Arguments[0], request.Arguments[1]
	if pair.Base, err = openBinary(basePath, request.ProgramOptions); err != nil {
		return pair, err
	}
	if pair.Head, err = openBinary(headPath, request.ProgramOptions); err != nil {
		return pair, err
	}
	pair.Base.importPath = pair.Head.importPath // the user asks to compare them, whatever their packages
	switch baseCount, headCount := len(pair.Base.paths), len(pair.Head.paths); {
	case pair.Base.IsHarness != pair.Head.IsHarness:
		err = fmt.Errorf("only one of %s and %s is a test binary; give two of one kind", basePath, headPath)
	case baseCount != headCount:
		err = fmt.Errorf("%s has %d builds and %s has %d: layouts are compared in pairs; build as many of each", basePath, baseCount, headPath, headCount)
	case 1 < baseCount && baseCount < analysis.MinLayoutCount:
		err = fmt.Errorf("%s has %d builds: with so few layouts the gate could never fail; give one, or %d or more", basePath, baseCount, analysis.MinLayoutCount)
	}
	return pair, err
}

// openBinary takes a binary, or a directory with one binary for each layout.
func openBinary(path string, options ProgramOptions) (*Program, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	paths := []string{path}
	if info.IsDir() {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		paths = nil
		for _, entry := range entries {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	if paths = slices.DeleteFunc(paths, func(path string) bool { return readBuildInfo(path) == nil }); len(paths) == 0 {
		return nil, fmt.Errorf("%s holds no Go program; give two binaries, two directories of builds or two result files, or --base REF with packages", path)
	}
	pathByHash := map[string]string{}
	for _, path := range paths {
		executable, err := subject.OpenExecutable(path)
		if err != nil {
			return nil, err
		}
		if duplicate, exists := pathByHash[executable.Hash]; exists {
			return nil, fmt.Errorf("%s and %s are the same program, and so one layout; link each with its own -ldflags=-randlayout=N", duplicate, path)
		}
		pathByHash[executable.Hash] = path
	}
	contents, err := os.ReadFile(paths[0])
	if err != nil {
		return nil, err
	}
	// Only go test links this package; the build information of a main package's test
	// is that of the program. A constant would put the name into every harness binary.
	testPackage := strings.Join([]string{"testing", "internal", "testdeps"}, "/")
	if bytes.Contains(contents, []byte(testPackage)) {
		return &Program{options: options, paths: paths, importPath: strings.TrimSuffix(readBuildInfo(paths[0]).Path, ".test")}, nil
	}
	return &Program{IsHarness: true, options: options, paths: paths}, nil
}
