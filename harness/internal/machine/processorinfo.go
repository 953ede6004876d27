package machine

import (
	"encoding/binary"
	"slices"
)

// parseProcessorInfo groups cpus by the SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX
// records that 64-bit Windows gives. CPU n is bit n%64 of processor group n/64.
// With nil cpus it takes every CPU. It has no build constraint so that it can be
// tested anywhere.
func parseProcessorInfo(records []byte, cpus []int) layout {
	const (
		relationCore, relationNode, relationCache, relationPackage = 0, 1, 2, 3

		headerSize   = 8  // Relationship and Size
		classOffset  = 9  // PROCESSOR_RELATIONSHIP.EfficiencyClass; higher is faster
		levelOffset  = 8  // CACHE_RELATIONSHIP.Level
		masksOffset  = 32 // the GROUP_AFFINITY array of a core, node or package
		cacheMasks   = 40 // that of a cache
		affinitySize = 16
	)
	byteOrder := binary.LittleEndian
	listMembers := func(affinities []byte) (set []int) {
		for ; len(affinities) >= affinitySize; affinities = affinities[affinitySize:] {
			set = append(set, listMaskCPUs(byteOrder.Uint64(affinities), int(byteOrder.Uint16(affinities[8:])))...)
		}
		return set
	}
	var l layout
	classes := map[int]byte{}
	for len(records) >= headerSize {
		size := int(byteOrder.Uint32(records[4:]))
		if size < masksOffset+affinitySize || size > len(records) {
			break
		}
		switch record := records[:size]; byteOrder.Uint32(record) {
		case relationCore:
			core := listMembers(record[masksOffset:])
			l.cores, l.cpus = append(l.cores, core), append(l.cpus, core...)
			for _, cpu := range core {
				classes[cpu] = record[classOffset]
			}
		case relationNode:
			l.nodes = append(l.nodes, listMembers(record[masksOffset:]))
		case relationPackage:
			l.sockets = append(l.sockets, listMembers(record[masksOffset:]))
		case relationCache:
			if record[levelOffset] == 3 {
				l.l3Groups = append(l.l3Groups, listMembers(record[cacheMasks:]))
			}
		}
		records = records[size:]
	}
	slices.Sort(l.cpus)
	if cpus != nil {
		l.cpus = intersectSets(l.cpus, cpus)
	}
	l.restrictToCPUs(l.cpus)
	var highestClass byte
	for _, cpu := range l.cpus {
		highestClass = max(highestClass, classes[cpu])
	}
	l.setEfficiencyCPUs(filterCPUs(l.cpus, func(i int) bool { return classes[l.cpus[i]] < highestClass }))
	return l
}

// listMaskCPUs returns the CPUs in the mask of a processor group.
func listMaskCPUs(mask uint64, group int) []int {
	return filterCPUs(makeCPURange(64*group, 64*group+63), func(bit int) bool { return mask>>bit&1 == 1 })
}
