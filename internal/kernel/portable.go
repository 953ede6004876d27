package kernel

func portable[K Key]() *Set[K] {
	leaves := &radixSorter[K]{short: func(s []K) { InsertionSort(s, 0) }}
	return &Set[K]{
		Name: "portable", lanes: 1,
		SortLeaf: leaves.sort, LeafSize: radixLeafSize,
		Partition: partitionPortable[K], MinPartition: shortSize,
		bounds: boundsPortable[K], codedBounds: codedBoundsPortable[K],
		recode: recodePortable[K], swap: swapPortable[K],
		countOrdered: countOrderedPortable[K], codedCountOrdered: codedCountOrderedPortable[K],
		swapReversed: SwapReversed[K],
	}
}

// partitionPortable swaps every key, so that no branch depends on one.
func partitionPortable[K Key](s []K, pivot K) int {
	lows := 0
	for i, key := range s {
		s[i] = s[lows]
		s[lows] = key
		isLow := 0
		if key <= pivot {
			isLow = 1
		}
		lows += isLow
	}
	return lows
}

func boundsPortable[K Key](s []K) (lo, hi K) {
	lo, hi = s[0], s[0]
	for ; len(s) >= 4; s = s[4:] {
		lo = min(lo, min(min(s[0], s[1]), min(s[2], s[3])))
		hi = max(hi, max(max(s[0], s[1]), max(s[2], s[3])))
	}
	for _, key := range s {
		lo, hi = min(lo, key), max(hi, key)
	}
	return lo, hi
}

func codedBoundsPortable[K Key](s []K, flip, offset K) (lo, hi K) {
	lo = flipNegative(s[0], flip) + offset
	hi = lo
	for _, x := range s {
		key := flipNegative(x, flip) + offset
		lo, hi = min(lo, key), max(hi, key)
	}
	return lo, hi
}

func recodePortable[K Key](s []K, before, flip, after K) {
	for i, x := range s {
		s[i] = flipNegative(x+before, flip) + after
	}
}

func swapPortable[K Key](a, b []K) {
	b = b[:len(a)]
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

func countOrderedPortable[K Key](a, b []K) int {
	b = b[:len(a)]
	for i := range a {
		if a[i] > b[i] {
			return i
		}
	}
	return len(a)
}

func codedCountOrderedPortable[K Key](a, b []K, flip, offset K) int {
	b = b[:len(a)]
	for i := range a {
		if flipNegative(a[i], flip)+offset > flipNegative(b[i], flip)+offset {
			return i
		}
	}
	return len(a)
}

// SwapReversed is [Set.SwapReversed] for any element type, without vectors.
func SwapReversed[E any](a, b []E) {
	for i, j := 0, len(b)-1; i < len(a); i, j = i+1, j-1 {
		a[i], b[j] = b[j], a[i]
	}
}
