//go:build !linux

package agent

import (
	"io"
	"os"
)

// newRawPipe returns the child's end of a pipe to its parent. Only Linux has a
// supported way to use one without waking the runtime's monitor thread.
func newRawPipe(f *os.File) io.ReadWriter { return f }
