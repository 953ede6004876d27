package model

import (
	"slices"
	"strings"
)

// FindBaselineSibling returns the reference of cell under --baseline, among
// cells of the same function, topology and worker count. That is the one whose
// name has the part baseline, such as "impl=serial", and whose other parts all
// occur in cell's name, in order; of several, the one with the most parts. A
// cell whose own name has that part is its own reference.
func FindBaselineSibling(cell Cell, cells []Cell, baseline string) (sibling Cell, found bool) {
	parts := strings.Split(string(cell.Parameters), "/")
	if baseline == "" {
		return Cell{}, false
	} else if slices.Contains(parts, baseline) {
		return cell, true
	}
	bestPartCount := 0
	for _, other := range cells {
		if other.Package != cell.Package || other.Benchmark != cell.Benchmark || other.Topology != cell.Topology || other.WorkerCount != cell.WorkerCount {
			continue
		}
		otherParts := strings.Split(string(other.Parameters), "/")
		index, partCount := slices.Index(otherParts, baseline), len(otherParts)
		if index >= 0 && partCount > bestPartCount && isSubsequence(slices.Delete(otherParts, index, index+1), parts) {
			sibling, bestPartCount = other, partCount
		}
	}
	return sibling, bestPartCount > 0
}

func isSubsequence(subsequence, sequence []string) bool {
	for _, item := range sequence {
		if len(subsequence) > 0 && subsequence[0] == item {
			subsequence = subsequence[1:]
		}
	}
	return len(subsequence) == 0
}
