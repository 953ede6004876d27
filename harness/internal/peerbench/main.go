// Peerbench compares forkjoin and par with the JDK, Rayon, oneTBB, vqsort and
// plain Go. It is the program behind `make peers`; see docs/peers.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/chart"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/table"
	"github.com/fjbench/fjbench/workloads/peers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := newCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "peerbench:", err)
		os.Exit(2)
	}
}

type options struct {
	casePrefixes, peerNames                []string
	workerCount, roundCount                int
	isExhaustive                           bool
	seed                                   uint64
	outputPath, resultPath, plotsDirectory string
	format                                 table.Format
}

func newCommand() *cobra.Command {
	o := options{format: table.Text}
	cmd := &cobra.Command{
		Use:   "peerbench",
		Short: "Compare forkjoin and par with other libraries",
		Long: `Compare forkjoin and par with other libraries.

Compilers and libraries are looked for under $PEERS_TOOLCHAINS (default bin/toolchains),
and then on the system. If $PEERS_CRATES is set, cargo takes its crates from that directory.`,
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.resultPath == "" {
				if err := o.runBenchmarks(cmd.Context(), cmd.ErrOrStderr()); err != nil {
					return err
				}
			}
			return o.writeReport(cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.casePrefixes, "cases", nil, "cases to measure, by the start of their names, such as fib,sort-int64 (default all)")
	flags.StringSliceVar(&o.peerNames, "peers", peers.ListDriverNames(), "peers to measure; none leaves only Go")
	flags.IntVar(&o.workerCount, "workers", runtime.GOMAXPROCS(0), "the pool size that is measured beside 1")
	flags.IntVar(&o.roundCount, "rounds", 4, "samples of each implementation, each from a fresh process")
	flags.BoolVar(&o.isExhaustive, "exhaustive", false, "keep measuring implementations that take over twice the fastest peer's time")
	flags.Uint64Var(&o.seed, "seed", 1, "seed of the inputs")
	flags.StringVar(&o.outputPath, "out", "", "the result `file` (default results/peers-MACHINE-TIME.txt)")
	flags.StringVar(&o.resultPath, "from", "", "measure nothing, and report on this result `file`")
	flags.StringVar(&o.plotsDirectory, "plots", "", "`directory` for the charts (default plots/peers-MACHINE-TIME, but none with --out or --from)")
	flags.Var(&o.format, "format", "of the tables")
	for _, name := range []string{"cases", "peers", "workers", "rounds", "exhaustive", "seed", "out"} {
		cmd.MarkFlagsMutuallyExclusive("from", name)
	}

	cmd.AddCommand(&cobra.Command{
		Use: "serve IMPLEMENTATION TASK WORKERS SIZE|FILE", Short: "Be the driver of an implementation that is written in Go", Args: cobra.ExactArgs(4),
		RunE: func(cmd *cobra.Command, args []string) error {
			workerCount, err := strconv.Atoi(args[2])
			if err != nil {
				return err
			}
			return peers.ServeGo(args[0], args[1], workerCount, args[3], cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}

// selectCases returns the cases whose names start with one of the prefixes, or with none all.
func selectCases(prefixes []string) ([]peers.Case, error) {
	all := peers.ListCases()
	isSelected := map[string]bool{}
	for _, prefix := range prefixes {
		var names []string
		found := false
		for _, c := range all {
			names = append(names, c.Name)
			if strings.HasPrefix(strings.ToLower(c.Name), strings.ToLower(strings.TrimSpace(prefix))) {
				isSelected[c.Name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("--cases %s: no case's name starts so; there are: %s", prefix, strings.Join(names, ", "))
		}
	}
	return slices.DeleteFunc(all, func(c peers.Case) bool { return len(prefixes) > 0 && !isSelected[c.Name] }), nil
}

// validateFlags refuses bad flags, and puts the peers' names in their usual form.
func (o *options) validateFlags() error {
	const maxWorkerCount = 4096
	if o.workerCount < 1 || o.workerCount > maxWorkerCount {
		return fmt.Errorf("--workers %d: must be from 1 to %d", o.workerCount, maxWorkerCount)
	}
	if o.roundCount < 1 {
		return fmt.Errorf("--rounds %d: must be at least 1", o.roundCount)
	}
	for i, name := range o.peerNames {
		o.peerNames[i] = strings.ToLower(strings.TrimSpace(name))
		if o.peerNames[i] != "none" && !slices.Contains(peers.ListDriverNames(), o.peerNames[i]) {
			return fmt.Errorf("--peers %s: no such peer; there are: %s, none", name, strings.Join(peers.ListDriverNames(), ", "))
		}
	}
	return nil
}

// runBenchmarks writes a result file, and sets o.resultPath to it.
func (o *options) runBenchmarks(ctx context.Context, log io.Writer) (err error) {
	cases, err := selectCases(o.casePrefixes)
	if err = cmp.Or(err, o.validateFlags()); err != nil {
		return err
	}
	host, err := machine.Describe()
	if err != nil {
		return err
	}
	if o.outputPath == "" {
		name := "peers-" + host.Name + "-" + time.Now().UTC().Format("20060102-150405")
		o.outputPath, o.plotsDirectory = filepath.Join("results", name+".txt"), cmp.Or(o.plotsDirectory, filepath.Join("plots", name))
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(o.outputPath), 0o777), os.MkdirAll(cmp.Or(o.plotsDirectory, "."), 0o777)); err != nil {
		return err
	}
	file, err := os.OpenFile(o.outputPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("--out must name a new file: %w", err)
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	o.resultPath = o.outputPath
	return (&benchmarkRun{options: o, log: log}).measureCases(ctx, host, cases, file)
}

func (o *options) writeReport(out, log io.Writer) error {
	r, err := readResults(o.resultPath)
	if err != nil {
		return err
	}
	if err := writeTables(out, r, o.format); err != nil || o.plotsDirectory == "" {
		return err
	}
	paths, err := chart.Save(o.plotsDirectory, listCharts(r))
	if err == nil {
		fmt.Fprintln(log, "Charts:", strings.Join(paths, ", "))
	}
	return err
}
