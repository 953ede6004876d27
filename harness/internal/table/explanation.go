package table

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

var remedyByCause = map[analysis.Cause]string{
	analysis.CauseSerial:      "Workers are idle while this code runs: parallelize it, or split the work into more and smaller tasks.",
	analysis.CauseLock:        "Workers wait for a mutex that this code holds: shard the state, keep it per worker, or move work out of the critical section.",
	analysis.CauseBlocked:     "Workers wait in sleep, I/O or channel operations: overlap the waits with computation, or buffer and batch them.",
	analysis.CauseGC:          "Allocation and garbage collection do not scale: allocate less here, reuse buffers, or raise GOGC.",
	analysis.CauseScheduling:  "Starting and waking goroutines or tasks takes the time: give each one more work.",
	analysis.CauseInflation:   "The same code takes more CPU time: look for cache lines that several workers write, memory bandwidth limits, busy waiting and sibling hardware threads.",
	analysis.CauseOverhead:    "The parallel code is slower than the sequential code on one worker: raise the threshold, or remove its extra copies and passes.",
	analysis.CauseUnexplained: "The profiled runs differ from the unprofiled ones: repeat on an idle machine, or open trace.out with go tool trace.",
}

// WriteExplanations renders where the speedup is lost. JSON has one object per explanation.
func WriteExplanations(w io.Writer, explanations []analysis.Explanation, f Format) error {
	var grids []Grid
	data := Grid{Columns: []string{"package", "benchmark", "workers", "speedup", "cause", "lost_speedup", "locations"}}
	for _, explanation := range explanations {
		if f == JSON {
			if err := writeExplanationJSON(w, explanation); err != nil {
				return err
			}
		}
		for _, breakdown := range explanation.Breakdowns {
			grids = append(grids, newBreakdownGrid(explanation, breakdown))
			for _, loss := range breakdown.Losses {
				data.Rows = append(data.Rows, []Cell{
					NewLabelCell(breakdown.Result.Package), NewLabelCell(explanation.Name), newCountCell(breakdown.Result.WorkerCount), newDataCell(breakdown.Result.Speedup.Value),
					NewLabelCell(string(loss.Cause)), newDataCell(loss.LostSpeedup), NewLabelCell(strings.Join(formatLocations(loss.Locations), "; ")),
				})
			}
		}
	}
	switch f {
	case JSON:
		return nil
	case CSV:
		return data.Write(w, f)
	}
	return writeGrids(w, f, grids...)
}

func newBreakdownGrid(explanation analysis.Explanation, breakdown analysis.Breakdown) Grid {
	// Both are shares of the worker count.
	const minShownLoss, minRemediedLoss = 0.0025, 0.05
	const maxShownLocationCount = 3
	result := breakdown.Result
	grid := Grid{
		Title:   fmt.Sprintf("%s on %d workers: speedup %s of %[2]d", explanation.Name, result.WorkerCount, FormatSpeedup(result.Speedup)),
		Columns: []string{"lost", "cause", "location"},
	}
	for _, loss := range breakdown.Losses {
		share := loss.LostSpeedup / float64(result.WorkerCount)
		if math.Abs(share) < minShownLoss && loss.Cause != analysis.CauseUnexplained {
			continue
		}
		row := []Cell{NewNumberCell(fmt.Sprintf("%.2f", math.Round(100*loss.LostSpeedup)/100+0), loss.LostSpeedup), NewLabelCell(string(loss.Cause)), {}}
		locations := formatLocations(loss.Locations[:min(len(loss.Locations), maxShownLocationCount)])
		if share >= minRemediedLoss {
			grid.Notes = append(grid.Notes, fmt.Sprintf("%s: %s", loss.Cause, remedyByCause[loss.Cause]))
		} else {
			locations = locations[:min(len(locations), 1)]
		}
		grid.Rows = append(grid.Rows, row)
		for index, location := range locations {
			if index == 0 {
				row[2] = NewLabelCell(location)
			} else {
				grid.Rows = append(grid.Rows, []Cell{{}, {}, NewLabelCell(location)})
			}
		}
	}
	if slices.ContainsFunc(breakdown.Losses, func(loss analysis.Loss) bool {
		return loss.LostSpeedup <= -minRemediedLoss*float64(result.WorkerCount) && loss.Cause != analysis.CauseUnexplained
	}) {
		grid.Notes = append(grid.Notes, "A negative loss is a gain: that cause takes less time per iteration than in the baseline.")
	}
	grid.Notes = append(grid.Notes, listResultWarnings(breakdown.Result)...)
	grid.Notes = append(grid.Notes, fmt.Sprintf("The baseline is %s. Profiles: %s", explanation.Baseline, breakdown.ProfileDirectory))
	return grid
}

func listResultWarnings(result *analysis.Result) []string {
	return append([]string{}, listMessages(slices.Concat(result.Warnings, result.Machine.Warnings), nil)...)
}

func formatLocations(locations []analysis.Location) []string {
	texts := []string{}
	for _, location := range locations {
		text := fmt.Sprintf("%s %s:%d", location.Function, location.File, location.Line)
		if location.Caller != "" {
			text += ", called by " + location.Caller
		}
		texts = append(texts, text)
	}
	return texts
}

type lossJSON struct {
	Cause       analysis.Cause `json:"cause"`
	LostSpeedup float64        `json:"lost_speedup"`
	Locations   []string       `json:"locations"`
	Remedy      string         `json:"remedy"`
}

type breakdownJSON struct {
	WorkerCount int        `json:"workers"`
	Speedup     float64    `json:"speedup"`
	Losses      []lossJSON `json:"losses"`
	Profiles    string     `json:"profiles"`
	Warnings    []string   `json:"warnings"`
}

func writeExplanationJSON(w io.Writer, explanation analysis.Explanation) error {
	var breakdowns []breakdownJSON
	for _, breakdown := range explanation.Breakdowns {
		var losses []lossJSON
		for _, loss := range breakdown.Losses {
			losses = append(losses, lossJSON{loss.Cause, loss.LostSpeedup, formatLocations(loss.Locations), remedyByCause[loss.Cause]})
		}
		result := breakdown.Result
		breakdowns = append(breakdowns, breakdownJSON{result.WorkerCount, result.Speedup.Value, losses, breakdown.ProfileDirectory, listResultWarnings(breakdown.Result)})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	last := len(breakdowns) - 1
	return encoder.Encode(struct {
		Package   string `json:"package,omitempty"`
		Benchmark string `json:"benchmark"`
		Baseline  string `json:"baseline"`
		breakdownJSON
		FewerWorkers []breakdownJSON `json:"fewer_workers"`
	}{explanation.Breakdowns[0].Result.Package, explanation.Name, explanation.Baseline, breakdowns[last], breakdowns[:last]})
}

// WriteProfileDifference renders the functions whose CPU time changed between BASE and HEAD.
func WriteProfileDifference(w io.Writer, difference analysis.ProfileDifference, f Format) error {
	if f != CSV && f != JSON {
		return newDifferenceGrid(difference).Write(w, f)
	}
	data := Grid{Columns: []string{"function", "file", "line", "base_cpu_seconds", "head_cpu_seconds"}}
	for _, change := range difference.Changes {
		data.Rows = append(data.Rows, []Cell{
			NewLabelCell(change.Function), NewLabelCell(change.File), newCountCell(change.Line), newDataCell(change.BaseSeconds), newDataCell(change.HeadSeconds),
		})
	}
	return data.Write(w, f)
}

func newDifferenceGrid(difference analysis.ProfileDifference) Grid {
	const minShownShare = 0.01 // of BASE's time per iteration
	const maxRowCount = 12
	grid := Grid{
		Title: fmt.Sprintf("%s on %s: %s in BASE, %s in HEAD (%+.1f%%)", difference.Name, formatWorkerCount(difference.Result.WorkerCount),
			FormatSeconds(difference.BaseSeconds), FormatSeconds(difference.HeadSeconds), 100*(difference.HeadSeconds/difference.BaseSeconds-1)),
		Columns: []string{"change", "BASE", "HEAD", "function"},
		Notes:   []string{"The columns are CPU time per iteration; the change is a share of BASE's elapsed time. Sampling alone moves a row by several percent."},
	}
	var cpuGrowth float64
	for _, change := range difference.Changes {
		growth := change.HeadSeconds - change.BaseSeconds
		cpuGrowth += growth
		if share := growth / difference.BaseSeconds; math.Abs(share) >= minShownShare && len(grid.Rows) < maxRowCount {
			grid.Rows = append(grid.Rows, []Cell{
				NewNumberCell(fmt.Sprintf("%+.0f%%", 100*share), share), newSecondsCell(change.BaseSeconds), newSecondsCell(change.HeadSeconds),
				NewLabelCell(formatLocations([]analysis.Location{change.Location})[0]),
			})
		}
	}
	if growth := difference.HeadSeconds - difference.BaseSeconds; growth > 0.05*difference.BaseSeconds && cpuGrowth < growth/2 {
		grid.Notes = append(grid.Notes, "CPU time accounts for less than half of the slowdown: HEAD waits more, or runs less in parallel. Run explain on HEAD alone to see where.")
	}
	grid.Notes = append(grid.Notes, listResultWarnings(difference.Result)...)
	grid.Notes = append(grid.Notes, fmt.Sprintf("For call stacks: go tool pprof -diff_base %s %s", difference.BaseProfile, difference.HeadProfile))
	return grid
}
