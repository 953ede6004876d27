package keysort

import (
	"reflect"
	"sync"
)

// bufferPools holds a *sync.Pool of *[]T for each type T. A program that sorts
// repeatedly then pays neither for fresh pages nor for the garbage collections
// that new buffers would start. The collector frees buffers that stay unused.
var bufferPools sync.Map

var keyPool = getBufferPool[int64]()

// A bufferPool provides buffers with unspecified contents.
type bufferPool[T any] struct {
	pool        *sync.Pool
	hasPointers bool
}

func getBufferPool[T any]() bufferPool[T] {
	pool, _ := bufferPools.LoadOrStore(reflect.TypeFor[T](), new(sync.Pool))
	return bufferPool[T]{pool.(*sync.Pool), containsPointers(reflect.TypeFor[T]())}
}

func (p bufferPool[T]) takeBuffer(length int) []T {
	if buffer, _ := p.pool.Get().(*[]T); buffer != nil && cap(*buffer) >= length {
		return (*buffer)[:length]
	}
	return make([]T, length)
}

// returnBuffer clears pointers, so that a pooled buffer keeps nothing alive.
func (p bufferPool[T]) returnBuffer(buffer []T) {
	if p.hasPointers {
		clear(buffer)
	}
	p.pool.Put(&buffer)
}
