package model

// NewWorkloadCell returns a workload's cell with its parameters in canonical
// order. A zero size or threshold, or an empty input or strategy, is omitted.
func NewWorkloadCell(workload string, size int, input, strategy string, threshold int, topology string, workerCount int) Cell {
	parameters := Parameters("").SetInt(SizeKey, size).Set(InputKey, input).Set(StrategyKey, strategy).SetInt(ThresholdKey, threshold)
	return Cell{Benchmark: workload, Parameters: parameters, Topology: topology, WorkerCount: workerCount}
}

// GetSize returns the size parameter, or 0.
func (c Cell) GetSize() int { return c.Parameters.GetInt(SizeKey) }

// GetInput returns the input parameter, or "".
func (c Cell) GetInput() string { return c.Parameters.Get(InputKey) }

// GetStrategy returns the strategy parameter, or "".
func (c Cell) GetStrategy() string { return c.Parameters.Get(StrategyKey) }

// GetThreshold returns the threshold parameter, or 0.
func (c Cell) GetThreshold() int { return c.Parameters.GetInt(ThresholdKey) }

// GetWorkloadName returns the benchmark with the parameters that the four methods
// above do not return. Reports therefore need no change for a new parameter.
func (c Cell) GetWorkloadName() string {
	for key, isReturned := range map[string]bool{SizeKey: c.GetSize() > 0, InputKey: c.GetInput() != "", StrategyKey: c.GetStrategy() != "", ThresholdKey: c.GetThreshold() > 0} {
		if isReturned {
			c.Parameters = c.Parameters.Set(key, "")
		}
	}
	return c.GetName()
}
