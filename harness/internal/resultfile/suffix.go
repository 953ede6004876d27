package resultfile

import "strings"

// go test appends "-N" to a name for GOMAXPROCS N, but nothing for 1. So
// "Sort/n-100" is either a whole name on one CPU, or "Sort/n" on 100. A
// suffixEvidence holds what the other names of the same machine say about that.
type suffixEvidence struct {
	isName            map[qualifiedName]bool
	suffixCountByStem map[qualifiedName]int
	// isGOMAXPROCS holds the suffixes that cannot be part of some name.
	isGOMAXPROCS map[string]bool
	// hasOneCPUResult: some name has no suffix, or ends in "-1", which go test never appends.
	hasOneCPUResult, hasDashOne bool
}

func collectSuffixEvidence(benchmarks []*Benchmark) *suffixEvidence {
	e := &suffixEvidence{isName: make(map[qualifiedName]bool, len(benchmarks)), suffixCountByStem: map[qualifiedName]int{}, isGOMAXPROCS: map[string]bool{}}
	for _, b := range benchmarks {
		key, suffix := qualifiedName{b.Package, b.Name}, getDashSuffix(b.Name)
		if suffix != "" && !e.isName[key] {
			e.suffixCountByStem[qualifiedName{b.Package, strings.TrimSuffix(b.Name, suffix)}]++
		}
		e.isName[key] = true
	}
	for _, b := range benchmarks {
		suffix := getDashSuffix(b.Name)
		stem := strings.TrimSuffix(b.Name, suffix)
		switch {
		case suffix == "":
			e.hasOneCPUResult = true
		case suffix == "-1":
			e.hasDashOne = e.hasDashOne || strings.Contains(stem, "/")
		case !strings.Contains(stem, "/"), // a function's name has no dash
			getDashSuffix(stem) != "" && e.isName[qualifiedName{b.Package, stem}]:
			e.isGOMAXPROCS[suffix] = true
		}
	}
	return e
}

// findSuffix returns the GOMAXPROCS suffix of b's name, or "". The first rule
// that applies decides.
func (e *suffixEvidence) findSuffix(b *Benchmark, parameter *workersParameter) (suffix string, isAmbiguous bool) {
	suffix = getDashSuffix(b.Name)
	if suffix == "" {
		return "", false
	}
	stem := strings.TrimSuffix(b.Name, suffix)
	hasName := func(name string) bool { return e.isName[qualifiedName{b.Package, name}] }
	hasWorkerCount := func(name string) bool {
		_, workerCount := parameter.cutWorkerCount(name)
		return workerCount > 0
	}
	lastPart := stem[strings.LastIndexByte(stem, '/')+1:]
	switch {
	case b.announcedName != "":
		return b.Name[len(b.announcedName):], false
	case e.suffixCountByStem[qualifiedName{b.Package, b.Name}] > 0:
		return "", false
	case suffix == "-1" && hasName(stem):
		return "", false
	case lastPart == stem || strings.HasPrefix(lastPart, "workers=") || strings.HasPrefix(lastPart, topologyKey+"="):
		return suffix, false // other programs, and fjbench, write "-1" too
	case suffix == "-1" || hasWorkerCount(b.Name) && !hasWorkerCount(stem):
		return "", false
	case e.isGOMAXPROCS[suffix]:
		return suffix, false
	case hasName(stem+"-1") || hasName(stem+"-0"):
		return "", false
	case hasName(stem) || strings.Contains(lastPart, "="):
		return suffix, false
	}
	// With 1 in the -cpu list, the stem would have a result of its own.
	hasSeveralSuffixes := e.suffixCountByStem[qualifiedName{b.Package, stem}] > 1
	if e.hasDashOne || e.hasOneCPUResult && hasSeveralSuffixes {
		return "", false
	}
	return suffix, e.hasOneCPUResult || hasSeveralSuffixes
}
