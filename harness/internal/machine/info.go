package machine

import "github.com/fjbench/fjbench/harness/internal/model"

// GetInfo describes m for the header of a run that uses the given topologies.
func (m *Machine) GetInfo(topologies []Topology) model.MachineInfo {
	info := model.MachineInfo{
		Name: m.Name, ID: m.ID, Model: m.Model,
		Sockets: m.Sockets, Cores: m.Cores, Threads: m.Threads,
		L1D: m.L1D, L2: m.L2, L3: m.L3, Memory: m.Memory, Virtual: m.Virtual,
		Pinned: m.Pinned, Quota: m.Quota, Scaling: m.Scaling,
	}
	for _, topology := range topologies {
		info.Topologies = append(info.Topologies, model.Topology{Name: topology.Name, CPUs: topology.CPUs})
	}
	return info
}
