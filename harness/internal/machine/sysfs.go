package machine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

const cpuDirectory = "sys/devices/system/cpu"

func getCPUPath(cpu int, name string) string {
	return fmt.Sprintf("%s/cpu%d/%s", cpuDirectory, cpu, name)
}

func (root sysroot) readOnlineCPUs() ([]int, error) {
	const name = cpuDirectory + "/online"
	text := root.readText(name)
	if text == "" {
		return nil, fmt.Errorf("%s is missing or empty", name)
	}
	cpus, err := parseCPUList(text, ",")
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return cpus, nil
}

// readMachine describes the part of a machine that consists of cpus.
func (root sysroot) readMachine(cpus []int) (*Machine, layout) {
	l := root.readLayout(cpus)
	primaryCPU := l.getPrimaryCPU()
	// procfs parses only the cpuinfo of the architecture that it was compiled for.
	cpuinfo := root.readText("proc/cpuinfo")
	onlineCPUs, _ := root.readOnlineCPUs()
	m := &Machine{
		CPU:         cmp.Or(root.readArmBrand(cpuinfo, primaryCPU), findField(cpuinfo, "model name", ":")),
		L1D:         root.readCacheSize(primaryCPU, 1),
		L2:          root.readCacheSize(primaryCPU, 2),
		L3:          root.readCacheSize(primaryCPU, 3),
		Virtual:     slices.Contains(strings.Fields(findField(cpuinfo, "flags", ":")), "hypervisor"),
		IsCPUSubset: len(cpus) < len(onlineCPUs),
		Scaling:     root.describeFrequencyScaling(primaryCPU),
		signature:   cpuSignature{int(parseInteger(findField(cpuinfo, "cpu family", ":"))), int(parseInteger(findField(cpuinfo, "model", ":")))},
		root:        root,
	}
	if total := readProc(root, procfs.FS.Meminfo).MemTotalBytes; total != nil {
		m.Memory = int64(*total)
	}
	if limit := root.readMemoryLimit(); limit > 0 && (limit < m.Memory || m.Memory == 0) {
		m.Memory = limit
	}
	m.Quota, m.quotaCgroup = root.readCPUQuota()
	return m, l
}

func (root sysroot) readLayout(cpus []int) layout {
	var l layout
	for _, cpu := range cpus {
		// Sibling sets identify cores and sockets, because core_id is not unique.
		directory := getCPUPath(cpu, "topology")
		core := root.readCPUSet(directory, "core_cpus", "thread_siblings")
		if core == nil {
			core = []int{cpu}
		}
		socket := root.readCPUSet(directory, "package_cpus", "core_siblings")
		if socket == nil {
			socket = cpus
		}
		l.cores, l.sockets = append(l.cores, core), append(l.sockets, socket)
		if cache := root.findCacheDirectory(cpu, 3); cache != "" {
			l.l3Groups = append(l.l3Groups, root.readListOrMask(cache, "shared_cpu_list", "shared_cpu_map"))
		}
	}
	for _, directory := range root.listMatches("sys/devices/system/node/node[0-9]*") {
		l.nodes = append(l.nodes, root.readListOrMask(directory, "cpulist", "cpumap"))
	}
	l.restrictToCPUs(cpus)
	l.setEfficiencyCPUs(root.readEfficiencyCPUs(cpus))
	return l
}

// findCacheDirectory returns the directory of cpu's data or unified cache at
// level, or "". The number in the directory's name does not imply the level.
func (root sysroot) findCacheDirectory(cpu int, level int64) string {
	for _, directory := range root.listMatches(getCPUPath(cpu, "cache/index*")) {
		if root.readInteger(directory+"/level") == level && root.readText(directory+"/type") != "Instruction" {
			return directory
		}
	}
	return ""
}

func (root sysroot) readCacheSize(cpu int, level int64) int64 {
	directory := root.findCacheDirectory(cpu, level)
	if directory == "" {
		return 0
	}
	return parseInteger(strings.TrimSuffix(root.readText(directory+"/size"), "K")) << 10
}

// describeFrequencyScaling names the settings that can vary cpu's frequency.
func (root sysroot) describeFrequencyScaling(cpu int) string {
	var causes []string
	// powersave counts, because under intel_pstate and amd-pstate it follows the load.
	governor := root.readText(getCPUPath(cpu, "cpufreq/scaling_governor"))
	if governor != "" && governor != "performance" && governor != "userspace" {
		causes = append(causes, "governor "+governor)
	}
	if root.readText(cpuDirectory+"/cpufreq/boost") == "1" || root.readText(getCPUPath(cpu, "cpufreq/boost")) == "1" ||
		root.readText(cpuDirectory+"/intel_pstate/no_turbo") == "0" {
		causes = append(causes, "boost")
	}
	return strings.Join(causes, " and ")
}
