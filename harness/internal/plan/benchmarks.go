package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// A BenchmarkRequest holds the flags that shape the matrix of go test benchmarks.
type BenchmarkRequest struct {
	Topologies, Workers []string
	Baseline            string // a part of a sub-benchmark's name, such as "impl=serial"; may be empty
}

// A BenchmarkAxes is a checked BenchmarkRequest.
type BenchmarkAxes struct {
	// Topologies holds every CPU set that a cell may name.
	Topologies []machine.Topology

	baseline string
	targets  []model.Cell // each CPU set and worker count to measure
}

// NewBenchmarkAxes checks r against m, before anything is built.
func NewBenchmarkAxes(r BenchmarkRequest, m *machine.Machine) (*BenchmarkAxes, error) {
	topologies, err := m.Select(getFirstNonEmpty(r.Topologies, []string{All}))
	if err != nil {
		return nil, fmt.Errorf("--topologies %w", err)
	}
	workerCounts, err := ParseWorkers(r.Workers)
	if err != nil {
		return nil, err
	}
	axes := &BenchmarkAxes{Topologies: topologies, baseline: r.Baseline}
	for _, topology := range topologies {
		for _, workerCount := range getFirstNonEmpty(workerCounts, sweepWorkers.listCounts(m, topology)) {
			axes.targets = append(axes.targets, model.Cell{Topology: topology.Name, WorkerCount: workerCount})
		}
	}
	return axes, nil
}

// ListTargets returns a cell, with only Topology and WorkerCount set, for each CPU set and worker count.
func (a *BenchmarkAxes) ListTargets() []model.Cell { return a.targets }

// GroupCells returns the cells of benchmarks, each once, in groups. The first
// cell of a group is the reference of the others: the sibling that the baseline
// names, or else the same benchmark on one CPU.
func (a *BenchmarkAxes) GroupCells(benchmarks []model.BenchmarkInfo) ([][]model.Cell, error) {
	if cellCount := len(benchmarks) * len(a.targets); cellCount > MaxCells {
		return nil, fmt.Errorf("the matrix has %d cells, and the limit is %d; select benchmarks with --bench, or shorten --workers", cellCount, MaxCells)
	}
	var cells []model.Cell
	for _, info := range benchmarks {
		cells = append(cells, model.Cell{Package: info.Package, Benchmark: info.Name, Parameters: info.Parameters})
	}
	var groups [][]model.Cell
	hasSibling := false
	for _, function := range model.GroupBy(cells, getFunctionKey) {
		getReference := func(cell model.Cell) model.Cell {
			if sibling, found := model.FindBaselineSibling(cell, function, a.baseline); found {
				return sibling
			}
			return cell
		}
		for _, family := range model.GroupBy(function, getReference) {
			reference, found := model.FindBaselineSibling(family[0], function, a.baseline)
			if !found {
				groups = append(groups, a.listOneCPUGroup(family[0]))
				continue
			}
			hasSibling = true
			family = slices.Insert(slices.DeleteFunc(family, func(c model.Cell) bool { return c == reference }), 0, reference)
			for _, target := range a.targets {
				groups = append(groups, assignTarget(target, family...))
			}
		}
	}
	if a.baseline != "" && !hasSibling && len(cells) > 0 {
		return nil, fmt.Errorf("--baseline %s: no selected sub-benchmark has this part between slashes in its name; the first benchmark is %s", a.baseline, cells[0].GetName())
	}
	return groups, nil
}

// listOneCPUGroup limits the reference by GOMAXPROCS, as go test -cpu 1 does. A
// smaller CPU set would change the work of a benchmark that reads runtime.NumCPU.
func (a *BenchmarkAxes) listOneCPUGroup(cell model.Cell) []model.Cell {
	oneCPU := model.Cell{Topology: a.Topologies[0].Name, WorkerCount: 1}
	group := assignTarget(oneCPU, cell)
	for _, target := range a.targets {
		if target != oneCPU {
			group = append(group, assignTarget(target, cell)...)
		}
	}
	return group
}

// assignTarget returns copies of cells with the topology and worker count of target.
func assignTarget(target model.Cell, cells ...model.Cell) []model.Cell {
	cells = slices.Clone(cells)
	for index := range cells {
		cells[index].Topology, cells[index].WorkerCount = target.Topology, target.WorkerCount
	}
	return cells
}

// SplitBenchmarkGroups returns the groups that GroupCells made, from their concatenation.
func SplitBenchmarkGroups(cells []model.Cell, baseline string) (groups [][]model.Cell) {
	for _, function := range model.GroupBy(cells, getFunctionKey) {
		groups = append(groups, model.GroupBy(function, func(cell model.Cell) model.Cell {
			if sibling, found := model.FindBaselineSibling(cell, function, baseline); found {
				return sibling
			}
			return assignTarget(model.Cell{}, cell)[0]
		})...)
	}
	return groups
}

func getFunctionKey(cell model.Cell) [2]string { return [2]string{cell.Package, cell.Benchmark} }

// SelectRecordedCells returns a recorded matrix of go test benchmarks, without the
// cells that are not among benchmarks or that r excludes. References stay.
func SelectRecordedCells(recorded model.RunHeader, r BenchmarkRequest, benchmarks []model.BenchmarkInfo, m *machine.Machine) (Plan, error) {
	workerCounts, err := ParseWorkers(r.Workers)
	if err != nil {
		return Plan{}, err
	}
	isListed := map[model.Cell]bool{}
	for _, info := range benchmarks {
		isListed[model.Cell{Package: info.Package, Benchmark: info.Name, Parameters: info.Parameters}] = true
	}
	isExcluded := func(cell model.Cell) bool {
		return !isListed[assignTarget(model.Cell{}, cell)[0]] || !matchesFilter(workerCounts, cell.WorkerCount) || !matchesFilter(r.Topologies, cell.Topology)
	}
	selection := matrixBuilder{}
	for _, group := range SplitBenchmarkGroups(recorded.Matrix, recorded.Baseline) {
		candidates := slices.DeleteFunc(slices.Clone(group[1:]), isExcluded)
		if len(candidates) > 0 || !isExcluded(group[0]) {
			selection.cells = slices.Concat(selection.cells, group[:1], candidates)
		}
	}
	for _, cell := range selection.cells {
		topologies, err := m.Select([]string{cell.Topology})
		if err != nil {
			return Plan{}, fmt.Errorf("it uses topology %w; pick among its cells with --topologies", err)
		}
		topologies[0].Name = cell.Topology // it may be an alias on m
		selection.addTopology(topologies[0])
	}
	if len(selection.cells) == 0 {
		return Plan{}, errors.New("none of its cells is a benchmark of these packages that the flags select")
	}
	return Plan{Cells: selection.cells, Topologies: selection.topologies}, nil
}
