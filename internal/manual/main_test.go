package manual

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const module = "github.com/fjbench/fjbench"

var (
	root     string // of the repository
	programs string // a directory that holds fjbench and peerbench
)

func TestMain(m *testing.M) {
	code, err := withPrograms(m.Run)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func withPrograms(run func() int) (code int, err error) {
	if root, err = filepath.Abs("../.."); err != nil {
		return 0, err
	}
	if programs, err = os.MkdirTemp("", "fjbench-manual"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(programs)
	build := exec.Command("go", "build", "-C", root, "-o", programs, "./cmd/fjbench", "./harness/internal/peerbench")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	return run(), nil
}

// shell runs a command line in dir, with the programs on its PATH, and returns
// its standard output and exit status. An error carries its standard error.
func shell(t *testing.T, dir, line string) (stdout string, status int, err error) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the manual's commands need a POSIX shell")
	}
	var out, log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &log
	cmd.Env = append(os.Environ(), "PATH="+programs+string(os.PathListSeparator)+os.Getenv("PATH"))
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("%s: %w\n%s", line, err, &log)
	}
	return out.String(), cmd.ProcessState.ExitCode(), err
}

func mustShell(t *testing.T, dir, line string) string {
	t.Helper()
	stdout, _, err := shell(t, dir, line)
	if err != nil {
		t.Fatal(err)
	}
	return stdout
}

// pages returns the text of the files that match the patterns, by their paths from the root.
func pages(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			name, _ := filepath.Rel(root, path)
			texts[filepath.ToSlash(name)] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	return texts
}

func manualPages(t *testing.T) map[string]string {
	return pages(t, "*.md", "docs/*.md", "results/published/*.md")
}
