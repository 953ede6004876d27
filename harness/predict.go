package harness

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/predict"
	"github.com/fjbench/fjbench/harness/internal/table"
)

func (a *app) predictCommand() *cobra.Command {
	var f adviceFlags
	cmd := &cobra.Command{
		Use:   "predict WORKLOAD",
		Short: "Record work and span, and bound the speedup on more CPUs",
		Long: `Record a workload's work and span in serial runs, and bound its speedup on pools of any size.

The bounds are predictions. They are withheld if this machine's measurements refute them.`,
		RunE: func(cmd *cobra.Command, arguments []string) error {
			return a.runPrediction(cmd.Context(), &f, arguments)
		},
	}
	f.register(cmd, "strategies", "topologies", "cold")
	cmd.Flags().Lookup("workers").Usage = "pool sizes to predict for (default 2,4,8,…,256)"
	return cmd
}

func (a *app) runPrediction(ctx context.Context, f *adviceFlags, arguments []string) error {
	workerCounts, err := plan.ParseWorkers(f.Workers)
	if err != nil {
		return err
	}
	f.Workers = nil // the measured pools are this machine's
	sampler, err := a.newSampler(f)
	if err != nil {
		return err
	}
	self, axes, err := a.openWorkload(sampler, f, arguments)
	if err != nil {
		return err
	}
	prediction, err := predict.PredictWorkload(ctx, sampler, self, axes, workerCounts)
	if err != nil {
		return err
	}
	if prediction.HasNoForks {
		fmt.Fprintf(a.stderr, "no prediction: %s never forks through the Worker that it is given, so its span is unknown; the measurements hold\n", axes.Problem.Benchmark)
	}
	if err := table.WritePrediction(a.stdout, prediction, f.format); err != nil {
		return err
	}
	return a.saveAdviceCharts(f, sampler, chart.NewPredictionChart(prediction))
}
