package resultfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/perf/benchfmt"

	"github.com/fjbench/fjbench/harness/internal/model"
)

// A Result is the part of a result line that follows the benchmark's name.
type Result struct {
	IterationCount int
	Values         map[string]float64 // by unit as written, including ns/op
}

// The bounds of a time in nanoseconds keep sums and ratios of times finite.
const minTime, maxTime = 1e-12, 1e21

var errFusedLines = errors.New("two results are fused on one line")

// ParseResult parses text such as "  100\t 5.1 ns/op\t 3 MB/s". A time that it
// returns is positive, and every value is finite: it omits NaN and infinity in a
// unit that the benchmark defines, and rejects them in any other.
func ParseResult(text []byte) (Result, error) {
	text = bytes.TrimSpace(text)
	if len(text) >= bufio.MaxScanTokenSize-len(placeholderName)-1 || bytes.IndexByte(text, '\n') >= 0 {
		return Result{}, errors.New("a result must be one line of less than 64 KiB")
	}
	if bytes.Contains(text, benchmarkPrefix) {
		return Result{}, errFusedLines
	}
	reader := lineReaders.Get().(*lineReader)
	defer lineReaders.Put(reader)
	record, err := reader.parseLine(text)
	if err != nil {
		return Result{}, err
	}
	if record.Iters < 1 {
		return Result{}, fmt.Errorf("%d is not a possible iteration count", record.Iters)
	}
	result := Result{record.Iters, make(map[string]float64, len(record.Values))}
	for _, v := range record.Values {
		value, unit := v.Value, v.Unit
		if v.OrigUnit != "" { // benchfmt has converted it to a base unit
			value, unit = v.OrigValue, v.OrigUnit
		}
		if _, isRepeated := result.Values[unit]; isRepeated {
			return Result{}, errFusedLines
		}
		if isValidValue(value, unit) && (unit != model.TimeUnit || value >= minTime && value <= maxTime) {
			result.Values[unit] = value
		} else if unit == model.TimeUnit || model.IsKnownUnit(unit) {
			return Result{}, fmt.Errorf("%v %.40s is not a possible measurement", value, strings.ToValidUTF8(unit, "?"))
		}
	}
	return result, nil
}

const placeholderName = "Benchmark "

// A lineReader feeds a benchfmt.Reader one line at a time. Each line yields
// exactly one record, so the reader never sees the end of its input.
type lineReader struct {
	input  bytes.Buffer
	reader *benchfmt.Reader
}

var lineReaders = sync.Pool{New: func() any {
	r := &lineReader{}
	r.reader = benchfmt.NewReader(&r.input, "")
	return r
}}

// parseLine returns a record that is valid until the next call.
func (r *lineReader) parseLine(text []byte) (*benchfmt.Result, error) {
	r.input.WriteString(placeholderName)
	r.input.Write(text)
	r.input.WriteByte('\n')
	r.reader.Scan()
	if syntaxError, ok := r.reader.Result().(*benchfmt.SyntaxError); ok {
		return nil, fmt.Errorf("the line is cut or damaged (%s)", syntaxError.Msg)
	}
	return r.reader.Result().(*benchfmt.Result), nil
}
