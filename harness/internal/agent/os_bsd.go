//go:build unix && !linux

package agent

import "runtime"

// readPeakMemory returns the largest resident size in the process's life.
func readPeakMemory() int64 {
	if runtime.GOOS == "darwin" {
		return int64(readResourceUsage().Maxrss)
	}
	return int64(readResourceUsage().Maxrss) << 10
}
