package workloads

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

const (
	// valueLimit bounds the values of every array input: they lie in [0, valueLimit).
	valueLimit = 100_000_000
	// maxArraySize keeps an array's indices within an int32.
	maxArraySize = 2_000_000_000
)

// arrayInputs are the distributions that newArray generates.
var arrayInputs = []string{"uniform", "sorted", "reversed", "few-distinct", "skewed"}

// newArray returns size values from the distribution that input names.
func newArray(size int, input string, seed uint64) ([]int32, error) {
	if err := checkInput(input, arrayInputs); err != nil {
		return nil, err
	}
	values := make([]int32, size)
	random := rand.NewPCG(seed, 0)
	switch input {
	case "uniform":
		for i := range values {
			values[i] = int32(scaleToRange(valueLimit, random.Uint64()))
		}
	case "sorted", "reversed":
		// One value from each of size equal strata is in order without a sort.
		for i := range values {
			values[i] = int32((uint64(i)*valueLimit + scaleToRange(valueLimit, random.Uint64())) / uint64(size))
		}
		if input == "reversed" {
			slices.Reverse(values)
		}
	case "few-distinct":
		const distinctCount = 16
		for i := range values {
			values[i] = int32(scaleToRange(distinctCount, random.Uint64()) * (valueLimit / distinctCount))
		}
	case "skewed":
		// Every bit length is about as likely, so half the values are below 10,000.
		const bitLengthCount = 27
		for i := range values {
			bits := random.Uint64()
			values[i] = int32(scaleToRange(valueLimit, bits) >> scaleToRange(bitLengthCount, bits<<32))
		}
	}
	return values, nil
}

func checkInput(input string, validInputs []string) error {
	if !slices.Contains(validInputs, input) {
		return fmt.Errorf("no input is named %q; use one of: %s", input, strings.Join(validInputs, ", "))
	}
	return nil
}

// scaleToRange scales the upper half of random bits to [0, limit), for a limit of at most 2³².
func scaleToRange(limit, bits uint64) uint64 { return (bits >> 32) * limit >> 32 }

// mixBits is a bijective hash: the finalizer of the SplitMix64 generator.
func mixBits(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
