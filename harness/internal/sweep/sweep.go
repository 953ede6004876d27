// Package sweep is the engine's client for the run command. It measures a matrix
// for a fixed number of rounds, and saves each batch as it arrives.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// These parts of a budget are reserved for the report, without and with charts.
const tablesTime, chartsTime = 100 * time.Millisecond, 3 * time.Second

// A Source is the code that a sweep measures.
type Source interface {
	// PlanMatrix returns the matrix that request asks for on m. If recorded is not
	// nil, request picks among its cells.
	PlanMatrix(request plan.Request, recorded *model.RunHeader, m *machine.Machine) (plan.Plan, error)
	// DescribeRun sets the source's fields of a new header, such as Build.
	DescribeRun(*model.RunHeader)
	// ListGroups returns the groups of the header's whole matrix.
	ListGroups(model.RunHeader) []engine.Group
	// HandleFailure returns nil if the run goes on without the group.
	HandleFailure(*resultfile.Writer, *engine.VariantError) error
}

// A Request holds the flags of the run command. A zero value was not given.
type Request struct {
	Matrix plan.Request
	Engine engine.Options // its Seed is ignored
	Began  time.Time      // when the command, and so its budget, began

	RoundCount int
	Seed       *uint64
	Cold       *bool
	Shard      model.Shard
	Label      string

	Like, Out string
	// PlannedMachine is Engine.Machine, or in a dry run possibly a saved one.
	PlannedMachine *machine.Machine
	DryRun, Resume bool

	Stdout io.Writer
	// Publish reports a result file. It skips a directory whose name is empty.
	Publish func(resultFile, tablesDirectory, plotsDirectory string) error
}

// An incompleteError ends a run that has nothing wrong with it, and can be resumed.
type incompleteError struct{ error }

// A sweep is the engine's stop rule and sample sink.
type sweep struct {
	Request
	source Source
	output *output
	run    *resultfile.Run

	groups        []engine.Group
	pendingRounds [][]int // by group index
	batchCount    int
}

// Execute measures, saves and reports a run, or in a dry run describes it.
func Execute(ctx context.Context, request Request, source Source) (err error) {
	s := &sweep{Request: request, source: source}
	if s.output, err = chooseOutput(request.Out, request.Resume); err != nil {
		return err
	}
	if s.run, err = s.designRun(); err != nil {
		return err
	}
	if s.groups, err = plan.SelectShard(source.ListGroups(s.run.RunHeader), s.run.Shard); err != nil {
		return err
	}
	if s.DryRun {
		return s.describeRun(ctx)
	}
	if err := s.output.open(s.run, s.Stdout); err != nil {
		return err
	}
	defer s.output.close()
	if err := s.measure(ctx); err != nil {
		return s.explainEarlyEnd(ctx, err)
	}
	if s.output.file == StandardOutput {
		return nil
	}
	if err := s.Publish(s.output.file, s.output.tablesDirectory, s.output.plotsDirectory); err != nil {
		return fmt.Errorf("%w; the samples are safe in %s", err, s.output.file)
	}
	fmt.Fprintln(s.Engine.Log, s.output.describe())
	return nil
}

// newEngine also finds the rounds that the run lacks.
func (s *sweep) newEngine() *engine.Engine {
	type key struct {
		cell  model.Cell
		round int
	}
	isSaved := map[key]bool{}
	for _, batch := range s.run.Batches {
		for _, sample := range batch.Samples {
			isSaved[key{sample.Cell, batch.Round}] = true
		}
	}
	s.pendingRounds, s.batchCount = make([][]int, len(s.groups)), len(s.run.Batches)
	for index, group := range s.groups {
		for round := 1; round <= s.run.Rounds; round++ {
			if !isSaved[key{group.Reference.Cell, round}] {
				s.pendingRounds[index] = append(s.pendingRounds[index], round)
			}
		}
	}
	options := s.Engine
	options.Seed, options.CellTime, options.LoopTime = s.run.Seed, s.run.CellTime, s.run.LoopTime
	if options.Budget > 0 {
		options.Budget = max(1, options.Budget-s.getReservedTime())
	}
	return engine.New(options)
}

// getReservedTime returns the part of the budget that the engine does not get.
func (s *sweep) getReservedTime() time.Duration {
	if s.Out == "" {
		return time.Since(s.Began) + chartsTime
	}
	return time.Since(s.Began) + tablesTime
}

func (s *sweep) measure(ctx context.Context) error {
	if s.run.Complete {
		return nil
	}
	fmt.Fprintln(s.Engine.Log, s.describeMatrix())
	reservedTime := s.getReservedTime()
	err := s.newEngine().RunExperiment(ctx, s.groups, s, s)
	if budgetError, isOverBudget := errors.AsType[*engine.BudgetError](err); isOverBudget {
		budgetError.Required += reservedTime
		return incompleteError{err}
	}
	if err != nil {
		return err
	}
	for _, rounds := range s.pendingRounds {
		if len(rounds) > 0 {
			return incompleteError{errors.New("--budget ran out; --dry-run without a budget estimates the whole run")}
		}
	}
	return wrapWriteError(s.output.writer.Finish())
}

func (s *sweep) ListPendingRounds(groupIndex int) []int { return s.pendingRounds[groupIndex] }

func (s *sweep) AddBatch(groupIndex int, batch model.Batch) error {
	if err := s.output.writer.Append(batch); err != nil {
		return wrapWriteError(err)
	}
	s.pendingRounds[groupIndex] = s.pendingRounds[groupIndex][1:]
	s.batchCount++
	return nil
}

func (s *sweep) AddFailure(groupIndex int, err error) error {
	s.pendingRounds[groupIndex] = nil
	failure, _ := errors.AsType[*engine.VariantError](err)
	return s.source.HandleFailure(s.output.writer, failure)
}

func wrapWriteError(err error) error {
	if err == nil {
		return nil
	}
	return incompleteError{fmt.Errorf("cannot save the samples: %w", err)}
}

// explainEarlyEnd says why a run stopped, shows what it had measured, and says
// how to continue.
func (s *sweep) explainEarlyEnd(ctx context.Context, cause error) error {
	isFault := agent.IsFault(cause.Error())
	if s.batchCount == 0 && !s.Resume && !isFault {
		return errors.Join(cause, s.output.discard())
	}
	if _, isIncomplete := errors.AsType[incompleteError](cause); !isIncomplete && ctx.Err() == nil {
		cause = errors.Join(cause, s.output.writer.Fail(cause.Error()))
	}
	if s.output.file == StandardOutput || isFault {
		return cause
	}
	if s.batchCount > 0 {
		cause = errors.Join(cause, s.Publish(s.output.file, "", ""))
	}
	remedy := "--resume"
	if s.Out != "" {
		remedy += " and the same --out"
	}
	return errors.Join(cause, fmt.Errorf("the samples so far are in %s; finish with %s", s.output.file, remedy))
}

func (s *sweep) listCells() (cells []model.Cell) {
	for _, group := range s.groups {
		cells = append(cells, group.Reference.Cell)
		for _, candidate := range group.Candidates {
			cells = append(cells, candidate.Cell)
		}
	}
	return cells
}

func (s *sweep) describeMatrix() string {
	return fmt.Sprintf("%s, %s on %s", formatCount(len(s.listCells()), "cell"), formatCount(s.run.Rounds, "round"), s.run.Machine.Name)
}

// describeRun is the output of --dry-run.
func (s *sweep) describeRun(ctx context.Context) error {
	cells, summary := s.listCells(), s.describeMatrix()
	if s.PlannedMachine != s.Engine.Machine {
		moveGroups(s.groups, s.Engine.Machine)
	}
	s.Engine.Budget = 0
	duration, err := s.newEngine().EstimateDuration(ctx, s.groups, s)
	if err != nil {
		return err
	}
	for _, cell := range cells {
		fmt.Fprintln(s.Stdout, cell)
	}
	_, err = fmt.Fprintf(s.Stdout, "\n%s: about %v\nThe estimate comes from a few iterations on this machine. Cells that need plain loops add to it.\n",
		summary, duration.Truncate(time.Second)+time.Second)
	return err
}

// moveGroups replaces the CPU sets of a saved machine with those of m, which can probe them.
func moveGroups(groups []engine.Group, m *machine.Machine) {
	moveCell := func(cell *model.Cell) { cell.Topology, cell.WorkerCount = plan.All, min(cell.WorkerCount, m.Threads) }
	for index := range groups {
		moveCell(&groups[index].Reference.Cell)
		for candidateIndex := range groups[index].Candidates {
			moveCell(&groups[index].Candidates[candidateIndex].Cell)
		}
	}
}

func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
