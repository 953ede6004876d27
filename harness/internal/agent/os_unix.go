//go:build unix

package agent

import (
	"syscall"
	"time"
)

var epoch = time.Now()

// readClock reads a monotonic clock.
func readClock() time.Duration { return time.Since(epoch) }

func readResourceUsage() (u syscall.Rusage) {
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // fails only on bad arguments
	return u
}

// readCPUTime returns the CPU time of all this process's threads.
func readCPUTime() time.Duration {
	u := readResourceUsage()
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
