package journal

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// KeyRange is a part of the order of records, and at least the segments that hold a record starting in it.
type KeyRange struct {
	From, To lineage.Key
	// Last says that no record outside the Pointers lies beyond, and To is the greatest key.
	Last     bool
	Pointers []Pointer
	// listed holds the keys that the record index has for each segment.
	listed map[segment.ID][]lineage.Extent
}

// FirstRecord is the least key that a record can have.
var FirstRecord = lineage.Key{Group: lineage.NoRecord + 1}

// KeyRange finds so many keys on the side, in the datasets and in the window of a search, counting from the given one.
func (r *Reader) KeyRange(ctx context.Context, search Search, from lineage.Key, keys int) (KeyRange, error) {
	if hidesRecords(ctx, search.Datasets) {
		return KeyRange{}, access.ErrRecordsHidden
	}
	s := &firstKeys{KeyRange: KeyRange{From: from, To: lineage.Key{Group: ^uint64(0)}, Last: true}, keys: keys}
	waiting, err := r.inboxPointers(ctx, search.Side, search.Datasets)
	if err != nil {
		return KeyRange{}, err
	}
	var ranges []table.Range
	for _, dataset := range search.Datasets {
		space := keyspaceOf(search.Side, dataset)
		// A hash without an integer has no node of its own, but its path passes that of the integers 1 to 15.
		for _, node := range trie.Nodes(lineage.Key{Group: from.Group, N: max(from.N, 1)}) {
			ranges = append(ranges, space.node(node, search.Window.Since))
		}
		beyond := space.between(index, trie.Path(from), "")
		beyond.Limit = 8
		ranges = append(ranges, beyond)
	}

	var block trie.Block
	err = table.Each(ctx, r.db, ranges, func(item table.Item) (bool, error) {
		node := nodeOf(item.Key)
		if !s.Last && string(node.node) > trie.Path(s.To) {
			return false, nil
		}
		block.Reset()
		err := decodeBlock(&block, item)
		for _, e := range block.Entries {
			id := block.Segments[e.Segment]
			if search.Window.Meets(id.Window) && !search.skips(e) {
				s.add(e, id, &node.keyspace)
			}
		}
		s.trim()
		return true, err
	})

	spaces := map[segment.ID]*keyspace{}
	s.listed = map[segment.ID][]lineage.Extent{}
	for _, e := range s.entries {
		spaces[e.id] = e.space
		s.listed[e.id] = append(s.listed[e.id], e.Extent)
	}
	for _, id := range slices.SortedFunc(maps.Keys(spaces), segment.ID.Compare) {
		s.Pointers = append(s.Pointers, spaces[id].indexed(id))
	}
	s.Pointers = append(s.Pointers, waiting...)
	return s.KeyRange, err
}

// firstKeys keeps the entries for the first so many keys of those that it is given.
type firstKeys struct {
	KeyRange
	keys    int
	entries []keyEntry
	sorted  int // how many entries the last trim left
}

type keyEntry struct {
	lineage.Extent
	id    segment.ID
	space *keyspace
}

func (s *firstKeys) add(e trie.Entry, id segment.ID, space *keyspace) {
	if e.Range {
		e.Last = e.N // a range is listed at its start
	}
	if e.End().Compare(s.From) < 0 || e.Compare(s.To) > 0 {
		return
	}
	if e.Compare(s.From) < 0 {
		e.Key = s.From
	}
	s.entries = append(s.entries, keyEntry{e.Extent, id, space})
}

// trim moves To down to the last key that is wanted. It sorts only when that is worth it.
func (s *firstKeys) trim() {
	if len(s.entries)-s.sorted <= s.sorted/8 {
		return
	}
	slices.SortFunc(s.entries, func(a, b keyEntry) int { return a.Compare(b.Key) })
	var counted lineage.Key
	for i, left := 0, uint64(s.keys); i < len(s.entries); i++ {
		e := s.entries[i].Extent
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
	s.entries = slices.DeleteFunc(s.entries, func(h keyEntry) bool { return h.Compare(s.To) > 0 })
	s.sorted = len(s.entries)
}
