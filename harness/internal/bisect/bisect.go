// Package bisect finds the commit that made a benchmark slower, by paired
// measurements of commits. It never changes the working tree.
package bisect

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/gate"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// FindCommits searches the history from request.Base to request.Head for the
// first regression that the gate finds between those two.
func FindCommits(ctx context.Context, request gate.Request, options gate.Options) (analysis.Bisection, error) {
	sources, err := gate.OpenSources(ctx, request)
	if err != nil {
		return analysis.Bisection{}, err
	}
	defer sources.Close()
	history, err := listHistory(ctx, sources.WorkingTree, sources.BaseTree.Commit, sources.HeadTree.Commit)
	if err != nil {
		return analysis.Bisection{}, fmt.Errorf("--good %s, --bad %s: %w", request.Base, request.Head, err)
	}
	ends, err := gate.Compare(ctx, sources, options)
	result := analysis.Bisection{Ends: ends.Comparison}
	if err != nil || ends.Worst == nil {
		return result, err
	}
	result.Total = ends.Worst.GetChange()
	if options.Engine.Log = nil; options.Engine.Budget > 0 {
		options.Engine.Budget = max(1, options.Engine.Budget-time.Since(options.StartTime))
	}
	meter := newCommitMeter(sources, ends.Worst, options.Engine, options.Log)
	fmt.Fprintf(options.Log, "searching %d commits for the regression of %s\n", len(history)-1, result.Total.Cell.GetName())
	s := search{meter: meter, history: history}
	found, err := s.findRange(ctx, result.Total)
	for err == nil && len(found.commits) == 2 && !found.isBudgetLimited {
		merged, isMerge, mergeError := searchMergedBranch(ctx, sources, meter, found)
		if err = mergeError; !isMerge {
			break
		}
		found = merged
	}
	if err != nil {
		return result, err
	}
	for _, commit := range found.commits[1:] {
		commit.SkipReason = meter.skipReasons[commit.Hash]
		result.Commits = append(result.Commits, commit)
	}
	result.Step, result.Notes = found.change, found.listNotes(result, meter.unit)
	result.ProfileCommand = sources.FormatProfileCommand(ends.Worst, found.commits[0].Hash, found.commits[len(found.commits)-1].Hash)
	return result, nil
}

// searchMergedBranch reports false unless found ends in a merge, and a branch
// that it merged has the regression by itself.
func searchMergedBranch(ctx context.Context, sources *gate.Sources, meter *commitMeter, found commitRange) (_ commitRange, isFound bool, _ error) {
	branches, err := listMergedBranches(ctx, sources.WorkingTree, found.commits[0].Hash, found.commits[1].Hash)
	if err != nil {
		return found, false, err
	}
	for _, history := range branches {
		s := search{meter: meter, history: history}
		if merged, isFound, err := s.findRangeIfSlower(ctx); isFound || err != nil {
			return merged, isFound, err
		}
	}
	return found, false, nil
}

func (r commitRange) listNotes(result analysis.Bisection, unit string) (notes []string) {
	measurableCount := 0
	for _, commit := range result.Commits {
		if commit.SkipReason == "" {
			measurableCount++
		}
	}
	switch {
	case len(result.Commits) == 1:
	case r.isBudgetLimited:
		notes = append(notes, "--budget ended before the search did; a larger one would narrow the range.")
	case measurableCount == 1:
		notes = append(notes, "The skipped commits could not be measured, so the cause may be any of these.")
	default:
		notes = append(notes, "No single commit was shown to cause half of the slowdown: it is gradual, or has several steps.")
	}
	isPartial := r.change.Ratio.Hi < result.Total.Ratio.Lo ||
		unit != model.TimeUnit && math.Abs(r.change.GetWorsening(unit)) < 0.75*math.Abs(result.Total.GetWorsening(unit))
	if isPartial {
		notes = append(notes, "Other commits cause the rest of the slowdown; to find them, bisect the history on either side.")
	}
	return notes
}
