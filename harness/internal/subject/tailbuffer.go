package subject

import (
	"strings"
	"sync"
)

const (
	tailByteCount = 1 << 20
	tailLineCount = 24
)

// A TailBuffer keeps the end of what a process prints, to explain a failure.
type TailBuffer struct {
	mutex sync.Mutex
	text  []byte
}

func (b *TailBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.text) > 2*tailByteCount {
		b.text = append(b.text[:0], b.text[len(b.text)-tailByteCount:]...)
	}
	b.text = append(b.text, data...)
	return len(data), nil
}

// String returns the start of the Go runtime's crash report, or else the last
// lines. Each line is indented, and follows a line break.
func (b *TailBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	text := strings.TrimSpace(string(b.text))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	first := max(0, len(lines)-tailLineCount)
	for index, line := range lines {
		if strings.Contains(line, "panic: ") || strings.Contains(line, "fatal error: ") {
			first = index
			break
		}
	}
	return "\n    " + strings.Join(lines[first:min(len(lines), first+tailLineCount)], "\n    ")
}
