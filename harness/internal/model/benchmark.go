package model

// BenchmarkInfo describes something that a subject can measure: a workload with
// its default parameter values, or one go test benchmark that has no sub-benchmarks.
type BenchmarkInfo struct {
	Package    string     `json:"package,omitempty"`
	Name       string     `json:"name"`
	Parameters Parameters `json:"parameters,omitempty"` // of a go test sub-benchmark

	// These are a workload's.
	Sizes      []int    `json:"sizes,omitempty"`
	MaxSize    int      `json:"max_size,omitempty"`
	Thresholds []int    `json:"thresholds,omitempty"`
	Inputs     []string `json:"inputs,omitempty"`
}
