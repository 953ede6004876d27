//go:build !linux

package machine

import "os"

// takeContinuedEvent always returns false on this OS.
func takeContinuedEvent(*os.Process) bool { return false }
