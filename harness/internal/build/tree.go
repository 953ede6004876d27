// Package build turns package patterns and git revisions into binaries, in
// several code layouts. It writes only below one temporary directory.
package build

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Tree is a source tree: the working tree, or a copy of a git revision. It is
// not safe for concurrent use.
type Tree struct {
	Directory string // where the go command runs, and to which patterns are relative
	Commit    string // full hash; empty for the working tree

	root               string // of the repository; set by CheckOutRevision, in both trees
	tags               string
	temporaryDirectory string
	environment        []string // added to this process's for the go command
}

// OpenWorkingTree returns the tree at directory. tags is the go command's
// -tags value, or empty. The caller must Close the tree.
func OpenWorkingTree(directory, tags string) (*Tree, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return nil, err
	}
	// git reports paths without symbolic links, and they are compared with this one.
	if directory, err = filepath.EvalSymlinks(directory); err != nil {
		return nil, err
	}
	temporaryDirectory, err := os.MkdirTemp("", "fjbench-")
	if err != nil {
		return nil, err
	}
	if temporaryDirectory, err = filepath.EvalSymlinks(temporaryDirectory); err != nil {
		return nil, err
	}
	return &Tree{Directory: directory, tags: tags, temporaryDirectory: temporaryDirectory}, nil
}

// Close removes the binaries of t, and the trees checked out from it.
func (t *Tree) Close() error { return os.RemoveAll(t.temporaryDirectory) }

// String names t in messages.
func (t *Tree) String() string {
	if t.Commit == "" {
		return "the working tree"
	}
	return fmt.Sprintf("commit %.12s", t.Commit)
}

// runGo runs a go subcommand that accepts build flags.
func (t *Tree) runGo(ctx context.Context, subcommand string, arguments ...string) (string, error) {
	flags := []string{subcommand, "-buildvcs=false"}
	if t.tags != "" {
		flags = append(flags, "-tags="+t.tags)
	}
	return runCommand(ctx, t.Directory, t.environment, "go", append(flags, arguments...)...)
}

func (t *Tree) getGoVariable(ctx context.Context, name string) (string, error) {
	return runCommand(ctx, t.Directory, t.environment, "go", "env", name)
}

// runCommand returns standard output without its last line break. The error
// holds the program's own message.
func runCommand(ctx context.Context, directory string, environment []string, program string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = directory
	command.Env = append(command.Environ(), environment...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	output, err := command.Output()
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && stderr.Len() > 0:
		return "", fmt.Errorf("%s", bytes.TrimSpace(stderr.Bytes()))
	case err != nil:
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// isInside reports whether path is directory or below it.
func isInside(directory, path string) bool {
	relativePath, err := filepath.Rel(directory, path)
	return err == nil && filepath.IsLocal(relativePath)
}
