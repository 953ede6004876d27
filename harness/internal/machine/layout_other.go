//go:build !linux

package machine

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"
)

// newLayoutFromCounts is for an OS that reports no CPU sets. Its groups have
// the right sizes but arbitrary members, so the machine must not be Pinned.
func newLayoutFromCounts(threadCount, coreCount, socketCount int) layout {
	l := layout{cpus: makeCPURange(0, threadCount-1)}
	partitionCPUs := func(groupCount int) [][]int {
		groups := make([][]int, min(max(groupCount, 1), threadCount))
		for _, cpu := range l.cpus {
			groups[cpu%len(groups)] = append(groups[cpu%len(groups)], cpu)
		}
		return groups
	}
	l.cores, l.sockets = partitionCPUs(coreCount), partitionCPUs(socketCount)
	return l
}

// newLayoutFromCPUID is for an OS that reports no counts. It ignores cpuid's
// core count, which covers one package and can be 0 in a virtual machine.
func newLayoutFromCPUID() layout {
	threadCount := runtime.NumCPU()
	return newLayoutFromCounts(threadCount, threadCount/max(cpuid.CPU.ThreadsPerCore, 1), 1)
}
