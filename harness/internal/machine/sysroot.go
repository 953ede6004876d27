package machine

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// A sysroot is the directory that contains a Linux machine's sys and proc. Its
// readers have no build constraint, so any OS can describe a saved machine.
// Any file may be missing, and then reads as the zero value.
type sysroot string

// readText returns a file's text without surrounding white space. Some kernels
// terminate sysfs files with a NUL byte.
func (root sysroot) readText(name string) string {
	data, _ := os.ReadFile(filepath.Join(string(root), name))
	text, _, _ := strings.Cut(string(data), "\x00")
	return strings.TrimSpace(text)
}

func (root sysroot) readInteger(name string) int64 { return parseInteger(root.readText(name)) }

// readCPUSet returns the first non-empty set among the files NAME_list, in list
// format, and NAME, in mask format, of each of names in turn.
func (root sysroot) readCPUSet(directory string, names ...string) []int {
	for _, name := range names {
		if cpus := root.readListOrMask(directory, name+"_list", name); len(cpus) > 0 {
			return cpus
		}
	}
	return nil
}

func (root sysroot) readListOrMask(directory, listName, maskName string) []int {
	if cpus, err := parseCPUList(root.readText(path.Join(directory, listName)), ","); err == nil {
		return cpus
	}
	return parseCPUMask(root.readText(path.Join(directory, maskName)))
}

// listMatches returns the paths, relative to root, that match a glob pattern.
func (root sysroot) listMatches(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(string(root)), pattern)
	return paths
}

// readProc calls a method of procfs.FS on root's proc.
func readProc[T any](root sysroot, read func(procfs.FS) (T, error)) (value T) {
	if proc, err := procfs.NewFS(filepath.Join(string(root), "proc")); err == nil {
		value, _ = read(proc)
	}
	return value
}

// parseInteger returns 0 if text is not a decimal integer.
func parseInteger(text string) int64 {
	value, _ := strconv.ParseInt(text, 10, 64)
	return value
}

// findField returns the value on the first line of text that has key.
func findField(text, key, separator string) string {
	for line := range strings.Lines(text) {
		if lineKey, value, _ := strings.Cut(line, separator); strings.TrimSpace(lineKey) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
