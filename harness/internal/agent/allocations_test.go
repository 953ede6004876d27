package agent

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestVariableFixtureAllocationsAreEstimatedWithoutBias(t *testing.T) {
	const iterationCount = 10_000
	random := rand.New(rand.NewPCG(1, 2))
	var counter allocationCounter
	var estimated, expected float64
	for index := range iterationCount {
		counter.startIteration(time.Duration(index) * allocatingSampleInterval / 20)
		size := 1024 << random.IntN(4)
		allocationSink, expected = make([]byte, size), expected+float64(size)
		estimated += counter.endIteration().bytes
	}
	if estimated < 0.85*expected || estimated > 1.15*expected {
		t.Errorf("estimated %.0f bytes, expected %.0f", estimated, expected)
	}
}
