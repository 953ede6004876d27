package workloads

import "fmt"

// A scalarResult implements Reset and Check for every workload whose result is one number.
type scalarResult struct{ actual, expected int64 }

// Reset stores a wrong result, so an iteration that does nothing fails Check.
func (r *scalarResult) Reset() { r.actual = ^r.expected }

func (r *scalarResult) Check() error {
	if r.actual != r.expected {
		return fmt.Errorf("result is %d, expected %d", r.actual, r.expected)
	}
	return nil
}
