package harness

import (
	"bytes"
	"io"
	"os"

	"golang.org/x/term"
)

// newLogWriter returns the writer for progress, warnings and errors. Away from a
// terminal it makes each line a comment of the result file, because container
// logs merge the two streams.
func newLogWriter(f *os.File) io.Writer {
	if isTerminal(f) {
		return f
	}
	return &commentWriter{to: f}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

type commentWriter struct {
	to      io.Writer
	midLine bool
}

func (c *commentWriter) Write(p []byte) (int, error) {
	var out []byte
	for line := range bytes.Lines(p) {
		if !c.midLine {
			out = append(out, "# log: "...)
		}
		out = append(out, line...)
		c.midLine = line[len(line)-1] != '\n'
	}
	if _, err := c.to.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}
