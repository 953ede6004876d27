// Package ordered sorts numbers and finds their extremes, in parallel. It is
// the work behind par.Sort, par.Max and par.Min, with the threshold that those
// choose for themselves left to the caller.
package ordered

import (
	"cmp"
	"reflect"
	"unsafe"

	"github.com/fjbench/fjbench/internal/kernel"
)

// asKeys returns the memory of the numbers in s as keys of the same size.
func asKeys[K kernel.Key, E cmp.Ordered](s []E) []K {
	return unsafe.Slice((*K)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// codeOf returns the code that orders the keys of E as cmp.Less orders E.
func codeOf[K kernel.Key, E cmp.Ordered]() kernel.Code[K] {
	lowest, highest := keyRange[K]()
	// A float's magnitude bits must be flipped to count down below zero. That
	// leaves NaNs at both ends, as many as there are nonzero fractions, so
	// adding that many wraps the upper ones around to the bottom.
	float := func(fractionBits uint) kernel.Code[K] {
		return kernel.Code[K]{Flip: highest, Offset: K(1)<<fractionBits - 1}
	}
	switch kind := reflect.TypeFor[E]().Kind(); kind {
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return kernel.Code[K]{}
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64, reflect.Uintptr:
		return kernel.Code[K]{Offset: lowest}
	case reflect.Float32:
		return float(23)
	case reflect.Float64:
		return float(52)
	default:
		panic("ordered: a " + kind.String() + " is not a number")
	}
}

func keySize[K kernel.Key]() int { return int(unsafe.Sizeof(K(0))) }

func keyRange[K kernel.Key]() (lowest, highest K) {
	lowest = K(1) << (8*keySize[K]() - 1)
	return lowest, ^lowest
}

// maxCall is the most keys that one call of a kernel may cover.
func maxCall[K kernel.Key]() int { return kernel.MaxBytes / keySize[K]() }

// IsString reports whether the underlying type of E is string.
func IsString[E cmp.Ordered]() bool {
	// Sizes are constants, and decide it unless a string is as small as a number.
	var zero E
	return unsafe.Sizeof(zero) == unsafe.Sizeof("") &&
		(unsafe.Sizeof("") > unsafe.Sizeof(int64(0)) || reflect.TypeFor[E]().Kind() == reflect.String)
}
