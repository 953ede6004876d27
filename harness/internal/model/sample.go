package model

import "time"

// A Sample summarizes one cell in one round, measured in fresh processes.
type Sample struct {
	Cell
	Round          int // from 1
	IterationCount int

	Seconds float64 // mean time of an iteration
	// Speedup is the time of the group's reference, in the measurements adjacent
	// to this cell's, divided by Seconds. It is 1 for the reference, 0 if unknown.
	Speedup float64
	Metrics map[string]float64 // by unit, without time and speedup
}

// A Batch is one round of one group of cells. It is written, and resumed, whole
// or not at all.
type Batch struct {
	Round       int
	Samples     []Sample // from the engine: the reference, then the candidates in order
	Disturbance Disturbance
	Excluded    ExcludedTime
	// Unchecked is set if the samples come from short measurements that were not
	// compared with a plain loop, for lack of time.
	Unchecked bool
}

// A Disturbance is what else a CPU set did while a batch was measured. Only
// Linux reports it; elsewhere all but Wall and CPUs are 0.
type Disturbance struct {
	Wall      time.Duration `json:"wall_ns"`
	Throttled time.Duration `json:"throttled_ns"`  // by a CPU quota
	Stolen    time.Duration `json:"stolen_ns"`     // by the hypervisor, summed over the CPUs
	OtherLoad time.Duration `json:"other_load_ns"` // CPU time of other processes, summed over the CPUs
	CPUs      int           `json:"cpus"`
}

// ExcludedTime is the time that a batch's samples omit as caused by other processes.
type ExcludedTime struct {
	OffCPUTime    time.Duration `json:"away_ns,omitempty"`      // subtracted from measurements
	DiscardedTime time.Duration `json:"set_aside_ns,omitempty"` // of measurements that were retaken
}

// Add adds other's times to e.
func (e *ExcludedTime) Add(other ExcludedTime) {
	e.OffCPUTime += other.OffCPUTime
	e.DiscardedTime += other.DiscardedTime
}
