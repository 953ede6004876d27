package keysort

import (
	"cmp"
	"math"
	"math/bits"
	"reflect"
	"slices"
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/kernel"
	"github.com/fjbench/fjbench/internal/ordered"
)

func sortByNumberKey[E any, K cmp.Ordered](w *forkjoin.Worker, s []E, key func(E) K) {
	var sample []int64
	if isWorthBuckets(s) {
		sample = make([]int64, len(s)/sampleStride)
		forEachCallbackRange(w, len(sample), func(lo, hi int) {
			for stride := lo; stride < hi; stride++ {
				loadNumberKeys(sample[stride:stride+1], s[getSampleIndex(stride):], key)
			}
		})
	}
	// A sampled element's key is not computed again.
	loadKeys := func(keys []int64, lo int) {
		for stride := lo / sampleStride; stride < len(sample) && getSampleIndex(stride) < lo+len(keys); stride++ {
			if count := getSampleIndex(stride) - lo; count >= 0 {
				loadNumberKeys(keys[:count], s[lo:], key)
				keys[count] = sample[stride]
				keys, lo = keys[count+1:], lo+count+1
			}
		}
		loadNumberKeys(keys, s[lo:], key)
	}
	// The elements of presorted input move sequentially, so buckets would gain nothing.
	if !slices.IsSorted(sample) && !isStrictlyDescending(sample) {
		sortKeys := func(w *forkjoin.Worker, _ []E, keys []int64) bool { return sortNumberKeys(w, keys) }
		if unsafe.Sizeof(*new(K)) <= 4 {
			bucketSorter[E, int32]{loadKeys, sortKeys, sortInPlace[E]}.sortByBuckets(w, s, sample)
		} else {
			bucketSorter[E, int64]{loadKeys, sortKeys, sortInPlace[E]}.sortByBuckets(w, s, sample)
		}
		return
	}
	keys := keyPool.takeBuffer(len(s))
	forEachCallbackRange(w, len(s), func(lo, hi int) { loadKeys(keys[lo:hi], lo) })
	sortInPlace(w, s, keys)
	keyPool.returnBuffer(keys)
}

// sortInPlace sorts s by keys, which it overwrites.
func sortInPlace[E any](w *forkjoin.Worker, s []E, keys []int64) {
	switch {
	case isStrictlyDescending(keys):
		forEachChunk(w, len(s)/2, func(lo, hi int) { kernel.SwapReversed(s[lo:hi], s[len(s)-hi:len(s)-lo]) })
	case sortNumberKeys(w, keys):
		permuteElements(w, s, keys)
	}
}

// isStrictlyDescending reports whether reversing keys sorts them stably.
func isStrictlyDescending(keys []int64) bool {
	for i := 1; i < len(keys); i++ {
		if keys[i-1] <= keys[i] {
			return false
		}
	}
	return true
}

// loadNumberKeys sets keys[i] to an int64 that orders elements[i] as cmp.Compare
// orders its key of the number type K.
func loadNumberKeys[E any, K cmp.Ordered](keys []int64, elements []E, key func(E) K) {
	elements = elements[:len(keys)]
	kind := reflect.TypeFor[K]().Kind()
	var zero K
	signBit := int64(-1) << (8*min(unsafe.Sizeof(zero), 8) - 1)
	if kind == reflect.Float32 || kind == reflect.Float64 {
		// Every NaN gets one lowest key, and both zeros get one key.
		for i := range keys {
			number := key(elements[i])
			bits := readSignedBits(number)
			sign := bits >> 63
			if keys[i] = (bits&^signBit ^ sign) - sign; number != number {
				keys[i] = signBit
			}
		}
		return
	}
	// Flipping the sign bit orders unsigned numbers as signed ones.
	if kind < reflect.Uint {
		signBit = 0
	}
	for i := range keys {
		keys[i] = readSignedBits(key(elements[i])) ^ signBit
	}
}

// readSignedBits returns the bits of number, sign-extended.
func readSignedBits[K cmp.Ordered](number K) int64 {
	switch bits := unsafe.Pointer(&number); unsafe.Sizeof(number) {
	case 1:
		return int64(*(*int8)(bits))
	case 2:
		return int64(*(*int16)(bits))
	case 4:
		return int64(*(*int32)(bits))
	default:
		return *(*int64)(bits)
	}
}

// sortNumberKeys replaces keys with their words in sorted order, unless the
// keys are already sorted, and reports whether it did.
func sortNumberKeys(w *forkjoin.Worker, keys []int64) bool {
	if ordered.IsSorted(w, keys) {
		return false
	}
	words, mask := keys, newIndexMask(len(keys))
	lowest, highest := ordered.Bounds(w, keys, maxSerialLength*4)
	keyBits := bits.Len64(uint64(highest - lowest))
	indexBits := uint(64 - mask.countKeyBits())
	if keyBits < mask.countKeyBits() {
		forEachChunk(w, len(keys), func(lo, hi int) {
			part, lowest, indexBits := keys[lo:hi], lowest, indexBits&63
			for i, key := range part {
				part[i] = (key-lowest)<<indexBits | int64(lo+i)
			}
		})
		sortWords(w, words)
		return true
	}

	// The key bits that the index displaces are kept aside to break ties.
	displacedBits := make([]uint32, len(keys))
	shift := uint(64 - keyBits)
	forEachChunk(w, len(keys), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			key := (keys[i]-lowest)<<(shift&63) ^ math.MinInt64
			words[i], displacedBits[i] = mask.replaceKey(int64(i), key), uint32(key)
		}
	})
	sortWords(w, words)
	forEachTie(w, words, mask, nil, func(w *forkjoin.Worker, run []int64) {
		forEachChunk(w, len(run), func(lo, hi int) {
			for i, word := range run[lo:hi] {
				run[lo+i] = mask.replaceKey(word, int64(displacedBits[mask.getIndex(word)])<<32^math.MinInt64)
			}
		})
		sortWords(w, run)
	})
	return true
}
