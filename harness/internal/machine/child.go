package machine

import (
	"fmt"
	"os/exec"
	"slices"
	"sync"
)

// A Child is a process begun by Start, with its descendants.
type Child struct {
	cmd     *exec.Cmd
	release func() // ends what ties the child's life to this process

	mutex      sync.Mutex
	hasEnded   bool // its process ID may be another's by now
	wasStopped bool
	threads    threadFiles
}

// Start starts cmd on the given CPUs. With no CPUs, or where the machine is not
// Pinned, the child may run anywhere. On Linux and Windows it is killed when
// this process ends, however that happens.
//
// The caller must call the Child's Wait in place of the command's.
func Start(cmd *exec.Cmd, cpus []int) (*Child, error) {
	if !canPin() {
		cpus = nil
	}
	useProcessGroup(cmd)
	release, err := startProcess(cmd, cpus)
	if err != nil {
		return nil, err
	}
	return &Child{cmd: cmd, release: release, threads: newThreadFiles(cmd.Process.Pid)}, nil
}

// Wait is the command's Wait. It also kills the descendants that remain.
func (c *Child) Wait() error {
	defer c.release()
	err := c.cmd.Wait()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.hasEnded = true
	killDescendants(c.cmd.Process)
	c.threads.close()
	return err
}

// Suspend stops every thread of the child until Resume.
func (c *Child) Suspend() {
	c.callIfAlive(func() {
		c.wasStopped = takeContinuedEvent(c.cmd.Process) || c.wasStopped
		suspendProcess(c.cmd.Process)
	})
}

// Resume ends a Suspend.
func (c *Child) Resume() {
	c.callIfAlive(func() {
		resumeProcess(c.cmd.Process)
		takeContinuedEvent(c.cmd.Process)
	})
}

// ReadUsage returns what the scheduler counted since the previous call.
func (c *Child) ReadUsage() (usage Usage) {
	c.callIfAlive(func() {
		usage = c.threads.readUsage()
		usage.WasStopped, c.wasStopped = takeContinuedEvent(c.cmd.Process) || c.wasStopped, false
	})
	return usage
}

func (c *Child) callIfAlive(action func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.hasEnded {
		action()
	}
}

// CheckMask, called in a child, confirms that it runs on the CPUs that were
// given to Start. The kernel trims a mask without telling.
func CheckMask(cpus []int) error {
	if len(cpus) == 0 || !canPin() {
		return nil
	}
	got, err := getAffinity()
	if err != nil {
		return fmt.Errorf("reading the CPU mask: %w", err)
	}
	if !slices.Equal(got, cpus) {
		return fmt.Errorf("asked for CPUs %s but got %s: the CPUs allowed to this process have changed; run again",
			FormatCPUs(cpus), FormatCPUs(got))
	}
	return nil
}
