package workloads

// All returns the built-in workloads.
//
// In each, the parallel code solves a subproblem at or below the threshold by calling
// the function that is the baseline. That function is never inlined, so both
// run the same machine code and code layout cannot affect a speedup.
// The exceptions are sort and selectmax-vector, which show what
// better sequential code adds.
func All() []Workload {
	return []Workload{
		newSelectMaxWorkload(),
		newVectorMaxWorkload(),
		newFibonacciWorkload(),
		newMergeSortWorkload(),
		newCopyingSortWorkload(),
		newSortWorkload(),
		newQueensWorkload(),
		newUnbalancedWorkload(),
		newMatmulWorkload(),
		newBlockingWorkload(),
	}
}
