package model

import (
	"cmp"
	"fmt"
	"time"
)

// A RunHeader is what is known of a run before its first sample. Fields that JSON
// skips have lines of their own in the file.
type RunHeader struct {
	GOOS   string `json:"-"`
	GOARCH string `json:"-"`
	CPU    string `json:"-"`

	Study   string    `json:"study"` // empty for a matrix given by flags alone
	Seed    uint64    `json:"-"`
	Rounds  int       `json:"rounds"`
	Matrix  []Cell    `json:"-"` // every cell of the study in matrix order, those of other shards too
	Shard   Shard     `json:"shard,omitzero"`
	Started time.Time `json:"started"`

	Cold     bool          `json:"cold"`                // the workers were parked before each run
	CellTime time.Duration `json:"cell_time"`           // for how long a process was to measure each cell
	LoopTime time.Duration `json:"loop_time,omitempty"` // of the plain loops; 0 if the run had none

	// Label is the user's name for the machine; reports show it in place of Machine.Name.
	Label string `json:"label,omitempty"`

	// Baseline is the "KEY=VALUE" that names the reference among the sub-benchmarks
	// of a go test benchmark. If it is empty, or a cell has no such sibling, the
	// reference is the same benchmark on one CPU.
	Baseline string `json:"baseline,omitempty"`

	Build   Build       `json:"-"`
	Machine MachineInfo `json:"-"`
}

// A Shard is part Index of Count, from 1. The zero Shard is the whole study.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// A Build identifies the program that was measured.
type Build struct {
	Binary     string `json:"binary"` // hash of the executable
	Commit     string `json:"commit"`
	GoVersion  string `json:"go_version"`
	Race       bool   `json:"race"`
	GOGC       string `json:"gogc"`
	GOMEMLIMIT string `json:"gomemlimit"`
}

// A MachineInfo describes where a run was made, without naming the host.
type MachineInfo struct {
	Name string `json:"name"` // short, for rows and directory names, such as amd-epyc-2t
	ID   string `json:"id"`   // opaque; tells apart two machines with the same Name

	Model string `json:"model,omitempty"` // the CPU's family and model; empty if unknown

	Sockets int   `json:"sockets"`
	Cores   int   `json:"cores"`
	Threads int   `json:"threads"`
	L1D     int64 `json:"l1d"`    // bytes; 0 if unknown
	L2      int64 `json:"l2"`     // bytes; 0 if unknown
	L3      int64 `json:"l3"`     // bytes; 0 if unknown
	Memory  int64 `json:"memory"` // bytes that the run may use; 0 if unknown
	Virtual bool  `json:"virtual"`

	Topologies []Topology `json:"-"`
	Pinned     bool       `json:"pinned"`
	Quota      float64    `json:"quota"`   // CPUs' worth of time that the run may use; 0 if unlimited
	Scaling    string     `json:"scaling"` // the frequency governor or boost that may vary the clock; empty if none is seen
}

// HasSameCPU reports whether two machines of one brand have the same kind of CPU.
// A hypervisor may give every generation one brand, such as "AMD EPYC".
func (m MachineInfo) HasSameCPU(other MachineInfo) bool {
	if m.Model != "" && other.Model != "" { // better than the small caches, which vary within a hybrid CPU
		return m.Model == other.Model && m.L3 == other.L3
	}
	return m.L1D == other.L1D && m.L2 == other.L2 && m.L3 == other.L3
}

// DescribeCPU returns what [MachineInfo.HasSameCPU] compares, for a message.
func (m MachineInfo) DescribeCPU() string {
	return fmt.Sprintf("%s, with caches of %d, %d and %d KiB", cmp.Or(m.Model, "an unknown model"), m.L1D>>10, m.L2>>10, m.L3>>10)
}

// A Topology is a named set of CPUs, by their numbers in the OS.
type Topology struct {
	Name string `json:"name"`
	CPUs []int  `json:"cpus"`
}
