package machine

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CurrentCPU returns the CPU that runs the caller. Only Linux reports it.
func CurrentCPU() (cpu int, isKnown bool) {
	var number uint32
	_, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&number)), 0, 0)
	return int(number), errno == 0
}

// Yield calls sched_yield.
func Yield() { unix.RawSyscallNoError(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// maskPool keeps MoveTo from allocating.
var maskPool = sync.Pool{New: func() any { return &[2]unix.CPUSetDynamic{unix.NewCPUSet(maxCPUs), unix.NewCPUSet(maxCPUs)} }}

// MoveTo migrates the calling thread to cpu and restores its affinity mask. It
// does nothing if cpu is not in the mask, or if the system cannot pin.
func MoveTo(cpu int) error {
	if current, isKnown := CurrentCPU(); !isKnown || current == cpu || !canPin() {
		return nil
	}
	// The runtime starts no thread from a locked one, so none inherits the single-CPU mask.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	masks := maskPool.Get().(*[2]unix.CPUSetDynamic)
	defer maskPool.Put(masks)
	originalMask, targetMask := masks[0], masks[1]
	if err := unix.SchedGetaffinityDynamic(0, originalMask); err != nil || !originalMask.IsSet(cpu) {
		return err
	}
	targetMask.Zero()
	targetMask.Set(cpu)
	if err := unix.SchedSetaffinityDynamic(0, targetMask); err != nil {
		return err
	}
	return unix.SchedSetaffinityDynamic(0, originalMask)
}

func readOwnCPUTime() time.Duration {
	var cpuTime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &cpuTime) // this clock always exists
	return time.Duration(cpuTime.Nano())
}
