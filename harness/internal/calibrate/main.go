// Calibrate measures the accuracy and precision of fjbench on this machine. It
// drives the command from outside and prints one Markdown table per experiment.
// It must run inside the module. docs/calibration.md has the method.
package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/klauspost/cpuid/v2"
	"github.com/spf13/cobra"
)

// An experiment prints one table.
type experiment struct {
	name, title string
	trialCount  int // the default of --trials
	run         func(c *calibration, trialCount int) error
}

var experimentsByName = map[string]experiment{}

// registerExperiment is called by the init function of each experiment's file.
func registerExperiment(e experiment) { experimentsByName[e.name] = e }

// A calibration holds the state that all experiments share.
type calibration struct {
	ctx           context.Context
	output, log   io.Writer // tables; progress
	random        *rand.Rand
	tempDirectory string   // deleted on exit
	workloadNames []string // of the experiment steadystate
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := newCommand(os.Stdout, os.Stderr).ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "calibrate:", err)
		os.Exit(2)
	}
}

func newCommand(stdout, stderr io.Writer) *cobra.Command {
	allNames := slices.Sorted(maps.Keys(experimentsByName))
	c := &calibration{output: stdout, log: stderr}
	cmd := &cobra.Command{
		Use: "calibrate", Short: "Measure the accuracy and precision of fjbench on this machine",
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
	}
	flags := cmd.Flags()
	names := flags.StringSlice("experiments", allNames, "the experiments to run, in order")
	trialCount := flags.Uint("trials", 0, "trials of each experiment (default: its own count)")
	seed := flags.Uint64("seed", 1, "seed of the layouts, inputs, pauses and background load")
	flags.StringSliceVar(&c.workloadNames, "workloads", steadyStateWorkloadNames, "the workloads of the experiment steadystate")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var selected []experiment
		for _, name := range *names {
			e, exists := experimentsByName[strings.ToLower(strings.TrimSpace(name))]
			if !exists {
				return fmt.Errorf("--experiments %s: no such experiment; choose from: %s", name, strings.Join(allNames, ", "))
			}
			if *trialCount > 0 {
				e.trialCount = int(*trialCount)
			}
			selected = append(selected, e)
		}
		c.ctx, c.random = cmd.Context(), rand.New(rand.NewPCG(*seed, 0))
		return c.runExperiments(selected)
	}
	return cmd
}

func (c *calibration) runExperiments(experiments []experiment) (err error) {
	if c.tempDirectory, err = os.MkdirTemp("", "fjbench-calibrate"); err != nil {
		return err
	}
	defer os.RemoveAll(c.tempDirectory)
	cpu := &cpuid.CPU
	fmt.Fprintf(c.output, "%s (family %d model %d), %d CPUs, %s/%s, %s\n",
		cpu.BrandName, cpu.Family, cpu.Model, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	for _, e := range experiments {
		fmt.Fprintf(c.output, "\n### %s\n\n`--experiments %s --trials %d`\n\n", e.title, e.name, e.trialCount)
		start := time.Now()
		if err := e.run(c, e.trialCount); err != nil {
			return fmt.Errorf("%s: %w", e.name, err)
		}
		fmt.Fprintf(c.log, "%s took %.0f s\n", e.name, time.Since(start).Seconds())
	}
	return nil
}

// printHeader starts a Markdown table.
func (c *calibration) printHeader(columns ...string) {
	fmt.Fprintf(c.output, "| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

// printRow prints a table row. format separates the cells with " | ".
func (c *calibration) printRow(format string, args ...any) {
	fmt.Fprintf(c.output, "| "+format+" |\n", args...)
}
