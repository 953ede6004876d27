package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/sweep"
)

type runFlags struct {
	matrixFlags
	cellTime                  time.Duration // 0 if not given
	dryRun, resume            bool
	like, out, sysroot, label string
	shard                     model.Shard
	shardFromZero             bool
	packages                  sweep.PackageRequest
	baseline                  string

	isGiven func(flag string) bool
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run [PACKAGE...]",
		Short: "Measure how go test benchmarks or workloads scale, with tables and charts",
		Long: `Measure how go test benchmarks or workloads scale, with tables and charts.

With packages, such as ./..., their benchmarks are measured over --workers and
--topologies, against the same benchmark on one CPU or against --baseline.

Without packages, a study of this program's workloads is measured.
The matrix flags replace the study's own axes. With --workloads and no --study,
those workloads are measured at their defaults. Lists are comma-separated.`,
		RunE: func(cmd *cobra.Command, patterns []string) error {
			f.packages.Patterns = patterns
			request, err := a.newSweepRequest(&f)
			switch {
			case err != nil:
				return err
			case len(patterns) > 0:
				return a.runPackages(cmd.Context(), &f, request)
			}
			return a.runWorkloads(cmd.Context(), &f, request)
		},
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Var(flagValue{"time", setDuration(&f.cellTime)}, "cell-time", "how long each process measures each cell (default: by the study)")
	flags.Var(flagValue{"file", setName(&f.like)}, "like", "repeat the matrix and seed of a result file; other flags pick among its cells")
	flags.Var(flagValue{"file", setName(&f.out)}, "out", "write only the result file, here; - is standard output")
	flags.Var(flagValue{"I/N", f.setShard}, "shard", "measure only part I of N, from 1")
	flags.Var(flagValue{"dir", setName(&f.sysroot)}, "sysroot", "with --dry-run, plan for the saved machine in this directory")
	flags.Var(flagValue{"name", setName(&f.label)}, "label", "name this machine in the tables and charts")
	flags.Var(flagValue{"regexp", setName(&f.packages.Bench)}, "bench", "select benchmarks, as go test -bench does")
	flags.Var(flagValue{"list", setName(&f.packages.Tags)}, "tags", "build tags, as go test -tags takes them")
	flags.Var(flagValue{"KEY=VALUE", setName(&f.baseline)}, "baseline", "compare each sub-benchmark with its sibling of this name, such as impl=serial")
	flags.BoolVar(&f.shardFromZero, "shard-from-zero", false, "count the I of --shard from 0, as a Kubernetes Indexed Job does")
	flags.BoolVar(&f.dryRun, "dry-run", false, "list the cells and estimate the time; write nothing")
	flags.BoolVar(&f.resume, "resume", false, "finish the run in --out, or else the latest unfinished one under results")
	f.isGiven = flags.Changed
	return cmd
}

func (f *runFlags) setShard(text string) error {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	if indexErr != nil || countErr != nil || i < 0 || i > n || n < 1 {
		return errors.New("write I/N with I from 1 to N, such as 1/4")
	}
	f.shard = model.Shard{Index: i, Count: n}
	return nil
}

// checkFlags checks the flags that depend on each other, and counts the shard from 1.
func (f *runFlags) checkFlags() error {
	typed := f.shard
	if f.shardFromZero && typed.Count > 0 {
		f.shard.Index++
	}
	for _, flag := range []string{"study", "workloads", "sizes", "inputs", "strategies", "thresholds", "cold", "exec"} {
		if f.isGiven(flag) && len(f.packages.Patterns) > 0 {
			return fmt.Errorf("run %s: --%s is for workloads, which take no PACKAGE argument; write lists without spaces, or select benchmarks with --bench", f.packages.Patterns[0], flag)
		}
	}
	for _, flag := range []string{"bench", "tags", "baseline"} {
		if f.isGiven(flag) && len(f.packages.Patterns) == 0 {
			return fmt.Errorf("--%s is for go test benchmarks; name their packages, as in run ./... --%[1]s", flag)
		}
	}
	switch {
	case typed.Count > 0 && (f.shard.Index < 1 || f.shard.Index > typed.Count):
		return fmt.Errorf("--shard %d/%d: I runs from 1 to N, or with --shard-from-zero from 0 to N-1", typed.Index, typed.Count)
	case f.sysroot != "" && !f.dryRun:
		return errors.New("--sysroot: a saved machine can be planned for, but not measured; add --dry-run")
	case f.resume && f.out == sweep.StandardOutput:
		return errors.New("--resume: standard output cannot be read back; name the result file with --out")
	}
	return nil
}

// runPackages measures the benchmarks that work, and then names those that failed.
func (a *app) runPackages(ctx context.Context, f *runFlags, request sweep.Request) error {
	if name := strings.ToLower(f.packages.Patterns[0]); slices.Contains(plan.StudyNames(), name) {
		return fmt.Errorf("run %s: this is the name of a study, not of a package; use --study %[1]s", name)
	}
	// Builds can take minutes, so the flags are checked first.
	if _, err := plan.NewBenchmarkAxes(plan.BenchmarkRequest{Topologies: f.Topologies, Workers: f.Workers}, request.PlannedMachine); err != nil {
		return err
	}
	f.packages.Timeout, f.packages.Log = f.timeout, a.stderr
	set, err := sweep.OpenPackages(ctx, f.packages)
	if err != nil {
		return err
	}
	defer set.Close()
	err = sweep.Execute(ctx, request, &sweep.BenchmarkSource{PackageSet: set, Baseline: f.baseline, Log: a.stderr})
	return errors.Join(append(set.Failures, err)...)
}

func (a *app) runWorkloads(ctx context.Context, f *runFlags, request sweep.Request) error {
	self, err := f.openSelf()
	if err != nil {
		return err
	}
	all := agent.DescribeWorkloads(a.workloads)
	return sweep.Execute(ctx, request, sweep.WorkloadSource{Subject: self, Workloads: all, IsBuiltIn: isBuiltIn(all)})
}

func (a *app) newSweepRequest(f *runFlags) (sweep.Request, error) {
	began := time.Now()
	if err := f.checkFlags(); err != nil {
		return sweep.Request{}, err
	}
	m, err := machine.Describe()
	if err != nil {
		return sweep.Request{}, err
	}
	request := sweep.Request{
		Matrix: f.Request, Engine: f.getEngineOptions(m, a.stderr), Began: began,
		RoundCount: f.rounds, Shard: f.shard, Label: f.label,
		Like: f.like, Out: f.out, PlannedMachine: m, DryRun: f.dryRun, Resume: f.resume,
		Stdout: a.stdout, Publish: a.publish,
	}
	request.Engine.CellTime = f.cellTime
	if f.isGiven("seed") {
		request.Seed = &f.seed
	}
	if f.isGiven("cold") {
		request.Cold = &f.cold
	}
	if f.sysroot != "" {
		request.PlannedMachine, err = describeMachine(f.sysroot)
	}
	return request, err
}
