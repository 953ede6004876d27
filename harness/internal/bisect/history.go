package bisect

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/build"
)

// listHistory returns one path from the commit good to the commit bad, with both
// ends. At a merge it takes the first parent that descends from good.
func listHistory(ctx context.Context, tree *build.Tree, good, bad string) ([]analysis.Commit, error) {
	if good == bad {
		return nil, errors.New("they are the same commit; bisect ignores uncommitted changes, which compare --base judges")
	}
	output, err := tree.RunGit(ctx, "rev-list", "--ancestry-path", "--format=%H%x00%P%x00%s", good+".."+bad)
	if err != nil {
		return nil, err
	}
	parentsByHash, subjectByHash := map[string][]string{}, map[string]string{}
	for line := range strings.SplitSeq(output, "\n") {
		if fields := strings.SplitN(line, "\x00", 3); len(fields) == 3 {
			parentsByHash[fields[0]], subjectByHash[fields[0]] = strings.Fields(fields[1]), fields[2]
		}
	}
	var history []analysis.Commit
	for hash := bad; hash != good; {
		history = append(history, analysis.Commit{Hash: hash, Subject: subjectByHash[hash]})
		parents := parentsByHash[hash]
		index := slices.IndexFunc(parents, func(parent string) bool { return parent == good || parentsByHash[parent] != nil })
		if index < 0 {
			return nil, errors.New("the first is not an ancestor of the second; swap them, start from their git merge-base, or deepen a shallow clone")
		}
		hash = parents[index]
	}
	history = append(history, analysis.Commit{Hash: good})
	slices.Reverse(history)
	return history, nil
}

// listMergedBranches returns the history of each branch that commit merges into
// parent, from its merge base. It is empty unless commit is a merge.
func listMergedBranches(ctx context.Context, tree *build.Tree, parent, commit string) (branches [][]analysis.Commit, err error) {
	parents, err := tree.RunGit(ctx, "rev-parse", commit+"^@")
	if err != nil {
		return nil, err
	}
	for tip := range strings.FieldsSeq(parents) {
		mergeBase, err := tree.RunGit(ctx, "merge-base", parent, tip)
		if err != nil || mergeBase == tip { // unrelated histories have no merge base
			continue
		}
		history, err := listHistory(ctx, tree, mergeBase, tip)
		if err != nil {
			return nil, err
		}
		branches = append(branches, history)
	}
	return branches, context.Cause(ctx)
}
