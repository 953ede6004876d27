package machine

import (
	"os"

	"golang.org/x/sys/unix"
)

// takeContinuedEvent reports whether a stopped process was continued since the
// previous call. The kernel records the event before kill(SIGCONT) returns.
func takeContinuedEvent(process *os.Process) bool {
	var info unix.Siginfo
	err := unix.Waitid(unix.P_PID, process.Pid, &info, unix.WCONTINUED|unix.WNOHANG, nil)
	return err == nil && info.Signo != 0
}
