package report

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/fjbench/fjbench/harness/internal/table"
)

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("expected %q in\n%s", part, text)
		}
	}
}

// runReport saves texts as a.txt, b.txt and so on, and reports them.
func runReport(t *testing.T, options Options, texts ...string) (stdout, stderr string, err error) {
	t.Helper()
	directory := t.TempDir() + string(filepath.Separator)
	var paths []string
	for index, text := range texts {
		paths = append(paths, fmt.Sprintf("%s%c.txt", directory, 'a'+index))
		requireNoError(t, os.WriteFile(paths[index], []byte(text), 0o666))
	}
	var output, log strings.Builder
	options.Stdout, options.Stderr = &output, &log
	err = Write(paths, options)
	return strings.ReplaceAll(output.String(), directory, ""), strings.ReplaceAll(log.String(), directory, ""), err
}

// listCells returns the given CSV columns of each cell, with numbers rounded to
// three digits and "-" for an empty field. Nothing may be left out.
func listCells(t *testing.T, filter Filter, columns string, texts ...string) string {
	t.Helper()
	stdout, stderr, err := runReport(t, Options{Format: table.CSV, Filter: filter}, texts...)
	if err != nil || stderr != "" {
		t.Fatal(err, stderr)
	}
	rows, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	requireNoError(t, err)
	var cells []string
	for _, row := range rows[1:] {
		var fields []string
		for column := range strings.FieldsSeq(columns) {
			field := row[slices.Index(rows[0], column)]
			if number, err := strconv.ParseFloat(field, 64); err == nil {
				field = fmt.Sprintf("%.3g", number)
			}
			fields = append(fields, cmp.Or(field, "-"))
		}
		cells = append(cells, strings.Join(fields, " "))
	}
	return strings.Join(cells, "; ")
}

func readBenchFile(t *testing.T, name string) string {
	text, err := os.ReadFile("testdata/benchfiles/" + name + ".txt")
	requireNoError(t, err)
	return string(text)
}

func TestOutputOfGoTestInEveryEncoding(t *testing.T) {
	encodeUTF16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			text, _ = unicode.UTF16(order, bom).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return text
		}
	}
	encodings := map[string]func(string) string{
		"UTF-8":                func(text string) string { return text },
		"BOM":                  func(text string) string { return "\ufeff" + text },
		"CRLF":                 func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16LE":             encodeUTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":             encodeUTF16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16LE without BOM": encodeUTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	}
	const scaling = "Blend 1 8e-06 1 -; Blend 4 2e-06 4 -"
	for _, test := range []struct{ name, workersParameter, extraColumns, expected string }{
		{"dash-name", "", "", "Post/batch-1 1 1e-06 - -; Post/batch-8 1 7e-06 - -; Post/batch-64 1 5.2e-05 - -; Post/batch-512 1 0.0004 - -"},
		{"verbose-dash", "", "", "Scale/px-256 4 5e-06 - -; Scale/px-1024 4 8.1e-05 - -"},
		{"other-units", "", "index-bytes", "Post 4 5e-06 - - -; IndexSize 4 - - - 4.82e+05"},
		{"setting-change", "", "", "Blend/variant=old 4 9e-06 - -; Blend/variant=new 4 3e-06 - -"},
		{"printed-name", "", "", scaling},
		{"printed-text", "", "", scaling},
		{"log-prefix", "", "", scaling},
		{"worker-names", "", "", "Blend/1_workers 16 8e-05 - workers-parameter; Blend/2_workers 16 4e-05 - workers-parameter; Blend/4_workers 16 2e-05 - workers-parameter"},
		{"worker-names", "workers", "", "Blend 1 8e-05 1 -; Blend 2 4e-05 2 -; Blend 4 2e-05 4 -"},
		{"bare-name", "", "", "Benchmark 1 9e-06 1 -; Benchmark 3 3e-06 3 -"},
		{"procs-differ-base", "", "", "Blend 1 8e-05 1 -; Blend 8 4.1e-05 1.95 oversubscribed"},
		{"procs-differ-head", "", "", "Blend 1 8e-05 1 -; Blend 8 1.1e-05 7.27 -"},
		{"spike-base", "", "seconds_lo seconds_hi", "Sum 4 1e-07 - - 9.9e-08 1.01e-07"},
		{"spike-head", "", "", "Sum 4 2e-07 - -"},
		{"procs-overridden", "", "", "Sum 1 1e-06 - procs-overridden; Sum 4 1e-06 - procs-overridden"},
		{"loop-first-sample", "", "", "Sum 1 8.01e-06 1 loop-first-sample; Sum 2 4e-06 2 loop-first-sample; Sum 4 2e-06 4 loop-first-sample"},
		{"allocations-base", "", "bytes allocs", "Blend 4 9e-06 - - 64 1"},
		{"allocations-head", "", "bytes allocs", "Blend 4 9e-06 - - 6.4e+03 90"},
	} {
		for encoding, encode := range encodings {
			actual := listCells(t, Filter{WorkersParameter: test.workersParameter}, "workload workers seconds speedup warnings "+test.extraColumns, encode(readBenchFile(t, test.name)))
			if actual != test.expected {
				t.Errorf("%s in %s:\ngot      %s\nexpected %s", test.name, encoding, actual, test.expected)
			}
		}
	}
}

func TestTablesExplainOutputOfGoTest(t *testing.T) {
	for text, expected := range map[string]string{
		readBenchFile(t, "worker-names"):                           "add --workers-parameter workers.",
		readBenchFile(t, "loop-first-sample"):                      "With b.Loop and a -cpu list",
		readBenchFile(t, "other-units"):                            "index-bytes benchmark 4 workers ---------------------- IndexSize 482133",
		readBenchFile(t, "procs-differ-head"):                      "speedup over the same benchmark with one worker",
		"BenchmarkA/n-8 1 5 ns/op\nBenchmarkA/n-64 1 40 ns/op\n":   "may be part of the name",
		"BenchmarkA 1 5 ns/op\nBenchmarkA-4 1 5 ns/op 7 samples\n": "samples benchmark 4 workers",
	} {
		stdout, _, err := runReport(t, Options{}, text)
		requireNoError(t, err)
		assertContains(t, stdout, expected)
	}
}

func TestPrintedConfigurationIsNoMachine(t *testing.T) {
	var text string
	for index := range 6 {
		text += fmt.Sprintf("BenchmarkA-2 \tcommit: %d\n 1000\t 5 ns/op\n", index)
	}
	if actual := listCells(t, Filter{}, "machine samples", "cpu: X\n"+text); actual != "X 6" {
		t.Errorf("got %s", actual)
	}
}

func TestFilters(t *testing.T) {
	const text = `BenchmarkSum/size=1000/strategy=sequential-2 1 8 ns/op
BenchmarkSum/size=1000/strategy=split/threshold=5-2 1 4 ns/op
BenchmarkGet/a|b 1 9 ns/op
BenchmarkGet/a|b-2 1 3 ns/op
BenchmarkGetAll-2 1 3 ns/op
`
	for _, test := range []struct {
		filter   Filter
		expected string
	}{
		{Filter{Bench: "Get"}, "Get/a|b 1; Get/a|b 3; GetAll -"},
		{Filter{Bench: "Get/."}, "Get/a|b 1; Get/a|b 3"},
		{Filter{Bench: `^BenchmarkGet$/a[|/]b$|Sum//(split|other)`}, "Sum 2; Get/a|b 1; Get/a|b 3"},
		{Filter{Workloads: []string{"get"}, Workers: []string{"2"}}, "Get/a|b 3"}, // the baseline still applies
		{Filter{Sizes: []string{"1k"}, Strategies: []string{"Split"}}, "Sum 2"},
		{Filter{Thresholds: []string{"5"}}, "Sum 2"},
	} {
		if actual := listCells(t, test.filter, "workload speedup", text); actual != test.expected {
			t.Errorf("%+v: got %s, expected %s", test.filter, actual, test.expected)
		}
	}
	for expected, filter := range map[string]Filter{
		"--bench Put: no result has it; they have: BenchmarkSum, BenchmarkGet, BenchmarkGetAll": {Bench: "Put"},
		"--bench (: error parsing regexp":                {Bench: "("},
		"--workers 3: no result has it; they have: 2, 1": {Workers: []string{"3"}},
		"--workers-parameter threads: no name":           {WorkersParameter: "threads"},
	} {
		_, _, err := runReport(t, Options{Filter: filter}, text)
		assertContains(t, fmt.Sprint(err), expected)
	}
}
