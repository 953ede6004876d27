package keysort

import (
	"reflect"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// permuteElements sets each s[i] to the element whose index is in words[i]. It
// overwrites words.
func permuteElements[E any](w *forkjoin.Worker, s []E, words []int64) {
	p := permutation[E]{s, words, newIndexMask(len(s))}
	switch {
	case len(s) <= maxCachedLength:
		p.rotateCycles(0, len(s))
	case unsafe.Sizeof(s[0]) <= unsafe.Sizeof(words[0]) && !containsPointers(reflect.TypeFor[E]()):
		p.gatherIntoWords(w)
	default:
		p.followChains(w)
	}
}

// maxCachedLength is the most elements for which a serial chain of dependent
// loads is faster than setting up several.
const maxCachedLength = 1 << 10

// A permutation moves elements in place. The element for index i has been
// stored when words[i] holds the index i.
type permutation[E any] struct {
	elements []E
	words    []int64
	mask     indexMask
}

// gatherIntoWords uses each word as the buffer for its element, which must fit
// it and hold no pointer. That takes half the random accesses of followChains.
func (p permutation[E]) gatherIntoWords(w *forkjoin.Worker) {
	forEachChunk(w, len(p.words), func(lo, hi int) {
		elements, words, mask := p.elements, p.words[lo:hi], p.mask
		for i, word := range words {
			*(*E)(unsafe.Pointer(&words[i])) = elements[mask.getIndex(word)]
		}
	})
	forEachChunk(w, len(p.words), func(lo, hi int) {
		elements, words := p.elements[lo:hi], p.words[lo:hi]
		for i := range words {
			elements[i] = *(*E)(unsafe.Pointer(&words[i]))
		}
	})
}

// containsPointers reports false only if the garbage collector ignores values of type t.
func containsPointers(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return containsPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if containsPointers(field.Type) {
				return true
			}
		}
		return false
	default:
		return kind > reflect.Complex128 // the lower kinds are bool and the numbers
	}
}

// rotateCycles finishes every cycle that has an index in [lo, hi).
func (p permutation[E]) rotateCycles(lo, hi int) {
	elements, words := p.elements, p.words
	for start := lo; start < hi; start++ {
		source := p.mask.getIndex(words[start])
		if source == start {
			continue
		}
		saved, target := elements[start], start
		for source != start {
			elements[target], words[target] = elements[source], int64(target)
			target, source = source, p.mask.getIndex(words[source])
		}
		elements[target], words[target] = saved, int64(target)
	}
}

const (
	// Every multiple of anchorStride is an anchor: an index whose element is
	// saved, so that a chain can start there. Anchors cut the cycles into
	// disjoint chains, which need no synchronization.
	anchorStride = 64
	// A task advances chainsPerTask chains in turn, so that their cache misses overlap.
	chainsPerTask = 16
)

// followChains moves the elements of all cycles that have an anchor in
// parallel, and then those of the other cycles serially. A random permutation
// leaves about anchorStride elements to the second step.
func (p permutation[E]) followChains(w *forkjoin.Worker) {
	n := len(p.elements)
	fork := n > maxSerialLength
	saved := make([]E, (n-1)/anchorStride+1)
	chunk.ForEach(w, len(saved), chunkLength, fork, func(lo, hi int) {
		for anchor := lo; anchor < hi; anchor++ {
			saved[anchor] = p.elements[anchor*anchorStride]
		}
	})
	chunk.ForEach(w, len(saved), 256, fork, func(lo, hi int) { p.advanceChains(saved, lo, hi) })

	hasCycle := make([]bool, (n-1)/chunkLength+1)
	chunk.ForEach(w, len(hasCycle), 1, fork, func(block, _ int) {
		start := block * chunkLength
		for i, word := range p.words[start:][:min(chunkLength, n-start)] {
			if p.mask.getIndex(word) != start+i {
				hasCycle[block] = true
				return
			}
		}
	})
	for block := range hasCycle {
		if start := block * chunkLength; hasCycle[block] {
			p.rotateCycles(start, start+min(chunkLength, n-start))
		}
	}
}

// advanceChains follows the chains that start at the anchors numbered
// [nextAnchor, endAnchor), each until its source is an anchor.
func (p permutation[E]) advanceChains(saved []E, nextAnchor, endAnchor int) {
	type move struct{ target, source int }
	var buffer [chainsPerTask]move
	elements, words, mask, moves := p.elements, p.words, p.mask, buffer[:0]
	for nextAnchor < endAnchor || len(moves) > 0 {
		for ; nextAnchor < endAnchor && len(moves) < chainsPerTask; nextAnchor++ {
			target := nextAnchor * anchorStride
			moves = append(moves, move{target, mask.getIndex(words[target])})
		}
		for i := len(moves) - 1; i >= 0; i-- {
			target, source := moves[i].target, moves[i].source
			words[target] = int64(target)
			if uint(source)%anchorStride == 0 {
				elements[target] = saved[uint(source)/anchorStride]
				moves[i], moves = moves[len(moves)-1], moves[:len(moves)-1]
				continue
			}
			moves[i] = move{source, mask.getIndex(words[source])}
			elements[target] = elements[source]
		}
	}
}
