package forkjoin

import "sync/atomic"

// A queue is a lock-free FIFO queue (Michael and Scott) whose entries can also
// be removed out of order. A value belongs to whoever claims its entry. Entries
// are never reused, which rules out the ABA problem.
type queue[T any] struct {
	head atomic.Pointer[queueEntry[T]] // a claimed entry; the oldest value follows it
	tail atomic.Pointer[queueEntry[T]] // the last entry, or one before it
}

type queueEntry[T any] struct {
	value atomic.Pointer[T] // nil once claimed
	next  atomic.Pointer[queueEntry[T]]
}

func newQueueEntry[T any](value *T) *queueEntry[T] {
	entry := new(queueEntry[T])
	entry.value.Store(value)
	return entry
}

// claim returns the entry's value to the first caller, and nil to the others.
func (e *queueEntry[T]) claim() *T { return e.value.Swap(nil) }

func (q *queue[T]) init() {
	sentinel := new(queueEntry[T])
	q.head.Store(sentinel)
	q.tail.Store(sentinel)
}

func (q *queue[T]) push(entry *queueEntry[T]) {
	for {
		tail := q.tail.Load()
		isLinked := tail.next.CompareAndSwap(nil, entry)
		q.tail.CompareAndSwap(tail, tail.next.Load())
		if isLinked {
			return
		}
	}
}

// peek returns the oldest unclaimed entry, or nil. It unlinks the claimed
// entries before that one.
func (q *queue[T]) peek() *queueEntry[T] {
	for {
		head := q.head.Load()
		next := head.next.Load()
		if next == nil || next.value.Load() != nil {
			return next
		}
		q.head.CompareAndSwap(head, next)
	}
}

func (q *queue[T]) isEmpty() bool { return q.peek() == nil }

// pop claims the oldest value. It returns nil if q is empty.
func (q *queue[T]) pop() *T {
	for entry := q.peek(); entry != nil; entry = q.peek() {
		if value := entry.claim(); value != nil {
			return value
		}
	}
	return nil
}

// A stack is a lock-free LIFO stack (Treiber). Nodes are never reused.
type stack[T any] struct{ top atomic.Pointer[stackNode[T]] }

type stackNode[T any] struct {
	value *T
	next  *stackNode[T]
}

func (s *stack[T]) push(value *T) {
	node := &stackNode[T]{value, s.top.Load()}
	for !s.top.CompareAndSwap(node.next, node) {
		node.next = s.top.Load()
	}
}

// pop returns nil if s is empty.
func (s *stack[T]) pop() *T {
	for node := s.top.Load(); node != nil; node = s.top.Load() {
		if s.top.CompareAndSwap(node, node.next) {
			return node.value
		}
	}
	return nil
}

// tryIncrement adds 1 to counter unless that would exceed limit.
func tryIncrement(counter *atomic.Int32, limit int32) bool {
	for count := counter.Load(); count < limit; count = counter.Load() {
		if counter.CompareAndSwap(count, count+1) {
			return true
		}
	}
	return false
}
