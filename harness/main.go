// Package harness measures parallel code. A program that hands its workloads
// to [Main] has every subcommand of fjbench.
package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/workloads"
)

// Main runs the command line on the given workloads and exits. It is the whole
// of a main function.
func Main(all ...workloads.Workload) {
	agent.ServeIfChild(all)
	a := &app{workloads: all, stdin: os.Stdin, stdout: os.Stdout, stderr: newLogWriter(os.Stderr)}
	os.Exit(int(a.execute(newSignalContext(), os.Args[1:])))
}

var errInterrupted = errors.New("interrupted")

// newSignalContext returns a context that ends at Ctrl-C or SIGTERM. A command that
// does not return soon after, such as one that waits for input, is cut short.
func newSignalContext() context.Context {
	const exitDelay = 2 * time.Second
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		cancel(errInterrupted)
		time.Sleep(exitDelay)
		os.Exit(int(exitError))
	}()
	return ctx
}

// An exitCode ends a command with a status and no further message.
type exitCode int

const (
	exitOK exitCode = iota
	exitRegression
	exitError
	exitInconclusive
)

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// app is what every subcommand works with.
type app struct {
	workloads      []workloads.Workload
	stdin          io.Reader
	stdout, stderr io.Writer
}

func (a *app) execute(ctx context.Context, args []string) exitCode {
	root := &cobra.Command{
		Use:           "fjbench",
		Short:         "Measure how speedup depends on threshold, pool size and CPU topology",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(a.runCommand())
	root.AddCommand(a.reportCommand())
	root.AddCommand(a.compareCommand())
	root.AddCommand(a.bisectCommand())
	root.AddCommand(a.tuneCommand())
	root.AddCommand(a.predictCommand())
	root.AddCommand(a.explainCommand())
	root.AddCommand(a.topologyCommand())
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})

	err := a.checkWorkloads()
	if err == nil {
		err = root.ExecuteContext(ctx)
	}
	if err == nil {
		return exitOK
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	fmt.Fprintln(a.stderr, "fjbench:", err)
	return exitError
}

func (a *app) checkWorkloads() error {
	for _, w := range a.workloads {
		if w.New == nil {
			return fmt.Errorf("workload %q: its New is nil; give a function that builds an Instance", w.Name)
		}
	}
	return plan.CheckWorkloads(agent.DescribeWorkloads(a.workloads))
}
