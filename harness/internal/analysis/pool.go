package analysis

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/fjbench/fjbench/harness/internal/model"
	"github.com/fjbench/fjbench/harness/internal/resultfile"
)

// A fileRun is a run and the name of the file that holds it.
type fileRun struct {
	*resultfile.Run
	fileName string
}

func (r fileRun) countSamples() (count int) {
	for _, batch := range r.Batches {
		count += len(batch.Samples)
	}
	return count
}

const duplicateProblem = "%s: repeats results of %s, which are counted once"

// listDistinctRuns returns the longest copy of each run that has samples, and
// names what is missing. Counting a sample twice would narrow its interval
// with no new evidence.
func (r *Report) listDistinctRuns(files []*resultfile.File) []fileRun {
	var runs []fileRun
	for _, file := range files {
		if len(file.Runs) == 0 && len(file.Benchmarks) == 0 {
			r.addProblem("%s: no result was found; the file is empty, or has only log lines", file.Name)
		}
		for _, run := range file.Runs {
			next := fileRun{run, file.Name}
			if len(run.Batches) == 0 {
				r.addProblem("%s: %s", file.Name, run.DescribeEmptyRun())
			} else if index := slices.IndexFunc(runs, next.isCopyOf); index < 0 {
				runs = append(runs, next)
			} else {
				if next.Complete || next.countSamples() > runs[index].countSamples() {
					runs[index], next = next, runs[index]
				}
				r.addProblem(duplicateProblem, next.fileName, runs[index].fileName)
			}
		}
	}
	for _, run := range runs {
		for _, failed := range run.FailedCells {
			r.addProblem("%s: %v failed: %.300s", run.fileName, failed.Cell, failed.Reason)
		}
	}
	return runs
}

func (r fileRun) isCopyOf(other fileRun) bool {
	return r.Started.Equal(other.Started) && r.Shard == other.Shard && r.Machine.ID == other.Machine.ID &&
		describeDifference(r, other) == "" && reflect.DeepEqual(r.Batches[0].Samples[0], other.Batches[0].Samples[0])
}

// poolRuns groups the runs whose samples may be pooled: those of one build on
// one machine, and the shards of one study on machines of one type.
func poolRuns(runs []fileRun) [][]fileRun {
	// Machines come first, so that two of them which each ran every shard stay separate.
	return mergeGroups(mergeGroups(slices.Collect(slices.Chunk(runs, 1)), isSameMachine), func(a, b fileRun) bool {
		return a.Shard.Index != b.Shard.Index && isSameStudy(a, b) && describeDifference(a, b) == ""
	})
}

// mergeGroups appends each group to the first one that is compatible with it in every pair of runs.
func mergeGroups(groups [][]fileRun, isCompatible func(a, b fileRun) bool) (merged [][]fileRun) {
	for _, group := range groups {
		index := slices.IndexFunc(merged, func(earlier []fileRun) bool {
			return !slices.ContainsFunc(earlier, func(a fileRun) bool {
				return slices.ContainsFunc(group, func(b fileRun) bool { return !isCompatible(a, b) })
			})
		})
		if index < 0 {
			merged = append(merged, group)
		} else {
			merged[index] = append(merged[index], group...)
		}
	}
	return merged
}

func isSameMachine(a, b fileRun) bool {
	return a.Machine.ID == b.Machine.ID && a.Machine.ID != "" && describeDifference(a, b) == "" &&
		!slices.ContainsFunc(a.Machine.Topologies, func(topology model.Topology) bool {
			cpus := findCPUs(&b.Machine, topology.Name)
			return cpus != nil && !slices.Equal(cpus, topology.CPUs)
		})
}

// isSameStudy accepts two matrices that differ because of their CPU sets, as
// those of two pods under the static CPU manager of Kubernetes do.
func isSameStudy(a, b fileRun) bool {
	collectNames := func(run fileRun) map[string]bool {
		names := make(map[string]bool)
		for _, cell := range run.Matrix {
			names[cell.Package+"."+cell.GetName()] = true
		}
		return names
	}
	if a.Shard.Count != b.Shard.Count || slices.Equal(a.Matrix, b.Matrix) {
		return a.Shard.Count == b.Shard.Count
	}
	return a.Study == b.Study && !reflect.DeepEqual(a.Machine.Topologies, b.Machine.Topologies) && maps.Equal(collectNames(a), collectNames(b))
}

// describeDifference names the first difference in build, input or type of
// machine that forbids pooling two runs, or returns "".
func describeDifference(a, b fileRun) string {
	listConditions := func(run fileRun) [][2]string {
		m := run.Machine
		return [][2]string{
			{"label", run.Label},
			{"CPU", fmt.Sprintf("%s %s (%s)", run.GOARCH, run.CPU, m.DescribeCPU())},
			{"CPU set", fmt.Sprintf("%d threads of %d cores in %d sockets", m.Threads, m.Cores, m.Sockets)},
			{"machine name", m.Name},
			{"CPU quota", fmt.Sprint(m.Quota)},
			{"system", fmt.Sprintf("%s virtual=%t pinned=%t scaling=%s", run.GOOS, m.Virtual, m.Pinned, m.Scaling)},
			{"build", fmt.Sprintf("%+v", run.Build)},
			{"flags", fmt.Sprintf("--seed=%d --cold=%t --baseline=%s", run.Seed, run.Cold, run.Baseline)},
		}
	}
	others := listConditions(b)
	for index, condition := range listConditions(a) {
		if condition != others[index] {
			return fmt.Sprintf("%s: %q here, and %q there", condition[0], condition[1], others[index][1])
		}
	}
	return ""
}

func findCPUs(machine *model.MachineInfo, topologyName string) []int {
	for _, topology := range machine.Topologies {
		if topology.Name == topologyName {
			return topology.CPUs
		}
	}
	return nil
}

// assignLabels names each machine, and adds only the details that make the names unique.
func assignLabels(machines []*Machine) {
	for _, m := range machines {
		h := &m.Header
		if m.Label = cmp.Or(h.Label, h.Machine.Name, h.CPU, h.GOARCH, "unknown machine"); h.Cold {
			m.Label += " cold"
		}
	}
	abbreviate := func(prefix, id string) string {
		if id == "" {
			return ""
		}
		return fmt.Sprintf("%s%.7s", prefix, id)
	}
	getLabel := func(m *Machine) string { return m.Label }
	for _, getDetail := range []func(*Machine) string{
		func(m *Machine) string { return abbreviate("", m.Header.Machine.ID) },
		func(m *Machine) string { return m.Header.Machine.Model },
		func(m *Machine) string { return m.source },
		func(m *Machine) string { return m.Header.GOOS },
		func(m *Machine) string { return abbreviate("commit ", m.Header.Build.Commit) },
		func(m *Machine) string { return m.Header.Build.GoVersion },
		func(m *Machine) string { return abbreviate("build ", m.Header.Build.Binary) },
		func(m *Machine) string { return "seed " + strconv.FormatUint(m.Header.Seed, 10) },
		func(m *Machine) string { return m.Files[0] },
	} {
		for _, group := range model.GroupBy(machines, getLabel) {
			isDistinguishing := len(model.GroupBy(group, getDetail)) > 1
			for _, m := range group {
				if isDistinguishing && getDetail(m) != "" {
					m.Label += " (" + getDetail(m) + ")"
				}
			}
		}
	}
	for _, group := range model.GroupBy(machines, getLabel) {
		for index, m := range group[1:] {
			m.Label += fmt.Sprintf(" (%d)", index+2)
		}
	}
}
