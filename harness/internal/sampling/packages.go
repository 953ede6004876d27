package sampling

import (
	"context"
	"errors"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/subject"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
	"github.com/fjbench/fjbench/harness/internal/sweep"
)

// Packages are go test benchmarks, with the pools to measure them on.
type Packages struct {
	*sweep.PackageSet
	Cells []model.Cell // without topology and worker count
	Pools []Pool
}

// OpenPackages builds the test binaries, and makes them the sampler's subjects.
// Any selected benchmark that fails is an error. The caller must Close the result.
func (s *Sampler) OpenPackages(ctx context.Context, request sweep.PackageRequest, matrix plan.BenchmarkRequest) (*Packages, error) {
	axes, err := plan.NewBenchmarkAxes(matrix, s.Options.Machine)
	if err != nil {
		return nil, err
	}
	request.Timeout, request.Log = s.Options.Timeout, s.Options.Log
	if len(request.Patterns) == 0 {
		request.Patterns = []string{"."}
	}
	buildContext, cancel := s.LimitToBudget(ctx)
	defer cancel()
	set, err := sweep.OpenPackages(buildContext, request)
	if err != nil {
		return nil, err
	}
	_, baselineError := axes.GroupCells(set.Benchmarks)
	if err := errors.Join(append(slices.Clone(set.Failures), baselineError)...); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	packages := &Packages{PackageSet: set, Pools: ListPools(axes.ListTargets())}
	for _, info := range set.Benchmarks {
		packages.Cells = append(packages.Cells, gotest.NewCell(info, "", 0))
	}
	s.GetSubject = func(cell model.Cell) subject.Subject { return set.GetSubject(cell) }
	s.Header.Machine = s.Options.Machine.GetInfo(axes.Topologies)
	return packages, nil
}
