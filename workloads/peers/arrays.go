package peers

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/forkjoin/par"
)

type pair struct{ key, value int32 }

func getPairBits(p pair) uint64 { return getInt32Bits(p.value)<<32 | getInt32Bits(p.key) }

func newFileProblem(task, path string) (problem, error) {
	decodeInt32 := func(b []byte) int32 { return int32(binary.LittleEndian.Uint32(b)) }
	decodeInt64 := func(b []byte) int64 { return int64(binary.LittleEndian.Uint64(b)) }
	decodeFloat := func(b []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(b)) }
	decodePair := func(b []byte) pair { return pair{decodeInt32(b), decodeInt32(b[4:])} }
	comparePairs := func(a, b pair) int { return cmp.Compare(a.key, b.key) }
	switch task {
	case "max":
		return loadBinary(path, 4, decodeInt32, newMaxProblem)
	case "sort-int32":
		return loadBinary(path, 4, decodeInt32, newOrderedSorter(getInt32Bits).newProblem)
	case "sort-int64":
		return loadBinary(path, 8, decodeInt64, newOrderedSorter(func(x int64) uint64 { return uint64(x) }).newProblem)
	case "sort-int64-int":
		return loadBinary(path, 8, func(b []byte) int { return int(decodeInt64(b)) }, newOrderedSorter(func(x int) uint64 { return uint64(x) }).newProblem)
	case "sort-float64":
		return loadBinary(path, 8, decodeFloat, newOrderedSorter(math.Float64bits).newProblem)
	case "sort-strings":
		return loadLines(path, newOrderedSorter(hashText).newProblem)
	case "sort-pairs-subtract":
		comparePairs = func(a, b pair) int { return int(a.key) - int(b.key) }
		fallthrough
	case "sort-pairs":
		sort := func(w *forkjoin.Worker, s []pair) { par.SortStableFunc(w, s, comparePairs) }
		return loadBinary(path, 8, decodePair, newStableSorter(sort, comparePairs, getPairBits).newProblem)
	case "bykey-pairs":
		sort := func(w *forkjoin.Worker, s []pair) { par.SortByKey(w, s, func(p pair) int32 { return p.key }) }
		return loadBinary(path, 8, decodePair, newStableSorter(sort, comparePairs, getPairBits).newProblem)
	case "bykey-int64":
		return loadBinary(path, 8, decodeInt64, newRecordProblem[int64, [0]uint64])
	case "bykey-records":
		return loadBinary(path, 8, decodeInt64, newRecordProblem[int64, [6]uint64])
	case "bykey-float64":
		return loadBinary(path, 8, decodeFloat, newRecordProblem[float64, [0]uint64])
	case "bykey-string":
		return loadLines(path, newRecordProblem[string, [0]uint64])
	case "count":
		return loadLines(path, newCountProblem)
	}
	return problem{}, fmt.Errorf("no task is named %q", task)
}

// loadLines builds a problem from the lines of a file. They share one allocation, as in the Rayon driver.
func loadLines(path string, build func([]string) problem) (problem, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return problem{}, err
	}
	return build(strings.Fields(string(data))), nil
}

// loadBinary builds a problem from a file of elements of size bytes. It reads in
// chunks, so that no garbage of the file's size is freed during a measurement.
func loadBinary[E any](path string, size int, decode func([]byte) E, build func([]E) problem) (problem, error) {
	file, err := os.Open(path)
	if err != nil {
		return problem{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return problem{}, err
	}
	const chunkLength = 1 << 14
	input, buffer := make([]E, info.Size()/int64(size)), make([]byte, chunkLength*size)
	for part := range slices.Chunk(input, chunkLength) {
		if _, err := io.ReadFull(file, buffer[:len(part)*size]); err != nil {
			return problem{}, err
		}
		for i := range part {
			part[i] = decode(buffer[i*size:])
		}
	}
	return build(input), nil
}

func newMaxProblem(input []int32) problem {
	return valueProblem(input,
		func(s []int32) uint64 { return getInt32Bits(slices.Max(s)) },
		func(s []int32, depth int) uint64 { return getInt32Bits(findMaxWithGoroutines(s, depth)) },
		func(w *forkjoin.Worker, s []int32) uint64 { return getInt32Bits(par.Max(w, s)) })
}

func getInt32Bits(x int32) uint64 { return uint64(uint32(x)) }

func findMaxWithGoroutines(s []int32, depth int) int32 {
	if depth == 0 || len(s) < 2 {
		return slices.Max(s)
	}
	a, b := both(findMaxWithGoroutines, s[:len(s)/2], s[len(s)/2:], depth)
	return max(a, b)
}

// hashText is Java's String.hashCode for ASCII text.
func hashText(text string) uint64 {
	var hash uint32
	for i := range len(text) {
		hash = 31*hash + uint32(text[i])
	}
	return uint64(hash)
}

// newCountProblem counts each word. The answer does not depend on the order of the keys.
func newCountProblem(words []string) problem {
	var countByWord map[string]uint64
	var keys []string
	var counts []uint64
	return problem{
		reset: func() { countByWord, keys, counts = nil, nil, nil },
		answer: func() (sum uint64) {
			for word, count := range countByWord {
				sum += hashText(word) * count * count
			}
			for i, count := range counts {
				sum += hashText(keys[i]) * count * count
			}
			return sum
		},
		sequential: func() {
			result := map[string]uint64{}
			for _, word := range words {
				result[word]++
			}
			countByWord = result
		},
		forkJoin: func(w *forkjoin.Worker) {
			keys, counts = par.ReduceByKey(w, words, func(word string) (string, uint64) { return word, 1 }, func(a, b uint64) uint64 { return a + b })
		},
	}
}
