package engine

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const iterationTime = 200 * time.Microsecond

var steadySubject = fakeSubject{getCost: newConstantCost(iterationTime)}

// addCostIf returns a cost of iterationTime, plus extra where isSlow holds.
func addCostIf(extra time.Duration, isSlow func(*fakeSession) bool) func(*fakeSession) time.Duration {
	return func(s *fakeSession) time.Duration {
		if isSlow(s) {
			return iterationTime + extra
		}
		return iterationTime
	}
}

func TestSamplesAgreeWithThePlainLoop(t *testing.T) {
	for name, test := range map[string]struct {
		subject         fakeSubject
		expectedSeconds float64
		needsPlainLoops bool
	}{
		"steady":   {steadySubject, 200e-6, false},
		"sleeping": {fakeSubject{getCost: newConstantCost(3 * time.Millisecond), isSleeping: true}, 3e-3, false},
		"evicted working set": {fakeSubject{getCost: addCostIf(time.Millisecond, func(s *fakeSession) bool { return s.sinceResume == 0 })},
			200e-6, false},
		"frequent periodic cost": {fakeSubject{getCost: addCostIf(4*time.Millisecond, func(s *fakeSession) bool { return s.iterationIndex%20 == 19 })},
			400e-6, false},
		"rare periodic cost": {fakeSubject{getCost: addCostIf(100*time.Millisecond, func(s *fakeSession) bool { return s.iterationIndex%2000 == 1999 })},
			250e-6, true},
		"two periodic costs a round": {fakeSubject{getCost: addCostIf(22*time.Millisecond, func(s *fakeSession) bool { return s.iterationIndex%130 == 129 })},
			369e-6, true},
		"late cost": {fakeSubject{getCost: addCostIf(iterationTime, func(s *fakeSession) bool { return s.iterationIndex >= 2500 })},
			1.0 / 3750, true},
		"long iterations after a slow first one": {fakeSubject{getCost: func(s *fakeSession) time.Duration {
			return 300*time.Millisecond + 300*time.Millisecond*time.Duration(max(0, 1-s.iterationIndex))
		}}, 0.4, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newFakeMachine(Options{})
				for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, test.subject)) {
					checkClose(t, "the time", sample.Seconds, test.expectedSeconds, 0.07)
					checkClose(t, "the speedup", sample.Speedup, iterationTime.Seconds()/test.expectedSeconds, 0.07)
				}
				if (m.plainLoopCount > 0) != test.needsPlainLoops {
					t.Errorf("the rounds took %d plain loops", m.plainLoopCount)
				}
			})
		})
	}
}

func TestRareAllocationsAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, bursty := newFakeMachine(Options{}), steadySubject
		bursty.getBytes = func(s *fakeSession) float64 { return float64(s.iterationIndex%2500/2499) * 25e6 }
		for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, bursty)) {
			checkClose(t, "B/op", sample.Metrics[model.BytesUnit], 1e4, 0.01)
		}
	})
}

func TestOnlyTheMeasuredProcessRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		m.measureGroup(t, m.newGroup(steadySubject, steadySubject, steadySubject))
		if m.maxLiveCount != 3 || m.maxResumedCount != 1 {
			t.Errorf("%d of %d processes ran at once, expected 1 of 3", m.maxResumedCount, m.maxLiveCount)
		}
	})
}

func TestVariantsOfOneBenchmarkAreMeasuredAlike(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		group := m.newGroup(steadySubject, fakeSubject{getCost: addCostIf(iterationTime, func(s *fakeSession) bool { return s.iterationIndex >= 2500 })})
		group.Candidates[0].Cell.Benchmark, group.Reference.Cell.WorkerCount = group.Reference.Cell.Benchmark, 1
		m.measureGroup(t, group)
		if m.plainLoopCount != 2*testRoundCount {
			t.Errorf("the rounds took %d plain loops, expected %d", m.plainLoopCount, 2*testRoundCount)
		}
	})
}

func TestNoiseDuringThePilotCostsNoPlainLoops(t *testing.T) {
	for _, start := range []time.Duration{0, 1200 * time.Millisecond, 2 * time.Second} { // each plain loop, then the trials
		synctest.Test(t, func(t *testing.T) {
			m := newFakeMachine(Options{})
			m.getSlowdown = func(now time.Duration) float64 {
				if now > start && now < start+time.Second {
					return 1.3
				}
				return 1
			}
			m.measureGroup(t, m.newGroup(steadySubject, steadySubject))
			if m.plainLoopCount != 0 {
				t.Errorf("noise at %v: the rounds took %d plain loops", start, m.plainLoopCount)
			}
		})
	}
}

func TestProcessesThatCannotCoexistTakeTurns(t *testing.T) {
	large, exclusive := steadySubject, steadySubject
	large.peakMemory, exclusive.isExclusive = 3<<30, true
	for name, s := range map[string]fakeSubject{"memory": large, "port": exclusive} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newFakeMachine(Options{})
				if m.measureGroup(t, m.newGroup(s, s)); m.maxLiveCount != 1 {
					t.Errorf("%d processes were live at once", m.maxLiveCount)
				}
			})
		})
	}
}

func TestDriftHidesNoPeriodicCostOfHead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		// The machine is slower after both plain loops, so that either side alone is within the tolerance.
		m.getSlowdown = func(now time.Duration) float64 { return 1 + 0.04*float64(min(1, now/(2010*time.Millisecond))) }
		group := m.newGroup(steadySubject, fakeSubject{getCost: addCostIf(45*time.Millisecond, func(s *fakeSession) bool { return s.iterationIndex%2000 == 1999 })})
		group.Candidates[0].Cell = group.Reference.Cell
		for _, sample := range m.measureGroup(t, group) {
			checkClose(t, "HEAD ÷ BASE", 1/sample.Speedup, 1.1, 0.02)
		}
	})
}
