//go:build !amd64 || purego

package kernel

func vectorSets8() []*Set[int8]   { return nil }
func vectorSets16() []*Set[int16] { return nil }
func vectorSets32() []*Set[int32] { return nil }
func vectorSets64() []*Set[int64] { return nil }
