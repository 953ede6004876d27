package machine

import (
	"runtime"
	"slices"
	"testing"
)

func TestMoveToReachesEachCPUAndKeepsTheMask(t *testing.T) {
	if !canPin() {
		t.Skip("this system cannot pin")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before, _ := getAffinity()
	if err := MoveTo(maxCPUs - 1); err != nil {
		t.Errorf("a CPU outside the mask: %v", err)
	}
	for _, expected := range before {
		// The system is free to move the thread on at once.
		actual := -1
		for try := 0; try < 100 && actual != expected; try++ {
			if err := MoveTo(expected); err != nil {
				t.Fatal(err)
			}
			actual, _ = CurrentCPU()
		}
		if after, _ := getAffinity(); actual != expected || !slices.Equal(after, before) {
			t.Errorf("on CPU %d with mask %v, expected %d with %v", actual, after, expected, before)
		}
	}
}
