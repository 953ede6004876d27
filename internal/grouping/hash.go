package grouping

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"
)

// The seeds are random in each process, so no fixed input makes keys collide.
var (
	seed        = maphash.MakeSeed()
	integerSeed = rand.Uint64()
)

// mixBits hashes 64 bits. One multiplication leaves arithmetic sequences in clusters.
func mixBits(value uint64) uint32 {
	const oddConstant = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(value^integerSeed, oddConstant)
	return uint32((high ^ low) * oddConstant >> 32)
}

// A shortCode identifies a string of 1 to 7 bytes, so that comparing two needs
// neither a call nor their bytes. Any other string has the code 0.
type shortCode uint64

func isString[K comparable]() bool { return reflect.TypeFor[K]().Kind() == reflect.String }

// hashStrings is hashKeys for strings. It also sets their codes.
func hashStrings[K comparable](hashes []uint32, codes []shortCode, keys []K) {
	hashes, codes = hashes[:len(keys)], codes[:len(keys)]
	for i := range keys {
		text := *(*string)(unsafe.Pointer(&keys[i]))
		var code uint64
		switch length, data := uint(len(text)), unsafe.Pointer(unsafe.StringData(text)); {
		case length-2 <= 5:
			// Three overlapping pairs and the last byte cover any of these lengths,
			// without a branch on it. A constant's digits give min(2 or 4, length-2).
			readPair := func(offset uint) uint64 {
				return uint64(binary.LittleEndian.Uint16((*[2]byte)(unsafe.Add(data, offset))[:]))
			}
			code = readPair(0) | readPair(0x22221000>>(4*length&31)&15)<<16 | readPair(0x44321000>>(4*length&31)&15)<<32 |
				uint64(text[length-1])<<48 | uint64(length)<<56
		case length == 1:
			code = uint64(text[0]) | 1<<56
		default:
			hashes[i], codes[i] = uint32(maphash.String(seed, text)), 0
			continue
		}
		hashes[i], codes[i] = mixBits(code), shortCode(code)
	}
}

// hashKeys sets hashes[i] to the hash of keys[i]. Equal keys have equal hashes.
// Like a map, it panics for an interface value whose type is not comparable.
func hashKeys[K comparable](hashes []uint32, keys []K) {
	hashes = hashes[:len(keys)]
	switch kind := reflect.TypeFor[K]().Kind(); {
	case kind >= reflect.Bool && kind <= reflect.Uintptr:
		for i := range keys {
			var value uint64
			switch key := unsafe.Pointer(&keys[i]); unsafe.Sizeof(keys[i]) {
			case 1:
				value = uint64(*(*uint8)(key))
			case 2:
				value = uint64(*(*uint16)(key))
			case 4:
				value = uint64(*(*uint32)(key))
			default:
				value = *(*uint64)(key)
			}
			hashes[i] = mixBits(value)
		}
	default:
		for i, key := range keys {
			hashes[i] = uint32(maphash.Comparable(seed, key))
		}
	}
}
