package trie

import (
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
)

// Keys are some of the keys that a segment holds. The zero value is none.
type Keys struct {
	// All stands for every record.
	All bool
	// Extents are sorted. To be removed, each must be one key or one logged range.
	Extents []lineage.Extent
}

// CompareExtents orders extents by their first key, then by their last.
func CompareExtents(a, b lineage.Extent) int {
	return compareEntries(Entry{Extent: a}, Entry{Extent: b})
}

// Remove takes out of the block what its segments have lost, and reports whether it held any of that.
// No entry may be left. Those of whole datasets stay, as they tell of no record.
func (b *Block) Remove(lost func(segment.ID) Keys) (changed bool) {
	losses := make([]Keys, len(b.Segments))
	for i, id := range b.Segments {
		losses[i] = lost(id)
	}
	var kept []Entry
	for _, e := range b.Entries {
		before := len(kept)
		kept = losses[e.Segment].appendRest(kept, e)
		changed = changed || len(kept) != before+1 || kept[before] != e
	}
	if changed {
		b.keep(sorted(kept))
	}
	return changed
}

// keep leaves the block with some sorted entries, and only their segments.
func (b *Block) keep(entries []Entry) {
	s := splitter{segments: b.Segments, renumber: make([]int32, len(b.Segments))}
	s.emit(b.Node, entries, b.Final)
	*b = s.blocks[0]
}

// appendRest appends what remains of an entry.
func (l Keys) appendRest(dst []Entry, e Entry) []Entry {
	if e.Group == lineage.NoRecord {
		return append(dst, e)
	}
	if _, found := slices.BinarySearchFunc(l.Extents, e.Extent, CompareExtents); l.All || e.Range && found {
		return dst
	}
	first, _ := slices.BinarySearchFunc(l.Extents, lineage.Point(e.Key), CompareExtents)
	for _, gone := range l.Extents[first:] {
		if e.Range || gone.Compare(e.End()) > 0 {
			break
		}
		if gone.Last > gone.N {
			continue
		}
		if gone.N > e.N {
			dst = append(dst, e.part(e.N, gone.N-1))
		}
		if gone.N == e.Last {
			return dst
		}
		e.N = gone.N + 1
	}
	return append(dst, e)
}
