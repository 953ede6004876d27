package harness

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/sampling"
	"github.com/fjbench/fjbench/harness/internal/table"
	"github.com/fjbench/fjbench/harness/internal/tune"
)

type tuneFlags struct {
	adviceFlags
	parameter string
}

func (a *app) tuneCommand() *cobra.Command {
	var f tuneFlags
	cmd := &cobra.Command{
		Use:   "tune {WORKLOAD | PACKAGE --bench RE --parameter KEY}",
		Short: "Recommend a threshold, or a sub-benchmark's parameter",
		Long: `Search a workload's thresholds, or the sub-benchmarks that differ in KEY=, and confirm the best on fresh samples.

It reports the value with the smallest worst loss across pool sizes, those within 5% of the best,
and for a workload the size up to which the sequential code is the better choice.`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			sampler, err := a.newSampler(&f.adviceFlags)
			if err != nil {
				return err
			}
			tunings, err := a.runTuning(cmd.Context(), sampler, &f, arguments)
			if err != nil {
				return err
			}
			if err := table.WriteTunings(a.stdout, tunings, f.format); err != nil {
				return err
			}
			var charts []chart.Chart
			for _, tuning := range tunings {
				charts = append(charts, chart.NewTuningChart(tuning))
			}
			return a.saveAdviceCharts(&f.adviceFlags, sampler, charts...)
		},
	}
	f.register(cmd)
	f.registerPackageFlags()
	flags := cmd.Flags()
	flags.Var(flagValue{"KEY", setName(&f.parameter)}, "parameter", "choose among the sub-benchmarks whose names differ only in KEY=VALUE")
	flags.Lookup("thresholds").Usage = "where the search starts (default: the workload's)"
	flags.Lookup("workers").Usage = "the pool sizes that the value must suit (default: 1, one per CPU, and one between)"
	flags.Lookup("rounds").Usage = "fresh samples of each finalist (default: until the speedups are precise)"
	return cmd
}

func (a *app) runTuning(ctx context.Context, sampler *sampling.Sampler, f *tuneFlags, arguments []string) ([]analysis.Tuning, error) {
	selectPools := func(pools []sampling.Pool) []sampling.Pool {
		if len(f.Workers)+len(f.Topologies) > 0 {
			return pools
		}
		return sampling.ThinPools(pools, 3)
	}
	if !a.namesPackages(&f.adviceFlags, arguments) {
		_, axes, err := a.openWorkload(sampler, &f.adviceFlags, arguments)
		if err != nil {
			return nil, err
		}
		axes.Pools = selectPools(axes.Pools)
		tuning, err := tune.TuneWorkload(ctx, sampler, axes)
		return []analysis.Tuning{tuning}, err
	}
	if f.parameter == "" {
		return nil, errors.New("--parameter is missing; for sub-benchmarks such as BenchmarkSort/cutoff=64, give --parameter cutoff")
	}
	packages, err := f.openPackages(ctx, sampler, arguments)
	if err != nil {
		return nil, err
	}
	defer packages.Close()
	return tune.TuneBenchmarks(ctx, sampler, tune.ParameterRequest{
		Benchmarks: packages.Cells, Parameter: f.parameter, Baseline: f.baseline, Pools: selectPools(packages.Pools),
	})
}
