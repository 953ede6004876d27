//go:build !race && !purego

package forkjoin

import (
	"sync/atomic"
	"unsafe"
)

// Package atomic has no release store, and its Store is a full fence on amd64.
// There every plain store has release semantics, and the compiler emits stores
// in program order. The race detector checks the portable versions.

func storeIndexRelease(index *atomic.Uint64, value uint64) {
	*(*uint64)(unsafe.Pointer(index)) = value
}

func storeTaskRelease(slot *atomic.Pointer[task], t *task) {
	*(**task)(unsafe.Pointer(slot)) = t
}
