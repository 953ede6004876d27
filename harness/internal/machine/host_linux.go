package machine

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

func describeHost() (*Machine, layout, error) {
	root := sysroot("/")
	cpus, err := getAffinity()
	if err != nil {
		return nil, layout{}, fmt.Errorf("reading the CPU mask: %w", err)
	}
	// In a sandbox without sysfs, only the mask is known.
	if online, err := root.readOnlineCPUs(); err == nil && len(intersectSets(cpus, online)) > 0 {
		cpus = intersectSets(cpus, online)
	}
	m, l := root.readMachine(cpus)
	m.Pinned = canPin()
	return m, l, nil
}

func readHostIdentity() string { return sysroot("/").readIdentity(getHostname()) }

// canPin calls sched_setaffinity, which a seccomp filter may forbid.
var canPin = sync.OnceValue(func() bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cpus, err := getAffinity()
	return err == nil && setAffinity(cpus) == nil
})

// getAffinity returns the calling thread's CPUs.
func getAffinity() ([]int, error) {
	mask := unix.NewCPUSet(maxCPUs)
	if err := unix.SchedGetaffinityDynamic(0, mask); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(makeCPURange(0, maxCPUs-1), func(cpu int) bool { return !mask.IsSet(cpu) }), nil
}

func setAffinity(cpus []int) error {
	mask := unix.NewCPUSet(maxCPUs)
	for _, cpu := range cpus {
		mask.Set(cpu)
	}
	return unix.SchedSetaffinityDynamic(0, mask)
}

// startProcess locks a thread for the child's lifetime. A child inherits the mask of
// the thread that starts it, and gets Pdeathsig when that thread ends.
func startProcess(cmd *exec.Cmd, cpus []int) (release func(), err error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL

	started, released := make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread()
		restored, err := startOnThread(cmd, cpus)
		if restored { // otherwise the thread must end with the goroutine
			defer runtime.UnlockOSThread()
		}
		started <- err
		if err == nil {
			<-released
		}
	}()
	return sync.OnceFunc(func() { close(released) }), <-started
}

func startOnThread(cmd *exec.Cmd, cpus []int) (restored bool, err error) {
	if len(cpus) == 0 {
		return true, cmd.Start()
	}
	before, err := getAffinity()
	if err == nil {
		err = setAffinity(cpus)
	}
	if err != nil {
		return true, fmt.Errorf("pinning to CPUs %s: %w", FormatCPUs(cpus), err)
	}
	err = cmd.Start()
	return setAffinity(before) == nil, err
}
