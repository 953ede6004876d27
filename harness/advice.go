package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
	"github.com/fjbench/fjbench/harness/internal/sweep"
	"github.com/fjbench/fjbench/harness/internal/table"
)

// adviceFlags are the flags that tune, predict and explain share.
type adviceFlags struct {
	matrixFlags
	format                table.Format
	plotsDirectory        string
	bench, tags, baseline string
	cmd                   *cobra.Command
}

func (f *adviceFlags) register(cmd *cobra.Command, omitted ...string) {
	f.matrixFlags.register(cmd, append(omitted, "study", "workloads")...)
	f.format, f.cmd = table.Text, cmd
	flags := cmd.Flags()
	flags.Var(&f.format, "format", "format of the answer")
	flags.Var(flagValue{"DIR", setName(&f.plotsDirectory)}, "plots", "draw the chart in this directory (default: under plots, unless the format is csv or json)")
	flags.Lookup("sizes").Usage = "one problem size, such as 500k (default: the workload's first)"
	flags.Lookup("inputs").Usage = "one input shape (default: the workload's first)"
}

func (f *adviceFlags) registerPackageFlags() {
	flags := f.cmd.Flags()
	flags.Var(flagValue{"regexp", setName(&f.bench)}, "bench", "select a package's benchmarks, as go test -bench does")
	flags.Var(flagValue{"list", setName(&f.tags)}, "tags", "build tags, as go test -tags takes them")
	flags.Var(flagValue{"KEY=VALUE", setName(&f.baseline)}, "baseline", "the sibling sub-benchmark that speedups are relative to, such as impl=serial")
	flags.Lookup("strategies").Usage = "one of forkjoin (default), eager, sharedqueue, goroutines"
}

// namesPackages reports whether arguments are package patterns, and not a workload's name.
func (a *app) namesPackages(f *adviceFlags, arguments []string) bool {
	if len(arguments) == 1 {
		if _, err := plan.FindWorkload(agent.DescribeWorkloads(a.workloads), arguments[0]); err == nil {
			return false
		}
	}
	return f.bench != "" || slices.ContainsFunc(arguments, func(argument string) bool { return strings.ContainsAny(argument, "./") })
}

// rejectFlags returns an error if one of the named flags was given.
func (f *adviceFlags) rejectFlags(reason string, names ...string) error {
	if index := slices.IndexFunc(names, f.cmd.Flags().Changed); index >= 0 {
		return fmt.Errorf("--%s: %s", names[index], reason)
	}
	return nil
}

// newSampler starts the budget, and checks --plots before anything is measured.
func (a *app) newSampler(f *adviceFlags) (*sampling.Sampler, error) {
	startTime := time.Now()
	m, err := machine.Describe()
	if err != nil {
		return nil, err
	}
	if f.plotsDirectory != "" {
		if err := checkWritable(f.plotsDirectory); err != nil {
			return nil, fmt.Errorf("--plots %s: %w; name a writable directory", f.plotsDirectory, err)
		}
	}
	header := model.RunHeader{CPU: m.CPU, Seed: f.seed, Cold: f.cold, Started: startTime, Machine: m.GetInfo(nil)}
	options := f.getEngineOptions(m, a.stderr)
	options.CellTime = min(f.loopTime, engine.DefaultCellTime) // the engine raises a shorter --loop-time to it
	return &sampling.Sampler{Options: options, Header: header, RoundCount: f.rounds}, nil
}

func checkWritable(directory string) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	probe, err := os.MkdirTemp(directory, ".probe")
	if err != nil {
		return err
	}
	return os.Remove(probe)
}

// openWorkload points sampler at the workload of this program that arguments name.
func (a *app) openWorkload(sampler *sampling.Sampler, f *adviceFlags, arguments []string) (_ *workload.Subject, axes sampling.WorkloadAxes, err error) {
	all := agent.DescribeWorkloads(a.workloads)
	var names []string
	for index, info := range all {
		names, all[index].Sizes = append(names, info.Name), info.Sizes[:1]
	}
	if len(arguments) != 1 {
		return nil, axes, fmt.Errorf("usage: %s; it takes the name of one workload, and got %d; there are: %s", f.cmd.Use, len(arguments), strings.Join(names, ", "))
	}
	if _, err := plan.FindWorkload(all, arguments[0]); err != nil {
		return nil, axes, fmt.Errorf("%w; usage: %s", err, f.cmd.Use)
	}
	if err := f.rejectFlags("it applies to a package, and "+arguments[0]+" is a workload; write a package as ./"+arguments[0], "bench", "tags", "baseline", "parameter"); err != nil {
		return nil, axes, err
	}
	f.Workloads = arguments
	matrix, err := plan.Build(f.Request, all, isBuiltIn(all), sampler.Options.Machine)
	if err != nil {
		return nil, axes, err
	}
	if axes, err = sampling.NewWorkloadAxes(matrix.Cells); err != nil {
		return nil, axes, err
	}
	self, err := f.openSelf()
	sampler.GetSubject = func(model.Cell) subject.Subject { return self }
	sampler.Header.Build, sampler.Header.Machine = agent.DescribeBuild(), sampler.Options.Machine.GetInfo(matrix.Topologies)
	return self, axes, err
}

// openPackages is the counterpart of openWorkload for go test benchmarks. The caller must Close the result.
func (f *adviceFlags) openPackages(ctx context.Context, sampler *sampling.Sampler, patterns []string) (*sampling.Packages, error) {
	if err := f.rejectFlags("it applies to a workload; select go test benchmarks with --bench", "sizes", "inputs", "strategies", "thresholds", "cold", "exec"); err != nil {
		return nil, err
	}
	return sampler.OpenPackages(ctx, sweep.PackageRequest{Patterns: patterns, Bench: f.bench, Tags: f.tags},
		plan.BenchmarkRequest{Topologies: f.Topologies, Workers: f.Workers, Baseline: f.baseline})
}

// getDefaultDirectory ends with the command's name, so that a run that starts
// in the same second has a directory of its own.
func (f *adviceFlags) getDefaultDirectory(parent string, sampler *sampling.Sampler) string {
	return filepath.Join(parent, sampler.Header.Machine.Name+sampler.Header.Started.UTC().Format("-20060102-150405-")+f.cmd.Name())
}

// saveAdviceCharts follows the printed answer, so it fails the command only if --plots was given.
func (a *app) saveAdviceCharts(f *adviceFlags, sampler *sampling.Sampler, charts ...chart.Chart) error {
	if f.plotsDirectory == "" && (f.format == table.CSV || f.format == table.JSON) {
		return nil
	}
	paths, err := chart.Save(cmp.Or(f.plotsDirectory, f.getDefaultDirectory(sweep.PlotsDirectory, sampler)), charts)
	switch {
	case err == nil:
		fmt.Fprintln(a.stderr, "chart:", strings.Join(paths, " "))
	case f.plotsDirectory == "":
		fmt.Fprintf(a.stderr, "no chart: %v; name a directory for it with --plots\n", err)
	default:
		return fmt.Errorf("--plots %s: %w", f.plotsDirectory, err)
	}
	return nil
}
