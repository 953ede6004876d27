package resultfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/harness/internal/model"
)

const (
	commitKey       = "commit"
	maxSettingCount = 100
)

var (
	configurationLine = regexp.MustCompile(`^(\p{Ll}[^\s\p{Lu}:=/]*):(?:\s+(.*))?$`)
	// A log line such as "warning: low disk" has the form of a configuration line.
	logKeys = strings.Fields("debug error fatal fjbench go hint info log make note testing trace warn warning")
)

// A configuration is what the "key: value" lines so far say of the next result.
type configuration struct {
	origin      Origin
	packagePath string
	settings    model.Parameters // every other key
	hasResults  bool             // since the last "goos:"
}

func (p *parser) parseConfigurationLine(text []byte, lineNumber int) {
	match := configurationLine.FindSubmatch(text)
	if match == nil {
		return
	}
	key, value := string(match[1]), strings.Join(strings.Fields(string(match[2])), " ")
	if key == "goos" {
		p.abandonPendingName("")
	}
	if p.pending == nil || p.pending.isAlone {
		p.setConfiguration(key, value, lineNumber)
	} else if len(p.pending.deferredLines) < maxSettingCount {
		p.pending.deferredLines = append(p.pending.deferredLines, [2]string{key, value})
	}
}

func (p *parser) setConfiguration(key, value string, lineNumber int) {
	switch key {
	case "goos":
		p.endRun()
		if p.hasResults { // not every header has a cpu line
			p.origin.CPU, p.packagePath, p.hasResults = "", "", false
		}
		p.origin.GOOS = value
	case "goarch":
		p.origin.GOARCH = value
	case "cpu":
		p.origin.CPU = value
	case "pkg":
		p.packagePath = value
	default:
		// Under go test -v, what a benchmark prints stands between its results.
		if len(p.announcements) > 0 || p.run != nil || slices.Contains(logKeys, key) || strings.HasSuffix(key, ".go") {
			return
		}
		settings := p.settings.Set(key, settingEscaper.Replace(value))
		if strings.Count(string(settings), "/") < maxSettingCount {
			p.settings = settings
		} else if p.lastBenchmark != nil {
			p.addError(lineNumber, "left out: the configuration key %.40q is past the limit of %d keys", key, maxSettingCount)
		}
	}
}

var settingEscaper = strings.NewReplacer("/", "%2F", " ", "_")

// keepVaryingSettings reduces each benchmark's Settings to the keys under whose
// different values some benchmark ran, and reports whether any benchmark had
// settings. A key that changes only between benchmarks separates nothing, and
// may be their own output. The commit moves to the Origin.
func keepVaryingSettings(benchmarks []*Benchmark) bool {
	if !slices.ContainsFunc(benchmarks, func(b *Benchmark) bool { return b.Settings != "" }) {
		return false
	}
	isVarying := make(map[string]bool)
	for _, group := range model.GroupBy(benchmarks, func(b *Benchmark) benchmarkKey {
		return benchmarkKey{Origin: b.Origin, qualifiedName: qualifiedName{b.Package, b.getNameWithoutSuffix()}}
	}) {
		for _, b := range group[1:] {
			for _, settings := range []model.Parameters{group[0].Settings, b.Settings} {
				for key := range settings.All() {
					isVarying[key] = isVarying[key] || b.Settings.Get(key) != group[0].Settings.Get(key)
				}
			}
		}
	}
	hasOneCommit := len(model.GroupBy(benchmarks, func(b *Benchmark) string { return b.Settings.Get(commitKey) })) == 1
	for _, b := range benchmarks {
		if isVarying[commitKey] || hasOneCommit {
			b.Commit = b.Settings.Get(commitKey)
		}
		var parts []string
		for key, value := range b.Settings.All() {
			if isVarying[key] && key != commitKey {
				parts = append(parts, key+"="+value)
			}
		}
		slices.Sort(parts)
		b.Settings = model.Parameters(strings.Join(parts, "/"))
	}
	return true
}
