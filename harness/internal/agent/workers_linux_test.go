package agent

import (
	"runtime"
	"testing"

	"github.com/fjbench/fjbench/harness/internal/machine"
)

func TestSecondWorkerLeavesAClaimedCPU(t *testing.T) {
	m, err := machine.Describe()
	if err != nil || !m.Pinned || m.Threads < 2 {
		t.Skipf("needs two CPUs and pinning (error: %v)", err)
	}
	topologies, err := m.Select([]string{"all"})
	if err != nil {
		t.Fatal(err)
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	const trialCount = 100 // the system may migrate the thread at any time
	moveCount := 0
	for range trialCount {
		var control workerControl
		control.configure(nil, 2, topologies[0].CPUs, false)
		control.claimCPU()
		first, _ := machine.CurrentCPU()
		control.claimCPU()
		if second, _ := machine.CurrentCPU(); second != first {
			moveCount++
		}
	}
	if moveCount < trialCount/2 {
		t.Errorf("the thread moved in %d of %d trials", moveCount, trialCount)
	}
}
