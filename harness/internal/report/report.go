// Package report turns result files into tables, charts and an HTML page.
package report

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/page"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/table"
)

// Options select the contents and the outputs of a report. An empty path omits that output.
type Options struct {
	Filter     Filter
	RelativeTo string       // a machine's name
	Metrics    []string     // the values of --show
	Format     table.Format // of Stdout

	TablesDirectory string // receives the tables in every format, and the page
	PlotsDirectory  string
	PagePath        string // "-" writes the page to Stdout, instead of the tables

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Write reports the files at paths. If some hold no result, it reports the others,
// and then returns an error.
func Write(paths []string, o Options) error {
	// A report keeps most of what it allocates, so the default GOGC would double
	// the peak memory of a large one.
	defer debug.SetGCPercent(debug.SetGCPercent(30))
	var files []*resultfile.File
	var emptyFileErrors []error
	for _, path := range paths {
		file, err := resultfile.ReadArgument(path, o.Stdin)
		if noResult, isEmpty := errors.AsType[*resultfile.NoResultError](err); isEmpty {
			file, emptyFileErrors = noResult.File, append(emptyFileErrors, err)
		} else if err != nil {
			return err
		}
		files = append(files, file)
	}
	if len(emptyFileErrors) == len(files) {
		return errors.Join(emptyFileErrors...)
	}
	report, err := o.buildReport(files)
	if err == nil {
		err = o.writeOutputs(report)
	}
	if err == nil && len(emptyFileErrors) > 0 {
		err = fmt.Errorf("the report is incomplete: no result in %d of %d files", len(emptyFileErrors), len(files))
	}
	return err
}

func (o *Options) buildReport(files []*resultfile.File) (*analysis.Report, error) {
	if err := o.Filter.applyWorkersParameter(files); err != nil {
		return nil, err
	}
	report := analysis.Summarize(files...)
	for _, problem := range table.ListFirstProblems(report) { // CSV has no field for them
		fmt.Fprintln(o.Stderr, "fjbench:", table.EscapeUnprintable(problem))
	}
	if err := o.Filter.applyToReport(report); err != nil {
		return nil, err
	}
	if o.RelativeTo != "" {
		if err := report.SetReferenceMachine(o.RelativeTo); err != nil {
			return nil, fmt.Errorf("--relative-to %s: %s", o.RelativeTo, table.EscapeUnprintable(err.Error()))
		}
	}
	return report, nil
}

func (o *Options) writeOutputs(report *analysis.Report) error {
	metrics, err := table.ParseMetrics(o.Metrics, report)
	if err != nil {
		return fmt.Errorf("--show %w", err)
	}
	writePage := func(w io.Writer) error { return page.Write(w, report, metrics) }
	if o.PagePath == "-" {
		err = writePage(o.Stdout)
	} else if o.PagePath != "" {
		if err = checkReplaceablePage(o.PagePath); err == nil {
			err = saveFile(o.PagePath, writePage)
		}
	}
	if err != nil {
		return fmt.Errorf("--html %s: %w", o.PagePath, err)
	}
	if o.PagePath != "-" {
		err = table.WriteReport(o.Stdout, report, o.Format, metrics)
	}
	if o.TablesDirectory != "" {
		for format, name := range map[table.Format]string{table.Text: "tables.txt", table.Markdown: "tables.md", table.CSV: "cells.csv", table.JSON: "cells.json"} {
			err = errors.Join(err, saveFile(filepath.Join(o.TablesDirectory, name), func(w io.Writer) error { return table.WriteReport(w, report, format, metrics) }))
		}
		err = errors.Join(err, saveFile(filepath.Join(o.TablesDirectory, "report.html"), writePage))
	}
	if o.PlotsDirectory != "" {
		err = errors.Join(err, o.saveCharts(report))
	}
	return err
}

func (o *Options) saveCharts(report *analysis.Report) error {
	charts, omittedCount := chart.ListCharts(report)
	if _, err := chart.Save(o.PlotsDirectory, charts); err != nil {
		return fmt.Errorf("cannot save the charts in %s: %w", o.PlotsDirectory, err)
	}
	fmt.Fprintf(o.Stderr, "Charts: %d in %s, as PNG and SVG\n", len(charts), o.PlotsDirectory)
	if omittedCount > 0 {
		fmt.Fprintf(o.Stderr, "%d more are past the limit of %d; select among them with report --bench or --workloads\n", omittedCount, chart.MaxChartCount)
	}
	return nil
}

// saveFile replaces the file at path atomically.
func saveFile(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}

// checkReplaceablePage protects the first result file of `report --html *.txt`.
func checkReplaceablePage(path string) error {
	const doctype = "<!doctype html"
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		content, err := os.ReadFile(path)
		if err != nil || len(content) == 0 || strings.EqualFold(string(content[:min(len(content), len(doctype))]), doctype) {
			return err
		}
	}
	return errors.New("it exists and is not an HTML page, so it is not replaced; name the page to write, such as report.html, or - for standard output")
}
