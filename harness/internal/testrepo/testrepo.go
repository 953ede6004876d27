// Package testrepo creates git repositories for tests.
package testrepo

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps slash-separated paths to contents. Empty contents remove the file.
type Files map[string]string

// A Repository is a working directory.
type Repository struct {
	Directory string
	t         testing.TB
}

// New initializes a repository at directory.
func New(t testing.TB, directory string) Repository {
	t.Helper()
	if err := os.MkdirAll(directory, 0o777); err != nil {
		t.Fatal(err)
	}
	repository := Repository{directory, t}
	repository.RunGit("init", "--initial-branch=main")
	return repository
}

// Clone clones r to a new directory, through the transport that a remote would use.
func (r Repository) Clone(flags ...string) Repository {
	r.t.Helper()
	clone := Repository{filepath.Join(r.t.TempDir(), "clone"), r.t}
	r.RunGit("config", "uploadpack.allowFilter", "true")
	r.RunGit(append([]string{"clone", "file://" + r.Directory, clone.Directory}, flags...)...)
	return clone
}

// RunGit returns the trimmed output of a git command.
func (r Repository) RunGit(arguments ...string) string {
	r.t.Helper()
	options := []string{"-C", r.Directory, "-c", "user.name=test", "-c", "user.email=test@example.invalid",
		"-c", "commit.gpgsign=false", "-c", "protocol.file.allow=always"}
	output, err := exec.Command("git", append(options, arguments...)...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", arguments, err, output)
	}
	return strings.TrimSpace(string(output))
}

// WriteFiles changes the working tree.
func (r Repository) WriteFiles(files Files) {
	r.t.Helper()
	for name, contents := range files {
		path := filepath.Join(r.Directory, name)
		err := os.MkdirAll(filepath.Dir(path), 0o777)
		if contents == "" {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(contents), 0o666)
		}
		if err != nil {
			r.t.Fatal(err)
		}
	}
}

// CommitFiles writes files, commits the working tree and returns the hash.
func (r Repository) CommitFiles(files Files) string {
	r.t.Helper()
	r.WriteFiles(files)
	r.RunGit("add", "--all")
	r.RunGit("commit", "--allow-empty", "--message=change")
	return r.RunGit("rev-parse", "HEAD")
}
