package machine

import (
	"os"
	"os/exec"

	"golang.org/x/sys/windows"
)

var (
	ntdll            = windows.NewLazySystemDLL("ntdll.dll")
	ntSuspendProcess = ntdll.NewProc("NtSuspendProcess")
	ntResumeProcess  = ntdll.NewProc("NtResumeProcess")
)

// The child's job object already holds, and kills, its descendants.

func useProcessGroup(*exec.Cmd)   {}
func killDescendants(*os.Process) {}

func suspendProcess(process *os.Process) {
	_ = process.WithHandle(func(handle uintptr) { ntSuspendProcess.Call(handle) })
}

func resumeProcess(process *os.Process) {
	_ = process.WithHandle(func(handle uintptr) { ntResumeProcess.Call(handle) })
}
