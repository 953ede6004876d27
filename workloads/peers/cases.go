// Package peers holds the work on which forkjoin and par are compared with
// other libraries: the cases, and a driver for each implementation.
//
// A driver is a program that takes a task, a worker count, and a size or an
// input file. For each line of its standard input, a run count, it prints the
// runs' total time in nanoseconds and their answer. docs/peers.md has the
// details, and harness/internal/peerbench is the program that measures.
package peers

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A Group is a set of cases that share a table and a chart.
type Group string

const (
	Forks      Group = "forking at every call"
	Sorts      Group = "sorting"
	Shapes     Group = "sorting other shapes of input"
	KeyedSorts Group = "sorting records and strings"
	Counts     Group = "counting words"
	Maximum    Group = "maximum"
)

// A Case is one problem. Every implementation gets the same input bytes.
type Case struct {
	Name  string
	Group Group
	Task  string // a driver's first argument
	Size  int

	appendElement generator // nil if Size is the whole input
}

// A generator appends element index of count to data.
type generator func(data []byte, r *rand.Rand, index, count int) []byte

// A bitGenerator returns the bits of element index of count.
type bitGenerator func(r *rand.Rand, index, count int) uint64

// newBinaryGenerator writes little-endian elements of byteCount bytes.
func newBinaryGenerator(byteCount int, generate bitGenerator) generator {
	return func(data []byte, r *rand.Rand, index, count int) []byte {
		return binary.LittleEndian.AppendUint64(data, generate(r, index, count))[:len(data)+byteCount]
	}
}

func generateBelow1e8(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(100_000_000) }
func generateBits(r *rand.Rand, _, _ int) uint64     { return r.Uint64() }
func generateNormal(r *rand.Rand, _, _ int) uint64   { return math.Float64bits(r.NormFloat64()) }

// generatePair returns a key and its index. Many keys repeat, so an unstable sort gives a wrong answer.
func generatePair(r *rand.Rand, index, count int) uint64 {
	return uint64(index)<<32 | generateBelow1e8(r, index, count)
}

func appendRandomString(data []byte, r *rand.Rand, _, _ int) []byte {
	for range 8 + r.IntN(17) {
		data = append(data, byte('a'+r.IntN(26)))
	}
	return append(data, '\n')
}

func appendURL(data []byte, r *rand.Rand, _, _ int) []byte {
	sections := []string{"articles", "images", "products", "users"}
	return fmt.Appendf(data, "https://www.example.com/%s/%d/%x\n", sections[r.IntN(len(sections))], r.IntN(10_000), r.Uint32())
}

// newWordGenerator writes the word of the rank that getRank returns. Distinct
// ranks give distinct words, and low ranks short ones.
func newWordGenerator(getRank bitGenerator) generator {
	return func(data []byte, r *rand.Rand, index, count int) []byte {
		return append(strconv.AppendUint(data, (getRank(r, index, count)+1)*7919, 36), '\n')
	}
}

// generateZipfRank returns one of a million ranks, with a probability near 1/rank.
func generateZipfRank(r *rand.Rand, _, _ int) uint64 { return uint64(math.Pow(1e6, r.Float64())) }

// ListCases returns every case, in the order of the tables.
func ListCases() []Case {
	const million = 1_000_000
	newShapeCase := func(name string, generate bitGenerator) Case {
		return Case{"sort-" + name + "-1M", Shapes, "sort-int32", million, newBinaryGenerator(4, generate)}
	}
	below1e8, bits32 := newBinaryGenerator(4, generateBelow1e8), newBinaryGenerator(4, generateBits)
	bits64, normal, pairs := newBinaryGenerator(8, generateBits), newBinaryGenerator(8, generateNormal), newBinaryGenerator(8, generatePair)
	return []Case{
		{"fibonacci-35", Forks, "fibonacci", 35, nil},
		{"treesum-1M", Forks, "treesum", million, nil},
		{"queens-12", Forks, "queens", 12, nil},

		{"sort-below1e8-1M", Sorts, "sort-int32", million, below1e8},
		{"sort-below1e8-20M", Sorts, "sort-int32", 20 * million, below1e8},
		{"sort-int32-1M", Sorts, "sort-int32", million, bits32},
		{"sort-int32-20M", Sorts, "sort-int32", 20 * million, bits32},
		{"sort-int64-1M", Sorts, "sort-int64", million, bits64},
		{"sort-int64-20M", Sorts, "sort-int64", 20 * million, bits64},
		{"sort-float64-1M", Sorts, "sort-float64", million, normal},
		{"sort-float64-20M", Sorts, "sort-float64", 20 * million, normal},
		{"stable-pairs-5M", Sorts, "sort-pairs", 5 * million, pairs},

		newShapeCase("sorted", func(_ *rand.Rand, index, _ int) uint64 { return uint64(index) }),
		newShapeCase("reversed", func(_ *rand.Rand, index, count int) uint64 { return uint64(count - index) }),
		newShapeCase("equal", func(*rand.Rand, int, int) uint64 { return 7 }),
		newShapeCase("fewdistinct", func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(16) * 6_250_000 }),
		newShapeCase("skewed", func(r *rand.Rand, index, count int) uint64 { return generateBelow1e8(r, index, count) >> r.IntN(27) }),
		newShapeCase("organpipe", func(_ *rand.Rand, index, count int) uint64 { return uint64(min(index, count-index)) }),
		newShapeCase("outlier", func(r *rand.Rand, index, count int) uint64 {
			if index == count/3 {
				return math.MaxInt32
			}
			return r.Uint64N(uint64(count))
		}),

		{"bykey-pairs-5M", KeyedSorts, "bykey-pairs", 5 * million, pairs},
		{"bykey-int64-5M", KeyedSorts, "bykey-int64", 5 * million, bits64},
		{"bykey-float64-5M", KeyedSorts, "bykey-float64", 5 * million, normal},
		{"bykey-records-5M", KeyedSorts, "bykey-records", 5 * million, bits64},
		{"bykey-string-1M", KeyedSorts, "bykey-string", million, appendRandomString},
		{"bykey-urls-1M", KeyedSorts, "bykey-string", million, appendURL},
		{"strings-random-1M", KeyedSorts, "sort-strings", million, appendRandomString},
		{"strings-urls-1M", KeyedSorts, "sort-strings", million, appendURL},

		{"count-zipf-4M", Counts, "count", 4 * million, newWordGenerator(generateZipfRank)},
		{"count-10keys-4M", Counts, "count", 4 * million, newWordGenerator(func(r *rand.Rand, _, _ int) uint64 { return r.Uint64N(10) })},
		{"count-distinct-4M", Counts, "count", 4 * million, newWordGenerator(func(_ *rand.Rand, index, _ int) uint64 { return uint64(index) })},

		{"max-500k", Maximum, "max", 500_000, bits32},
		{"max-100M", Maximum, "max", 100 * million, bits32},
	}
}

// GenerateInput returns the contents of the case's input file, which depend on
// seed alone, or nil if the case has no file.
func (c Case) GenerateInput(seed uint64) []byte {
	if c.appendElement == nil {
		return nil
	}
	r, data := rand.New(rand.NewPCG(seed, 0)), make([]byte, 0, 4*c.Size+8)
	for index := range c.Size {
		data = c.appendElement(data, r, index, c.Size)
	}
	return data
}

// ComputeReadAnswer returns the answer of the Bandwidth implementation for an input.
func ComputeReadAnswer(input []byte) uint64 {
	var xor uint32
	for word := range slices.Chunk(input, 4) {
		xor ^= binary.LittleEndian.Uint32(word)
	}
	return uint64(xor)
}
