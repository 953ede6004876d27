package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/agent"
	"github.com/fjbench/fjbench/harness/internal/engine"
	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// designRun returns the run that the flags ask for, with the batches that it has already.
func (s *sweep) designRun() (*resultfile.Run, error) {
	if !s.Resume {
		header, err := s.newHeader()
		return &resultfile.Run{RunHeader: header}, err
	}
	run, err := resultfile.ReadRun(s.output.file)
	if err == nil {
		err = s.checkResumable(run)
	}
	if err == nil {
		err = s.checkSameDesign(run.RunHeader)
	}
	if err != nil {
		return nil, fmt.Errorf("--resume %s: %w", s.output.file, err)
	}
	return run, nil
}

func (s *sweep) newHeader() (model.RunHeader, error) {
	defaults, matrix, err := s.planMatrix(s.Shard)
	if err != nil {
		return model.RunHeader{}, err
	}
	header := model.RunHeader{
		GOOS: runtime.GOOS, GOARCH: runtime.GOARCH, CPU: s.PlannedMachine.CPU,
		Study:   cmp.Or(matrix.Study, defaults.Study),
		Seed:    defaults.Seed,
		Rounds:  defaults.Rounds,
		Matrix:  matrix.Cells,
		Started: time.Now().UTC().Truncate(time.Second),

		Cold:     defaults.Cold,
		CellTime: cmp.Or(defaults.CellTime, matrix.CellTime),
		LoopTime: cmp.Or(defaults.LoopTime, engine.DefaultLoopTime),
		Machine:  s.PlannedMachine.GetInfo(matrix.Topologies),
	}
	s.source.DescribeRun(&header)
	s.applyFlags(&header)
	return header, nil
}

// planMatrix also returns the settings that hold unless a flag is given.
func (s *sweep) planMatrix(shard model.Shard) (model.RunHeader, plan.Plan, error) {
	if s.Like == "" {
		request := s.Matrix
		request.IsSharded = shard.Count > 1
		matrix, err := s.source.PlanMatrix(request, nil, s.PlannedMachine)
		return model.RunHeader{Seed: 1, Rounds: plan.MinRounds}, matrix, err
	}
	recorded, err := resultfile.ReadRun(s.Like)
	if err != nil {
		return model.RunHeader{}, plan.Plan{}, fmt.Errorf("--like: %w", err)
	}
	matrix, err := s.source.PlanMatrix(s.Matrix, &recorded.RunHeader, s.PlannedMachine)
	if err != nil {
		return model.RunHeader{}, matrix, fmt.Errorf("--like %s: %w", s.Like, err)
	}
	matrix.Study = strings.ToLower(s.Matrix.Study)
	recorded.Rounds = min(max(recorded.Rounds, 1), plan.MaxRounds)
	return recorded.RunHeader, matrix, nil
}

func (s *sweep) applyFlags(header *model.RunHeader) {
	header.Rounds = cmp.Or(s.RoundCount, header.Rounds)
	header.CellTime = cmp.Or(s.Engine.CellTime, header.CellTime)
	header.LoopTime = cmp.Or(s.Engine.LoopTime, header.LoopTime)
	header.Shard = cmp.Or(s.Shard, header.Shard)
	header.Label = cmp.Or(s.Label, header.Label)
	header.Seed = *cmp.Or(s.Seed, &header.Seed)
	header.Cold = *cmp.Or(s.Cold, &header.Cold)
}

// checkResumable says why this program cannot finish a run on this machine.
func (s *sweep) checkResumable(run *resultfile.Run) error {
	const remedy = "; to measure its matrix again, use --like"
	var current model.RunHeader
	s.source.DescribeRun(&current)
	switch here := s.PlannedMachine.GetInfo(nil); {
	case agent.IsFault(run.Failure):
		return fmt.Errorf("the run failed, and more samples cannot correct that: %s", run.Failure)
	case len(run.Matrix) > 0 && run.Matrix[0].Package != "" && run.Build.Binary != current.Build.Binary:
		return errors.New("it was begun with other test binaries; repeat its PACKAGE arguments and --tags, on the same source code" + remedy)
	case run.Build.Binary != current.Build.Binary:
		return errors.New("it was begun by another binary" + remedy)
	case run.Build != current.Build:
		return fmt.Errorf("it was begun with GOGC=%q and GOMEMLIMIT=%q; set the same", run.Build.GOGC, run.Build.GOMEMLIMIT)
	case run.Machine.ID != here.ID || run.Machine.Name != here.Name || !run.Machine.HasSameCPU(here):
		return errors.New("it was begun on another machine, or with other CPUs" + remedy)
	case run.Machine.Quota != here.Quota:
		return fmt.Errorf("the CPU quota is %g in the file and %g on this host (0 is unlimited)%s", run.Machine.Quota, here.Quota, remedy)
	}
	matrix, err := s.source.PlanMatrix(plan.Request{}, &run.RunHeader, s.PlannedMachine)
	if err == nil && !reflect.DeepEqual(run.Machine.Topologies, s.PlannedMachine.GetInfo(matrix.Topologies).Topologies) {
		return errors.New("it was begun on other CPUs of this machine" + remedy)
	}
	return err
}

// checkSameDesign lets flags be omitted from a resumed run, but not changed.
func (s *sweep) checkSameDesign(recorded model.RunHeader) error {
	requested := recorded
	if s.Like != "" || !reflect.ValueOf(s.Matrix).IsZero() {
		_, matrix, err := s.planMatrix(recorded.Shard)
		if err != nil {
			return err
		}
		requested.Matrix = matrix.Cells
	}
	s.applyFlags(&requested)
	for _, setting := range []struct {
		name   string
		isSame bool
	}{
		{"matrix", slices.Equal(requested.Matrix, recorded.Matrix)},
		{"--seed", requested.Seed == recorded.Seed},
		{"number of --rounds", requested.Rounds == recorded.Rounds},
		{"--shard", requested.Shard == recorded.Shard},
		{"setting of --cold", requested.Cold == recorded.Cold},
		{"--cell-time", requested.CellTime == recorded.CellTime},
		{"--loop-time", requested.LoopTime == recorded.LoopTime},
		{"--label", requested.Label == recorded.Label},
	} {
		if !setting.isSame {
			return fmt.Errorf("it was begun with another %s; leave such flags out, and the file's own are used", setting.name)
		}
	}
	return nil
}
