package machine

import (
	"fmt"
	"slices"
	"strconv"
)

// minSpeedRatio is the smallest speed ratio between two core types. Cores of
// one type differ by a few percent through binning.
const minSpeedRatio = 1.15

// readEfficiencyCPUs returns the CPUs of the slowest core type, from the most
// reliable source available. With one core type it returns none or all.
func (root sysroot) readEfficiencyCPUs(cpus []int) []int {
	if root.readText("sys/devices/cpu_core/cpus") != "" {
		atom, _ := parseCPUList(root.readText("sys/devices/cpu_atom/cpus"), ",")
		lowPower, _ := parseCPUList(root.readText("sys/devices/cpu_lowpower/cpus"), ",")
		return slices.Sorted(slices.Values(append(atom, lowPower...)))
	}
	capacity := root.readPerCPUValues(cpus, "cpu_capacity")
	if designs := root.readCoreDesigns(cpus); designs != nil {
		// The design identifies the core types, but does not rank them.
		if capacity == nil {
			capacity = root.readPerCPUValues(cpus, "cpufreq/cpuinfo_max_freq")
		}
		if capacity == nil || slices.Min(capacity) == slices.Max(capacity) {
			return nil
		}
		slowest := designs[slices.Index(capacity, slices.Min(capacity))]
		return filterCPUs(cpus, func(i int) bool { return designs[i] == slowest })
	}
	if slow := findCPUsBelowGap(cpus, capacity); slow != nil {
		return slow
	}
	// Favored cores have a higher maximum frequency, but the same base frequency.
	return findCPUsBelowGap(cpus, root.readPerCPUValues(cpus, "cpufreq/base_frequency"))
}

// readPerCPUValues returns a positive number for each CPU, or nil if one has none.
func (root sysroot) readPerCPUValues(cpus []int, name string) []int64 {
	values := make([]int64, len(cpus))
	for i, cpu := range cpus {
		if values[i] = root.readInteger(getCPUPath(cpu, name)); values[i] <= 0 {
			return nil
		}
	}
	return values
}

// findCPUsBelowGap returns the CPUs below the highest step of minSpeedRatio or more in speeds.
func findCPUsBelowGap(cpus []int, speeds []int64) []int {
	sorted := slices.Sorted(slices.Values(speeds))
	for top := len(sorted) - 1; top > 0; top-- {
		if float64(sorted[top]) >= minSpeedRatio*float64(sorted[top-1]) {
			return filterCPUs(cpus, func(i int) bool { return speeds[i] < sorted[top] })
		}
	}
	return nil
}

// An armDesign is the model of an Arm core, without its revision.
type armDesign struct{ implementer, part uint64 }

// readCoreDesigns reads each CPU's MIDR register, or returns nil if one has none.
func (root sysroot) readCoreDesigns(cpus []int) []armDesign {
	designs := make([]armDesign, len(cpus))
	for i, cpu := range cpus {
		midr, err := strconv.ParseUint(root.readText(getCPUPath(cpu, "regs/identification/midr_el1")), 0, 64)
		if err != nil {
			return nil
		}
		designs[i] = armDesign{implementer: midr >> 24 & 0xff, part: midr >> 4 & 0xfff}
	}
	return designs
}

var armDesignNames = map[armDesign]string{
	{0x41, 0xd03}: "Arm Cortex-A53", {0x41, 0xd08}: "Arm Cortex-A72", {0x41, 0xd0b}: "Arm Cortex-A76",
	{0x41, 0xd85}: "Arm Cortex-X925", {0x41, 0xd87}: "Arm Cortex-A725",
	{0x41, 0xd0c}: "Arm Neoverse N1", {0x41, 0xd49}: "Arm Neoverse N2", {0x41, 0xd8e}: "Arm Neoverse N3",
	{0x41, 0xd40}: "Arm Neoverse V1", {0x41, 0xd4f}: "Arm Neoverse V2", {0x41, 0xd84}: "Arm Neoverse V3",
}

// readArmBrand names a CPU by its design, because Arm cores have no brand string. It
// returns "" for other architectures.
func (root sysroot) readArmBrand(cpuinfo string, cpu int) string {
	var d armDesign
	if designs := root.readCoreDesigns([]int{cpu}); designs != nil {
		d = designs[0]
	} else {
		d.implementer, _ = strconv.ParseUint(findField(cpuinfo, "CPU implementer", ":"), 0, 64)
		d.part, _ = strconv.ParseUint(findField(cpuinfo, "CPU part", ":"), 0, 64)
	}
	if name, isKnown := armDesignNames[d]; isKnown || d.implementer == 0 {
		return name
	}
	return fmt.Sprintf("Arm %#x %#x", d.implementer, d.part)
}
