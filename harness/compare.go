package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fjbench/fjbench/harness/internal/analysis"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/gate"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/report"
	"github.com/fjbench/fjbench/harness/internal/table"
)

// failureTimeLimit ends a comparison that has found a regression within a minute,
// unless --budget asks for every cell.
const failureTimeLimit = 40 * time.Second

// gateFlags are the flags that compare and bisect share.
type gateFlags struct {
	matrixFlags
	request   gate.Request
	tolerance analysis.Tolerance
	format    table.Format
	cellTime  time.Duration // 0 if not given
	filter    report.Filter // of result files
}

func (f *gateFlags) register(cmd *cobra.Command, omitted ...string) {
	f.matrixFlags.register(cmd, omitted...)
	f.tolerance, f.format = analysis.Tolerance{model.TimeUnit: 0.05}, table.Text
	flags := cmd.Flags()
	flags.Var(flagValue{"regexp", setName(&f.request.Bench)}, "bench", "select benchmarks, as go test -bench does")
	flags.Var(flagValue{"list", setName(&f.request.Tags)}, "tags", "build tags, as go test -tags takes them")
	flags.Var(flagValue{"list", f.setTolerance}, "tolerance", "how much worse a cell may be, in time and by unit, such as 5%,allocs/op=0% (default 5%)")
	flags.Var(flagValue{"time", setDuration(&f.cellTime)}, "cell-time", fmt.Sprintf("how long each process measures its cell (default %v)", engine.DefaultCellTime))
	flags.Var(&f.format, "format", "format of the result")
}

func (f *gateFlags) setTolerance(text string) error {
	for item := range strings.SplitSeq(text, ",") {
		unit, value, hasUnit := strings.Cut(item, "=")
		if unit = strings.TrimSpace(unit); !hasUnit {
			unit, value = model.TimeUnit, item
		} else if unit == "sec/op" {
			unit = model.TimeUnit
		}
		number, hasPercentSign := strings.CutSuffix(strings.TrimSpace(value), "%")
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		switch {
		case err != nil || unit == "" || !(0 <= percent && percent <= 1000):
			return errors.New("give a percentage from 0% to 1000%, such as 2.5% or 5%,allocs/op=0%")
		case !hasPercentSign && percent != 0:
			return fmt.Errorf("%s could be a percentage or a fraction; write %.6g%% or %.6g%%", number, percent, 100*percent)
		}
		f.tolerance[unit] = percent / 100
	}
	return nil
}

// buildGateInputs returns what the flags ask of the packages or binaries in arguments.
func (a *app) buildGateInputs(f *gateFlags, arguments []string) (gate.Request, gate.Options, error) {
	request := f.request
	request.Arguments, request.Timeout = arguments, f.timeout
	request.Seed, request.Cold, request.Launcher = f.seed, f.cold, strings.Fields(f.exec)
	host, err := machine.Describe()
	engineOptions := f.getEngineOptions(host, nil)
	engineOptions.CellTime = f.cellTime
	return request, gate.Options{
		Engine: engineOptions, Matrix: f.Request, IsBuiltIn: isBuiltIn,
		Tolerance: f.tolerance, MaxRoundCount: f.rounds, StartTime: time.Now(), Log: a.stderr,
	}, err
}

func (a *app) compareCommand() *cobra.Command {
	var flags gateFlags
	var outputDirectory string
	cmd := &cobra.Command{
		Use:   "compare {--base REF [--head REF] [PACKAGE...] | BASE HEAD}",
		Short: "Judge whether HEAD is slower than BASE",
		Long: "Judge whether HEAD is slower than BASE. With --base, compare the benchmarks of the packages\n" +
			"(default ./...) at a git revision with those of the working tree. Otherwise BASE and HEAD are two\n" +
			"test or harness binaries, two directories of builds in different code layouts, or two result files.\n" +
			"Exit status: 0 pass, 1 regression, 2 error, 3 inconclusive.",
		RunE: func(cmd *cobra.Command, arguments []string) error {
			comparison, err := a.runComparison(cmd, &flags, arguments, outputDirectory)
			if err == nil {
				err = table.WriteComparison(a.stdout, a.stderr, comparison, flags.format)
			}
			if err != nil {
				return err
			}
			return getExitCode(comparison.GetVerdict())
		},
	}
	flags.register(cmd)
	addFilterFlags(cmd, &flags.filter)
	f := cmd.Flags()
	f.Lookup("rounds").Usage = "the most rounds that a cell gets (default 128; with --budget, no limit)"
	f.Lookup("budget").Usage = "the most time to take (default 2m, plus 20s for each cell)"
	f.Var(flagValue{"ref", setName(&flags.request.Base)}, "base", "the git revision to compare with")
	f.Var(flagValue{"ref", setName(&flags.request.Head)}, "head", "the git revision to judge (default: the working tree)")
	f.Var(flagValue{"directory", setName(&outputDirectory)}, "out", "where to save base.txt and head.txt (default results/compare-TIME; with --base, in the user's cache directory)")
	return cmd
}

func getExitCode(verdict analysis.Verdict) exitCode {
	switch verdict {
	case analysis.Pass:
		return exitOK
	case analysis.Regression:
		return exitRegression
	case analysis.Failed:
		return exitError
	}
	return exitInconclusive
}

func (a *app) runComparison(cmd *cobra.Command, flags *gateFlags, arguments []string, outputDirectory string) (analysis.Comparison, error) {
	if flags.request.Base == "" {
		switch {
		case flags.request.Head != "" || flags.request.Tags != "":
			return analysis.Comparison{}, errors.New("--head and --tags need --base REF")
		case len(arguments) != 2:
			return analysis.Comparison{}, fmt.Errorf("compare takes --base REF, or BASE and HEAD, but got %d arguments; try: compare --base main", len(arguments))
		case !slices.ContainsFunc(arguments, gate.IsProgramPath):
			return a.compareFiles(cmd, flags, arguments)
		}
	}
	if flags.filter.WorkersParameter != "" {
		return analysis.Comparison{}, errors.New("--workers-parameter: it applies only to saved output of go test; omit it")
	}
	request, options, err := a.buildGateInputs(flags, arguments)
	if err != nil {
		return analysis.Comparison{}, err
	}
	if options.FailureTimeLimit = failureTimeLimit; flags.budget > 0 {
		options.FailureTimeLimit = gate.NoTimeLimit
	}
	if options.OutputDirectory = outputDirectory; outputDirectory == "" {
		parent := "results"
		if request.Base != "" { // the working tree must stay as it is
			if parent, err = os.UserCacheDir(); err != nil {
				return analysis.Comparison{}, fmt.Errorf("%w; name a directory with --out", err)
			}
			parent = filepath.Join(parent, "fjbench")
		}
		options.OutputDirectory = filepath.Join(parent, "compare-"+time.Now().Format("20060102-150405.000"))
	}
	sources, err := gate.OpenSources(cmd.Context(), request)
	if err != nil {
		return analysis.Comparison{}, err
	}
	defer sources.Close()
	result, err := gate.Compare(cmd.Context(), sources, options)
	return result.Comparison, err
}

func (a *app) compareFiles(cmd *cobra.Command, flags *gateFlags, paths []string) (comparison analysis.Comparison, err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(strings.Fields("tolerance format bench workloads sizes inputs strategies thresholds topologies workers workers-parameter"), flag.Name) {
			err = fmt.Errorf("--%s: it applies to measuring, not to result files; omit it, or give two binaries", flag.Name)
		}
	})
	if err != nil {
		return comparison, err
	}
	files, err := a.readFiles(paths)
	if err == nil {
		err = flags.filter.ApplyToFiles(files...)
	}
	if err != nil {
		return comparison, err
	}
	return analysis.CompareFiles(files[0], files[1], flags.tolerance)
}
