package machine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/prometheus/procfs"
)

// idVariable is the environment variable that overrides the identity from the OS.
const idVariable = "FJBENCH_MACHINE_ID"

// hashIdentity prefixes the program's name, so that the hash cannot be
// correlated with another program's hash of the same identity.
func hashIdentity(identity string) string {
	sum := sha256.Sum256([]byte("fjbench machine\x00" + identity))
	return fmt.Sprintf("%x", sum[:6])
}

// readIdentity returns a string that is unique to the machine. Without a
// persistent unique value it returns the boot ID: reporting one machine as two
// is harmless, and pooling the samples of two machines is not.
func (root sysroot) readIdentity(hostname string) string {
	// Clones of a disk image can share a machine-id, hence hostname. The
	// machine-id is random and secret, so the hash does not reveal hostname.
	if id := root.readText("etc/machine-id"); len(id) == 32 && !root.isContainer() {
		return id + hostname
	}
	// In a container, only these two belong to the node. Reading the first needs root.
	if uuid := root.readText("sys/class/dmi/id/product_uuid"); !isPlaceholderUUID(uuid) {
		return uuid
	}
	return cmp.Or(root.readText("proc/sys/kernel/random/boot_id"), hostname)
}

// isPlaceholderUUID recognizes firmware defaults by their lack of entropy: a
// counting sequence, or one digit in at least half of the 32 positions, as in
// 03000200-0400-0500-0006-000700080009.
func isPlaceholderUUID(uuid string) bool {
	digits := strings.ReplaceAll(uuid, "-", "")
	isDominant := func(digit rune) bool { return strings.Count(digits, string(digit)) >= len(digits)/2 }
	return len(digits) != 32 || strings.ContainsFunc(digits, isDominant) ||
		strings.Contains(digits, "12345678") || strings.HasPrefix(digits, "78563412") // both byte orders
}

func (root sysroot) isContainer() bool {
	if root.listMatches(".dockerenv") != nil || root.listMatches("run/.containerenv") != nil {
		return true
	}
	// Kubernetes runtimes create neither file, but mount this one.
	return slices.ContainsFunc(readProc(root, procfs.FS.GetMounts), func(mount *procfs.MountInfo) bool {
		return mount.MountPoint == "/etc/hostname"
	})
}

func getHostname() string {
	name, _ := os.Hostname()
	return name
}
