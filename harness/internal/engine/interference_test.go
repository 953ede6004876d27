package engine

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

func TestInterleavingCancelsDrift(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{SkipPilot: true})
		m.getSlowdown = func(now time.Duration) float64 { return 1.25 + 0.25*math.Sin(2*math.Pi*now.Seconds()) }
		for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, steadySubject)) {
			checkClose(t, "the speedup", sample.Speedup, 1, 0.01)
		}
	})
}

// Each kind of pause is visible to one detector only.
func TestPausedMeasurementIsRetaken(t *testing.T) {
	for name, test := range map[string]struct {
		isSleeping bool
		pause      func(*fakeSession)
	}{
		"machine for 100 ms": {true, func(s *fakeSession) { s.machine.pausedTime += 100 * time.Millisecond }},
		"machine for 8 h":    {true, func(s *fakeSession) { s.machine.pausedTime += 8 * time.Hour }},
		"process":            {true, func(s *fakeSession) { s.notRunnable, s.usage.WasStopped = 4*time.Second, true }},
		"thread for 20 ms":   {false, func(s *fakeSession) { s.notRunnable = 20 * time.Millisecond }},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, hasPaused := newFakeMachine(Options{Budget: time.Minute}), false
				paused := fakeSubject{isSleeping: test.isSleeping, getCost: func(s *fakeSession) time.Duration {
					if s.config.Round == 2 && s.iterationIndex == 100 && !hasPaused {
						hasPaused = true
						test.pause(s)
					}
					return iterationTime / 2
				}}
				for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, paused)) {
					checkClose(t, "the speedup", sample.Speedup, 2, 0.001)
				}
				if !hasPaused {
					t.Error("no measurement was paused")
				}
			})
		})
	}
}

// newIntermittentLoad takes the CPU for 3 ms at random, half of the time, in every
// second interval of 300 ms.
func newIntermittentLoad(seed uint64) func(now, iterationTime time.Duration) time.Duration {
	const timeslice = 3 * time.Millisecond
	random := rand.New(rand.NewPCG(seed, 0))
	return func(now, iterationTime time.Duration) time.Duration {
		if now/(300*time.Millisecond)%2 == 1 && random.Float64() < iterationTime.Seconds()/timeslice.Seconds() {
			return timeslice
		}
		return 0
	}
}

func TestIntermittentLoadChangesNoTime(t *testing.T) {
	for _, isParallel := range []bool{false, true} {
		t.Run(fmt.Sprint("isParallel=", isParallel), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m, s := newFakeMachine(Options{}), steadySubject
				m.getLoadWait, s.isParallel = newIntermittentLoad(1), isParallel
				for _, sample := range m.measureGroup(t, m.newGroup(s, s)) {
					checkClose(t, "the time", sample.Seconds, iterationTime.Seconds(), 0.01)
				}
			})
		})
	}
}

func TestWaitOfASingleThreadIsSubtractedUnderConstantLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := newFakeMachine(Options{SkipPilot: true}), steadySubject
		m.getLoadWait, s.leadInCount = func(_, iterationTime time.Duration) time.Duration { return iterationTime }, 5
		for _, sample := range m.measureGroup(t, m.newGroup(s, s)) {
			checkClose(t, "the time", sample.Seconds, iterationTime.Seconds(), 0.01)
		}
	})
}

func TestRetakesEndUnderConstantLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := newFakeMachine(Options{SkipPilot: true}), steadySubject
		m.getLoadWait, s.isParallel = func(_, iterationTime time.Duration) time.Duration { return iterationTime }, true
		m.measureGroup(t, m.newGroup(s, s))
		if elapsed := time.Since(m.began); elapsed > 2*time.Second+maxRetryLoops*DefaultLoopTime {
			t.Errorf("1.2 s of measurements took %v", elapsed)
		}
	})
}

func TestMeasurementThatEscapesALoadIsDiscardedToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := newFakeMachine(Options{SkipPilot: true}), steadySubject
		m.getLoadWait, s.isParallel = newIntermittentLoad(1), true
		m.getSlowdown = func(now time.Duration) float64 { return 1 + 0.5*float64(now/(300*time.Millisecond)%2) } // shared caches
		var total float64
		for _, sample := range m.measureGroup(t, m.newGroup(s, s)) {
			total += sample.Seconds
		}
		checkClose(t, "the mean time", total/testRoundCount, iterationTime.Seconds(), 0.01)
	})
}

func TestOwnSlowIterationsStayUnderALoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		m.getLoadWait = newIntermittentLoad(1)
		periodic := fakeSubject{isParallel: true, getCost: addCostIf(6*time.Millisecond, func(s *fakeSession) bool { return s.iterationIndex%100 == 99 })}
		var total float64
		for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, periodic)) {
			total += sample.Seconds
		}
		checkClose(t, "the mean time", total/testRoundCount, 260e-6, 0.1)
	})
}

func TestWaitsAmongOwnThreadsStayInTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{SkipPilot: true})
		contended := fakeSubject{isParallel: true, getCost: func(s *fakeSession) time.Duration {
			if s.iterationIndex%100 != 99 {
				return iterationTime
			}
			s.usage.LongestWait += 10 * iterationTime
			return 21 * iterationTime
		}}
		for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, contended)) {
			checkClose(t, "the time", sample.Seconds, 240e-6, 0.04)
		}
	})
}

func TestEndlessPausesFailTheVariant(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{})
		throttled := fakeSubject{getCost: func(s *fakeSession) time.Duration { s.usage.WasStopped = true; return iterationTime }}
		if r, err := m.runGroups(m.newGroup(steadySubject, throttled)); err != nil || r.failures[0] == nil {
			t.Errorf("got error %v and failures %v, expected one failure", err, r.failures)
		}
	})
}

func TestWaitBetweenMeasurementsIsNotSubtracted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, s := newFakeMachine(Options{SkipPilot: true}), steadySubject
		s.stopDelay = time.Millisecond
		for _, sample := range m.measureGroup(t, m.newGroup(s, s)) {
			checkClose(t, "the time", sample.Seconds, iterationTime.Seconds(), 0.01)
		}
	})
}

func TestWaitOfSleepingCodeIsNotSubtracted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newFakeMachine(Options{SkipPilot: true})
		sleeping := fakeSubject{isSleeping: true, getCost: func(s *fakeSession) time.Duration {
			s.usage.LongestWait += iterationTime / 4 // of a thread that is not on the critical path
			return iterationTime
		}}
		for _, sample := range m.measureGroup(t, m.newGroup(steadySubject, sleeping)) {
			checkClose(t, "the time", sample.Seconds, iterationTime.Seconds(), 0.01)
		}
	})
}

func TestWaitFromBeforeAMeasurementIsNotSubtracted(t *testing.T) {
	const elapsed = time.Millisecond
	usage := machine.Usage{CPUTime: elapsed, RunnableTime: 9 * elapsed, LongestWait: 8 * elapsed, IsWaitExternal: true}
	measurement := subject.Measurement{IterationCount: 1, Elapsed: elapsed}
	if o := newObservation(nil, measurement, []usageReading{{usage, elapsed}}); o.expectedOffCPUTime != 0 {
		t.Errorf("subtracted %v of %v, all of which was CPU time", o.expectedOffCPUTime, elapsed)
	}
	if o := newObservation(nil, measurement, []usageReading{{end: pollInterval}, {usage, pollInterval + elapsed}}); o.expectedOffCPUTime > 2*elapsed/3 {
		t.Errorf("subtracted %v of %v in the second reading", o.expectedOffCPUTime, elapsed)
	}
}
