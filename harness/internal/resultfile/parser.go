package resultfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fjbench/fjbench/harness/internal/model"
)

var (
	benchmarkPrefix = []byte("Benchmark")
	timeUnit        = []byte(model.TimeUnit)

	// resultStart finds a result after text that the benchmark printed: by its
	// time, or else by the column widths of package testing.
	resultStart = regexp.MustCompile(`\d+\s+\S+\s+ns/op|[ \d]{7}\d\t[ \d.-]{10,} \S`)
	// unreadResult matches a line that holds a result, if it was not read as one.
	unreadResult = regexp.MustCompile(`\d\s+\S+\s+ns/op|Benchmark\S*\s+\d+\t|^\s*\d+\t[ \d.-]{10,} \S|^\{.*"Output":"Benchmark`)
	// printedPrefix matches text that a benchmark printed before testing wrote its
	// name. A log prefix or grep's file name ends in one of the excluded characters.
	printedPrefix = regexp.MustCompile(`^(.*?[^\s:|\]"])Benchmark[^\s\p{Ll}]\S* *\t`)
	benchmarkName = regexp.MustCompile(`Benchmark[^\s\p{Ll}]\S*`)
	// fusedName matches a name that was cut, with the next line's name directly after it.
	fusedName = regexp.MustCompile(`(?:-\d+|=[^/]*)Benchmark[A-Z]`)

	commentLine   = regexp.MustCompile(`^#(?: log:|\s*Benchmark)`)
	failureLine   = regexp.MustCompile(`^(?:--- FAIL: |FAIL\s+\S|panic: |fatal error: |signal: killed)`)
	summaryLine   = regexp.MustCompile(`^(?:PASS$|FAIL$|ok\s+\S+\s+[\d.]+s)`)
	procsOverride = regexp.MustCompile(`^testing: Benchmark(\S*) left GOMAXPROCS set to (\d+)$`)
)

// A parser sorts lines into runs, benchmarks and errors.
type parser struct {
	file            *File
	benchmarksByKey map[benchmarkKey]*Benchmark
	streamsBySource map[string]*stream
	*stream         // of the current line
}

type benchmarkKey struct {
	Origin
	qualifiedName
	settings model.Parameters
}

// A qualifiedName is the value of "pkg:" and a name without "Benchmark".
type qualifiedName struct{ packagePath, name string }

// A stream is the state of reading one source's lines, which a log may
// interleave with those of others.
type stream struct {
	configuration
	pending       *pendingName
	announcements map[string]bool // the names that go test -v has printed in this package
	lastBenchmark *Benchmark
	run           *runParser // nil outside an fjbench run
}

// A pendingName is a benchmark's name whose result has not come yet. Until it
// does, every line is output of the benchmark.
type pendingName struct {
	name       string // without "Benchmark"
	lineNumber int
	// isAlone says that nothing followed the name, as when go test -v announces it.
	isAlone bool
	// deferredLines are configuration lines that apply if no result comes.
	deferredLines [][2]string
}

func parse(r io.Reader, name string) (*File, error) {
	p := &parser{file: &File{Name: name}, benchmarksByKey: make(map[benchmarkKey]*Benchmark), streamsBySource: make(map[string]*stream)}
	if err := scanLines(r, name, p.parseLine); err != nil {
		return nil, err
	}
	for _, p.stream = range p.streamsBySource {
		p.abandonPendingName("")
		p.endRun()
	}
	slices.SortStableFunc(p.file.Problems, func(a, b ParseError) int { return cmp.Compare(a.Line, b.Line) })
	ResolveNames(p.file.Benchmarks)
	if keepVaryingSettings(p.file.Benchmarks) {
		ResolveNames(p.file.Benchmarks)
	}
	return p.file, nil
}

func (p *parser) addError(lineNumber int, format string, args ...any) {
	p.file.Problems = append(p.file.Problems, ParseError{p.file.Name, lineNumber, fmt.Sprintf(format, args...)})
}

func (p *parser) parseLine(l line) error {
	if p.stream = p.streamsBySource[l.source]; p.stream == nil {
		p.stream = &stream{configuration: configuration{origin: Origin{Source: l.source}}, announcements: make(map[string]bool)}
		p.streamsBySource[l.source] = p.stream
	}
	text := bytes.TrimSpace(l.text)
	if directive, ok := bytes.CutPrefix(text, []byte(directivePrefix)); ok {
		return p.parseDirective(directive, l.number)
	}
	switch {
	case len(text) == 0 || text[0] == '#' && commentLine.Match(text):
	case bytes.HasPrefix(text, benchmarkPrefix):
		p.parseBenchmarkLine(l)
	case p.parsePendingResult(l):
	case failureLine.Match(text):
		p.addError(l.number, "failed: %.120q", text)
	case bytes.HasPrefix(text, []byte("--- SKIP: Benchmark")):
		p.pending = nil
	case summaryLine.Match(text):
		clear(p.announcements)
	case p.parseProcsOverride(text):
	case !unreadResult.Match(l.text):
		p.parseConfigurationLine(text, l.number)
	default:
		if match := printedPrefix.FindSubmatch(l.text); match != nil {
			l.text = l.text[len(match[1]):]
			p.parseBenchmarkLine(l)
		} else {
			p.addError(l.number, "left out: a result whose line is cut or does not start with a benchmark's name: %.60q", text)
		}
	}
	return nil
}

func (p *parser) parseBenchmarkLine(l line) {
	text := bytes.TrimSpace(l.text)[len(benchmarkPrefix):]
	nameLength := bytes.IndexFunc(text, unicode.IsSpace)
	if nameLength < 0 {
		nameLength = len(text)
	}
	name, remainder := string(text[:nameLength]), text[nameLength:]
	if result, err := ParseResult(remainder); err == nil {
		p.abandonPendingName(name)
		p.addResult(name, result, l)
		return
	}
	// testing ends a name with a tab, even if the result follows on a later line.
	afterName := l.text[bytes.Index(l.text, benchmarkPrefix)+len(benchmarkPrefix)+nameLength:]
	hasTab := bytes.HasPrefix(bytes.TrimLeft(afterName, " "), []byte("\t"))
	firstRune, _ := utf8.DecodeRuneInString(name)
	isProse := !hasTab && (name == "" && !bytes.Contains(remainder, timeUnit) || unicode.IsLower(firstRune) || firstRune == ':')
	// A benchmark may print its own name, which lacks the GOMAXPROCS suffix.
	isPrinted := !hasTab && p.pending != nil && !p.pending.isAlone && strings.HasPrefix(p.pending.name, name) ||
		!hasTab && len(remainder) > 0 && p.announcements[name] && !resultStart.Match(remainder)
	switch remainder = bytes.TrimSpace(remainder); {
	case isProse || isPrinted:
		if !p.parsePendingResult(l) && resultStart.Match(remainder) {
			p.addError(l.number, "left out: a result whose line does not start with a benchmark's name: %.60q", bytes.TrimSpace(l.text))
		}
	case bytes.HasPrefix(remainder, []byte("--- FAIL")):
		p.abandonPendingName(name)
		p.addError(l.number, "failed: %.120q", "Benchmark"+name)
	case bytes.HasPrefix(remainder, []byte("--- SKIP")):
		p.abandonPendingName(name)
	default:
		p.abandonPendingName(name)
		p.pending = &pendingName{name: name, lineNumber: l.number, isAlone: len(afterName) == 0 && !l.isUnterminated && p.run == nil}
		if p.pending.isAlone {
			p.announcements[name] = true
		}
		l.text = afterName
		p.parsePendingResult(l)
	}
}

// parsePendingResult reports whether l holds the result of the pending name,
// valid or not.
func (p *parser) parsePendingResult(l line) bool {
	if p.pending == nil {
		return false
	}
	location := resultStart.FindIndex(l.text)
	if location == nil {
		return false
	}
	name, printedText := p.pending.name, l.text[:location[0]]
	if p.pending.isAlone && bytes.Contains(printedText, benchmarkPrefix) {
		return false // after an announcement, a result line has its own name
	}
	p.pending = nil
	result, err := ParseResult(l.text[location[0]:])
	for _, otherName := range benchmarkName.FindAll(printedText, -1) {
		// If the name touches the result, its suffix was taken for the iteration count.
		if bytes.HasSuffix(printedText, otherName) || !strings.HasPrefix("Benchmark"+name, string(bytes.TrimRightFunc(otherName, unicode.IsPunct))) {
			err = errFusedLines
		}
	}
	if err != nil {
		p.addError(l.number, "left out: %v", err)
	} else {
		p.addResult(name, result, l)
	}
	return true
}

// abandonPendingName is called when nextName, or the end of the output, shows
// that the pending name gets no result.
func (p *parser) abandonPendingName(nextName string) {
	pending := p.pending
	if pending == nil {
		return
	}
	p.pending = nil
	if pending.isAlone && (getDashSuffix(pending.name) == "" || strings.HasPrefix(nextName, pending.name) || len(p.announcements) > 1) {
		return
	}
	p.addError(pending.lineNumber, "left out: %.120q has no result; the line is cut, or the benchmark failed", "Benchmark"+pending.name)
	delete(p.announcements, pending.name)
	for _, deferred := range pending.deferredLines {
		p.setConfiguration(deferred[0], deferred[1], pending.lineNumber)
	}
}

func (p *parser) parseProcsOverride(text []byte) bool {
	match := procsOverride.FindSubmatch(text)
	if match != nil && p.lastBenchmark != nil && p.lastBenchmark.Name == string(match[1]) {
		p.lastBenchmark.OverriddenGOMAXPROCS, _ = strconv.Atoi(string(match[2]))
	}
	return match != nil
}

func (p *parser) addResult(name string, result Result, l line) {
	key := qualifiedName{p.packagePath, name}
	if err := p.checkResult(key, result, l); err != nil {
		p.addError(l.number, "left out: %v", err)
		return
	}
	if p.run != nil {
		p.run.addSample(key, result)
		return
	}
	p.hasResults = true
	benchmark := p.benchmarksByKey[benchmarkKey{p.origin, key, p.settings}]
	if benchmark == nil {
		benchmark = &Benchmark{Origin: p.origin, Cell: model.Cell{Package: p.packagePath}, Name: name, Settings: p.settings}
		if stem := strings.TrimSuffix(name, getDashSuffix(name)); p.announcements[name] {
			benchmark.announcedName = name
		} else if p.announcements[stem] {
			benchmark.announcedName = stem
		}
		p.benchmarksByKey[benchmarkKey{p.origin, key, p.settings}] = benchmark
		p.file.Benchmarks = append(p.file.Benchmarks, benchmark)
	}
	benchmark.addResult(result)
	p.lastBenchmark = benchmark
}

var errCutLine = errors.New("the line is cut")

// checkResult rejects lines that are well formed only by chance.
func (p *parser) checkResult(key qualifiedName, result Result, l line) error {
	if strings.Contains(key.name, "Benchmark") && fusedName.MatchString(key.name) && !p.run.hasCell(key) {
		return errFusedLines
	}
	_, hasTime := result.Values[model.TimeUnit]
	if p.run != nil && (l.isUnterminated || !hasTime) {
		return errCutLine
	}
	text := bytes.TrimSpace(l.text)
	lastUnit := string(text[bytes.LastIndexAny(text, " \t")+1:])
	for _, unit := range []string{model.TimeUnit, model.BytesUnit, model.AllocationsUnit, "MB/s"} {
		if lastUnit != unit && strings.HasPrefix(unit, lastUnit) && (l.isUnterminated || strings.Contains(lastUnit, "/")) {
			return errCutLine
		}
	}
	return nil
}
