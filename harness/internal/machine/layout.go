package machine

import "slices"

// A layout groups the usable CPUs. Each group is sorted and non-empty, and each
// list of groups is ordered by first CPU.
type layout struct {
	cpus                            []int
	cores, l3Groups, nodes, sockets [][]int
	performanceCPUs, efficiencyCPUs []int // both empty unless the CPU is hybrid
}

// restrictToCPUs intersects every group with cpus, and establishes the
// invariants of layout.
func (l *layout) restrictToCPUs(cpus []int) {
	l.cpus = cpus
	for _, groups := range []*[][]int{&l.cores, &l.l3Groups, &l.nodes, &l.sockets} {
		var restricted [][]int
		for _, group := range *groups {
			if group = intersectSets(group, cpus); len(group) > 0 {
				restricted = append(restricted, group)
			}
		}
		slices.SortFunc(restricted, slices.Compare)
		*groups = slices.CompactFunc(restricted, slices.Equal)
	}
}

// setEfficiencyCPUs partitions l.cpus, unless one part would be empty.
func (l *layout) setEfficiencyCPUs(cpus []int) {
	if cpus = intersectSets(l.cpus, cpus); len(cpus) > 0 && len(cpus) < len(l.cpus) {
		l.performanceCPUs, l.efficiencyCPUs = subtractSets(l.cpus, cpus), cpus
	}
}

// getPrimaryCPU returns the CPU of the topology "one": the first performance CPU.
func (l layout) getPrimaryCPU() int {
	if len(l.performanceCPUs) > 0 {
		return l.performanceCPUs[0]
	}
	return l.cpus[0]
}

func (l layout) listFirstThreads() []int {
	var cpus []int
	for _, core := range l.cores {
		cpus = append(cpus, core[0])
	}
	return cpus
}

func (l layout) listSiblingThreads() []int {
	if core := l.findLargestGroup(l.cores); len(core) > 1 {
		return core
	}
	return nil
}

// findLargestGroup breaks ties by the primary CPU, and then by order.
func (l layout) findLargestGroup(groups [][]int) []int {
	var largest []int
	for _, group := range groups {
		if len(group) > len(largest) || len(group) == len(largest) && containsCPU(group, l.getPrimaryCPU()) {
			largest = group
		}
	}
	return largest
}
