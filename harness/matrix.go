package harness

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/subject/workload"
	"github.com/fjbench/fjbench/workloads"
)

// matrixFlags are the flags that mean the same in every command that measures.
type matrixFlags struct {
	plan.Request
	rounds   int           // 0 if not given
	budget   time.Duration // 0 if not given
	seed     uint64
	cold     bool
	timeout  time.Duration
	loopTime time.Duration // 0 if not given
	exec     string
}

// register adds the flags to cmd, but for those that are named in without.
func (f *matrixFlags) register(cmd *cobra.Command, without ...string) {
	f.seed, f.timeout = 1, engine.DefaultTimeout
	flags := cmd.Flags()
	add := func(name, kind, usage string, set func(string) error) {
		if !slices.Contains(without, name) {
			flags.Var(flagValue{kind, set}, name, usage)
		}
	}
	add("study", "name", "a named matrix: "+strings.Join(plan.StudyNames(), ", "), setName(&f.Study))
	add("workloads", "list", "the workloads to measure", appendItems(&f.Workloads))
	add("sizes", "list", "problem sizes, such as 500k,2e7; with several workloads, mergesort=20M,fibonacci=35", appendItems(&f.Sizes))
	add("inputs", "list", "input shapes, such as uniform,sorted", appendItems(&f.Inputs))
	add("strategies", "list", "of forkjoin, eager, sharedqueue, goroutines; sequential is always measured", appendItems(&f.Strategies))
	add("thresholds", "list", "sizes at or below which a problem is not split; prefixed like --sizes", appendItems(&f.Thresholds))
	add("topologies", "list", "sets of CPUs: names that the topology command lists, or cpus:0+2+4-7", appendItems(&f.Topologies))
	add("workers", "list", "pool sizes", appendItems(&f.Workers))
	add("rounds", "number", "samples of each cell, each from a fresh process", f.setRounds)
	add("budget", "time", "the most time that the whole command may take, such as 90s or 10m", setDuration(&f.budget))
	add("seed", "number", "decides the inputs and the order of measurements (default 1)", f.setSeed)
	add("timeout", "time", fmt.Sprintf("stop a benchmark whose set-up or measurement takes longer than this (default %v)", f.timeout), setDuration(&f.timeout))
	add("loop-time", "time", fmt.Sprintf("length of the plain loop that each figure must agree with (default %v)", engine.DefaultLoopTime), setDuration(&f.loopTime))
	add("exec", "command", "start the measuring processes through this command, such as qemu-aarch64", setName(&f.exec))
	if !slices.Contains(without, "cold") {
		flags.BoolVar(&f.cold, "cold", false, "park the workers before each run, so that waking them is timed")
	}
}

func (f *matrixFlags) getEngineOptions(m *machine.Machine, log io.Writer) engine.Options {
	return engine.Options{Machine: m, Seed: f.seed, LoopTime: f.loopTime, Timeout: f.timeout, Budget: f.budget, Log: log}
}

func (f *matrixFlags) configureSubject(subject *workload.Subject) {
	subject.Launcher, subject.Seed, subject.Cold = strings.Fields(f.exec), f.seed, f.cold
}

// openSelf returns the running program as a subject.
func (f *matrixFlags) openSelf() (*workload.Subject, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	subject, err := workload.Open(path)
	if err == nil {
		f.configureSubject(subject)
	}
	return subject, err
}

// isBuiltIn reports whether all are exactly the built-in workloads.
func isBuiltIn(all []model.BenchmarkInfo) bool {
	return slices.EqualFunc(all, workloads.All(), func(a model.BenchmarkInfo, b workloads.Workload) bool { return a.Name == b.Name })
}

// A flagValue is a flag that is checked as it is parsed.
type flagValue struct {
	kind string
	set  func(string) error
}

func (v flagValue) Set(text string) error { return v.set(strings.TrimSpace(text)) }
func (v flagValue) Type() string          { return v.kind }
func (v flagValue) String() string        { return "" }

// An empty value is most often an unset shell variable, so it is no default.
var errEmpty = errors.New("it is empty; give a value or leave the flag out")

func setName(name *string) func(string) error {
	return func(text string) error {
		if *name = text; text == "" {
			return errEmpty
		}
		return nil
	}
}

func appendItems(list *[]string) func(string) error {
	return func(text string) error {
		before := len(*list)
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*list = append(*list, item)
			}
		}
		if len(*list) == before {
			return errEmpty
		}
		return nil
	}
}

func setDuration(d *time.Duration) func(string) error {
	return func(text string) (err error) {
		if *d, err = time.ParseDuration(strings.ToLower(text)); err != nil || *d <= 0 {
			return errors.New("give a time above 0 with its unit, such as 90s, 10m or 1h30m")
		}
		return nil
	}
}

func (f *matrixFlags) setRounds(text string) (err error) {
	if f.rounds, err = plan.ParseNumber(text); err != nil || f.rounds > plan.MaxRounds {
		return fmt.Errorf("give a whole number from 1 to %d", plan.MaxRounds)
	}
	return nil
}

func (f *matrixFlags) setSeed(text string) (err error) {
	if f.seed, err = strconv.ParseUint(text, 10, 64); err == nil {
		return nil
	}
	n, err := plan.ParseNumber(text)
	if err != nil {
		return fmt.Errorf("give a whole number from 0 to %d", uint64(math.MaxUint64))
	}
	f.seed = uint64(n)
	return nil
}
