// Package plan turns flags, workloads and topologies into the cells to
// measure. It is pure: it reads no clock, file or machine.
package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	// MinRounds is the fewest samples for which benchstat gives a 95% interval.
	MinRounds = 6
	// MaxRounds is the largest number of rounds.
	MaxRounds = 1000
	// MaxCells is the size of the largest matrix.
	MaxCells = 20_000

	// MinCellTime is the least time for which a process measures a cell,
	// unless --budget requires less.
	MinCellTime = 30 * time.Millisecond
	maxCellTime = 300 * time.Millisecond
)

// A Plan is a matrix, ready to be measured.
type Plan struct {
	Study string // empty for a matrix given by flags alone
	// Cells is in matrix order: by input, topology and worker count. Each
	// baseline immediately precedes the cells that are compared with it.
	Cells []model.Cell
	// Topologies holds those that Cells name.
	Topologies []machine.Topology
	// CellTime is how long one process measures each cell.
	CellTime time.Duration
}

// Build returns the matrix that r specifies. Its lists override the axes of the
// study. If r names neither a study nor workloads, the study is "standard".
// Studies exist only if isBuiltIn is true.
func Build(r Request, all []model.BenchmarkInfo, isBuiltIn bool, m *machine.Machine) (Plan, error) {
	s, err := selectStudy(r, isBuiltIn)
	if err != nil {
		return Plan{}, err
	}
	selectedWorkloads, err := r.selectWorkloads(all, getFirstNonEmpty(s.listWorkloads(), listWorkloadNames(all)))
	if err != nil {
		return Plan{}, err
	}
	c, err := r.parseOverrides(selectedWorkloads, m)
	if err != nil {
		return Plan{}, err
	}
	builder := matrixBuilder{machine: m, seen: map[model.Cell]bool{}, usesShardTopologies: r.IsSharded && m.IsCPUSubset}
	for _, w := range selectedWorkloads {
		for _, b := range s.listBlocks(w.Name) {
			if err := builder.addCrossProduct(w, b, c); err != nil {
				return Plan{}, err
			}
		}
	}
	return builder.buildPlan(s), nil
}

// A matrixBuilder collects distinct cells.
type matrixBuilder struct {
	machine    *machine.Machine
	cells      []model.Cell
	seen       map[model.Cell]bool
	topologies []machine.Topology

	usesShardTopologies bool // restricts a study's topologies to shardTopologies
}

// addCrossProduct adds the cells of b, with each axis that c overrides replaced.
func (x *matrixBuilder) addCrossProduct(w model.BenchmarkInfo, b block, c axisOverrides) error {
	sizes := getFirstNonEmpty(c.sizes[w.Name], b.sizes.selectValues(w.Sizes))
	inputs := getFirstNonEmpty(c.inputs[w.Name], b.listInputs(w))
	thresholds := getFirstNonEmpty(c.thresholds[w.Name], b.thresholds.selectValues(w.Thresholds))
	strategies := getFirstNonEmpty(c.strategies, b.strategies, []string{model.ForkJoin})

	var targets []model.Cell // only Topology and WorkerCount are set
	for _, t := range getFirstNonEmpty(c.topologies, x.listTopologies(b)) {
		for _, workerCount := range getFirstNonEmpty(c.workerCounts, b.workerRule.listCounts(x.machine, t)) {
			targets = append(targets, model.Cell{Topology: t.Name, WorkerCount: workerCount})
			x.addTopology(t)
		}
	}
	for _, size := range sizes {
		for _, input := range inputs {
			for _, target := range targets {
				x.addRow(model.NewWorkloadCell(w.Name, size, input, model.Sequential, 0, target.Topology, target.WorkerCount), strategies, thresholds)
				if len(x.cells) > MaxCells {
					return fmt.Errorf("the matrix has more than %d cells; shorten a list, or split it over several runs", MaxCells)
				}
			}
		}
	}
	return nil
}

// listTopologies returns those of b's topologies that the machine has.
func (x *matrixBuilder) listTopologies(b block) []machine.Topology {
	var topologies []machine.Topology
	for _, name := range getFirstNonEmpty(b.topologies, []string{All}) {
		if x.usesShardTopologies && !slices.Contains(shardTopologies, name) {
			continue
		}
		if selected, err := x.machine.Select([]string{name}); err == nil {
			topologies = append(topologies, selected...)
		}
	}
	return topologies
}

func (x *matrixBuilder) addRow(baseline model.Cell, strategies []string, thresholds []int) {
	x.addCell(baseline)
	for _, strategy := range strategies {
		if strategy == model.Sequential {
			continue
		}
		for _, threshold := range thresholds {
			cell := baseline
			cell.Parameters = cell.Parameters.Set(model.StrategyKey, strategy).SetInt(model.ThresholdKey, threshold)
			x.addCell(cell)
		}
	}
}

func (x *matrixBuilder) addCell(cell model.Cell) {
	if !x.seen[cell] {
		x.seen[cell] = true
		x.cells = append(x.cells, cell)
	}
}

func (x *matrixBuilder) addTopology(t machine.Topology) {
	if !slices.ContainsFunc(x.topologies, func(used machine.Topology) bool { return used.Name == t.Name }) {
		x.topologies = append(x.topologies, t)
	}
}

func (x *matrixBuilder) buildPlan(s study) Plan {
	p := Plan{Study: s.name, Topologies: x.topologies}
	getInputKey := func(c model.Cell) model.Cell {
		return assignTarget(model.Cell{}, c.GetSequentialCell())[0]
	}
	for _, inputCells := range model.GroupBy(x.cells, getInputKey) {
		for _, topology := range model.GroupBy(inputCells, func(c model.Cell) string { return c.Topology }) {
			slices.SortStableFunc(topology, func(a, b model.Cell) int { return cmp.Compare(a.WorkerCount, b.WorkerCount) })
			p.Cells = append(p.Cells, topology...)
		}
	}
	p.CellTime = min(max(s.duration/time.Duration(MinRounds*len(p.Cells)), MinCellTime), maxCellTime)
	return p
}
