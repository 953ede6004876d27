package par

import (
	"unsafe"

	"github.com/fjbench/fjbench/forkjoin"
)

// Number is the constraint of [SumValues]: the integer, floating-point and
// complex types.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr |
		~float32 | ~float64 | ~complex64 | ~complex128
}

// SumValues returns the sum of the elements of s, or 0 if s is empty. Integers
// wrap around, as with the + operator.
//
// The elements are added in a tree that depends on len(s) alone, so a sum of
// floats has the same bits in every run and at every pool size. Those usually
// differ from the serial loop's in the last bits.
func SumValues[S ~[]E, E Number](w *forkjoin.Worker, s S) E {
	// Changing sumLeafLength or sumLeaf changes the last bits of users' results.
	const sumLeafLength, maxSerialBytes = 1 << 12, 2 << 20
	if len(s) <= sumLeafLength {
		return sumLeaf(s)
	}
	left, right := s[:len(s)/2], s[len(s)/2:]
	if len(s) <= maxSerialBytes/int(unsafe.Sizeof(s[0])) {
		return SumValues(w, left) + SumValues(w, right)
	}
	leftSum, rightSum := forkjoin.Join(w, SumValues[S], left, right)
	return leftSum + rightSum
}

// sumLeaf keeps four sums, so that an addition does not wait for the previous one.
func sumLeaf[E Number](s []E) E {
	var sum0, sum1, sum2, sum3 E
	for ; len(s) > 8; s = s[8:] {
		sum0 += s[0] + s[4]
		sum1 += s[1] + s[5]
		sum2 += s[2] + s[6]
		sum3 += s[3] + s[7]
	}
	for _, element := range s {
		sum0 += element
	}
	return (sum0 + sum1) + (sum2 + sum3)
}
