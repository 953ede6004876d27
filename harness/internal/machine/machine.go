// Package machine describes the CPUs that a study may use, names sets of them,
// and starts processes on those sets.
//
// The CPU's identity comes from cpuid. CPU sets come from the OS, which alone
// knows its numbering and this process's affinity mask.
package machine

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// A Machine is the part of a computer that this process may use. Counts cover
// only CPUs that are online and allowed.
type Machine struct {
	CPU  string `json:"cpu"`          // the brand
	Name string `json:"name"`         // safe in a file name, such as amd-epyc-zen3-2t
	ID   string `json:"id,omitempty"` // opaque; distinguishes machines with one Name; empty for a saved machine

	Model string `json:"model,omitempty"` // the family and model of an x86 CPU

	Sockets  int `json:"sockets"`
	Cores    int `json:"cores"`
	Threads  int `json:"threads"`
	L3Groups int `json:"l3"`    // 0 if unknown
	Nodes    int `json:"nodes"` // 0 if unknown

	// Sizes are 0 if unknown. The caches are those of the topology "one".
	L1D    int64 `json:"l1d_bytes,omitempty"`
	L2     int64 `json:"l2_bytes,omitempty"`
	L3     int64 `json:"l3_bytes,omitempty"`
	Memory int64 `json:"memory_bytes,omitempty"` // at most the cgroup's limit

	Features    []string `json:"features,omitempty"`
	Virtual     bool     `json:"virtual"`
	Pinned      bool     `json:"pinned"`               // whether Start can set a process's affinity
	IsCPUSubset bool     `json:"cpu_subset,omitempty"` // whether a Linux cpuset or affinity mask excludes online CPUs
	Quota       float64  `json:"quota,omitempty"`      // in CPUs; 0 if unlimited
	Scaling     string   `json:"scaling,omitempty"`    // the settings that can vary the frequency

	Topologies []Topology `json:"topologies"` // "all" first, aliases included

	signature   cpuSignature
	root        sysroot // empty on an OS without sys and proc
	quotaCgroup cgroup
}

// Describe describes the host.
func Describe() (*Machine, error) {
	m, l, err := describeHost()
	if err != nil {
		return nil, fmt.Errorf("cannot describe this machine: %w", err)
	}
	cpu := &cpuid.CPU
	m.CPU = cmp.Or(strings.TrimSpace(cpu.BrandName), m.CPU, runtime.GOARCH)
	if cpu.Has(cpuid.SSE2) { // on Arm these describe one core, and cores can differ
		m.signature = cpuSignature{cpu.Family, cpu.Model}
	}
	m.Virtual = m.Virtual || cpu.VM()
	m.L1D = cmp.Or(m.L1D, int64(max(cpu.Cache.L1D, 0)))
	m.L2 = cmp.Or(m.L2, int64(max(cpu.Cache.L2, 0)))
	m.L3 = cmp.Or(m.L3, int64(max(cpu.Cache.L3, 0)))
	for _, feature := range []cpuid.FeatureID{cpuid.AVX2, cpuid.AVX512F, cpuid.ASIMD, cpuid.SVE, cpuid.HYBRID_CPU} {
		if cpu.Has(feature) {
			m.Features = append(m.Features, strings.ToLower(feature.String()))
		}
	}
	m.ID = hashIdentity(cmp.Or(os.Getenv(idVariable), readHostIdentity()))
	m.setDerivedFields(l)
	return m, nil
}

// DescribeSaved describes the Linux machine whose sys and proc were copied to
// directory. Cpus_allowed_list in proc/self/status, if saved, selects its CPUs.
func DescribeSaved(directory string) (*Machine, error) {
	root := sysroot(directory)
	cpus, err := root.readOnlineCPUs()
	if err != nil {
		return nil, fmt.Errorf("%s: %w; name the directory that contains a copy of a Linux machine's sys and proc", directory, err)
	}
	allowedCPUs, _ := parseCPUList(findField(root.readText("proc/self/status"), "Cpus_allowed_list", ":"), ",")
	if usableCPUs := intersectSets(cpus, allowedCPUs); len(usableCPUs) > 0 {
		cpus = usableCPUs
	}
	m, l := root.readMachine(cpus)
	m.CPU, m.Pinned = cmp.Or(m.CPU, "unknown CPU"), true
	m.setDerivedFields(l)
	return m, nil
}

func (m *Machine) setDerivedFields(l layout) {
	m.Sockets, m.Cores, m.Threads = len(l.sockets), len(l.cores), len(l.cpus)
	m.L3Groups, m.Nodes = len(l.l3Groups), len(l.nodes)
	m.Name = formatMachineName(m.CPU, m.signature, m.Threads)
	if m.signature.family > 0 {
		m.Model = fmt.Sprintf("family %d model %d", m.signature.family, m.signature.model)
	}
	m.Topologies = l.listTopologies(m.Pinned)
}
