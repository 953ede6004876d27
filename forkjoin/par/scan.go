package par

import (
	"sort"

	"github.com/fjbench/fjbench/forkjoin"
	"github.com/fjbench/fjbench/internal/chunk"
)

// ScanInclusive replaces each element of s with the combination of itself and
// all earlier elements. For an associative combine, commutative or not, that is
// the result of the loop
//
//	for i := 1; i < len(s); i++ {
//		s[i] = combine(s[i-1], s[i])
//	}
//
// It calls combine up to twice for each element, and combine must not modify
// its arguments. The grouping of the calls differs between runs, and so can the
// last bits of sums of floats. After a panic in combine, s is partly scanned.
func ScanInclusive[S ~[]E, E any](w *forkjoin.Worker, s S, combine func(a, b E) E) {
	callInlined(func() {
		// With p workers, the first pass takes 1/p of the serial time, and the second (p-1)/p².
		p := float64(w.Workers())
		probe := chunk.Probe{Length: max(0, len(s)-1), Speedup: p * p / (2*p - 1), ExtraTime: indirectCallTime}
		for probe.Advance() {
			prefix, part := s[probe.Start], s[probe.Start+1:probe.End+1]
			for i, element := range part {
				prefix = combine(prefix, element)
				part[i] = prefix
			}
		}
		if probe.End < probe.Length {
			scanInParallel(w, s[probe.End:], combine)
		}
	})
}

// scanInParallel scans each segment by itself, and then combines every element
// of the later segments with the total of the segments before it.
func scanInParallel[E any](w *forkjoin.Worker, s []E, combine func(a, b E) E) {
	segments := chunk.FoldInParallel(w, &chunk.Segment[struct{}]{}, len(s), func(segment *chunk.Segment[struct{}], end int) {
		start := max(segment.End, segment.Start+1)
		prefix, part := s[start-1], s[start:end]
		for i, element := range part {
			prefix = combine(prefix, element)
			part[i] = prefix
		}
	})

	// Finish each segment's last element, which is the next segment's prefix.
	for _, segment := range segments[1:] {
		s[segment.End-1] = combine(s[segment.Start-1], s[segment.End-1])
	}
	offset := segments[0].End
	For(w, len(s)-offset, func(_ *forkjoin.Worker, lo, hi int) {
		lo, hi = lo+offset, hi+offset
		first := sort.Search(len(segments), func(i int) bool { return segments[i].End > lo })
		for _, segment := range segments[first:] {
			if segment.Start >= hi {
				break
			}
			prefix, part := s[segment.Start-1], s[max(lo, segment.Start):min(hi, segment.End-1)]
			for i, element := range part {
				part[i] = combine(prefix, element)
			}
		}
	})
}
