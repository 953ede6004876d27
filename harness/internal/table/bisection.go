package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

// WriteBisection writes the commits that made a cell slower, or else the
// comparison of the two ends. With CSV and JSON, the text goes to log.
func WriteBisection(output, log io.Writer, bisection analysis.Bisection, format Format) error {
	commits := Grid{Columns: []string{"commit", "subject", "skipped"}}
	for _, commit := range bisection.Commits {
		commits.Rows = append(commits.Rows, []Cell{NewLabelCell(commit.Hash), NewLabelCell(commit.Subject), NewLabelCell(commit.SkipReason)})
	}
	switch format {
	case CSV:
		return errors.Join(commits.Write(output, CSV), WriteBisection(log, log, bisection, Text))
	case JSON:
		return errors.Join(writeBisectionJSON(output, bisection), WriteBisection(log, log, bisection, Text))
	}
	if len(bisection.Commits) == 0 {
		bisection.Ends.Warnings = append(slices.Clone(bisection.Ends.Warnings), "--bad was not shown to be slower than --good, so no commit is named.")
		return WriteComparison(output, log, bisection.Ends, format)
	}
	cell, subject := bisection.Total.Cell, "This commit"
	if len(bisection.Commits) > 1 {
		subject = fmt.Sprintf("These %d commits", len(bisection.Commits))
	}
	commits.Title, commits.Notes = fmt.Sprintf("%s made %s slower (workers=%d)", subject, cell.GetName(), cell.WorkerCount), bisection.Notes
	changes := Grid{Columns: slices.Clone(changeColumns), Rows: [][]Cell{buildChangeRow(bisection.Step), buildChangeRow(bisection.Total)}}
	changes.Columns[0], changes.Rows[0][0], changes.Rows[1][0] = "HEAD against BASE", NewLabelCell("last commit against the parent of the first"), NewLabelCell("--bad against --good")
	if len(bisection.Commits) == 1 {
		changes.Rows[0][0] = NewLabelCell("commit against its parent")
	}
	removeEmptyColumns(&commits)
	removeEmptyColumns(&changes)
	return errors.Join(writeGrids(output, format, commits, changes),
		writeVerbatim(output, format, "To see which functions grew:", bisection.ProfileCommand))
}

func writeBisectionJSON(output io.Writer, bisection analysis.Bisection) error {
	hashes := []string{}
	for _, commit := range bisection.Commits {
		hashes = append(hashes, commit.Hash)
	}
	cell, ratio := bisection.Total.Cell, bisection.Step.Ratio
	encoder := json.NewEncoder(output)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Verdict    string   `json:"verdict"`
		Commits    []string `json:"commits"`
		Package    string   `json:"package,omitempty"`
		Name       string   `json:"name,omitempty"`
		Workers    int      `json:"workers,omitempty"`
		Ratio      float64  `json:"ratio,omitempty"`
		RatioLo    float64  `json:"ratio_lo,omitempty"`
		RatioHi    float64  `json:"ratio_hi,omitempty"`
		TotalRatio float64  `json:"total_ratio,omitempty"`
	}{bisection.Ends.GetVerdict().String(), hashes, cell.Package, cell.GetName(), cell.WorkerCount, ratio.Value, ratio.Lo, ratio.Hi, bisection.Total.Ratio.Value})
}
