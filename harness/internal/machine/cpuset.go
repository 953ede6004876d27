package machine

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxCPUs bounds CPU numbers. It is the largest NR_CPUS of Linux.
const maxCPUs = 8192

// parseCPUList parses numbers and ranges such as 0,2,4-7 into a sorted set.
func parseCPUList(list, separator string) ([]int, error) {
	var cpus []int
	for part := range strings.SplitSeq(list, separator) {
		first, last, isRange := strings.Cut(part, "-")
		if !isRange {
			last = first
		}
		lo, errLo := strconv.Atoi(strings.TrimSpace(first))
		hi, errHi := strconv.Atoi(strings.TrimSpace(last))
		if errLo != nil || errHi != nil || lo < 0 || lo > hi || hi >= maxCPUs {
			return nil, fmt.Errorf("%q is not a CPU number below %d or an ascending range of them", part, maxCPUs)
		}
		cpus = append(cpus, makeCPURange(lo, hi)...)
	}
	slices.Sort(cpus)
	return slices.Compact(cpus), nil
}

// parseCPUMask parses a hexadecimal mask such as 00ff,00000f00. A malformed mask gives nil.
func parseCPUMask(mask string) []int {
	bits, ok := new(big.Int).SetString(strings.ReplaceAll(mask, ",", ""), 16)
	if !ok {
		return nil
	}
	return slices.DeleteFunc(makeCPURange(0, bits.BitLen()-1), func(cpu int) bool { return bits.Bit(cpu) == 0 })
}

// FormatCPUs formats a sorted set in the syntax that follows "cpus:", such as 0+2+4-7.
func FormatCPUs(cpus []int) string {
	var parts []string
	for i := 0; i < len(cpus); i++ {
		first := cpus[i]
		for i+1 < len(cpus) && cpus[i+1] == cpus[i]+1 {
			i++
		}
		part := strconv.Itoa(first)
		if cpus[i] > first {
			part += "-" + strconv.Itoa(cpus[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "+")
}

// makeCPURange returns lo to hi, inclusive.
func makeCPURange(lo, hi int) []int {
	var cpus []int
	for cpu := lo; cpu <= hi; cpu++ {
		cpus = append(cpus, cpu)
	}
	return cpus
}

func containsCPU(set []int, cpu int) bool {
	_, found := slices.BinarySearch(set, cpu)
	return found
}

func intersectSets(a, b []int) []int {
	return slices.DeleteFunc(slices.Clone(a), func(cpu int) bool { return !containsCPU(b, cpu) })
}

func subtractSets(a, b []int) []int {
	return slices.DeleteFunc(slices.Clone(a), func(cpu int) bool { return containsCPU(b, cpu) })
}

// filterCPUs returns the elements of cpus whose index satisfies keep.
func filterCPUs(cpus []int, keep func(index int) bool) []int {
	var kept []int
	for i, cpu := range cpus {
		if keep(i) {
			kept = append(kept, cpu)
		}
	}
	return kept
}
