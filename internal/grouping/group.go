package grouping

import (
	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// A grouper is the state of one segment of GroupByKey.
type grouper[K comparable] struct {
	table[K, groupCursor]
	batchKeys []K
}

// A groupCursor is the value of an entry. Its offset goes through three stages:
//
//  1. the number of the segment's elements with the key;
//  2. after mergeTables, the group's size in a first entry, and in a duplicate
//     the number of the group's elements in earlier segments;
//  3. the index in the output of the segment's next element with the key.
type groupCursor struct {
	offset int
	first  *groupCursor // set in a duplicate
}

// GroupByKey implements par.GroupByKey as a counting sort by entry.
func GroupByKey[S ~[]E, E any, K comparable](w *forkjoin.Worker, s S, key func(E) K) ([]K, []S) {
	if len(s) == 0 {
		return nil, nil
	}
	entryIndexes := make([]uint32, len(s)) // of each element, in its segment's table
	batchLength := chooseBatchLength(len(s))
	segments := chunk.Fold(w, len(s), func(segment *chunk.Segment[grouper[K]], end int) {
		g := &segment.State
		if g.batchKeys == nil {
			g.batchKeys = make([]K, min(batchLength, len(s)-segment.Start))
			g.grow(2*len(g.batchKeys), len(s)-segment.Start)
		}
		for lo := segment.End; lo < end; lo += batchLength {
			batch := s[lo:min(lo+batchLength, end)]
			keys, indexes := g.batchKeys[:len(batch)], entryIndexes[lo:][:len(batch)]
			for i, element := range batch {
				keys[i] = key(element)
			}
			g.findEntries(keys, indexes, len(s)-lo)
			cursors := g.values[:len(g.keys)] // the table has reserved zeroed capacity
			for _, index := range indexes {
				cursors[index].offset++
			}
			g.values = cursors
		}
	})

	tables := make([]*table[K, groupCursor], len(segments))
	for i, segment := range segments {
		tables[i] = &segment.State.table
	}
	mergeTables(w, tables, func(first, duplicate *groupCursor) {
		first.offset, *duplicate = first.offset+duplicate.offset, groupCursor{first.offset, first}
	})
	output := make(S, len(s))
	keys, groups := assignGroups(w, tables, output)
	chunk.ForEach(w, len(segments), 1, len(segments) > 1, func(i, _ int) {
		segment := segments[i]
		cursors, elements := segment.State.values, s[segment.Start:segment.End]
		for j, index := range entryIndexes[segment.Start:segment.End] {
			cursor := &cursors[index]
			output[cursor.offset] = elements[j]
			cursor.offset++
		}
	})
	return keys, groups
}

// assignGroups divides output among the keys of merged tables, and advances
// every groupCursor from stage 2 to stage 3.
func assignGroups[S ~[]E, E any, K comparable](w *forkjoin.Worker, tables []*table[K, groupCursor], output S) ([]K, []S) {
	blocks, keyCount := splitIntoBlocks(tables)
	blockStarts := make([]int, len(blocks)+1) // in output, of each block's first group
	forEachBlock(w, blocks, func(index int) {
		elementCount := 0
		for _, cursor := range blocks[index].values {
			if cursor.first == nil {
				elementCount += cursor.offset
			}
		}
		blockStarts[index+1] = elementCount
	})
	for i := range blocks {
		blockStarts[i+1] += blockStarts[i]
	}

	keys, groups := make([]K, keyCount), make([]S, keyCount)
	forEachBlock(w, blocks, func(index int) {
		block, start := blocks[index], blockStarts[index]
		resultIndex := block.resultIndex
		for i := range block.values {
			if cursor := &block.values[i]; cursor.first == nil {
				end := start + cursor.offset
				keys[resultIndex], groups[resultIndex] = block.keys[i], output[start:end:end]
				cursor.offset, start = start, end
				resultIndex++
			}
		}
	})
	if len(tables) > 1 {
		forEachBlock(w, blocks, func(index int) {
			for i := range blocks[index].values {
				if cursor := &blocks[index].values[i]; cursor.first != nil {
					cursor.offset += cursor.first.offset
				}
			}
		})
	}
	return keys, groups
}
