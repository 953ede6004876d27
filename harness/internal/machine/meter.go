package machine

import (
	"time"

	"github.com/prometheus/procfs"
)

// tick is the unit of /proc/stat, whatever the kernel's own tick rate.
const tick = 10 * time.Millisecond

// A Disturbance is the interference on a set of CPUs during an interval. Only
// Linux reports it; elsewhere all fields but Wall and CPUs are 0.
type Disturbance struct {
	Wall      time.Duration
	Throttled time.Duration // by a CPU quota
	Stolen    time.Duration // by the hypervisor, summed over the CPUs
	OtherLoad time.Duration // CPU time of other processes, summed over the CPUs
	CPUs      int
}

// A Meter measures the Disturbance of a set of CPUs.
type Meter struct {
	machine   *Machine
	cpus      []int
	startTime time.Time
	before    cpuCounters
}

// counters are cumulative since boot.
type cpuCounters struct{ busy, stolen, throttled time.Duration }

// Watch starts a Meter on a topology's CPUs.
func (m *Machine) Watch(cpus []int) *Meter {
	return &Meter{machine: m, cpus: cpus, before: m.readCounters(cpus), startTime: time.Now()}
}

// Sustains reports whether w's CPUs, and the quota, can keep so many threads running.
func (w *Meter) Sustains(threads int) bool {
	return threads <= len(w.cpus) && (w.machine.Quota == 0 || float64(threads) <= w.machine.Quota)
}

// Read returns the Disturbance since Watch. ownCPUTime is the CPU time that the measured
// processes used meanwhile; the rest of the CPUs' busy time is other load.
func (w *Meter) Read(ownCPUTime time.Duration) Disturbance {
	wall, after := time.Since(w.startTime), w.machine.readCounters(w.cpus)
	// Each CPU's counter can be off by one tick, which would count as load in a short interval.
	roundingError := time.Duration(len(w.cpus)) * tick
	return Disturbance{
		Wall:      wall,
		Throttled: max(after.throttled-w.before.throttled, 0),
		Stolen:    max(after.stolen-w.before.stolen, 0),
		OtherLoad: max(after.busy-w.before.busy-ownCPUTime-roundingError, 0),
		CPUs:      len(w.cpus),
	}
}

func (m *Machine) readCounters(cpus []int) cpuCounters {
	var c cpuCounters
	if m.root == "" {
		return c
	}
	if m.Quota > 0 {
		c.throttled = m.quotaCgroup.readThrottledTime()
	}
	if m.root == "/" { // the engine's own work is no other load
		c.busy = -readOwnCPUTime()
	}
	for cpu, times := range readProc(m.root, procfs.FS.Stat).CPU {
		if containsCPU(cpus, int(cpu)) {
			c.busy += roundToTick(times.User + times.Nice + times.System + times.IRQ + times.SoftIRQ)
			c.stolen += roundToTick(times.Steal)
		}
	}
	return c
}

func roundToTick(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(tick)
}
