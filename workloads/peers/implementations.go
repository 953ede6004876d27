package peers

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Role is what an implementation stands for in a table.
type Role int

const (
	Reference Role = iota // forkjoin or par as shipped; the denominator of every ratio
	Variant               // forkjoin or par, used another way
	Peer                  // a library for another language
	PlainGo               // what a Go programmer would write without a library
	Bandwidth             // only reads the input, to show what memory can deliver
)

// An Implementation is one way to solve some of the cases.
type Implementation struct {
	Name       string
	Role       Role
	Driver     string // the argument of Builder.Build; empty for ServeGo
	TaskSuffix string // appended to Case.Task
	IsSerial   bool   // it uses one thread at any worker count

	Supports func(Case) bool
}

// The implementations that ServeGo and the tables treat specially.
const (
	Sequential = "sequential"
	Goroutines = "goroutines"
	Eager      = "eager"
)

// ListImplementations returns every implementation, in order of Role.
func ListImplementations() []Implementation {
	isAny := func(Case) bool { return true }
	isFork := func(c Case) bool { return c.Group == Forks }
	isArray := func(c Case) bool { return c.Group != Forks }
	isMaximum := func(c Case) bool { return c.Group == Maximum }
	// On the longest sorts, plain Go would take a third of a whole run.
	isShort := func(c Case) bool { return c.Size < 5_000_000 || isMaximum(c) }
	hasNoRecords := func(c Case) bool { return isFork(c) || isMaximum(c) || isNumberSort(c) }
	return []Implementation{
		{Name: "forkjoin", Role: Reference, Supports: isFork},
		{Name: "par", Role: Reference, Supports: isArray},
		{Name: Eager, Role: Variant, Supports: isFork},
		{Name: "par-int", Role: Variant, TaskSuffix: "-int", Supports: func(c Case) bool { return c.Task == "sort-int64" && strconv.IntSize == 64 }},
		{Name: "par-subtract", Role: Variant, TaskSuffix: "-subtract", Supports: func(c Case) bool { return c.Task == "sort-pairs" }},
		{Name: "rayon", Role: Peer, Driver: "rayon", Supports: isAny},
		{Name: "rayon-cached", Role: Peer, Driver: "rayon", TaskSuffix: "-cached", Supports: func(c Case) bool { return strings.HasPrefix(c.Task, "bykey-") }},
		{Name: "jdk", Role: Peer, Driver: "jdk", Supports: isAny},
		{Name: "tbb", Role: Peer, Driver: "tbb", Supports: hasNoRecords},
		{Name: "vqsort", Role: Peer, Driver: "vqsort", IsSerial: true, Supports: isNumberSort},
		{Name: Sequential, Role: PlainGo, IsSerial: true, Supports: isShort},
		{Name: Goroutines, Role: PlainGo, Supports: func(c Case) bool { return isShort(c) && hasNoRecords(c) }},
		{Name: "read", Role: Bandwidth, Driver: "tbb", TaskSuffix: "-read", Supports: isMaximum},
	}
}

func isNumberSort(c Case) bool { return strings.HasPrefix(c.Name, "sort-") }

// ListDriverNames returns the arguments that Builder.Build accepts.
func ListDriverNames() []string { return []string{"rayon", "jdk", "tbb", "vqsort"} }

// ListWorkerCounts returns the worker counts at which the implementation is
// measured on c, in descending order. One worker is added where it shows
// something of its own: the cost of a fork, the bandwidth of one core, and par
// beside the serial vqsort.
func (i Implementation) ListWorkerCounts(c Case, maxWorkerCount int) []int {
	switch {
	case !i.Supports(c):
		return nil
	case i.IsSerial:
		return []int{1}
	case i.Role != PlainGo && (c.Group == Forks || c.Group == Maximum), i.Role == Reference && c.Group == Sorts && isNumberSort(c):
		return slices.Compact([]int{maxWorkerCount, 1})
	}
	return []int{maxWorkerCount}
}

// GetRunTimes returns how long each process runs c before it is measured, and
// the least length of a sample, if it needs more than the default.
func (i Implementation) GetRunTimes(c Case) (warmUpTime, minLoopTime time.Duration) {
	switch {
	case i.Driver == "jdk":
		return 1500 * time.Millisecond, 0 // for the JIT compiler, and to page in the young generation
	case i.Driver == "" && (c.Group == KeyedSorts || c.Group == Counts):
		// These allocate, and a sample must hold its share of garbage collections.
		return 200 * time.Millisecond, 700 * time.Millisecond
	}
	return 100 * time.Millisecond, 0
}
