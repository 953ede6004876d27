package machine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// A fixture is a saved machine: file contents by path.
type fixture map[string]string

func newFixture(onlineList string) fixture { return fixture{cpuDirectory + "/online": onlineList} }

// addFiles takes pairs of path and content.
func (f fixture) addFiles(pairs ...string) fixture {
	for pair := range slices.Chunk(pairs, 2) {
		f[pair[0]] = pair[1]
	}
	return f
}

// addPerCPU adds a file to CPUs 0, 1, …; a single content goes to the first eight.
func (f fixture) addPerCPU(name string, contents ...string) fixture {
	if len(contents) == 1 {
		contents = slices.Repeat(contents, 8)
	}
	for cpu, content := range contents {
		f[getCPUPath(cpu, name)] = content
	}
	return f
}

// writeFiles ends every file with terminator.
func (f fixture) writeFiles(t *testing.T, directory, terminator string) sysroot {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(directory, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content+terminator), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return sysroot(directory)
}

func (f fixture) describeMachine(t *testing.T) *Machine {
	t.Helper()
	return mustDescribe(t, f.writeFiles(t, t.TempDir(), "\n"))
}

func mustDescribe(t *testing.T, root sysroot) *Machine {
	t.Helper()
	m, err := DescribeSaved(string(root))
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func formatTopologies(topologies []Topology) string {
	var parts []string
	for _, t := range topologies {
		if t.AliasOf != "" {
			parts = append(parts, t.Name+"="+t.AliasOf)
		} else {
			parts = append(parts, t.Name+":"+FormatCPUs(t.CPUs))
		}
	}
	return strings.Join(parts, " ")
}

func newTwoSocketFixture(onlineList string) fixture {
	return newFixture(onlineList).
		addPerCPU("topology/thread_siblings_list", "0,4", "1,5", "2,6", "3,7", "0,4", "1,5", "2,6", "3,7").
		addPerCPU("topology/core_siblings_list", "0-1,4-5", "0-1,4-5", "2-3,6-7", "2-3,6-7", "0-1,4-5", "0-1,4-5", "2-3,6-7", "2-3,6-7").
		addPerCPU("cache/index0/level", "1").addPerCPU("cache/index0/type", "Instruction").addPerCPU("cache/index0/size", "64K").
		addPerCPU("cache/index1/level", "1").addPerCPU("cache/index1/type", "Data").addPerCPU("cache/index1/size", "48K").
		addPerCPU("cache/index2/level", "3").addPerCPU("cache/index2/size", "1024K").
		addPerCPU("cache/index2/shared_cpu_map", "33", "33", "cc", "cc", "33", "33", "cc", "cc").
		addFiles("sys/devices/system/node/node0/cpumap", "00000000,00000033",
			"sys/devices/system/node/node2/cpulist", "2-3,6-7",
			"sys/devices/system/node/node3/cpulist", "")
}

func TestSavedMachines(t *testing.T) {
	const flat = "all:0-3 one:0 cores=all socket=all"
	const efficiencyFirst = "all:0-3 one:2 cores=all socket=all performance:2-3 efficiency:0-1"
	for _, tc := range []struct {
		name       string
		fixture    fixture
		counts     [5]int // sockets, cores, threads, L3 groups, nodes
		topologies string
	}{
		{"one CPU", newFixture("0"), [5]int{1, 1, 1}, "all:0 one=all cores=all socket=all"},
		{"non-adjacent siblings", newTwoSocketFixture("0-7"), [5]int{2, 4, 8, 2, 2},
			"all:0-7 one:0 cores:0-3 smt:0+4 l3:0-1+4-5 node=l3 socket=l3"},
		{"offline CPUs still listed", newTwoSocketFixture("1-3,6-7"), [5]int{2, 3, 5, 2, 2},
			"all:1-3+6-7 one:1 cores:1-3 smt:2+6 l3:2-3+6-7 node=l3 socket=l3"},
		{"masks only", newFixture("0-3").addPerCPU("topology/core_cpus", "3", "3", "4", "8").addPerCPU("topology/package_cpus", "3", "3", "c", "c"),
			[5]int{2, 3, 4}, "all:0-3 one:0 cores:0+2-3 smt:0-1 socket=smt"},
		{"masks only, under their older names", newFixture("0-3").addPerCPU("topology/thread_siblings", "3", "3", "4", "8").addPerCPU("topology/core_siblings", "3", "3", "c", "c"),
			[5]int{2, 3, 4}, "all:0-3 one:0 cores:0+2-3 smt:0-1 socket=smt"},
		{"core types by PMU", newFixture("0-3").addPerCPU("topology/core_cpus_list", "0-1", "0-1", "2", "3").
			addFiles("sys/devices/cpu_core/cpus", "0-1", "sys/devices/cpu_atom/cpus", "3", "sys/devices/cpu_lowpower/cpus", "2"),
			[5]int{1, 3, 4}, "all:0-3 one:0 cores:0+2-3 smt:0-1 socket=all performance=smt efficiency:2-3"},
		{"core types by design", newFixture("0-3").addPerCPU("cpu_capacity", "900", "930", "997", "1024").
			addPerCPU("regs/identification/midr_el1", "0x410fd871", "0x411fd870", "0x410fd851", "0x410fd851"),
			[5]int{1, 4, 4}, efficiencyFirst},
		{"one design at two speeds", newFixture("0-3").addPerCPU("cpu_capacity", "700", "700", "1024", "1024").
			addPerCPU("regs/identification/midr_el1", "0x410fd851"), [5]int{1, 4, 4}, flat},
		{"core types by capacity", newFixture("0-3").addPerCPU("cpu_capacity", "718", "731", "997", "1024"), [5]int{1, 4, 4}, efficiencyFirst},
		{"core types by base frequency", newFixture("0-3").addPerCPU("cpu_capacity", "1024").
			addPerCPU("cpufreq/base_frequency", "1400000", "1400000", "1900000", "1900000"), [5]int{1, 4, 4}, efficiencyFirst},
		{"favored cores", newFixture("0-3").addPerCPU("cpu_capacity", "980", "1000", "1024", "1024").
			addPerCPU("cpufreq/cpuinfo_max_freq", "4000000", "4000000", "5200000", "5200000"), [5]int{1, 4, 4}, flat},
	} {
		t.Run(tc.name, func(t *testing.T) {
			for _, terminator := range []string{"\n", "\n\x00", "\r\n"} {
				m := mustDescribe(t, tc.fixture.writeFiles(t, t.TempDir(), terminator))
				if actual := [5]int{m.Sockets, m.Cores, m.Threads, m.L3Groups, m.Nodes}; actual != tc.counts {
					t.Errorf("terminator %q: counts = %v, expected %v", terminator, actual, tc.counts)
				}
				if actual := formatTopologies(m.Topologies); actual != tc.topologies {
					t.Errorf("terminator %q: topologies = %s, expected %s", terminator, actual, tc.topologies)
				}
			}
		})
	}
}

func TestCachesAreSelectedByLevelAndType(t *testing.T) {
	m := newTwoSocketFixture("0-7").describeMachine(t)
	if m.L1D != 48<<10 || m.L2 != 0 || m.L3 != 1<<20 {
		t.Errorf("L1D, L2, L3 = %d, %d, %d", m.L1D, m.L2, m.L3)
	}
}

func TestOnlyAllowedCPUsCount(t *testing.T) {
	if newTwoSocketFixture("0-7").describeMachine(t).IsCPUSubset {
		t.Error("IsCPUSubset is set although every online CPU is allowed")
	}
	m := newTwoSocketFixture("0-7").addFiles("proc/self/status", "Cpus_allowed_list:\t2-3").describeMachine(t)
	if !m.IsCPUSubset {
		t.Error("IsCPUSubset is not set for 2 of 8 CPUs")
	}
	if actual, expected := formatTopologies(m.Topologies), "all:2-3 one:2 cores=all l3=all node=all socket=all"; actual != expected || m.Sockets != 1 {
		t.Errorf("%d sockets, %s; expected 1, %s", m.Sockets, actual, expected)
	}
}

func TestSelect(t *testing.T) {
	m := newTwoSocketFixture("0-7").describeMachine(t)
	for names, expected := range map[string]string{
		"":                     "all:0-7 one:0 cores:0-3 smt:0+4 l3:0-1+4-5",
		"Socket, node,ONE":     "l3:0-1+4-5 one:0",
		"cpus:7+2+4-6+5":       "cpus:2+4-7:2+4-7",
		"CPUS:4+0,smt":         "smt:0+4",
		"efficiency":           "efficiency: this machine has no cores of different kinds; it has: all, one, cores, smt, l3",
		"al":                   "al: no such topology; this machine has: all, one, cores, smt, l3; a custom set is written cpus:0+2+4-7",
		"cpus:6-9":             "cpus:6-9: CPU 8-9 is absent, offline or not allowed to this process; choose from 0-7",
		"cpus:3-1":             `cpus:3-1: "3-1" is not a CPU number below 8192 or an ascending range of them; write a set as cpus:0+2+4-7`,
		"cpus:0-9999999999999": `cpus:0-9999999999999: "0-9999999999999" is not a CPU number below 8192 or an ascending range of them; write a set as cpus:0+2+4-7`,
	} {
		selected, err := m.Select(strings.FieldsFunc(names, func(r rune) bool { return r == ',' }))
		actual := formatTopologies(selected)
		if err != nil {
			actual = err.Error()
		}
		if actual != expected {
			t.Errorf("Select(%s) = %s\nexpected %s", names, actual, expected)
		}
	}
}

func TestUnpinnedMachineOffersOnlyAllAndOne(t *testing.T) {
	m, l := newTwoSocketFixture("0-7").writeFiles(t, t.TempDir(), "\n").readMachine(makeCPURange(0, 7))
	m.setDerivedFields(l)
	for _, name := range []string{"smt", "cpus:1"} {
		_, err := m.Select([]string{name})
		if expected := name + ": this system cannot pin a process to CPUs; it has: all, one"; fmt.Sprint(err) != expected {
			t.Errorf("got %v, expected %s", err, expected)
		}
	}
}

func TestCPUSetsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cpus := rapid.SliceOfNDistinct(rapid.IntRange(0, 40), 1, 30, rapid.ID).Draw(t, "cpus")
		slices.Sort(cpus)
		if actual, err := parseCPUList(FormatCPUs(cpus), "+"); err != nil || !slices.Equal(actual, cpus) {
			t.Fatalf("%s reads as %v, %v", FormatCPUs(cpus), actual, err)
		}
	})
}

func TestNames(t *testing.T) {
	for cpuinfo, expected := range map[string]string{
		"model name\t: Intel(R) Xeon(R) Silver 4108 CPU @ 1.80GHz":              "intel-xeon-silver-4108-2t",
		"model name\t: 13th Gen Intel(R) Core(TM) i7-1370P":                     "intel-core-i7-1370p-2t",
		"model name\t: AMD EPYC 7763 64-Core Processor":                         "amd-epyc-7763-2t",
		"model name\t: AMD Ryzen 7 7840U w/ Radeon  780M Graphics":              "amd-ryzen-7-7840u-2t",
		"model name\t: ../..\\c:<x>":                                            "c-x-2t",
		"cpu family: 25\nmodel: 1\nmodel name: AMD EPYC":                        "amd-epyc-zen3-2t",
		"cpu family: 26\nmodel: 2\nmodel name: AMD EPYC":                        "amd-epyc-zen5-2t",
		"cpu family: 25\nmodel: 1\nmodel name: AMD EPYC 7B13":                   "amd-epyc-7b13-2t",
		"cpu family: 6\nmodel: 79\nmodel name: Intel(R) Xeon(R) CPU @ 2.20GHz":  "intel-xeon-broadwell-2t",
		"cpu family: 6\nmodel: 85\nmodel name: Intel(R) Xeon(R) CPU @ 2.20GHz":  "intel-xeon-f6m85-2t",
		"cpu family: 6\nmodel: 106\nmodel name: Intel Xeon Processor (Icelake)": "intel-xeon-icelake-2t",
		"cpu family: 6\nmodel: 143\nmodel name: Genuine Intel(R) CPU 0000":      "genuine-intel-0000-sapphirerapids-2t",
		"model name\t: 龙芯":                                                      "cpu-2t",
		"CPU implementer\t: 0x41\nCPU variant\t: 0x3\nCPU part\t: 0xd0c":        "arm-neoverse-n1-2t",
		"CPU implementer\t: 0xc0\nCPU part\t: 0xac3":                            "arm-0xc0-0xac3-2t",
	} {
		if actual := newFixture("0-1").addFiles("proc/cpuinfo", cpuinfo).describeMachine(t).Name; actual != expected {
			t.Errorf("%q is named %s, expected %s", cpuinfo, actual, expected)
		}
	}
}

func TestIdentity(t *testing.T) {
	readIdentity := func(f fixture, hostname string) string {
		return f.writeFiles(t, t.TempDir(), "\n").readIdentity(hostname)
	}
	newHost := func(id, boot string) fixture {
		return fixture{}.addFiles("etc/machine-id", strings.Repeat(id, 32), "proc/sys/kernel/random/boot_id", boot)
	}
	newPod := func(boot string) fixture {
		return newHost("a", boot).addFiles("proc/self/mountinfo", "9 8 8:1 /pods/x /etc/hostname rw - ext4 /dev/sda1 rw")
	}
	newRootPod := func(boot, uuid string) fixture { return newPod(boot).addFiles("sys/class/dmi/id/product_uuid", uuid) }
	const uniqueUUID = "4c4c4544-0030-3010-8043-b4c04f4e4d32"
	for _, tc := range []struct {
		name         string
		a, b         fixture
		hostA, hostB string
		same         bool
	}{
		{"a reboot", newHost("a", "1"), newHost("a", "2"), "x", "x", true},
		{"two hosts", newHost("a", "1"), newHost("b", "2"), "x", "x", false},
		{"two clones", newHost("a", "1"), newHost("a", "2"), "x", "y", false},
		{"pods on one node", newPod("1"), newPod("1"), "x", "y", true},
		{"one image on two nodes", newPod("1"), newPod("2"), "x", "x", false},
		{"root's pods around a reboot", newRootPod("1", uniqueUUID), newRootPod("2", uniqueUUID), "x", "y", true},
	} {
		a, b := readIdentity(tc.a, tc.hostA), readIdentity(tc.b, tc.hostB)
		if same := hashIdentity(a) == hashIdentity(b); same != tc.same {
			t.Errorf("%s: same ID = %v", tc.name, same)
		}
	}
	for _, placeholder := range []string{
		"03000200-0400-0500-0006-000700080009", "00020003-0004-0005-0006-000700080009", "12345678-1234-5678-90ab-cddeefaabbcc",
		"00000000-0000-0000-0000-000000000000", "FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF", "Not Settable",
	} {
		if readIdentity(newRootPod("1", placeholder), "x") == readIdentity(newRootPod("2", placeholder), "x") {
			t.Errorf("two nodes with product_uuid %s have one identity", placeholder)
		}
	}
}

func TestLimitsAndDisturbance(t *testing.T) {
	const v2Mount = "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"
	for _, tc := range []struct {
		name      string
		files     []string
		throttle  []string
		quota     float64
		memory    int64
		throttled time.Duration
	}{
		{"version 2, a parent's limit", []string{
			"proc/self/cgroup", "0::/pod/app", "proc/self/mountinfo", v2Mount,
			"sys/fs/cgroup/pod/app/cpu.max", "400000 100000", "sys/fs/cgroup/pod/cpu.max", "150000 100000",
			"sys/fs/cgroup/pod/app/memory.max", "max", "sys/fs/cgroup/pod/memory.max", "4096",
		}, []string{"sys/fs/cgroup/pod/cpu.stat", "nr_throttled 9\nthrottled_usec 3000"}, 1.5, 4096, 3 * time.Millisecond},
		{"version 2, no limit", []string{
			"proc/self/cgroup", "0::/", "proc/self/mountinfo", v2Mount, "sys/fs/cgroup/cpu.max", "max 100000",
		}, nil, 0, 1 << 20, 0},
		{"CPU under version 1 in a container, memory under version 2", []string{
			"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/",
			"proc/self/mountinfo", v2Mount + "\n31 20 0:27 / /v1/cpuset rw - cgroup cgroup rw,cpuset" +
				"\n32 20 0:28 /docker/abc /v1/cpu rw - cgroup cgroup rw,cpu,cpuacct",
			"v1/cpu/cpu.cfs_quota_us", "25000", "v1/cpu/cpu.cfs_period_us", "50000", "sys/fs/cgroup/memory.max", "8192",
		}, []string{"v1/cpu/cpu.stat", "throttled_time 3000"}, 0.5, 8192, 3 * time.Microsecond},
		{"escaped characters in mountinfo", []string{
			"proc/self/cgroup", `3:cpu,cpuacct:/ci\x2djobs.slice/job 1`,
			"proc/self/mountinfo", `30 25 0:26 /ci\134x2djobs.slice/job\0401 /cgroup\040v1 ro - cgroup cgroup rw,cpu,cpuacct`,
			"cgroup v1/cpu.cfs_quota_us", "200000", "cgroup v1/cpu.cfs_period_us", "100000",
		}, nil, 2, 1 << 20, 0},
		{"version 1, no limit", []string{
			"proc/self/cgroup", "2:cpu,memory:/", "proc/self/mountinfo", "32 20 0:28 / /v1 rw - cgroup cgroup rw,cpu,memory",
			"v1/cpu.cfs_quota_us", "-1", "v1/cpu.cfs_period_us", "100000", "v1/memory.limit_in_bytes", "9223372036854771712",
		}, nil, 0, 1 << 20, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			files := newFixture("0-2").addFiles("proc/meminfo", "MemTotal:   1024 kB").addFiles(tc.files...).
				addFiles("proc/stat", "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 0 0 0 0 0 0 1 0 0\ncpu1 5 0 0 0 0 0 0 2 0 0\nintr 1")
			m := files.describeMachine(t)
			if m.Quota != tc.quota || m.Memory != tc.memory {
				t.Errorf("quota %v and memory %d, expected %v and %d", m.Quota, m.Memory, tc.quota, tc.memory)
			}
			meter := m.Watch([]int{1})
			files.addFiles(tc.throttle...).
				addFiles("proc/stat", "cpu  999 9 9 9 9 9 9 99 0 0\ncpu0 900 0 0 0 0 0 0 70 0 0\ncpu1 95 1 7 500 40 1 1 6 30 0\nintr 1").
				writeFiles(t, string(m.root), "\n")
			actual := meter.Read(600 * time.Millisecond)
			expected := Disturbance{Wall: actual.Wall, Throttled: tc.throttled, Stolen: 4 * tick, OtherLoad: 39 * tick, CPUs: 1}
			if actual != expected {
				t.Errorf("got %+v, expected %+v", actual, expected)
			}
		})
	}
}

func TestScaling(t *testing.T) {
	withGovernor := func(name string) fixture { return newFixture("0").addPerCPU("cpufreq/scaling_governor", name) }
	for expected, files := range map[string]fixture{
		"":                             withGovernor("performance").addFiles(cpuDirectory+"/intel_pstate/no_turbo", "1"),
		"boost":                        withGovernor("performance").addFiles(cpuDirectory+"/cpufreq/boost", "1"),
		"governor powersave and boost": withGovernor("powersave").addFiles(cpuDirectory+"/intel_pstate/no_turbo", "0"),
	} {
		if actual := files.describeMachine(t).Scaling; actual != expected {
			t.Errorf("scaling = %q, expected %q", actual, expected)
		}
	}
}

func TestWindowsProcessorInfo(t *testing.T) {
	var records []byte
	addRecord := func(relation uint32, byte8, byte9 byte, maskOffset int, mask uint64, group uint16) {
		r := make([]byte, maskOffset+16)
		binary.LittleEndian.PutUint32(r, relation)
		binary.LittleEndian.PutUint32(r[4:], uint32(len(r)))
		r[8], r[9] = byte8, byte9
		binary.LittleEndian.PutUint64(r[maskOffset:], mask)
		binary.LittleEndian.PutUint16(r[maskOffset+8:], group)
		records = append(records, r...)
	}
	addRecord(3, 0, 0, 32, 0b111, 0)
	addRecord(0, 1, 1, 32, 0b011, 0)
	addRecord(2, 2, 8, 40, 0b011, 0)
	addRecord(2, 3, 8, 40, 0b111, 0)
	addRecord(0, 0, 0, 32, 0b100, 0)
	addRecord(0, 0, 0, 32, 0b001, 1)
	addRecord(1, 0, 0, 32, 0b111, 0)
	first := [][]int{{0, 1, 2}}
	expected := layout{
		cpus: []int{0, 1, 2, 64}, cores: [][]int{{0, 1}, {2}, {64}}, l3Groups: first, nodes: first, sockets: first,
		performanceCPUs: []int{0, 1}, efficiencyCPUs: []int{2, 64},
	}
	if actual := parseProcessorInfo(records, nil); !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v\nexpected %+v", actual, expected)
	}
}
