package harness

import (
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/report"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
	"github.com/fjbench/fjbench/harness/internal/table"
)

func (a *app) reportCommand() *cobra.Command {
	options := report.Options{Format: table.Text, Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr}
	cmd := &cobra.Command{
		Use:   "report FILE...",
		Short: "Make tables and charts from result files or from `go test -bench` output",
		Long: "Make tables and charts from result files or from `go test -bench` output.\n" +
			"The file - is standard input, as is no file at all at the end of a pipe.",
		RunE: func(_ *cobra.Command, paths []string) error {
			if len(paths) > 0 {
				return report.Write(paths, options)
			} else if stdin, isFile := a.stdin.(*os.File); isFile && isTerminal(stdin) {
				return errors.New("report: no file is named; give result files, or pipe `go test -bench` output in")
			}
			return report.Write([]string{"-"}, options)
		},
	}
	flags := cmd.Flags()
	flags.Var(&options.Format, "format", "format of the tables")
	flags.Var(flagValue{"directory", setName(&options.PlotsDirectory)}, "plots", "draw the charts in this directory, as PNG and SVG")
	flags.Var(flagValue{"file", setName(&options.PagePath)}, "html", "write one self-contained page with the tables and charts; - is standard output")
	flags.Var(flagValue{"list", appendItems(&options.Metrics)}, "show", "figures to show in text and Markdown: "+table.FormatMetricNames()+", or any unit (default: speedup, and the benchmarks' own units)")
	flags.Var(flagValue{"name", setName(&options.RelativeTo)}, "relative-to", "add tables of the other machines' times as ratios to this machine's or file's")
	addFilterFlags(cmd, &options.Filter)
	return cmd
}

// addFilterFlags adds the flags that fill filter. A flag that cmd already has
// keeps its effect and fills filter too, so call this after the other flags.
func addFilterFlags(cmd *cobra.Command, filter *report.Filter) {
	addFlag := func(name, kind, usage string, set func(string) error) {
		flag := cmd.Flags().Lookup(name)
		if flag == nil {
			cmd.Flags().Var(flagValue{kind, set}, name, usage)
			return
		}
		previous := flag.Value
		flag.Value = flagValue{previous.Type(), func(text string) error { return cmp.Or(previous.Set(text), set(text)) }}
	}
	addFlag("bench", "regexp", "select benchmarks, as go test -bench does", setName(&filter.Bench))
	addFlag("workers-parameter", "name", "in saved go test output, take the worker count from names such as NAME=4 or 4_NAME", setName(&filter.WorkersParameter))
	for name, values := range map[string]*[]string{
		"workloads": &filter.Workloads, "sizes": &filter.Sizes, "inputs": &filter.Inputs, "strategies": &filter.Strategies,
		"thresholds": &filter.Thresholds, "topologies": &filter.Topologies, "workers": &filter.Workers,
	} {
		addFlag(name, "list", "select only cells with these "+name, appendItems(values))
	}
}

// publish prints the tables of a result file, saves them in every format in
// tablesDirectory, and draws its charts in plotsDirectory. An empty name skips that step.
func (a *app) publish(resultFile, tablesDirectory, plotsDirectory string) error {
	return report.Write([]string{resultFile}, report.Options{
		TablesDirectory: tablesDirectory, PlotsDirectory: plotsDirectory, Stdout: a.stdout, Stderr: a.stderr,
	})
}

// readFiles takes "-" for standard input.
func (a *app) readFiles(paths []string) (files []*resultfile.File, err error) {
	files = make([]*resultfile.File, len(paths))
	for index, path := range paths {
		if files[index], err = resultfile.ReadArgument(path, a.stdin); err != nil {
			return nil, err
		}
	}
	return files, nil
}
