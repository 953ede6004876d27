package gotest

import (
	"sync"
	"time"

	"github.com/fjbench/fjbench/harness/internal/machine"
	"github.com/fjbench/fjbench/harness/internal/subject"
)

// A processControl provides Suspend, Resume and ReadUsage for a session whose
// Measure starts and ends processes. The engine calls ReadUsage during Measure.
type processControl struct {
	mutex       sync.Mutex
	process     *subject.Process // nil between processes
	readCPUTime time.Duration    // of process, already returned by ReadUsage
	// unreadCPUTime is that of exited processes after their last reading. The
	// engine would otherwise count it as the load of other processes.
	unreadCPUTime time.Duration
}

func (c *processControl) attachProcess(process *subject.Process) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.process, c.readCPUTime = process, 0
}

// closeProcess kills the attached process unless it has exited.
func (c *processControl) closeProcess() {
	c.process.Close()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.unreadCPUTime += max(0, c.process.GetTotalCPUTime()-c.readCPUTime)
	c.process = nil
}

func (c *processControl) Suspend() {
	if c.process != nil {
		c.process.Suspend()
	}
}

func (c *processControl) Resume() {
	if c.process != nil {
		c.process.Resume()
	}
}

func (c *processControl) ReadUsage() (usage machine.Usage) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.process != nil {
		usage = c.process.ReadUsage()
		c.readCPUTime += usage.CPUTime
	}
	usage.CPUTime += c.unreadCPUTime
	usage.RunnableTime += c.unreadCPUTime
	c.unreadCPUTime = 0
	return usage
}
