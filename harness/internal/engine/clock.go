package engine

import "time"

const (
	// pollInterval is how often the engine wakes while it waits for a subject.
	pollInterval = 25 * time.Millisecond
	// A longer gap between two readings of the clock is a pause. A CPU quota stops
	// this process too, for up to a scheduling period.
	maxClockGap          = pollInterval + 50*time.Millisecond
	maxClockGapWithQuota = pollInterval + 250*time.Millisecond
)

// A pauseClock separates the time in which this process could run from pauses:
// Ctrl-Z, a suspended machine or a frozen container. Its owner must read it
// every pollInterval, or else call resume.
type pauseClock struct {
	getTime func() time.Time
	maxGap  time.Duration

	lastReading            time.Time
	activeTime, pausedTime time.Duration
}

func newPauseClock(getTime func() time.Time, hasQuota bool) *pauseClock {
	clock := &pauseClock{getTime: getTime, maxGap: maxClockGap, lastReading: getTime()}
	if hasQuota {
		clock.maxGap = maxClockGapWithQuota
	}
	return clock
}

// readActiveTime returns the time since the clock was created, without pauses.
func (c *pauseClock) readActiveTime() time.Duration {
	now := c.getTime()
	gap := now.Sub(c.lastReading)
	// Only the wall clock advances while the machine is suspended.
	if wallGap := max(gap, now.Round(0).Sub(c.lastReading.Round(0))); wallGap > c.maxGap {
		c.pausedTime += wallGap
	} else {
		c.activeTime += gap
	}
	c.lastReading = now
	return c.activeTime
}

// resume counts the time since the last reading as active.
func (c *pauseClock) resume() {
	now := c.getTime()
	c.activeTime += now.Sub(c.lastReading)
	c.lastReading = now
}
