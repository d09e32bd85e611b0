package trie

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

func compareEntries(a, b Entry) int {
	order := a.Compare(b.Key)
	if order != 0 {
		return order
	}
	rank := func(e Entry) uint64 {
		if e.Range {
			return uint64(e.Segment)<<1 | 1
		}
		return uint64(e.Segment) << 1
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Last, b.Last))
}

// sorted returns the entries in order, and may reuse the slice. Scattered keys spread evenly, so
// dealing them into as many buckets first leaves almost nothing to compare.
func sorted(entries []Entry) []Entry {
	if len(entries) < 64 || slices.IsSortedFunc(entries, compareEntries) {
		slices.SortFunc(entries, compareEntries)
		return entries
	}
	byGroup := slices.ContainsFunc(entries, func(e Entry) bool { return e.Group != entries[0].Group })
	value := func(e *Entry) uint64 {
		if byGroup {
			return e.Group
		}
		return e.N
	}
	least, most := uint64(math.MaxUint64), uint64(0)
	for i := range entries {
		least, most = min(least, value(&entries[i])), max(most, value(&entries[i]))
	}
	shift := max(0, bits.Len64(most-least)-bits.Len(uint(len(entries)))+1)

	ends := make([]int32, (most-least)>>shift+2)
	for i := range entries {
		ends[(value(&entries[i])-least)>>shift+1]++
	}
	for i := 1; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	dealt := make([]Entry, len(entries))
	for i := range entries {
		end := &ends[(value(&entries[i])-least)>>shift]
		dealt[*end] = entries[i]
		*end++
	}
	start := int32(0)
	for _, end := range ends {
		if end-start > 1 {
			slices.SortFunc(dealt[start:end], compareEntries)
		}
		start = end
	}
	return dealt
}
