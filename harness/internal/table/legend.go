package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
)

func listLegendNotes(report *analysis.Report) (notes []string) {
	addNote := func(appliesTo func(*analysis.Result) bool, text string) {
		if slices.ContainsFunc(report.Results, appliesTo) {
			notes = append(notes, text)
		}
	}
	addNote((*analysis.Result).IsWorkload,
		"Speedup is the time of the sequential code ÷ the time of the cell, with its 95% interval over processes. A row's best is marked.")
	addNote(func(r *analysis.Result) bool { return !r.IsWorkload() && !r.Machine.IsGoTestOutput },
		"Speedup is the time of the baseline ÷ the time of the cell, with its 95% interval over processes. Workers are GOMAXPROCS.")
	addNote(func(r *analysis.Result) bool { return r.Machine.IsGoTestOutput },
		"Times from go test are medians and speedups are their ratios, with 95% intervals. They are not paired, so drift in the machine's speed shows in them.")
	for _, machine := range report.Machines {
		notes = append(notes, describeMachine(machine))
	}
	return append(notes, ListFirstProblems(report)...)
}

// ListFirstProblems returns a report's problems, up to a limit.
func ListFirstProblems(report *analysis.Report) []string {
	const maxCount = 20
	if len(report.Problems) <= maxCount {
		return report.Problems
	}
	return append(report.Problems[:maxCount:maxCount], fmt.Sprintf("and %d more problems, which --format json lists", len(report.Problems)-maxCount))
}

func describeMachine(m *analysis.Machine) string {
	h := &m.Header
	hasPools := m.HasWorkloads()
	var facts []string
	addFact := func(isKnown bool, format string, args ...any) {
		if isKnown {
			facts = append(facts, fmt.Sprintf(format, args...))
		}
	}
	addFact(h.Label != "" && h.Machine.Name != "", "%s", h.Machine.Name)
	addFact(h.CPU != "" && !strings.HasPrefix(m.Label, h.CPU), "%s", h.CPU)
	addFact(h.Machine.Threads > 0, "cores %d, threads %d", h.Machine.Cores, h.Machine.Threads)
	addFact(h.Machine.Virtual, "virtual")
	addFact(h.GOOS != "", "%s/%s", h.GOOS, h.GOARCH)
	addFact(h.Build.GoVersion != "", "%s", h.Build.GoVersion)
	addFact(h.Build.Commit != "", "commit %s", h.Build.Commit)
	addFact(!m.IsGoTestOutput, "seed %d", h.Seed)
	addFact(hasPools && !h.Cold, "warm pools (runs follow each other with the workers awake)")
	addFact(hasPools && h.Cold, "cold pools (the workers were parked before each run)")
	addFact(len(facts) == 0, "the file does not describe it")
	return m.Label + ": " + strings.Join(facts, ", ") + "."
}
