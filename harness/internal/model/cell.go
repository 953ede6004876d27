// Package model holds the data that every stage of the harness shares: cells,
// metrics, samples and run headers. It imports no other package of this module.
package model

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// A Cell is one benchmark with one set of parameters, on one CPU set, with one
// worker count.
type Cell struct {
	Package     string // import path of a go test benchmark; empty for a workload
	Benchmark   string // a workload's name, or a benchmark function's without "Benchmark"
	Parameters  Parameters
	Topology    string
	WorkerCount int // also the GOMAXPROCS of the process that measures the cell
}

// Parameters are the slash-separated parts of a name that follow the
// benchmark, in their order, such as "size=5/threshold=2". A part without "="
// is a sub-benchmark name, and has the empty key.
type Parameters string

// The parameter keys of a workload's cells, in their order.
const (
	SizeKey      = "size"
	InputKey     = "input" // absent if the workload has no input shapes
	StrategyKey  = "strategy"
	ThresholdKey = "threshold" // absent under Sequential
)

// The values of StrategyKey.
const (
	Sequential  = "sequential"
	ForkJoin    = "forkjoin"
	Eager       = "eager"
	SharedQueue = "sharedqueue"
	Goroutines  = "goroutines"
)

// All yields each key and value in order.
func (p Parameters) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if p == "" {
			return
		}
		for part := range strings.SplitSeq(string(p), "/") {
			key, value, hasKey := strings.Cut(part, "=")
			if !hasKey || key == "" {
				key, value = "", part
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

// Get returns the first value of key, or "" if p lacks key.
func (p Parameters) Get(key string) string {
	for partKey, value := range p.All() {
		if partKey == key {
			return value
		}
	}
	return ""
}

// GetInt returns ParsePositive of the value of key.
func (p Parameters) GetInt(key string) int { return ParsePositive(p.Get(key)) }

// ParsePositive returns the positive integer that text spells canonically, or 0.
// Any other spelling stays text, so that two names never become one cell.
func ParsePositive(text string) int {
	number, err := strconv.Atoi(text)
	if err != nil || text[0] < '1' {
		return 0
	}
	return number
}

// Set returns p with the first value of key replaced, or appended if p lacks
// key. The empty value removes the part. key must not be empty.
func (p Parameters) Set(key, value string) Parameters {
	var parts []string
	if p != "" {
		parts = strings.Split(string(p), "/")
	}
	index := 0
	for index < len(parts) && !strings.HasPrefix(parts[index], key+"=") {
		index++
	}
	result := parts[:index:index]
	if value != "" {
		result = append(result, key+"="+value)
	}
	return Parameters(strings.Join(append(result, parts[min(index+1, len(parts)):]...), "/"))
}

// SetInt is Set for an integer. 0 removes the part.
func (p Parameters) SetInt(key string, value int) Parameters {
	if value == 0 {
		return p.Set(key, "")
	}
	return p.Set(key, strconv.Itoa(value))
}

// GetName returns the benchmark with its parameters, as go test names it.
func (c Cell) GetName() string {
	if c.Parameters == "" {
		return c.Benchmark
	}
	return c.Benchmark + "/" + string(c.Parameters)
}

// GetSequentialCell returns the baseline of a workload's cell.
func (c Cell) GetSequentialCell() Cell {
	c.Parameters = c.Parameters.Set(StrategyKey, Sequential).Set(ThresholdKey, "")
	return c
}

// String names c in messages.
func (c Cell) String() string {
	name := fmt.Sprintf("%s/topology=%s/workers=%d", c.GetName(), c.Topology, c.WorkerCount)
	if c.Package != "" {
		return c.Package + "." + name
	}
	return name
}

// GroupBy splits items by key, in order of first appearance.
func GroupBy[T any, K comparable](items []T, getKey func(T) K) [][]T {
	indexByKey := make(map[K]int)
	var groups [][]T
	for _, item := range items {
		key := getKey(item)
		index, seen := indexByKey[key]
		if !seen {
			index, indexByKey[key] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], item)
	}
	return groups
}
