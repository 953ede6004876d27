package agent

import (
	"bytes"
	"fmt"
	"os"
)

// readPeakMemory returns the largest resident size, or 0.
// The figure from getrusage would include the parent's, from before the exec.
func readPeakMemory() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, line, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes int64
	_, _ = fmt.Fscan(bytes.NewReader(line), &kibibytes)
	return kibibytes << 10
}
