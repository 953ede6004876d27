package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// Names become part of flags and of benchmark names, where most punctuation
// has a meaning, and a benchmark's name starts with a capital.
var (
	workloadNamePattern = regexp.MustCompile(`^\pL[\pL\pM\pN_.-]*$`)
	inputNamePattern    = regexp.MustCompile(`^[\pL\pM\pN_.-]+$`)
)

// CheckWorkloads returns an error for the first invalid workload in all.
func CheckWorkloads(all []model.BenchmarkInfo) error {
	if len(all) == 0 {
		return errors.New("this program has no workloads; pass at least one to harness.Main")
	}
	names := listWorkloadNames(all)
	for _, w := range all {
		if err := checkWorkload(w); err != nil {
			return fmt.Errorf("workload %q: %w", w.Name, err)
		}
	}
	if name, found := findDuplicate(names); found {
		return fmt.Errorf("two workloads are named %q, ignoring case; rename one", name)
	}
	return nil
}

func checkWorkload(w model.BenchmarkInfo) error {
	switch {
	case !isName(w.Name, workloadNamePattern):
		return errors.New("a Name starts with a letter and holds up to 64 letters, digits, '-', '_' and '.'")
	case len(w.Sizes) == 0:
		return errors.New("its Sizes are empty; give at least one")
	case len(w.Thresholds) == 0:
		return errors.New("its Thresholds are empty; give at least one, such as 1 if the code has no threshold")
	case slices.Min(w.Sizes) < 1 || slices.Min(w.Thresholds) < 1:
		return errors.New("its Sizes and Thresholds must be 1 or more")
	case w.MaxSize != 0 && slices.Max(w.Sizes) > w.MaxSize:
		return fmt.Errorf("its size %d is above its MaxSize of %d", slices.Max(w.Sizes), w.MaxSize)
	}
	for _, input := range w.Inputs {
		if !isName(input, inputNamePattern) {
			return fmt.Errorf("input %q: an input's name holds 1 to 64 letters, digits, '-', '_' and '.'", input)
		}
	}
	if input, found := findDuplicate(w.Inputs); found {
		return fmt.Errorf("two of its inputs are named %q, ignoring case; rename one", input)
	}
	return nil
}

// FindWorkload returns the workload with a name, in any letter case.
func FindWorkload(all []model.BenchmarkInfo, name string) (model.BenchmarkInfo, error) {
	names := listWorkloadNames(all)
	i := findIndexIgnoringCase(names, name)
	if i < 0 {
		return model.BenchmarkInfo{}, fmt.Errorf("no workload is named %q; there are: %s", name, strings.Join(names, ", "))
	}
	return all[i], nil
}

func listWorkloadNames(all []model.BenchmarkInfo) []string {
	names := make([]string, len(all))
	for i, w := range all {
		names[i] = w.Name
	}
	return names
}

func findIndexIgnoringCase(names []string, name string) int {
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

func findDuplicate(names []string) (name string, found bool) {
	for i, name := range names {
		if findIndexIgnoringCase(names, name) < i {
			return name, true
		}
	}
	return "", false
}

// isName checks the length separately from the syntax: as a counted repetition it
// would cost every child process milliseconds to compile.
func isName(name string, syntax *regexp.Regexp) bool {
	return utf8.RuneCountInString(name) <= 64 && syntax.MatchString(name)
}
