//go:build !linux

package machine

import "time"

// CurrentCPU returns the CPU that runs the caller. Only Linux reports it.
func CurrentCPU() (cpu int, known bool) { return 0, false }

// Yield does nothing here.
func Yield() {}

// MoveTo does nothing here.
func MoveTo(int) error { return nil }

func readOwnCPUTime() time.Duration { return 0 }
