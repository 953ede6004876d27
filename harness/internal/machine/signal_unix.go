//go:build unix

package machine

import (
	"os"
	"os/exec"
	"syscall"
)

// useProcessGroup gives the child a process group of its own. Signals to it
// then reach its descendants, and the terminal's Ctrl-C, Ctrl-Z and fg reach
// only this process.
func useProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if cmd.Cancel != nil {
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}
}

// These fail only if the group has ended, which the child's next reply reports.

func killDescendants(process *os.Process) { _ = syscall.Kill(-process.Pid, syscall.SIGKILL) }
func suspendProcess(process *os.Process)  { _ = syscall.Kill(-process.Pid, syscall.SIGSTOP) }
func resumeProcess(process *os.Process)   { _ = syscall.Kill(-process.Pid, syscall.SIGCONT) }
