package gate

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/plan"
	"github.com/fjbench/fjbench/harness/internal/subject/gotest"
)

// checkFlags refuses a flag that no program would obey.
func checkFlags(sources *Sources, matrix plan.Request) error {
	hasHarness := slices.ContainsFunc(sources.Pairs, func(pair Pair) bool { return pair.getAnySide().IsHarness })
	hasTest := slices.ContainsFunc(sources.Pairs, func(pair Pair) bool { return !pair.getAnySide().IsHarness })
	matrix.Topologies, matrix.Workers = nil, nil
	switch request := sources.request; {
	case !hasTest && request.Bench != "":
		return fmt.Errorf("--bench %s selects go test benchmarks, and these programs call harness.Main; use --workloads", request.Bench)
	case !hasHarness && (!reflect.ValueOf(matrix).IsZero() || request.Cold || len(request.Launcher) > 0):
		return fmt.Errorf("--study, --workloads, --sizes, --inputs, --strategies, --thresholds, --cold and --exec apply to a program that calls harness.Main; name its package, or select go test benchmarks with --bench")
	}
	return nil
}

// listCells returns the cells of each side of pair. Neither need be this program.
func (o Options) listCells(ctx context.Context, pair Pair) (cells [2][]model.Cell, err error) {
	if err := pair.OpenLayouts(ctx, 1); err != nil {
		return cells, err
	}
	var benchmarks [2][]model.BenchmarkInfo
	for side, program := range pair.listSides() {
		if program == nil {
			continue
		}
		if benchmarks[side], err = program.ListBenchmarks(ctx); err != nil {
			return cells, fmt.Errorf("%s: %w", sideNames[side], err)
		}
	}
	for side := range cells {
		if pair.getAnySide().IsHarness {
			cells[side], err = o.listWorkloadCells(benchmarks[side], benchmarks[1-side])
		} else {
			cells[side], err = o.listBenchmarkCells(benchmarks[side])
		}
		if err != nil {
			return cells, err
		}
	}
	return cells, nil
}

// listWorkloadCells plans a side as if it also had the other side's workloads, so
// that a flag may name one that it lacks, and then omits those.
func (o Options) listWorkloadCells(own, other []model.BenchmarkInfo) ([]model.Cell, error) {
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(own, func(info model.BenchmarkInfo) bool { return info.Name == name })
	}
	all := slices.Clone(own)
	for _, info := range other {
		if isMissing(info.Name) {
			all = append(all, info)
		}
	}
	request, isBuiltIn := o.Matrix, o.IsBuiltIn(own) || o.IsBuiltIn(other)
	if isBuiltIn && request.Study == "" && request.Workloads == nil {
		request.Study = "quick"
	}
	matrix, err := plan.Build(request, all, isBuiltIn, o.Engine.Machine)
	return slices.DeleteFunc(matrix.Cells, func(cell model.Cell) bool { return isMissing(cell.Benchmark) }), err
}

func (o Options) listBenchmarkCells(benchmarks []model.BenchmarkInfo) (cells []model.Cell, err error) {
	names := o.Matrix.Topologies
	if names == nil {
		names = []string{plan.All}
	}
	topologies, err := o.Engine.Machine.Select(names)
	if err != nil {
		return nil, fmt.Errorf("--topologies %w", err)
	}
	for _, topology := range topologies {
		workerCounts, err := plan.ParseWorkers(o.Matrix.Workers)
		if err != nil {
			return nil, err
		}
		if len(workerCounts) == 0 && topology.Name == plan.All {
			workerCounts = []int{runtime.GOMAXPROCS(0)} // as under go test
		} else if len(workerCounts) == 0 {
			workerCounts = []int{min(runtime.GOMAXPROCS(0), len(topology.CPUs))}
		}
		for _, workerCount := range workerCounts {
			for _, info := range benchmarks {
				cells = append(cells, gotest.NewCell(info, topology.Name, workerCount))
			}
		}
	}
	return cells, nil
}
