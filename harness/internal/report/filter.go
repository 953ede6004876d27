package report

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/table"
)

// A Filter selects cells of saved results. The zero Filter selects all.
type Filter struct {
	Bench            string // as go test -bench takes it
	WorkersParameter string // the part of sub-benchmark names that holds the worker count

	Workloads, Sizes, Inputs, Strategies, Thresholds, Topologies, Workers []string
}

// A namedCell is a cell with the name that go test -bench would match.
type namedCell struct {
	model.Cell
	testName string
}

func newNamedCell(cell model.Cell, testName string) namedCell {
	return namedCell{cell, cmp.Or(testName, "Benchmark"+cell.GetName())}
}

// ApplyToFiles removes from files the cells that f does not select. It is an
// error if a value of f selects no cell of any file.
func (f *Filter) ApplyToFiles(files ...*resultfile.File) error {
	if err := f.applyWorkersParameter(files); err != nil {
		return err
	}
	var cells []namedCell
	deleteCells(files, func(cell namedCell) bool {
		cells = append(cells, cell)
		return false
	})
	isSelected, err := f.selectCells(cells)
	if err == nil {
		deleteCells(files, func(cell namedCell) bool { return !isSelected[cell] })
	}
	return err
}

func deleteCells(files []*resultfile.File, shouldDelete func(namedCell) bool) {
	for _, file := range files {
		file.Benchmarks = slices.DeleteFunc(file.Benchmarks, func(b *resultfile.Benchmark) bool { return shouldDelete(newNamedCell(b.Cell, b.GetTestName())) })
		for _, run := range file.Runs {
			run.FailedCells = slices.DeleteFunc(run.FailedCells, func(c resultfile.FailedCell) bool { return shouldDelete(newNamedCell(c.Cell, "")) })
			for index := range run.Batches {
				batch := &run.Batches[index]
				batch.Samples = slices.DeleteFunc(batch.Samples, func(s model.Sample) bool { return shouldDelete(newNamedCell(s.Cell, "")) })
			}
			run.Batches = slices.DeleteFunc(run.Batches, func(batch model.Batch) bool { return len(batch.Samples) == 0 })
		}
	}
}

// applyToReport filters after the analysis, so that a cell keeps its speedup
// when its baseline is not selected.
func (f *Filter) applyToReport(report *analysis.Report) error {
	if reflect.ValueOf(*f).IsZero() {
		return nil
	}
	cells := make([]namedCell, len(report.Results))
	for index, r := range report.Results {
		cells[index] = newNamedCell(r.Cell, r.TestName)
	}
	isSelected, err := f.selectCells(cells)
	if err == nil {
		report.KeepResults(func(r *analysis.Result) bool { return isSelected[newNamedCell(r.Cell, r.TestName)] })
	}
	return err
}

func (f *Filter) applyWorkersParameter(files []*resultfile.File) error {
	isFound := f.WorkersParameter == ""
	for _, file := range files {
		isFound = f.WorkersParameter != "" && file.SetWorkersParameter(f.WorkersParameter) || isFound
	}
	if !isFound {
		return fmt.Errorf("--workers-parameter %s: no name in the output of go test has a part such as %[1]s=4 or 4_%[1]s", f.WorkersParameter)
	}
	return nil
}

func (f *Filter) selectCells(cells []namedCell) (isSelected map[namedCell]bool, err error) {
	if f.Bench != "" {
		pattern, err := compileBenchPattern(f.Bench)
		if err != nil {
			return nil, fmt.Errorf("--bench %s: %w", f.Bench, err)
		}
		if cells, err = keepMatches(cells, pattern.matchCell, func(c namedCell) string { return c.testName }); err != nil {
			return nil, fmt.Errorf("--bench %s: %w", f.Bench, err)
		}
	}
	getParameter := func(key string) func(namedCell) string {
		return func(c namedCell) string { return c.Parameters.Get(key) }
	}
	for _, criterion := range []struct {
		flag      string
		values    []string
		isNumeric bool
		getValue  func(namedCell) string
	}{
		{"--workloads", f.Workloads, false, namedCell.GetName},
		{"--sizes", f.Sizes, true, getParameter(model.SizeKey)},
		{"--inputs", f.Inputs, false, getParameter(model.InputKey)},
		{"--strategies", f.Strategies, false, getParameter(model.StrategyKey)},
		{"--thresholds", f.Thresholds, true, getParameter(model.ThresholdKey)},
		{"--topologies", f.Topologies, false, func(c namedCell) string { return c.Topology }},
		{"--workers", f.Workers, true, func(c namedCell) string { return strconv.Itoa(c.WorkerCount) }},
	} {
		var selected []namedCell
		for _, value := range criterion.values {
			// A benchmark's name also matches its sub-benchmarks.
			prefixes := []string{strings.ToLower(value) + "/"}
			if number, err := plan.ParseNumber(value); err == nil && criterion.isNumeric {
				prefixes = append(prefixes, strconv.Itoa(number)+"/")
			}
			matches, err := keepMatches(cells, func(c namedCell) bool {
				text := strings.ToLower(criterion.getValue(c)) + "/"
				return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
			}, criterion.getValue)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", criterion.flag, value, err)
			}
			selected = append(selected, matches...)
		}
		if selected != nil {
			cells = selected
		}
	}
	isSelected = make(map[namedCell]bool)
	for _, cell := range cells {
		isSelected[cell] = true
	}
	return isSelected, nil
}

// keepMatches returns the cells that match, or an error that lists their values.
func keepMatches(cells []namedCell, isMatch func(namedCell) bool, getValue func(namedCell) string) ([]namedCell, error) {
	const maxNameCount = 20
	if matches := slices.DeleteFunc(slices.Clone(cells), func(c namedCell) bool { return !isMatch(c) }); len(matches) > 0 {
		return matches, nil
	}
	var names []string
	for _, cell := range cells {
		if name, _, _ := strings.Cut(table.EscapeUnprintable(getValue(cell)), "/"); name != "" && !slices.Contains(names, name) {
			if names = append(names, name); len(names) > maxNameCount {
				names[maxNameCount] = "and more"
				break
			}
		}
	}
	return nil, fmt.Errorf("no result has it; they have: %s", cmp.Or(strings.Join(names, ", "), "none"))
}

// A benchPattern holds the alternatives of a go test -bench pattern, each with
// an expression for each level of a name.
type benchPattern [][]*regexp.Regexp

// benchToken matches an escape sequence, a character class or one character.
var benchToken = regexp.MustCompile(`(?s)\\.|\[(?:\\.|\[:\w+:\]|[^\]])*\]|.`)

// compileBenchPattern splits text at each "|" and "/" outside brackets and
// parentheses, as package testing does.
func compileBenchPattern(text string) (benchPattern, error) {
	pattern, expression, depth := benchPattern{nil}, "", 0
	tokens := benchToken.FindAllString(strings.ReplaceAll(text, " ", "_"), -1)
	for index, token := range append(tokens, "/") {
		if index < len(tokens) && (depth > 0 || token != "/" && token != "|") {
			expression += token
			depth += map[string]int{"(": 1, ")": -1}[token]
			continue
		}
		compiled, err := regexp.Compile(expression)
		if err != nil {
			return nil, err
		}
		pattern[len(pattern)-1], expression = append(pattern[len(pattern)-1], compiled), ""
		if token == "|" {
			pattern = append(pattern, nil)
		}
	}
	return pattern, nil
}

// matchCell also accepts a workload's name as a result file spells it, capitalized.
func (p benchPattern) matchCell(cell namedCell) bool {
	name := strings.TrimPrefix(cell.testName, "Benchmark")
	return p.matchName(cell.testName) || name != "" && p.matchName("Benchmark"+strings.ToUpper(name[:1])+name[1:])
}

func (p benchPattern) matchName(name string) bool {
	parts := strings.Split(name, "/")
	return slices.ContainsFunc(p, func(levels []*regexp.Regexp) bool {
		return len(levels) <= len(parts) && slices.EqualFunc(levels, parts[:len(levels)], (*regexp.Regexp).MatchString)
	})
}
