package agent

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var (
	kernel32           = windows.NewLazySystemDLL("kernel32.dll")
	performanceCounter = kernel32.NewProc("QueryPerformanceCounter")
	processMemoryInfo  = kernel32.NewProc("K32GetProcessMemoryInfo")

	ticksPerSecond = func() (frequency int64) {
		kernel32.NewProc("QueryPerformanceFrequency").Call(uintptr(unsafe.Pointer(&frequency)))
		return frequency
	}()
)

// readClock reads the performance counter. Package time follows the timer interrupt
// here, which comes every 0.5 to 16 ms.
func readClock() time.Duration {
	var ticks int64
	// SyscallN, unlike Call, leaves ticks on the stack: a run's allocations
	// must not include the clock's.
	syscall.SyscallN(performanceCounter.Addr(), uintptr(unsafe.Pointer(&ticks)))
	whole, rest := ticks/ticksPerSecond, ticks%ticksPerSecond
	return time.Duration(whole)*time.Second + time.Duration(rest)*time.Second/time.Duration(ticksPerSecond)
}

// readCPUTime returns the CPU time of all this process's threads.
func readCPUTime() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // cannot fail on the own handle
	span := func(t windows.Filetime) time.Duration {
		return time.Duration(int64(t.HighDateTime)<<32|int64(t.LowDateTime)) * 100
	}
	return span(kernel) + span(user)
}

// readPeakMemory returns the largest working set in the process's life, or 0.
func readPeakMemory() int64 {
	var counters struct { // PROCESS_MEMORY_COUNTERS
		_, _           uint32
		peakWorkingSet uintptr
		_              [7]uintptr
	}
	processMemoryInfo.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&counters)), unsafe.Sizeof(counters))
	return int64(counters.peakWorkingSet)
}
