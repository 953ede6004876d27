package plan

import (
	"slices"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

var (
	// multiCPUTopologies omits "one", which adds little to one worker on All.
	multiCPUTopologies = []string{All, "cores", "smt", "l3", "node", "socket", "performance", "efficiency"}
	allTopologies      = append([]string{All, "one"}, multiCPUTopologies[1:]...)

	table1 = block{
		workload:   "selectmax",
		sizes:      selectFixed(500_000),
		thresholds: selectFixed(500_000, 50_000, 5_000, 500, 50),
		strategies: strategies,
		topologies: allTopologies,
	}
	fibonacci35  = block{workload: "fibonacci", sizes: selectFixed(35), thresholds: selectFixed(35, 30, 25, 20, 15, 10, 5, 1), topologies: multiCPUTopologies}
	mergesort20M = block{workload: "mergesort", sizes: selectFixed(20_000_000), thresholds: selectFixed(1_000_000, 10_000, 100), topologies: multiCPUTopologies}
)

// unnamedStudy is the study of a matrix that only flags and defaults define.
var unnamedStudy = study{duration: 20 * time.Second}

var studies = []study{
	{"quick", 10 * time.Second, []block{
		{workload: "selectmax", sizes: table1.sizes, thresholds: table1.thresholds},
		{workload: "mergesort", sizes: selectFixed(200_000), thresholds: selectFixed(50_000, 5_000, 500)},
		{workload: "fibonacci", sizes: selectFixed(28), thresholds: selectFixed(28, 20, 10, 1)},
	}},
	{"table1", 16 * time.Second, []block{table1}},
	// Each cell costs a plain loop, so the default study omits the least informative.
	{"standard", 24 * time.Second, []block{
		{workload: "selectmax", sizes: table1.sizes, thresholds: table1.thresholds, topologies: allTopologies},
		{workload: "selectmax", sizes: table1.sizes, thresholds: table1.thresholds, strategies: strategies, topologies: multiCPUTopologies},
		fibonacci35,
		{workload: "mergesort", sizes: mergesort20M.sizes, thresholds: selectFixed(1_000_000, 10_000), topologies: multiCPUTopologies},
	}},
	{"full", 200 * time.Second, slices.Concat(thresholdBlocks, strategyBlocks, sizeBlocks, inputBlocks, workerCountBlocks)},
}

// The full study varies one parameter at a time.
var (
	stealingStrategies = []string{model.ForkJoin, model.Eager}

	// Every workload, at its main size, by threshold.
	thresholdBlocks = []block{
		table1,
		{workload: "selectmax-vector", sizes: table1.sizes, thresholds: table1.thresholds},
		fibonacci35,
		mergesort20M,
		{workload: "mergesort-copying", sizes: mergesort20M.sizes},
		{workload: "sort", sizes: mergesort20M.sizes},
		{workload: "nqueens", sizes: selectMainSize, topologies: multiCPUTopologies},
		{workload: "unbalanced", sizes: selectMainSize},
		{workload: "matmul", sizes: selectMainSize, topologies: multiCPUTopologies},
	}
	// The sizes are those at which a goroutine for each fork still ends within
	// a second or so.
	strategyBlocks = []block{
		{workload: "fibonacci", sizes: selectFixed(35), thresholds: fibonacci35.thresholds, strategies: stealingStrategies},
		{workload: "fibonacci", sizes: selectFixed(30), thresholds: selectFixed(25, 20, 15, 10, 5, 1), strategies: strategies},
		{workload: "mergesort", sizes: selectFixed(2_000_000), thresholds: selectFixed(100_000, 10_000, 100), strategies: strategies},
		{workload: "nqueens", sizes: selectMainSize, strategies: stealingStrategies},
		{workload: "unbalanced", sizes: selectMainSize, strategies: strategies},
	}
	sizeBlocks = []block{
		{workload: "selectmax", sizes: selectFixed(5_000, 50_000, 500_000, 5_000_000, 50_000_000), thresholds: selectFixed(5_000, 500)},
		{workload: "selectmax-vector", sizes: selectFixed(50_000, 500_000, 5_000_000, 50_000_000), thresholds: selectFixed(50_000, 5_000)},
		{workload: "fibonacci", sizes: selectFixed(15, 20, 25, 30, 35), thresholds: selectFixed(10)},
		{workload: "mergesort", sizes: selectFixed(2_000, 20_000, 200_000, 2_000_000, 20_000_000), thresholds: selectFixed(10_000, 100)},
		{workload: "matmul", thresholds: selectFixed(32, 8)},
	}
	inputBlocks = []block{
		{workload: "mergesort", sizes: selectFixed(2_000_000), thresholds: selectFixed(10_000), usesAllInputs: true},
		{workload: "sort", sizes: selectFixed(2_000_000), usesAllInputs: true},
		{workload: "blocking", usesAllInputs: true, strategies: strategies},
	}
	workerCountBlocks = []block{
		{workload: "selectmax", sizes: table1.sizes, thresholds: selectFixed(5_000), strategies: stealingStrategies, workerRule: oversubscribeWorkers},
		{workload: "fibonacci", sizes: selectFixed(35), thresholds: selectFixed(20), strategies: stealingStrategies, workerRule: oversubscribeWorkers},
		{workload: "mergesort", sizes: selectFixed(2_000_000), thresholds: selectFixed(10_000), workerRule: oversubscribeWorkers},
		{workload: "unbalanced", sizes: selectMainSize, thresholds: selectFixed(500), workerRule: oversubscribeWorkers},
	}
)
