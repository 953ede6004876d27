package machine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A Usage is what the scheduler counted for a process between two readings.
// Only Linux reports it; elsewhere it is the zero value.
type Usage struct {
	CPUTime time.Duration // of all threads
	// RunnableTime is CPUTime plus the time for which threads waited for a CPU.
	RunnableTime time.Duration
	// LongestWait is the longest time for which one thread waited for a CPU.
	LongestWait time.Duration
	// IsWaitExternal is set if the process's own threads and wake-ups are too
	// short to explain LongestWait: one thread did the work, and other processes
	// delayed it by that time.
	IsWaitExternal bool
	// WasStopped is set if another process stopped and continued this one.
	WasStopped bool
}

const (
	// A thread's wait counts up to maxWaitPerCPUTime times its CPU time. Go's
	// monitor thread waits behind a busy worker for milliseconds, runs for
	// microseconds, and delays nothing.
	maxWaitPerCPUTime = 8
	// wakeLatency bounds the wait for an idle CPU to start a thread.
	wakeLatency = 50 * time.Microsecond
	// A wait is external if it is this many times what the process can explain.
	externalWaitFactor = 3
)

// threadFiles reads the schedstat file of each thread of a process. The files
// stay open, since a pool of 128 is read hundreds of times a second.
type threadFiles struct {
	directory string
	threads   map[string]*threadFile // by thread ID
}

type threadFile struct {
	file     *os.File
	previous threadCounters
}

type threadCounters struct {
	cpuTime, waitTime time.Duration
	timesliceCount    int64
}

func newThreadFiles(pid int) threadFiles {
	return threadFiles{directory: fmt.Sprintf("/proc/%d/task", pid), threads: map[string]*threadFile{}}
}

// readUsage is exact for idle threads: the kernel updates a running thread's
// counters only at a timer tick.
func (t *threadFiles) readUsage() (usage Usage) {
	entries, _ := os.ReadDir(t.directory)
	for _, entry := range entries {
		if id := entry.Name(); t.threads[id] == nil {
			if file, err := os.Open(filepath.Join(t.directory, id, "schedstat")); err == nil {
				t.threads[id] = &threadFile{file: file}
			}
		}
	}
	var mostDelayed threadCounters
	for _, thread := range t.threads {
		change := thread.readChange()
		change.waitTime = min(change.waitTime, maxWaitPerCPUTime*change.cpuTime)
		usage.CPUTime += change.cpuTime
		usage.RunnableTime += change.cpuTime + change.waitTime
		if change.waitTime > mostDelayed.waitTime {
			mostDelayed = change
		}
	}
	explained := usage.CPUTime - mostDelayed.cpuTime + time.Duration(mostDelayed.timesliceCount)*wakeLatency
	usage.LongestWait, usage.IsWaitExternal = mostDelayed.waitTime, mostDelayed.waitTime > externalWaitFactor*explained
	return usage
}

func (t *threadFile) readChange() threadCounters {
	var line [64]byte // three numbers
	length, _ := t.file.ReadAt(line[:], 0)
	fields := strings.Fields(string(line[:length]))
	if len(fields) < 3 { // the thread has ended
		return threadCounters{}
	}
	before := t.previous
	t.previous = threadCounters{time.Duration(parseInteger(fields[0])), time.Duration(parseInteger(fields[1])), parseInteger(fields[2])}
	return threadCounters{t.previous.cpuTime - before.cpuTime, t.previous.waitTime - before.waitTime, t.previous.timesliceCount - before.timesliceCount}
}

func (t *threadFiles) close() {
	for _, thread := range t.threads {
		thread.file.Close()
	}
}
