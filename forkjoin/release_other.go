//go:build !amd64 || race || purego

package forkjoin

import "sync/atomic"

func storeIndexRelease(index *atomic.Uint64, value uint64) { index.Store(value) }

func storeTaskRelease(slot *atomic.Pointer[task], t *task) { slot.Store(t) }
