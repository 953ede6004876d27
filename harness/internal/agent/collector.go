package agent

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// Fixtures can hide a collection's cost if they take at least minFixtureShare of
// the timed code's time, and minFixtureTime in each iteration.
const (
	minFixtureShare = 0.1
	minFixtureTime  = 20 * time.Microsecond
)

// A collectorControl charges the timed code for the garbage collections that it
// starts, and that would otherwise run on, untimed, during Reset and Check.
type collectorControl struct {
	isEnabled bool
	// chargedShare is the part of a collection that the timed code could not have
	// left to an idle CPU.
	chargedShare float64
	sample       [1]metrics.Sample // here, so that a reading allocates nothing
}

// configure decides from the latest iterations.
func (c *collectorControl) configure(t *totals, workerCount int) {
	fixtureTime := t.wallTime - t.elapsed
	c.isEnabled = fixtureTime.Seconds() >= minFixtureShare*t.elapsed.Seconds() &&
		fixtureTime >= minFixtureTime*time.Duration(t.iterationCount) &&
		t.allocated.bytes > t.fixturesAllocated.bytes
	c.chargedShare = 1
	if workerCount > 1 {
		busyCPUCount := t.cpuTime.Seconds() / max(t.elapsed, 1).Seconds()
		c.chargedShare = min(1, max(0, busyCPUCount-1)/float64(workerCount-1))
	}
	if c.isEnabled {
		c.readCycleCount() // the first reading allocates
	}
}

// finishCollection waits for a collection in progress, and returns the time to charge.
func (c *collectorControl) finishCollection() time.Duration {
	if !c.isEnabled {
		return 0
	}
	cycleCount, start := c.readCycleCount(), readClock()
	percent := debug.SetGCPercent(-1) // returns when no mark phase is in progress
	waitTime := readClock() - start
	debug.SetGCPercent(percent)
	if c.readCycleCount() == cycleCount {
		return 0
	}
	return time.Duration(c.chargedShare * float64(waitTime))
}

func (c *collectorControl) readCycleCount() uint64 {
	c.sample[0].Name = "/gc/cycles/total:gc-cycles"
	metrics.Read(c.sample[:])
	return c.sample[0].Value.Uint64()
}
