package build

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/testrepo"
)

type files = testrepo.Files

const benchmarkSource = `package app
import ("os"; "testing")
func BenchmarkValue(b *testing.B) { os.ReadFile("../fixtures/input"); b.Log(GetValue()) }
`

func createModuleFile(name string, directives ...string) string {
	return fmt.Sprintf("module example.com/%s\ngo 1.26\n%s\n", name, strings.Join(directives, "\n"))
}

func createValueSource(name string, value int) string {
	return fmt.Sprintf("package %s\nfunc GetValue() int { return %d }\n", name, value)
}

func mustSucceed[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openTree(t *testing.T, directory string) *Tree {
	tree := mustSucceed(OpenWorkingTree(directory, ""))
	t.Cleanup(func() { tree.Close() })
	return tree
}

func snapshotDirectory(directory string) map[string]string {
	contentsByPath := make(map[string]string)
	mustSucceed(0, filepath.WalkDir(directory, func(path string, _ fs.DirEntry, err error) error {
		contents, _ := os.ReadFile(path) // empty for a directory
		contentsByPath[path] = string(contents)
		return err
	}))
	return contentsByPath
}

func TestCheckOutRevisionBuildsTheRevisionAndChangesNothing(t *testing.T) {
	const requirement = "require example.com/lib v0.0.0"
	const program = "package main\nimport (\"fmt\"; \"example.com/lib\")\nfunc main() { fmt.Print(lib.GetValue()) }\n"
	library := func(prefix string, value int) files {
		return files{prefix + "go.mod": createModuleFile("lib"), prefix + "lib.go": createValueSource("lib", value)}
	}
	// commitTwoVersions commits lib with the value 1, then 2, beside the module app.
	commitTwoVersions := func(r testrepo.Repository, directive string) testrepo.Repository {
		r.WriteFiles(files{"app/go.mod": createModuleFile("app", directive), "app/main.go": program})
		r.CommitFiles(library("lib/", 1))
		r.CommitFiles(library("lib/", 2))
		return r
	}
	const relativeReplacement = requirement + "\nreplace example.com/lib => ../lib"
	// In each case, app prints 1 at HEAD~1 or FETCH_HEAD.
	for name, createRepository := range map[string]func(*testing.T, testrepo.Repository) (testrepo.Repository, string){
		"relative replace": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			return commitTwoVersions(r, relativeReplacement), "HEAD~1"
		},
		"absolute replace": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			return commitTwoVersions(r, fmt.Sprintf("%s\nreplace example.com/lib => %q", requirement, r.Directory+"/lib")), "HEAD~1"
		},
		"replace outside the repository": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			r.WriteFiles(library("../outside/", 1))
			return commitTwoVersions(r, requirement+"\nreplace example.com/lib => ../../outside"), "HEAD~1"
		},
		"committed workspace": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			r.WriteFiles(files{"go.work": "go 1.26\nuse ./app\nuse ./lib\n"})
			return commitTwoVersions(r, ""), "HEAD~1"
		},
		"untracked workspace": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			commitTwoVersions(r, "").WriteFiles(files{"go.work": "go 1.26\nuse ./app\nuse ./lib\nuse ./new\n", "new/go.mod": createModuleFile("new")})
			return r, "HEAD~1"
		},
		"workspace outside the repository": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			r.WriteFiles(files{"../go.work": "go 1.26\nuse \"./my repository/app\"\nuse \"./my repository/lib\"\n"})
			return commitTwoVersions(r, ""), "HEAD~1"
		},
		"shallow clone": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			commitTwoVersions(r, relativeReplacement).RunGit("branch", "old", "HEAD~1")
			clone := r.Clone("--depth=1")
			clone.RunGit("fetch", "--depth=1", "origin", "old")
			return clone, "FETCH_HEAD"
		},
		"blobless sparse clone": func(_ *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			clone := commitTwoVersions(r, relativeReplacement).Clone("--filter=blob:none")
			clone.RunGit("sparse-checkout", "set", "app")
			return clone, "HEAD~1"
		},
		"submodule": func(t *testing.T, r testrepo.Repository) (testrepo.Repository, string) {
			submodule := testrepo.New(t, t.TempDir())
			submodule.CommitFiles(library("", 1))
			r.RunGit("submodule", "add", submodule.Directory, "lib")
			r.CommitFiles(files{"app/go.mod": createModuleFile("app", relativeReplacement), "app/main.go": program})
			submodule.CommitFiles(library("", 2))
			r.RunGit("submodule", "update", "--remote")
			r.CommitFiles(nil)
			return r, "HEAD~1"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repository, revision := createRepository(t, testrepo.New(t, filepath.Join(t.TempDir(), "my repository")))
			before := snapshotDirectory(filepath.Dir(repository.Directory))
			tree, err := openTree(t, filepath.Join(repository.Directory, "app")).CheckOutRevision(t.Context(), revision)
			if err != nil {
				t.Fatal(err)
			}
			if output, err := tree.runGo(t.Context(), "run", "."); output != "1" {
				t.Errorf("the program printed %q, %v; expected 1", output, err)
			}
			if !maps.Equal(before, snapshotDirectory(filepath.Dir(repository.Directory))) {
				t.Error("the working tree or the repository changed")
			}
		})
	}
}

func TestCheckOutRevisionReportsMissingObjects(t *testing.T) {
	origin := testrepo.New(t, t.TempDir())
	origin.CommitFiles(files{"file": "1"})
	origin.RunGit("branch", "old")
	origin.CommitFiles(files{"file": "2"})
	tree := openTree(t, origin.Clone("--filter=blob:none").Directory)
	mustSucceed(0, os.RemoveAll(origin.Directory))
	for revision, expected := range map[string]string{"HEAD~1": "cannot check out", "--all": "not a commit", "old": "origin/old"} {
		if _, err := tree.CheckOutRevision(t.Context(), revision); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected %q", revision, err, expected)
		}
	}
}

func createApplication(t *testing.T) testrepo.Repository {
	repository := testrepo.New(t, t.TempDir())
	repository.CommitFiles(files{
		"go.mod": createModuleFile("m"), "fixtures/input": "1", "app/README.md": "1", "app/testdata/input": "1",
		"app/app.go": createValueSource("app", 1), "app/app_test.go": benchmarkSource, "other/other.go": createValueSource("other", 1),
	})
	return repository
}

func TestIsIdentical(t *testing.T) {
	repository := createApplication(t)
	workingTree := openTree(t, repository.Directory)
	base := mustSucceed(mustSucceed(workingTree.CheckOutRevision(t.Context(), "HEAD")).ListPackages(t.Context(), []string{"./..."}))
	for _, test := range []struct {
		change   files
		expected bool
	}{
		{files{"app/README.md": "2", "other/other.go": createValueSource("other", 2)}, true},
		{files{"app/app.go": "// A comment.\n" + createValueSource("app", 1)}, runtime.GOOS == "linux"},
		{files{"app/app.go": createValueSource("app", 2)}, false},
		{files{"app/testdata/input": "2"}, false},
		{files{"fixtures/input": "2"}, false},
	} {
		repository.WriteFiles(test.change)
		head := mustSucceed(workingTree.ListPackages(t.Context(), []string{"./..."}))
		if actual, err := base[0].IsIdentical(t.Context(), head[0]); actual != test.expected || err != nil || len(head) != 1 {
			t.Errorf("after %q: IsIdentical = %t, %v with %d packages; expected %t", test.change, actual, err, len(head), test.expected)
		}
		repository.RunGit("checkout", ".")
	}
}

func TestLayoutsDifferAndComeFromOneSource(t *testing.T) {
	repository := createApplication(t)
	app := mustSucceed(openTree(t, repository.Directory).ListPackages(t.Context(), []string{"./app"}))[0]
	mustSucceed(0, app.listSources(t.Context()))
	hashLayout := func(layout int) string {
		return mustSucceed(hashMachineCode(mustSucceed(app.BuildBinary(t.Context(), layout))))
	}
	if hashLayout(1) == hashLayout(2) {
		t.Error("layouts 1 and 2 have the same machine code")
	}
	repository.WriteFiles(files{"app/app.go": createValueSource("app", 2)})
	if _, err := app.BuildBinary(t.Context(), 3); err == nil || !strings.Contains(err.Error(), "changed during") {
		t.Errorf("after an edit, BuildBinary returned %v", err)
	}
}

func TestErrorsHoldTheMessagesOfTheGoCommand(t *testing.T) {
	repository := createApplication(t)
	repository.WriteFiles(files{"app/app.go": "package app\nfunc GetValue() int { return missing }\n"})
	packages, err := openTree(t, repository.Directory).ListPackages(t.Context(), []string{"./app", "./absent"})
	if _, isExpected := errors.AsType[*PatternError](err); !isExpected || len(packages) != 1 {
		t.Fatalf("ListPackages returned %v, %v", packages, err)
	}
	_, err = packages[0].BuildBinary(t.Context(), 0)
	if _, isExpected := errors.AsType[*CompileError](err); !isExpected || !strings.Contains(err.Error(), "app.go:2:30: undefined: missing") {
		t.Errorf("BuildBinary returned %v", err)
	}
}
