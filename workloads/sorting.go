package workloads

import (
	"errors"
	"fmt"
)

// A sortInput implements Reset and Check for every workload that sorts values in place.
type sortInput struct {
	values    []int32
	input     []int32
	inputHash uint64
}

func newSortInput(size int, input string, seed uint64) (sortInput, error) {
	values, err := newArray(size, input, seed)
	if err != nil {
		return sortInput{}, err
	}
	return sortInput{values: make([]int32, size), input: values, inputHash: hashMultiset(values)}, nil
}

func (p *sortInput) Reset() { copy(p.values, p.input) }

func (p *sortInput) Check() error {
	for i := 1; i < len(p.values); i++ {
		if p.values[i-1] > p.values[i] {
			return fmt.Errorf("not in order: %d at index %d precedes %d", p.values[i-1], i-1, p.values[i])
		}
	}
	if hashMultiset(p.values) != p.inputHash {
		return errors.New("in order, but not a permutation of the input")
	}
	return nil
}

// hashMultiset hashes values regardless of their order. It replaces a
// reference sort, which would cost as much as the iteration that it checks.
func hashMultiset(values []int32) (sum uint64) {
	for _, v := range values {
		sum += mixBits(uint64(v))
	}
	return sum
}
