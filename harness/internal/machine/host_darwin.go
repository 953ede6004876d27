package machine

import (
	"cmp"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

func describeHost() (*Machine, layout, error) {
	readCount := func(name string) int {
		n, _ := unix.SysctlUint32(name)
		return int(n)
	}
	memory, _ := unix.SysctlUint64("hw.memsize")
	m := &Machine{
		// On Apple silicon, level 0 is the performance cores; the sizes that
		// cpuid defaults to are those of the efficiency cores.
		L1D:     int64(readCount("hw.perflevel0.l1dcachesize")),
		L2:      int64(readCount("hw.perflevel0.l2cachesize")),
		Memory:  int64(memory),
		Virtual: readCount("kern.hv_vmm_present") == 1,
	}
	cores := cmp.Or(readCount("hw.physicalcpu"), len(newLayoutFromCPUID().cores))
	return m, newLayoutFromCounts(runtime.NumCPU(), cores, readCount("hw.packages")), nil
}

// readHostIdentity includes the host name, which DHCP can change, only in a
// virtual machine, which can be a clone.
func readHostIdentity() string {
	id := readHardwareUUID()
	if virtual, _ := unix.SysctlUint32("kern.hv_vmm_present"); virtual == 1 || id == "" {
		id += getHostname()
	}
	return id
}

// readHardwareUUID returns the hardware's UUID, or "". No sysctl has it: kern.uuid
// identifies the kernel's build.
func readHardwareUUID() string {
	out, _ := exec.Command("/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice").Output()
	return findField(string(out), `"IOPlatformUUID"`, "=")
}
