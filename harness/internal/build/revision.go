package build

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// RunGit runs a git command that only reads the repository of the working tree t.
func (t *Tree) RunGit(ctx context.Context, arguments ...string) (string, error) {
	return runCommand(ctx, t.Directory, nil, "git", arguments...)
}

// ResolveCommit returns the full hash of a revision of the working tree t.
func (t *Tree) ResolveCommit(ctx context.Context, revision string) (string, error) {
	if _, err := t.RunGit(ctx, "rev-parse", "--git-dir"); err != nil {
		return "", fmt.Errorf("cannot resolve revision %q in %s: %w", revision, t.Directory, err)
	}
	commit, err := t.RunGit(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err == nil || ctx.Err() != nil {
		return commit, err
	}
	if _, err := t.RunGit(ctx, "rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+revision); err == nil {
		return "", fmt.Errorf("%q is not a commit of this repository, but %q is", revision, "origin/"+revision)
	}
	return "", fmt.Errorf("%q is not a commit of this repository; in a shallow clone, fetch it first", revision)
}

// CheckOutRevision copies a revision of the working tree t, with its submodules,
// to a temporary directory. It changes neither t nor the repository. Modules
// outside the repository are shared with t.
func (t *Tree) CheckOutRevision(ctx context.Context, revision string) (*Tree, error) {
	commit, err := t.ResolveCommit(ctx, revision)
	if err != nil {
		return nil, err
	}
	root, err := t.RunGit(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, err
	}
	temporaryDirectory, err := os.MkdirTemp(t.temporaryDirectory, "")
	if err != nil {
		return nil, err
	}
	move := relocation{original: filepath.Clean(root), copy: filepath.Join(temporaryDirectory, "src", filepath.Base(root))}
	t.root = move.original
	tree := &Tree{Directory: move.getCopyPath(t.Directory), Commit: commit, root: move.copy, tags: t.tags, temporaryDirectory: temporaryDirectory}
	if err := tree.extractCommit(ctx, move, commit); err != nil {
		return nil, fmt.Errorf("cannot check out %s: %w", revision, err)
	}
	if err := os.MkdirAll(tree.Directory, 0o777); err != nil { // the revision may predate it
		return nil, err
	}
	return tree, tree.relocateModules(ctx, t, move)
}

// extractCommit writes the files of a commit of the repository at move.original
// to move.copy. It runs in the user's repository, whose configuration has the
// shallow boundary and the promisor remote, but with an index of its own, and an
// object directory of its own for the blobs that a partial clone fetches.
func (t *Tree) extractCommit(ctx context.Context, move relocation, commit string) error {
	objects, err := runCommand(ctx, move.original, nil, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return err
	}
	state, err := os.MkdirTemp(t.temporaryDirectory, "git-")
	if err != nil {
		return err
	}
	err = errors.Join(os.MkdirAll(move.copy, 0o777), os.Mkdir(filepath.Join(state, "info"), 0o777),
		os.WriteFile(filepath.Join(state, "info", "alternates"), []byte(objects+"\n"), 0o666))
	if err != nil {
		return err
	}
	runGit := func(arguments ...string) (string, error) {
		options := []string{"--work-tree", move.copy}
		for _, setting := range []string{"core.sparseCheckout", "core.splitIndex", "core.fsmonitor", "index.sparse", "maintenance.auto", "submodule.recurse"} {
			options = append(options, "-c", setting+"=false")
		}
		options = append(options, "-c", "core.hooksPath="+os.DevNull)
		environment := []string{"GIT_INDEX_FILE=" + filepath.Join(state, "index"), "GIT_OBJECT_DIRECTORY=" + state}
		return runCommand(ctx, move.original, environment, "git", append(options, arguments...)...)
	}
	if _, err := runGit("read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	entries, err := runGit("ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		attributes, name, _ := strings.Cut(entry, "\t")
		child := relocation{filepath.Join(move.original, name), filepath.Join(move.copy, name)}
		if _, err := os.Lstat(child.copy); err != nil {
			return fmt.Errorf("git could not fetch %s; check that the remote of this partial clone is reachable", name)
		}
		// A submodule that the working tree has not initialized stays empty here too.
		if _, err := os.Stat(filepath.Join(child.original, ".git")); err == nil && strings.HasPrefix(attributes, submoduleMode) {
			submoduleCommit := strings.Fields(attributes)[1]
			if err := t.extractCommit(ctx, child, submoduleCommit); err != nil {
				return fmt.Errorf("submodule %s: %w; fetch its commit %s", name, err, submoduleCommit)
			}
		}
	}
	return nil
}

const submoduleMode = "160000"
