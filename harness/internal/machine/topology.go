package machine

import (
	"fmt"
	"slices"
	"strings"
)

// A Topology is a named set of CPUs, by their numbers in the OS.
type Topology struct {
	Name    string `json:"name"`
	CPUs    []int  `json:"cpus"`
	AliasOf string `json:"alias_of,omitempty"` // the earlier topology with the same CPUs, if any
}

// customPrefix starts the name of a user-defined topology.
const customPrefix = "cpus:"

// A topologyRule defines a built-in topology.
type topologyRule struct {
	name           string
	selectCPUs     func(layout) []int // returns none if the machine lacks the topology
	requirement    string             // the hardware that it requires, for the error message
	allowsUnpinned bool               // it is also offered if the machine is not Pinned
}

var topologyRules = []topologyRule{
	{name: "all", selectCPUs: func(l layout) []int { return l.cpus }, allowsUnpinned: true},
	{name: "one", selectCPUs: func(l layout) []int { return []int{l.getPrimaryCPU()} }, allowsUnpinned: true},
	{name: "cores", selectCPUs: layout.listFirstThreads},
	{name: "smt", selectCPUs: layout.listSiblingThreads, requirement: "sibling threads"},
	{name: "l3", selectCPUs: func(l layout) []int { return l.findLargestGroup(l.l3Groups) }, requirement: "known L3 cache"},
	{name: "node", selectCPUs: func(l layout) []int { return l.findLargestGroup(l.nodes) }, requirement: "known NUMA node"},
	{name: "socket", selectCPUs: func(l layout) []int { return l.findLargestGroup(l.sockets) }, requirement: "known socket"},
	{name: "performance", selectCPUs: func(l layout) []int { return l.performanceCPUs }, requirement: "cores of different kinds"},
	{name: "efficiency", selectCPUs: func(l layout) []int { return l.efficiencyCPUs }, requirement: "cores of different kinds"},
}

func (l layout) listTopologies(isPinned bool) []Topology {
	var all []Topology
	for _, rule := range topologyRules {
		t := Topology{Name: rule.name, CPUs: rule.selectCPUs(l)}
		if len(t.CPUs) == 0 || !isPinned && !rule.allowsUnpinned {
			continue
		}
		if i := findIndexByCPUs(all, t.CPUs); i >= 0 {
			t.AliasOf = all[i].Name
		}
		all = append(all, t)
	}
	return all
}

func findIndexByCPUs(topologies []Topology, cpus []int) int {
	return slices.IndexFunc(topologies, func(t Topology) bool { return slices.Equal(t.CPUs, cpus) })
}

// Select returns the named topologies, or with no names all that the machine
// has. An alias resolves to its target, and each set of CPUs is returned once.
// An error starts with the invalid name.
func (m *Machine) Select(names []string) ([]Topology, error) {
	if len(names) == 0 {
		return m.listDistinctTopologies(), nil
	}
	var selected []Topology
	for _, name := range names {
		t, err := m.findTopology(strings.ToLower(strings.TrimSpace(name)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if i := findIndexByCPUs(m.Topologies, t.CPUs); i >= 0 {
			t = m.Topologies[i]
		}
		if findIndexByCPUs(selected, t.CPUs) < 0 {
			selected = append(selected, t)
		}
	}
	return selected, nil
}

func (m *Machine) listDistinctTopologies() []Topology {
	return slices.DeleteFunc(slices.Clone(m.Topologies), func(t Topology) bool { return t.AliasOf != "" })
}

func (m *Machine) findTopology(name string) (Topology, error) {
	if i := slices.IndexFunc(m.Topologies, func(t Topology) bool { return t.Name == name }); i >= 0 {
		return m.Topologies[i], nil
	}
	var names []string
	for _, t := range m.listDistinctTopologies() {
		names = append(names, t.Name)
	}
	availableNames := strings.Join(names, ", ")

	list, isCustom := strings.CutPrefix(name, customPrefix)
	i := slices.IndexFunc(topologyRules, func(rule topologyRule) bool { return rule.name == name })
	switch {
	case !isCustom && i < 0:
		return Topology{}, fmt.Errorf("no such topology; this machine has: %s; a custom set is written %s0+2+4-7", availableNames, customPrefix)
	case !m.Pinned:
		return Topology{}, fmt.Errorf("this system cannot pin a process to CPUs; it has: %s", availableNames)
	case !isCustom:
		return Topology{}, fmt.Errorf("this machine has no %s; it has: %s", topologyRules[i].requirement, availableNames)
	}
	cpus, err := parseCPUList(list, "+")
	if err != nil {
		return Topology{}, fmt.Errorf("%w; write a set as %s0+2+4-7", err, customPrefix)
	}
	usableCPUs := m.Topologies[0].CPUs
	if missing := subtractSets(cpus, usableCPUs); len(missing) > 0 {
		return Topology{}, fmt.Errorf("CPU %s is absent, offline or not allowed to this process; choose from %s",
			FormatCPUs(missing), FormatCPUs(usableCPUs))
	}
	return Topology{Name: customPrefix + FormatCPUs(cpus), CPUs: cpus}, nil
}
