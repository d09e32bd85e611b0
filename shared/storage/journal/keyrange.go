package journal

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// KeyRange is a part of the order of records, and the segments that hold a record starting in it.
type KeyRange struct {
	From, To lineage.Key
	// Last says that no record lies beyond, and To is the greatest key.
	Last     bool
	Pointers []Pointer
}

// FirstRecord is the least key that a record can have.
var FirstRecord = lineage.Key{Group: lineage.NoRecord + 1}

// KeyRange finds the next keys on one side of some datasets, counting from the given one.
func (r *Reader) KeyRange(ctx context.Context, side lineage.Side, datasets []string, window lineage.Window, from lineage.Key, keys int) (KeyRange, error) {
	s := &firstKeys{KeyRange: KeyRange{From: from, To: lineage.Key{Group: ^uint64(0)}, Last: true}, keys: keys}
	var ranges []table.Range
	for _, dataset := range datasets {
		keyspace := keyspaceOf(side, dataset)
		// A hash without an integer has no node of its own, but its path passes that of the integers 1 to 15.
		for _, node := range trie.Nodes(lineage.Key{Group: from.Group, N: max(from.N, 1)}) {
			ranges = append(ranges, keyspace.node(node, window.Since))
		}
		beyond := keyspace.between(index, trie.Path(from), "")
		beyond.Limit = 8
		ranges = append(ranges, beyond)
	}

	var block trie.Block
	err := table.Each(ctx, r.db, ranges, func(item table.Item) (bool, error) {
		if !s.Last && string(blockKey(item.Sort).node()) > trie.Path(s.To) {
			return false, nil
		}
		block.Reset()
		err := decodeBlock(&block, item)
		for _, e := range block.Entries {
			if id := block.Segments[e.Segment]; window.Meets(id.Window) {
				s.add(e, id)
			}
		}
		s.trim()
		return true, err
	})

	ids := map[segment.ID]bool{}
	for _, h := range s.holdings {
		ids[h.id] = true
	}
	for _, id := range slices.SortedFunc(maps.Keys(ids), segment.ID.Compare) {
		s.Pointers = append(s.Pointers, pointerTo(id))
	}
	return s.KeyRange, err
}

// A firstKeys keeps the entries for the first so many keys of those that it is given.
type firstKeys struct {
	KeyRange
	keys     int
	holdings []holding
	sorted   int // how many holdings the last trim left
}

type holding struct {
	lineage.Extent
	id segment.ID
}

func (s *firstKeys) add(e trie.Entry, id segment.ID) {
	if e.Range {
		e.Last = e.N // a range is listed at its start
	}
	if e.End().Compare(s.From) < 0 || e.Compare(s.To) > 0 {
		return
	}
	if e.Compare(s.From) < 0 {
		e.Key = s.From
	}
	s.holdings = append(s.holdings, holding{e.Extent, id})
}

// trim moves To down to the last key that is wanted. It sorts only when that is worth it.
func (s *firstKeys) trim() {
	if len(s.holdings)-s.sorted <= s.sorted/8 {
		return
	}
	slices.SortFunc(s.holdings, func(a, b holding) int { return a.Compare(b.Key) })
	var counted lineage.Key
	for i, left := 0, uint64(s.keys); i < len(s.holdings); i++ {
		e := s.holdings[i].Extent
		if e.End().Compare(counted) <= 0 {
			continue
		}
		if e.Compare(counted) <= 0 {
			e.N = counted.N + 1
		}
		if e.Last-e.N >= left-1 {
			s.To, s.Last = lineage.Key{Group: e.Group, N: e.N + left - 1}, false
			break
		}
		counted, left = e.End(), left-(e.Last-e.N+1)
	}
	s.holdings = slices.DeleteFunc(s.holdings, func(h holding) bool { return h.Compare(s.To) > 0 })
	s.sorted = len(s.holdings)
}
