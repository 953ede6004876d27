package agent

import (
	"math"
	"runtime"
	"time"
)

const (
	// Reading the heap's counters stops the world, so the fixtures' allocations are
	// sampled: in the first iterations, and then at an interval that is shorter if
	// they allocate at all.
	initialSampleCount       = 3
	sampleInterval           = 20 * time.Millisecond
	allocatingSampleInterval = time.Millisecond
)

type allocationCount struct{ bytes, objects float64 }

func (a allocationCount) add(b allocationCount) allocationCount {
	return allocationCount{a.bytes + b.bytes, a.objects + b.objects}
}

func (a allocationCount) subtract(b allocationCount) allocationCount {
	return allocationCount{max(0, a.bytes-b.bytes), max(0, a.objects-b.objects)}
}

func (a allocationCount) scale(factor float64) allocationCount {
	return allocationCount{factor * a.bytes, factor * a.objects}
}

func (a allocationCount) takeMinimum(b allocationCount) allocationCount {
	return allocationCount{min(a.bytes, b.bytes), min(a.objects, b.objects)}
}

// An allocationCounter separates what Reset and Check allocate from what the
// timed code does.
type allocationCounter struct {
	stats runtime.MemStats // here, so that a reading allocates nothing

	isSampling   bool
	sampleTime   time.Duration
	sampleCount  int
	fixtureStart allocationCount
	sample       allocationCount // of the iteration in progress
	latestSample allocationCount
	// typical is assumed for iterations that are not sampled. It is the mean of the
	// samples from the last initial one on: earlier ones hold one-time allocations.
	typical allocationCount
}

func (c *allocationCounter) readTotal() allocationCount {
	runtime.ReadMemStats(&c.stats)
	return allocationCount{float64(c.stats.TotalAlloc), float64(c.stats.Mallocs)}
}

// findMinimum returns what action allocates, without one-time allocations.
func (c *allocationCounter) findMinimum(action func()) allocationCount {
	minimum := allocationCount{math.Inf(1), math.Inf(1)}
	for range initialSampleCount {
		before := c.readTotal()
		action()
		minimum = minimum.takeMinimum(c.readTotal().subtract(before))
	}
	return minimum
}

func (c *allocationCounter) startIteration(now time.Duration) {
	interval := sampleInterval
	if c.latestSample.objects > 0 {
		interval = allocatingSampleInterval
	}
	if c.isSampling = c.sampleCount < initialSampleCount || now-c.sampleTime >= interval; c.isSampling {
		c.sampleTime, c.sample = now, allocationCount{}
	}
	c.startFixture()
}

func (c *allocationCounter) startFixture() {
	if c.isSampling {
		c.fixtureStart = c.readTotal()
	}
}

func (c *allocationCounter) endFixture() {
	if c.isSampling {
		c.sample = c.sample.add(c.readTotal().subtract(c.fixtureStart))
	}
}

// endIteration returns what the iteration's fixtures allocated.
func (c *allocationCounter) endIteration() allocationCount {
	if !c.isSampling {
		return c.typical
	}
	c.endFixture()
	weight := 1 / float64(max(1, c.sampleCount+2-initialSampleCount))
	c.typical = c.typical.scale(1 - weight).add(c.sample.scale(weight))
	c.latestSample = c.sample
	c.sampleCount++
	return c.sample
}
