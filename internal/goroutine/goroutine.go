// Package goroutine identifies the calling goroutine and its synctest bubble.
package goroutine

import (
	"bytes"
	"runtime"
	"time"
)

//go:generate go run -C ../kernel/gen ./goroutineid -out ../../goroutine/id_amd64.s

// GetID returns a non-zero value that is constant for the calling goroutine and
// differs from that of every other live goroutine. It may be reused after the
// goroutine exits.
//
// The value is the g register of Go's assembler (https://go.dev/doc/asm). It is
// only compared, never dereferenced. The purego tag does not remove the assembly:
// the only portable source is a stack trace, whose cost grows with the stack.
func GetID() uintptr

// IsInBubble reports whether the caller runs in a testing/synctest bubble,
// where time.Now has no monotonic clock reading.
func IsInBubble() bool {
	now := time.Now()
	return now == now.Round(0)
}

// GetBubbleID returns the ID of the caller's testing/synctest bubble, from the
// header of its stack trace. It returns "" outside a bubble.
func GetBubbleID() string {
	var trace [256]byte
	header, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte("\n"))
	_, suffix, _ := bytes.Cut(header, []byte("synctest bubble "))
	return string(suffix[:len(suffix)-len(bytes.TrimLeft(suffix, "0123456789"))])
}
