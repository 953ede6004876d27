package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/subject/driver"
	"github.com/fjbench/fjbench/workloads/peers"
)

const (
	// loopTime is the length of a sample. It is shorter than the engine's default,
	// because a run has about 200 variants.
	loopTime = 100 * time.Millisecond
	// A variant that takes more than maxPeerRatio times the fastest peer's time
	// cannot change a verdict, and is measured in the first round only.
	maxPeerRatio      = 2
	implementationKey = "by"
)

// A benchmarkRun measures cases one after the other.
type benchmarkRun struct {
	*options
	log       io.Writer
	drivers   map[string]peers.Driver // those that were built; Go's is under ""
	inputPath string
}

func (r *benchmarkRun) measureCases(ctx context.Context, host *machine.Machine, cases []peers.Case, file io.Writer) error {
	versions, err := r.buildDrivers(ctx)
	if err != nil {
		return err
	}
	inputDirectory, err := os.MkdirTemp("", "peerbench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(inputDirectory)
	r.inputPath = filepath.Join(inputDirectory, "input")

	if err := writeHeader(file, host, r.seed, versions); err != nil {
		return err
	}
	for index, c := range cases {
		fmt.Fprintf(r.log, "Measuring %s (%d of %d)\n", c.Name, index+1, len(cases))
		samples, err := r.measureCase(ctx, host, c)
		if err != nil {
			return fmt.Errorf("%w; the cases before %s are in %s", err, c.Name, r.outputPath)
		}
		if err := writeSamples(file, c, samples); err != nil {
			return err
		}
	}
	fmt.Fprintln(r.log, "Results:", r.outputPath)
	_, err = fmt.Fprintln(file, completeMark)
	return err
}

// buildDrivers returns the version of each selected peer, or missingVersion.
func (r *benchmarkRun) buildDrivers(ctx context.Context) (map[string]string, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	r.drivers = map[string]peers.Driver{"": {Command: []string{executable, "serve"}}}
	builder := peers.Builder{
		Directory:  filepath.Join("bin", "peer-drivers"),
		Toolchains: cmp.Or(os.Getenv("PEERS_TOOLCHAINS"), filepath.Join("bin", "toolchains")),
		Crates:     os.Getenv("PEERS_CRATES"),
	}
	versions := map[string]string{}
	for _, name := range peers.ListDriverNames() {
		if !slices.Contains(r.peerNames, name) {
			continue
		}
		fmt.Fprintf(r.log, "Building the %s driver\n", name)
		built, err := builder.Build(ctx, name)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			fmt.Fprintf(r.log, "%s is missing; docs/peers.md says how to install it. %v\n", name, err)
			versions[name] = missingVersion
			continue
		}
		r.drivers[name], versions[name] = built, built.Version
	}
	return versions, nil
}

// measureCase returns the samples of all variants of c, by round.
func (r *benchmarkRun) measureCase(ctx context.Context, host *machine.Machine, c peers.Case) ([]model.Sample, error) {
	variants, err := r.listVariants(c)
	if err != nil {
		return nil, err
	}
	measurer := engine.New(engine.Options{Machine: host, Seed: r.seed, CellTime: loopTime, LoopTime: loopTime, PlainLoopsOnly: true})
	collector := &sampleCollector{}
	for _, collector.lastRound = range []int{1, r.roundCount} {
		group := engine.Group{Reference: variants[0], Candidates: variants[1:]}
		if !r.isExhaustive {
			group.Candidates = slices.DeleteFunc(group.Candidates, func(v engine.Variant) bool { return !canChangeVerdict(c, v.Cell, collector.samples) })
		}
		if err := measurer.RunExperiment(ctx, []engine.Group{group}, collector, collector); err != nil {
			return nil, err
		}
	}
	return collector.samples, nil
}

// listVariants writes the input file of c. The first variant is fjbench on the most workers.
func (r *benchmarkRun) listVariants(c peers.Case) (variants []engine.Variant, err error) {
	input, data := strconv.Itoa(c.Size), c.GenerateInput(r.seed)
	if data != nil {
		input = r.inputPath
		if err := os.WriteFile(input, data, 0o600); err != nil {
			return nil, err
		}
	}
	commonAnswer := &expectedAnswer{}
	for _, implementation := range peers.ListImplementations() {
		program, isBuilt := r.drivers[implementation.Driver]
		if !isBuilt || !implementation.Supports(c) {
			continue
		}
		command, expected := program.Command, commonAnswer
		if implementation.Driver == "" {
			command = append(slices.Clip(command), implementation.Name)
		}
		if implementation.Role == peers.Bandwidth {
			expected = &expectedAnswer{peers.ComputeReadAnswer(data), "a plain loop"}
		}
		subject := &driver.Subject{
			Command: command, Environment: program.Env, Task: c.Task + implementation.TaskSuffix, Input: input,
			CheckAnswer: func(answer uint64) error { return expected.checkAnswer(answer, implementation.Name) },
		}
		subject.WarmUpTime, subject.MinLoopTime = implementation.GetRunTimes(c)
		for _, workerCount := range implementation.ListWorkerCounts(c, r.workerCount) {
			variants = append(variants, engine.Variant{Subject: subject, Cell: newCell(c.Name, implementation.Name, workerCount)})
		}
	}
	return variants, nil
}

func newCell(caseName, implementationName string, workerCount int) model.Cell {
	return model.Cell{Benchmark: caseName, Parameters: model.Parameters("").Set(implementationKey, implementationName), Topology: "all", WorkerCount: workerCount}
}

// An expectedAnswer is the first answer to a case, which all later ones must equal.
type expectedAnswer struct {
	value  uint64
	source string // empty before the first answer
}

func (e *expectedAnswer) checkAnswer(answer uint64, source string) error {
	if e.source == "" {
		e.value, e.source = answer, source
	}
	if answer != e.value {
		return fmt.Errorf("%s gave the answer %d, but %s gave %d", source, answer, e.source, e.value)
	}
	return nil
}

// canChangeVerdict returns false if cell is far slower in samples than a peer,
// and is itself plain Go or a peer with at least as many workers.
func canChangeVerdict(c peers.Case, cell model.Cell, samples []model.Sample) bool {
	getRole := func(cell model.Cell) peers.Role {
		implementation, _ := findImplementation(cell.Parameters.Get(implementationKey))
		return implementation.Role
	}
	index, role := slices.IndexFunc(samples, func(sample model.Sample) bool { return sample.Cell == cell }), getRole(cell)
	if index < 0 || role != peers.Peer && role != peers.PlainGo {
		return true
	}
	// The summary also compares a count with plain Go, unless that takes seconds.
	seconds := samples[index].Seconds
	return role == peers.PlainGo && c.Group == peers.Counts && seconds < 1 || !slices.ContainsFunc(samples, func(other model.Sample) bool {
		return getRole(other.Cell) == peers.Peer && (role == peers.PlainGo || other.WorkerCount <= cell.WorkerCount) && maxPeerRatio*other.Seconds < seconds
	})
}

// A sampleCollector is the stop rule and the sink of one group.
type sampleCollector struct {
	samples                   []model.Sample
	completedRound, lastRound int
}

func (c *sampleCollector) ListPendingRounds(int) (rounds []int) {
	for round := c.completedRound + 1; round <= c.lastRound; round++ {
		rounds = append(rounds, round)
	}
	return rounds
}

func (c *sampleCollector) AddBatch(_ int, batch model.Batch) error {
	c.samples, c.completedRound = append(c.samples, batch.Samples...), batch.Round
	return nil
}

func (c *sampleCollector) AddFailure(_ int, err error) error { return err }
