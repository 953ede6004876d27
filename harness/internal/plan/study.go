package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/model"
)

// All is the topology of every CPU that the run may use.
const All = "all"

// A study is a named matrix: the union of its blocks.
type study struct {
	name string
	// duration is divided among the cells of [MinRounds] rounds. A cell whose
	// iteration is longer than its share extends it.
	duration time.Duration
	blocks   []block
}

// A block is a cross product. An omitted axis takes the workload's
// default sizes, thresholds and first input, forkjoin, and a sweep of [All].
type block struct {
	workload          string
	sizes, thresholds valueSelector
	usesAllInputs     bool
	strategies        []string
	topologies        []string // those that the machine lacks are omitted
	workerRule        workerRule
}

// A valueSelector selects an axis's values, given the workload's defaults for it.
type valueSelector func(defaults []int) []int

func selectFixed(values ...int) valueSelector { return func([]int) []int { return values } }

// selectMainSize selects the first of a workload's sizes.
func selectMainSize(defaults []int) []int { return defaults[:1] }

func (selector valueSelector) selectValues(defaults []int) []int {
	if selector == nil {
		return defaults
	}
	return selector(defaults)
}

// A workerRule determines the worker counts on a topology.
type workerRule int

const (
	sweepWorkers         workerRule = iota // 1, 2, 4, … on All, and one worker per CPU elsewhere
	oversubscribeWorkers                   // several workers per CPU
)

// listCounts returns the worker counts on t. None exceeds m.Quota: a
// short measurement would show a speedup that a longer run is throttled out of.
func (rule workerRule) listCounts(m *machine.Machine, t machine.Topology) []int {
	maxCount := len(t.CPUs)
	if m.Quota > 0 {
		maxCount = max(1, min(maxCount, int(m.Quota)))
	}
	var counts []int
	switch {
	case rule == oversubscribeWorkers && maxCount == len(t.CPUs):
		return []int{maxCount, min(2*maxCount, MaxWorkers), min(4*maxCount, MaxWorkers), min(16*maxCount, MaxWorkers)}
	case rule == sweepWorkers && t.Name == All:
		for n := 1; n < maxCount; n *= 2 {
			counts = append(counts, n)
		}
	}
	return append(counts, maxCount)
}

func (b block) listInputs(w model.BenchmarkInfo) []string {
	inputs := getFirstNonEmpty(w.Inputs, []string{""})
	if b.usesAllInputs {
		return inputs
	}
	return inputs[:1]
}

func (s study) listWorkloads() []string {
	var names []string
	for _, b := range s.blocks {
		names = append(names, b.workload)
	}
	return names
}

// listBlocks returns the blocks of a workload; for one that s lacks, its defaults.
func (s study) listBlocks(workload string) []block {
	blocks := slices.DeleteFunc(slices.Clone(s.blocks), func(b block) bool { return b.workload != workload })
	return getFirstNonEmpty(blocks, []block{{workload: workload}})
}

// StudyNames lists the named studies.
func StudyNames() []string {
	names := make([]string, len(studies))
	for i, s := range studies {
		names[i] = s.name
	}
	return names
}

func selectStudy(r Request, isBuiltIn bool) (study, error) {
	name := r.Study
	switch {
	case name != "" && !isBuiltIn:
		return study{}, fmt.Errorf("--study %s: named studies need the built-in workloads, and this program has its own; omit the flag to measure them", name)
	case name == "" && (!isBuiltIn || len(r.Workloads) > 0):
		return unnamedStudy, nil
	case name == "":
		name = "standard"
	}
	i := findIndexIgnoringCase(StudyNames(), name)
	if i < 0 {
		return study{}, fmt.Errorf("--study %s: no study has this name; there are: %s", name, strings.Join(StudyNames(), ", "))
	}
	return studies[i], nil
}
