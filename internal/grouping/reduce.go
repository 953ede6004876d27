package grouping

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// A reducer is the state of one segment of ReduceByKey.
type reducer[K comparable, V any] struct {
	table[K, V]
	batchKeys   []K
	batchValues []V
}

// ReduceByKey implements par.ReduceByKey.
func ReduceByKey[E any, K comparable, V any](w *forkjoin.Worker, s []E, entry func(E) (K, V), combine func(a, b V) V) ([]K, []V) {
	if len(s) == 0 {
		return nil, nil
	}
	batchLength := chooseBatchLength(len(s))
	segments := chunk.Fold(w, len(s), func(segment *chunk.Segment[reducer[K, V]], end int) {
		r := &segment.State
		if r.batchKeys == nil {
			length := min(batchLength, len(s)-segment.Start)
			r.batchKeys, r.batchValues = make([]K, length), make([]V, length)
			r.grow(2*length, len(s)-segment.Start)
		}
		var indexes [maxBatchLength]uint32
		for lo := segment.End; lo < end; lo += batchLength {
			batch := s[lo:min(lo+batchLength, end)]
			keys, values := r.batchKeys[:len(batch)], r.batchValues[:len(batch)]
			for i, element := range batch {
				keys[i], values[i] = entry(element)
			}
			r.findEntries(keys, indexes[:], len(s)-lo)
			r.values = combineValues(r.values, values, indexes[:], combine)
		}
	})
	if len(segments) == 1 {
		return segments[0].State.keys, segments[0].State.values
	}

	tables := make([]*table[K, V], len(segments))
	for i, segment := range segments {
		tables[i] = &segment.State.table
	}
	mergeTables(w, tables, func(first, duplicate *V) { *first = combine(*first, *duplicate) })
	blocks, keyCount := splitIntoBlocks(tables)
	keys, values := make([]K, keyCount), make([]V, keyCount)
	forEachBlock(w, blocks, func(index int) {
		block := blocks[index]
		copyDistinct(keys[block.resultIndex:], block.keys, block.duplicateFlags)
		copyDistinct(values[block.resultIndex:], block.values, block.duplicateFlags)
	})
	return keys, values
}

// combineValues folds values[i] into totals[indexes[i]], which it appends if
// that index is new, and returns totals.
func combineValues[V any](totals, values []V, indexes []uint32, combine func(a, b V) V) []V {
	indexes = indexes[:len(values)]
	for i, value := range values {
		if index := int(indexes[i]); index < len(totals) {
			totals[index] = combine(totals[index], value)
		} else {
			totals = append(totals, value)
		}
	}
	return totals
}
