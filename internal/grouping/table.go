// Package grouping aggregates elements by key, in parallel and without locks.
// It is the work behind par.ReduceByKey and par.GroupByKey.
//
// Each segment of a chunk.Fold fills a private hash table, whose entries are in
// order of first occurrence. The tables are then merged by ranges of the hash,
// in parallel: an entry whose key an earlier table holds is a duplicate, and is
// folded into that first entry. The remaining entries, table after table, are
// the result.
package grouping

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
)

// chooseBatchLength keeps the buffers and the first table of a short input small.
func chooseBatchLength(elementCount int) int {
	return min(max(elementCount/32, 16), maxBatchLength, elementCount)
}

// maxBatchLength is the most elements that pass through each step together. Short
// loops over a batch let the cache misses of several elements overlap.
const maxBatchLength = 128

// maxKeyCount is the most keys in one table: half as many as there are hashes.
const maxKeyCount = 1 << 31

// A slot holds a key's hash in its high 32 bits and 1 plus the index of its
// entry in its low 32 bits. An empty slot is 0.
type slot uint64

func newSlot(hash uint32, index int) slot { return slot(hash)<<32 | slot(index+1) }
func (s slot) getHash() uint32            { return uint32(s >> 32) }
func (s slot) getIndex() uint32           { return uint32(s) - 1 }

// A table is a hash table with linear probing. A key's home slot is given by
// the high bits of its hash, so slots are nearly in hash order: growing is a
// sequential pass, and a range of hashes is a range of slots.
type table[K comparable, V any] struct {
	// Entry i is keys[i] and values[i]. findEntries appends the key, and its
	// caller the value.
	keys   []K
	values []V
	codes  []shortCode // of keys, if they are strings

	slots          []slot // a power of two
	shift          uint8  // hash>>shift is the home slot
	keyCapacity    int    // the table grows before it has more keys than this
	duplicateFlags []byte // 1 for each duplicate entry; set by mergeTables
}

// findEntries sets indexes[i] to the index of the entry of keys[i], and appends
// the keys that are new. Including these, at most maxNewCount keys will follow.
func (t *table[K, V]) findEntries(keys []K, indexes []uint32, maxNewCount int) {
	if len(t.keys)+len(keys) > t.keyCapacity {
		t.grow(len(t.keys)+len(keys), len(t.keys)+maxNewCount)
	}
	indexes = indexes[:len(keys)]
	if isString[K]() {
		t.findStringEntries(keys, indexes)
		return
	}
	hashKeys(indexes, keys)
	t.prefetchSlots(indexes)
	slots, shift := t.slots, t.shift&31
	for i, key := range keys {
		hash := indexes[i]
		for position := int(hash >> shift); ; position = (position + 1) & (len(slots) - 1) {
			s := slots[position]
			if s == 0 {
				indexes[i] = t.addEntry(key, hash, position)
				break
			}
			if s.getHash() == hash && t.keys[s.getIndex()] == key {
				indexes[i] = s.getIndex()
				break
			}
		}
	}
}

// findStringEntries differs from findEntries in comparing short keys by their codes.
func (t *table[K, V]) findStringEntries(keys []K, indexes []uint32) {
	var codeBuffer [maxBatchLength]shortCode
	codes := codeBuffer[:len(keys)]
	hashStrings(indexes, codes, keys)
	t.prefetchSlots(indexes)
	slots, shift := t.slots, t.shift&31
	for i, code := range codes {
		hash := indexes[i]
		for position := int(hash >> shift); ; position = (position + 1) & (len(slots) - 1) {
			s := slots[position]
			if s == 0 {
				indexes[i], t.codes = t.addEntry(keys[i], hash, position), append(t.codes, code)
				break
			}
			if s.getHash() == hash && (code != 0 && t.codes[s.getIndex()] == code || code == 0 && t.keys[s.getIndex()] == keys[i]) {
				indexes[i] = s.getIndex()
				break
			}
		}
	}
}

func (t *table[K, V]) addEntry(key K, hash uint32, position int) (index uint32) {
	t.slots[position] = newSlot(hash, len(t.keys))
	t.keys = append(t.keys, key)
	return uint32(len(t.keys) - 1)
}

// prefetchSlots loads the home slots of a table that exceeds the cache, and their codes.
func (t *table[K, V]) prefetchSlots(hashes []uint32) {
	const maxCachedSlotCount = 1 << 14
	if len(t.slots) <= maxCachedSlotCount {
		return
	}
	var sum uint64
	slots, shift, codes := t.slots, t.shift&31, t.codes[:cap(t.codes)]
	for _, hash := range hashes {
		sum += uint64(slots[hash>>shift])
	}
	if len(codes) > 0 {
		for _, hash := range hashes {
			// This is the code after the entry's, or the first for an empty slot, which spares a branch.
			if index := uint32(slots[hash>>shift]); uint64(index) < uint64(len(codes)) {
				sum += uint64(codes[index])
			}
		}
	}
	runtime.KeepAlive(sum)
}

// grow makes room for at least minCount keys, and for more if up to maxCount may follow.
func (t *table[K, V]) grow(minCount, maxCount int) {
	if uint64(minCount) > maxKeyCount {
		panic(fmt.Sprintf("par: the input has more than about %d distinct keys, which is the limit; split it by a hash of the key", uint64(maxKeyCount)))
	}
	capacity := min(max(minCount, 4*t.keyCapacity), maxCount)
	capacity = int(min(uint64(capacity), maxKeyCount))
	slotBits := bits.Len(uint(capacity-1)) + 1 // at most half of the slots are used
	t.keyCapacity = min(1<<(slotBits-1), maxCount)
	t.keys = slices.Grow(t.keys, t.keyCapacity-len(t.keys))
	t.values = slices.Grow(t.values, t.keyCapacity-len(t.values))
	if isString[K]() {
		t.codes = slices.Grow(t.codes, t.keyCapacity-len(t.codes))
	}

	slots, shift := make([]slot, 1<<slotBits), uint8(32-slotBits)
	for _, s := range t.slots {
		if s == 0 {
			continue
		}
		position := int(s.getHash() >> (shift & 31))
		for slots[position] != 0 {
			position = (position + 1) & (len(slots) - 1)
		}
		slots[position] = s
	}
	t.slots, t.shift = slots, shift
}
