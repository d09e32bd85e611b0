package trie

import (
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
)

// Disjoint sorts extents and joins those that overlap.
func Disjoint(extents []lineage.Extent) []lineage.Extent {
	slices.SortFunc(extents, func(a, b lineage.Extent) int { return a.Compare(b.Key) })
	joined := extents[:0]
	for _, e := range extents {
		last := len(joined) - 1
		if last >= 0 && e.Compare(joined[last].End()) <= 0 {
			joined[last].Last = max(joined[last].Last, e.Last)
		} else {
			joined = append(joined, e)
		}
	}
	return joined
}

// Touching returns those of some disjoint extents that share a key with another.
func Touching(disjoint []lineage.Extent, e lineage.Extent) []lineage.Extent {
	first, _ := slices.BinarySearchFunc(disjoint, e.Key, func(x lineage.Extent, k lineage.Key) int { return x.End().Compare(k) })
	end := first
	for end < len(disjoint) && disjoint[end].Compare(e.End()) <= 0 {
		end++
	}
	return disjoint[first:end]
}

// Unrepeat takes the mark Repeated off some keys, whose extents are disjoint, and reports whether any had it.
func (b *Block) Unrepeat(of func(segment.ID) Keys) (changed bool) {
	var entries []Entry
	for _, e := range b.Entries {
		if !e.Repeated {
			entries = append(entries, e)
			continue
		}
		keys := of(b.Segments[e.Segment])
		touching := Touching(keys.Extents, e.Extent)
		switch {
		case !keys.All && len(touching) == 0:
			entries = append(entries, e)
		case keys.All || e.Range:
			e.Repeated, changed = false, true
			entries = append(entries, e)
		default:
			entries, changed = e.appendUnrepeated(entries, touching), true
		}
	}
	if changed {
		b.Entries = sorted(entries)
	}
	return changed
}

// appendUnrepeated appends the parts of a repeated entry, of which those in some extents are so no longer.
func (e Entry) appendUnrepeated(dst []Entry, extents []lineage.Extent) []Entry {
	for i := 0; i < len(extents); i++ {
		from, to := max(e.N, extents[i].N), extents[i].Last
		for i+1 < len(extents) && extents[i+1].N == to+1 {
			i++
			to = extents[i].Last
		}
		if from > e.N {
			dst = append(dst, e.part(e.N, from-1))
		}
		needed := e.part(from, min(to, e.Last))
		needed.Repeated = false
		dst = append(dst, needed)
		if to >= e.Last {
			return dst
		}
		e.N = to + 1
	}
	return append(dst, e)
}

func (e Entry) part(first, last uint64) Entry {
	e.N, e.Last = first, last
	return e
}
