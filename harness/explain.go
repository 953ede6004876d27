package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/explain"
	"github.com/fjbench/fjbench/harness/internal/gate"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/table"
)

type explainFlags struct {
	adviceFlags
	base, head, cell, outputDirectory string
}

func (a *app) explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain {WORKLOAD | PACKAGE --bench RE | --base REF PACKAGE --cell NAME}",
		Short: "Say where the missing speedup went, or which functions grew since a revision",
		Long: `Divide the gap between the worker count and the measured speedup among its causes:
serial code, locks, blocking, garbage collection, scheduling, inflation and overhead.

With --cell, show instead which functions take more CPU time in HEAD than in BASE.
The two sides are given as for compare: --base REF and a package, or two binaries.`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			sampler, err := a.newSampler(&f.adviceFlags)
			switch {
			case err != nil:
				return err
			case f.cell != "":
				return a.explainDifference(cmd.Context(), sampler, &f, arguments)
			case f.base != "" || f.head != "":
				return errors.New("--base and --head need --cell NAME; a failed compare prints the whole command")
			}
			return a.explainScaling(cmd.Context(), sampler, &f, arguments)
		},
	}
	f.register(cmd)
	f.registerPackageFlags()
	flags := cmd.Flags()
	flags.Var(flagValue{"ref", setName(&f.base)}, "base", "the git revision to compare with")
	flags.Var(flagValue{"ref", setName(&f.head)}, "head", "the git revision to explain (default: the working tree)")
	flags.Var(flagValue{"name", setName(&f.cell)}, "cell", "the benchmark to compare, with its parameters, such as Sort/size=1000")
	flags.Var(flagValue{"DIR", setName(&f.outputDirectory)}, "out", "where to save the profiles (default: under results; with --base, in the user's cache directory)")
	flags.Lookup("thresholds").Usage = "the fastest of these is explained (default: the workload's)"
	flags.Lookup("workers").Usage = "pool sizes, from 2 (default: up to three, the largest with one worker per CPU)"
	flags.Lookup("topologies").Usage = "one set of CPUs: a name that the topology command lists, or cpus:0+2+4-7"
	return cmd
}

func (a *app) explainScaling(ctx context.Context, sampler *sampling.Sampler, f *explainFlags, arguments []string) error {
	var requests []explain.Request
	if a.namesPackages(&f.adviceFlags, arguments) {
		packages, err := f.openPackages(ctx, sampler, arguments)
		if err != nil {
			return err
		}
		defer packages.Close()
		if requests, err = explain.PlanBenchmarks(sampler, packages, f.baseline, len(f.Workers) > 0); err != nil {
			return err
		}
	} else if _, axes, err := a.openWorkload(sampler, &f.adviceFlags, arguments); err != nil {
		return err
	} else if requests, err = explain.PlanWorkload(ctx, sampler, axes, len(f.Workers) > 0); err != nil {
		return err
	}
	var explanations []analysis.Explanation
	var charts []chart.Chart
	var err error
	for index, request := range requests {
		directory := cmp.Or(f.outputDirectory, f.getDefaultDirectory("results", sampler))
		if len(requests) > 1 {
			directory = filepath.Join(directory, fmt.Sprint(index+1))
		}
		var explanation analysis.Explanation
		if explanation, err = explain.ExplainScaling(ctx, sampler, request, directory); err != nil {
			break
		}
		explanations, charts = append(explanations, explanation), append(charts, chart.NewLossChart(explanation))
	}
	if len(explanations) == 0 {
		return err
	}
	return errors.Join(table.WriteExplanations(a.stdout, explanations, f.format), a.saveAdviceCharts(&f.adviceFlags, sampler, charts...), err)
}

func (a *app) explainDifference(ctx context.Context, sampler *sampling.Sampler, f *explainFlags, arguments []string) error {
	if err := f.rejectFlags("--cell names one benchmark with its parameters, and draws no chart; omit this flag",
		"bench", "baseline", "sizes", "inputs", "strategies", "thresholds", "plots"); err != nil {
		return err
	}
	if f.base == "" && (f.head != "" || f.tags != "") {
		return errors.New("with --cell, --head and --tags need --base REF")
	}
	parent := "results"
	if f.base != "" && f.outputDirectory == "" { // as in compare, the working tree stays as it is
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w; name a directory with --out", err)
		}
		parent = filepath.Join(cache, "fjbench")
	}
	difference, err := explain.CompareProfiles(ctx, sampler, explain.DifferenceRequest{
		Sides: gate.Request{Base: f.base, Head: f.head, Arguments: arguments, Tags: f.tags,
			ProgramOptions: gate.ProgramOptions{Timeout: f.timeout, Seed: f.seed, Cold: f.cold, Launcher: strings.Fields(f.exec)}},
		CellName: f.cell, Topologies: f.Topologies, Workers: f.Workers,
		Directory: cmp.Or(f.outputDirectory, f.getDefaultDirectory(parent, sampler)),
	})
	if err != nil {
		return err
	}
	return table.WriteProfileDifference(a.stdout, difference, f.format)
}
