package machine

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
)

// A cgroup is a directory of a control group hierarchy.
type cgroup struct {
	root      sysroot
	directory string
	isV2      bool
}

// mountPathDecoder undoes the octal escapes of mountinfo, which procfs keeps.
var mountPathDecoder = strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)

// listCgroups returns this process's cgroup for controller, and its visible
// ancestors, whose limits also apply. A machine can have some controllers under
// version 1 and others under version 2.
func (root sysroot) listCgroups(controller string) []cgroup {
	cgroupPath, isV2 := root.readCgroupPath(controller)
	if cgroupPath == "" {
		return nil
	}
	for _, mount := range readProc(root, procfs.FS.GetMounts) {
		_, hasController := mount.SuperOptions[controller]
		if isV2 && mount.FSType != "cgroup2" || !isV2 && (mount.FSType != "cgroup" || !hasController) {
			continue
		}
		// In a container, the mount exposes only the subtree at mount.Root.
		relativePath, isInside := strings.CutPrefix(cgroupPath+"/", strings.TrimSuffix(mountPathDecoder.Replace(mount.Root), "/")+"/")
		if !isInside {
			continue
		}
		var cgroups []cgroup
		for directory := path.Clean("/" + relativePath); ; directory = path.Dir(directory) {
			cgroups = append(cgroups, cgroup{root, path.Join(mountPathDecoder.Replace(mount.MountPoint), directory), isV2})
			if directory == "/" {
				return cgroups
			}
		}
	}
	return nil
}

// readCgroupPath returns this process's path in the hierarchy of controller.
// procfs cannot read it from a saved machine, whose proc/self is no symlink.
func (root sysroot) readCgroupPath(controller string) (cgroupPath string, isV2 bool) {
	for line := range strings.Lines(root.readText("proc/self/cgroup")) {
		switch fields := strings.SplitN(strings.TrimSpace(line), ":", 3); {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), controller):
			return fields[2], false
		case fields[0] == "0":
			cgroupPath = fields[2]
		}
	}
	return cgroupPath, true
}

// readCPUQuota returns the smallest quota in CPUs, or 0, and the cgroup that sets it.
func (root sysroot) readCPUQuota() (smallest float64, source cgroup) {
	for _, g := range root.listCgroups("cpu") {
		if quota := g.readQuota(); quota > 0 && (smallest == 0 || quota < smallest) {
			smallest, source = quota, g
		}
	}
	return smallest, source
}

// readMemoryLimit returns the smallest limit in bytes, or 0.
func (root sysroot) readMemoryLimit() (smallest int64) {
	const unlimited = 1 << 62 // version 1 writes no limit as MaxInt64, rounded down to a page
	for _, g := range root.listCgroups("memory") {
		name := "memory.limit_in_bytes"
		if g.isV2 {
			name = "memory.max"
		}
		if limit := parseInteger(g.readText(name)); limit > 0 && limit < unlimited && (smallest == 0 || limit < smallest) {
			smallest = limit
		}
	}
	return smallest
}

func (g cgroup) readText(name string) string { return g.root.readText(path.Join(g.directory, name)) }

func (g cgroup) readQuota() float64 {
	var quota, period string // quota is "max" or "-1" if unlimited
	if g.isV2 {
		quota, period, _ = strings.Cut(g.readText("cpu.max"), " ")
	} else {
		quota, period = g.readText("cpu.cfs_quota_us"), g.readText("cpu.cfs_period_us")
	}
	if parseInteger(quota) <= 0 || parseInteger(period) <= 0 {
		return 0
	}
	return float64(parseInteger(quota)) / float64(parseInteger(period))
}

// readThrottledTime returns the total time for which the quota has throttled g.
func (g cgroup) readThrottledTime() time.Duration {
	key, unit := "throttled_time", time.Nanosecond
	if g.isV2 {
		key, unit = "throttled_usec", time.Microsecond
	}
	return time.Duration(parseInteger(findField(g.readText("cpu.stat"), key, " "))) * unit
}
