package grouping

import (
	"bytes"
	"math/bits"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// entriesPerTask is about the number of entries in one task of a merge.
const entriesPerTask = 1 << 12

// mergeTables marks each entry whose key an earlier table holds as a duplicate,
// and calls mergeValues with the first entry's value and the duplicate's. Calls
// for one key are made by one task, in the order of the tables.
func mergeTables[K comparable, V any](w *forkjoin.Worker, tables []*table[K, V], mergeValues func(first, duplicate *V)) {
	entryCount := 0
	for _, t := range tables {
		entryCount += len(t.keys)
		t.duplicateFlags = make([]byte, len(t.keys))
	}
	if len(tables) == 1 {
		return
	}
	partitionBits := bits.Len(uint(entryCount / entriesPerTask))
	partitionCount := 1 << partitionBits
	// Consecutive partitions share a merger, which saves allocations.
	chunk.ForEach(w, partitionCount, max(1, partitionCount/(16*w.Workers())), true, func(lo, hi int) {
		m := merger[K, V]{tables: tables}
		for partition := lo; partition < hi; partition++ {
			shift := 32 - partitionBits
			m.collectEntries(uint32(partition)<<shift, uint32(partition+1)<<shift-1)
			m.mergeEntries(mergeValues)
		}
	})
}

// A merger holds the buffers for merging one range of hashes at a time.
type merger[K comparable, V any] struct {
	tables  []*table[K, V]
	entries []entryReference
	slots   []uint32 // a hash table of 1 plus an index into entries
}

type entryReference struct{ hash, tableIndex, entryIndex uint32 }

// collectEntries lists the entries with a hash in [minHash, maxHash], in the
// order of the tables.
func (m *merger[K, V]) collectEntries(minHash, maxHash uint32) {
	entries := m.entries[:0]
	for tableIndex, t := range m.tables {
		// Probing may have moved an entry past the last home slot, up to the
		// next empty one, and around the end of the table.
		slots, firstHome, lastHome := t.slots, int(minHash>>t.shift), int(maxHash>>t.shift)
		end := lastHome + 1
		for end < firstHome+len(slots) && slots[end&(len(slots)-1)] != 0 {
			end++
		}
		count := len(entries)
		entries = append(entries, make([]entryReference, end-firstHome)...)
		for position := firstHome; position < end; position++ {
			// Unselected slots are overwritten, since a branch would be unpredictable.
			s := slots[position&(len(slots)-1)]
			entries[count] = entryReference{s.getHash(), uint32(tableIndex), s.getIndex()}
			var isUsed, isInRange int
			if s != 0 {
				isUsed = 1
			}
			if s.getHash()-minHash <= maxHash-minHash {
				isInRange = 1
			}
			count += isUsed & isInRange
		}
		entries = entries[:count]
	}
	m.entries = entries
}

func (m *merger[K, V]) mergeEntries(mergeValues func(first, duplicate *V)) {
	m.slots = append(m.slots[:0], make([]uint32, 4<<bits.Len(uint(len(m.entries))))...)
	slots, mask := m.slots, uint32(len(m.slots)-1)
	for i, entry := range m.entries {
		for position := entry.hash & mask; ; position = (position + 1) & mask {
			if slots[position] == 0 {
				slots[position] = uint32(i + 1)
				break
			}
			first := m.entries[slots[position]-1]
			if first.hash != entry.hash {
				continue
			}
			firstTable, t := m.tables[first.tableIndex], m.tables[entry.tableIndex]
			if haveEqualKeys(firstTable, first.entryIndex, t, entry.entryIndex) {
				t.duplicateFlags[entry.entryIndex] = 1
				mergeValues(&firstTable.values[first.entryIndex], &t.values[entry.entryIndex])
				break
			}
		}
	}
}

func haveEqualKeys[K comparable, V any](a *table[K, V], indexInA uint32, b *table[K, V], indexInB uint32) bool {
	if a.codes != nil && a.codes[indexInA] != 0 {
		return a.codes[indexInA] == b.codes[indexInB]
	}
	return a.keys[indexInA] == b.keys[indexInB]
}

// An entryBlock is a range of one merged table's entries.
type entryBlock[K comparable, V any] struct {
	keys           []K
	values         []V
	duplicateFlags []byte
	resultIndex    int // of its first entry that is not a duplicate
}

// splitIntoBlocks returns the entries of merged tables in order, and the number
// of distinct keys.
func splitIntoBlocks[K comparable, V any](tables []*table[K, V]) (blocks []entryBlock[K, V], keyCount int) {
	for _, t := range tables {
		for lo := 0; lo < len(t.keys); lo += entriesPerTask {
			hi := min(lo+entriesPerTask, len(t.keys))
			blocks = append(blocks, entryBlock[K, V]{t.keys[lo:hi], t.values[lo:hi], t.duplicateFlags[lo:hi], keyCount})
			keyCount += bytes.Count(t.duplicateFlags[lo:hi], []byte{0})
		}
	}
	return blocks, keyCount
}

// forEachBlock calls body with each index of blocks, in parallel.
func forEachBlock[K comparable, V any](w *forkjoin.Worker, blocks []entryBlock[K, V], body func(index int)) {
	const maxSerialBlockCount = 4
	chunk.ForEach(w, len(blocks), 1, len(blocks) > maxSerialBlockCount, func(index, _ int) { body(index) })
}

// copyDistinct copies the elements that are not flagged as duplicates to the start of target.
func copyDistinct[E any](target, source []E, duplicateFlags []byte) {
	count := 0
	for i, flag := range duplicateFlags {
		if flag == 0 {
			target[count] = source[i]
			count++
		}
	}
}
