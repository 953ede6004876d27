package resultfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineLength = 64 << 20

// A line is a line of a program's output, without the prefix that a log added.
type line struct {
	text           []byte // valid until the next line
	number         int
	source         string // the pod, container, build step or CI job that the prefix names
	isUnterminated bool   // the input ended inside it
}

var (
	colorEscape = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

	// logPrefix matches what precedes each line in the logs of Docker Compose,
	// kubectl, container runtimes, CI systems and BuildKit. Its groups name the source.
	logPrefix = regexp.MustCompile(`^(?:([\w.-]+) +\| |\[(pod/\S+)\] )?` +
		`(?:(?:([^\t]*)\t[^\t]*\t\x{feff}?)?\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|(?:\w{3},? )?\w{3} +\d\d? |\w{3}, \d\d \w{3} \d{4} )?` +
		`\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?\]?:?(?: std(?:out|err) F| \d\d[OE])?(?:\s|$))?` +
		`(?:(#\d+) \d+\.\d+(?: |$))?`)
)

// scanLines calls visit on every line of r, and stops at its first error.
func scanLines(r io.Reader, name string, visit func(line) error) error {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 64<<10), maxLineLength)
	var current line
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		current.isUnterminated = advance > 0 && advance == len(token)
		return advance, token, err
	})
	var decoder testEventDecoder
	for scanner.Scan() {
		current.number++
		// A progress display ends its lines with a bare carriage return.
		for text := range bytes.SplitSeq(removeUTF16Padding(scanner.Bytes()), []byte("\r")) {
			current.text, current.source = removeLogPrefix(text)
			if err := decoder.decodeLine(current, visit); err != nil {
				return err
			}
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s:%d: a line is longer than %d MiB; give a text file of benchmark results", name, current.number+1, maxLineLength>>20)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(decoder.partialLine) == 0 {
		return nil
	}
	return visit(line{text: decoder.partialLine, number: current.number, isUnterminated: true})
}

// removeUTF16Padding recovers the ASCII of UTF-16 that no byte order mark at the
// start of the file announces, as when PowerShell appends to a UTF-8 file.
// Consecutive NUL bytes are a hole that a crash left, and stay.
func removeUTF16Padding(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 || bytes.Contains(text, []byte{0, 0}) {
		return text
	}
	text = bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("\xff\xfe")), []byte("\xfe\xff"))
	return bytes.TrimSuffix(bytes.ReplaceAll(text, []byte{0}, nil), []byte("\r"))
}

func removeLogPrefix(text []byte) (remainder []byte, source string) {
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colorEscape.ReplaceAll(text, nil)
	}
	// Concatenated files keep their byte order marks.
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if len(text) == 0 || text[0] == '{' || bytes.HasPrefix(text, []byte("# ")) || bytes.HasPrefix(text, benchmarkPrefix) {
		return text, ""
	}
	match := logPrefix.FindSubmatch(text) // never nil: every part is optional
	return text[len(match[0]):], string(bytes.Join(match[1:], nil))
}

// A testEventDecoder converts `go test -json` back into lines. A benchmark's
// name and its result come in separate events.
type testEventDecoder struct{ partialLine []byte }

func (d *testEventDecoder) decodeLine(input line, visit func(line) error) error {
	var event struct{ Action, Output string }
	if !bytes.HasPrefix(input.text, []byte("{")) || json.Unmarshal(input.text, &event) != nil || event.Action == "" {
		return visit(input)
	}
	for fragment := range bytes.Lines([]byte(event.Output)) {
		d.partialLine = append(d.partialLine, fragment...)
		if text, isComplete := bytes.CutSuffix(d.partialLine, []byte("\n")); isComplete {
			d.partialLine = d.partialLine[:0]
			if err := visit(line{text: text, number: input.number, source: input.source}); err != nil {
				return err
			}
		}
	}
	return nil
}
