package sampling

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Pool is a CPU set with a worker count.
type Pool struct {
	Topology    string
	WorkerCount int
}

// AssignCell returns cell with p's topology and worker count.
func (p Pool) AssignCell(cell model.Cell) model.Cell {
	cell.Topology, cell.WorkerCount = p.Topology, p.WorkerCount
	return cell
}

// ListPools returns the distinct pools of cells, in order.
func ListPools(cells []model.Cell) []Pool {
	var pools []Pool
	for _, cell := range cells {
		if pool := (Pool{cell.Topology, cell.WorkerCount}); !slices.Contains(pools, pool) {
			pools = append(pools, pool)
		}
	}
	return pools
}

// ThinPools returns at most maxCount evenly spaced pools, with the first and the last.
// Each pool costs a pilot per variant.
func ThinPools(pools []Pool, maxCount int) []Pool {
	if len(pools) <= maxCount {
		return pools
	}
	thinned := make([]Pool, maxCount)
	for index := range thinned {
		thinned[index] = pools[(index*(len(pools)-1)+maxCount-2)/(maxCount-1)]
	}
	return thinned
}

// WorkloadAxes are the thresholds and pools of one problem under one strategy.
type WorkloadAxes struct {
	Problem    model.Cell // its threshold, topology and worker count are arbitrary
	Thresholds []int      // ascending
	Pools      []Pool
}

// NewWorkloadAxes returns an error that names the flag if matrix has several problems or strategies.
func NewWorkloadAxes(matrix []model.Cell) (WorkloadAxes, error) {
	cells := slices.DeleteFunc(slices.Clone(matrix), func(cell model.Cell) bool { return cell.GetStrategy() == model.Sequential })
	if len(cells) == 0 {
		return WorkloadAxes{}, errors.New("--strategies sequential: the baseline has no threshold; name a strategy that forks, or omit the flag")
	}
	axes := WorkloadAxes{Problem: cells[0], Pools: ListPools(cells)}
	for _, cell := range cells {
		for _, axis := range [][2]string{{"sizes", model.SizeKey}, {"inputs", model.InputKey}, {"strategies", model.StrategyKey}} {
			if flag, key := axis[0], axis[1]; cell.Parameters.Get(key) != axes.Problem.Parameters.Get(key) {
				return axes, fmt.Errorf("--%s: this command takes one value, since the answer differs for each; run it once for each", flag)
			}
		}
		axes.Thresholds = append(axes.Thresholds, cell.GetThreshold())
	}
	slices.Sort(axes.Thresholds)
	axes.Thresholds = slices.Compact(axes.Thresholds)
	return axes, nil
}

// ListGroups returns a group per pool: the sequential cell, then one cell per threshold.
func (a WorkloadAxes) ListGroups() [][]model.Cell {
	var groups [][]model.Cell
	for _, pool := range a.Pools {
		cell := pool.AssignCell(a.Problem)
		group := []model.Cell{cell.GetSequentialCell()}
		for _, threshold := range a.Thresholds {
			cell.Parameters = cell.Parameters.SetInt(model.ThresholdKey, threshold)
			group = append(group, cell)
		}
		groups = append(groups, group)
	}
	return groups
}
