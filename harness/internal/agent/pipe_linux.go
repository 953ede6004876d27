package agent

import (
	"io"
	"os"
	"syscall"
	"unsafe"
)

// A rawPipe reads and writes without telling Go's scheduler.
//
// After a system call that it sees block, the runtime's monitor thread polls
// every 20 µs for some milliseconds. Where it shares a CPU with the workload,
// that slows the whole of the next measurement, by up to a third on a virtual machine.
type rawPipe struct {
	file *os.File // keeps the descriptor open
	fd   uintptr
}

// newRawPipe returns the child's end of a pipe to its parent.
func newRawPipe(f *os.File) io.ReadWriter { return rawPipe{f, f.Fd()} }

func (p rawPipe) Read(b []byte) (int, error) {
	n, err := p.call(syscall.SYS_READ, b)
	if n == 0 && len(b) > 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func (p rawPipe) Write(b []byte) (written int, err error) {
	for written < len(b) && err == nil {
		var n int
		n, err = p.call(syscall.SYS_WRITE, b[written:])
		written += n
	}
	return written, err
}

func (p rawPipe) call(trap uintptr, b []byte) (int, error) {
	for {
		n, _, errno := syscall.RawSyscall(trap, p.fd, uintptr(unsafe.Pointer(unsafe.SliceData(b))), uintptr(len(b)))
		if errno == 0 {
			return int(n), nil
		}
		if errno != syscall.EINTR {
			return 0, errno
		}
	}
}
