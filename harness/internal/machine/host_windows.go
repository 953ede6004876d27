package machine

import (
	"fmt"
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

var (
	kernel32                       = windows.NewLazySystemDLL("kernel32.dll")
	getLogicalProcessorInformation = kernel32.NewProc("GetLogicalProcessorInformationEx")
	getProcessAffinityMask         = kernel32.NewProc("GetProcessAffinityMask")
	setProcessAffinityMask         = kernel32.NewProc("SetProcessAffinityMask")
	globalMemoryStatus             = kernel32.NewProc("GlobalMemoryStatusEx")
)

func describeHost() (*Machine, layout, error) {
	m := &Machine{
		CPU:    readRegistryString(`HARDWARE\DESCRIPTION\System\CentralProcessor\0`, "ProcessorNameString"),
		Memory: readPhysicalMemory(),
		Pinned: canPin(),
	}
	var allowed []int
	if m.Pinned {
		allowed, _ = getAffinity() // canPin has read it
	}
	l := parseProcessorInfo(readProcessorInfo(), allowed)
	if len(l.cpus) == 0 {
		m.Pinned, l = false, newLayoutFromCPUID()
	}
	return m, l, nil
}

// readHostIdentity includes the host name because clones of a disk image share the GUID.
func readHostIdentity() string {
	return readRegistryString(`SOFTWARE\Microsoft\Cryptography`, "MachineGuid") + getHostname()
}

func readRegistryString(path, name string) string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	text, _, _ := key.GetStringValue(name)
	return text
}

func readPhysicalMemory() int64 {
	var status struct { // MEMORYSTATUSEX
		length, _     uint32
		totalPhysical uint64
		_             [6]uint64
	}
	status.length = uint32(unsafe.Sizeof(status))
	globalMemoryStatus.Call(uintptr(unsafe.Pointer(&status))) // a failure leaves 0: unknown
	return int64(status.totalPhysical)
}

func readProcessorInfo() []byte {
	const relationAll = 0xffff
	var size uint32
	getLogicalProcessorInformation.Call(relationAll, 0, uintptr(unsafe.Pointer(&size))) // fails, and gives the size
	if size == 0 {
		return nil
	}
	records := make([]byte, size)
	if ok, _, _ := getLogicalProcessorInformation.Call(relationAll, uintptr(unsafe.Pointer(&records[0])), uintptr(unsafe.Pointer(&size))); ok == 0 {
		return nil
	}
	return records[:size]
}

// canPin requires a single processor group, since a process's mask covers one.
var canPin = sync.OnceValue(func() bool {
	cpus, err := getAffinity()
	oneGroup := windows.GetActiveProcessorCount(0) == windows.GetActiveProcessorCount(windows.ALL_PROCESSOR_GROUPS)
	return oneGroup && err == nil && setAffinity(cpus) == nil
})

func getAffinity() ([]int, error) {
	var processMask, systemMask uintptr
	ok, _, err := getProcessAffinityMask.Call(uintptr(windows.CurrentProcess()), uintptr(unsafe.Pointer(&processMask)), uintptr(unsafe.Pointer(&systemMask)))
	if ok == 0 {
		return nil, err
	}
	return listMaskCPUs(uint64(processMask), 0), nil
}

func setAffinity(cpus []int) error {
	var mask uintptr
	for _, cpu := range cpus {
		mask |= 1 << cpu
	}
	if ok, _, err := setProcessAffinityMask.Call(uintptr(windows.CurrentProcess()), mask); ok == 0 {
		return err
	}
	return nil
}

// startMutex guards this process's mask, which a child inherits.
var startMutex sync.Mutex

func startProcess(cmd *exec.Cmd, cpus []int) (release func(), err error) {
	startMutex.Lock()
	defer startMutex.Unlock()
	if len(cpus) > 0 {
		before, err := getAffinity()
		if err == nil {
			err = setAffinity(cpus)
		}
		if err != nil {
			return nil, fmt.Errorf("pinning to CPUs %s: %w", FormatCPUs(cpus), err)
		}
		defer setAffinity(before)
	}
	job, err := createKillOnCloseJob()
	if err != nil {
		return nil, fmt.Errorf("creating a job object: %w", err)
	}
	release = sync.OnceFunc(func() { windows.CloseHandle(job) })
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	// This fails if the child has ended already, which Wait will report.
	cmd.Process.WithHandle(func(process uintptr) { windows.AssignProcessToJobObject(job, windows.Handle(process)) })
	return release, nil
}

// createKillOnCloseJob returns a job object that kills its processes when its handle is
// closed, as it is when this process ends.
func createKillOnCloseJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}
