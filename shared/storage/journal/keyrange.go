package journal

import (
	"context"
	"iter"
	"maps"
	"slices"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// KeyRange is a part of the order of records, and at least the segments that hold a record starting in it.
// A search that skips repeats leaves some of those to Past, but has one for every key.
type KeyRange struct {
	From, To lineage.Key
	// Last says that no record outside the Pointers lies beyond, and To is the greatest key.
	Last     bool
	Pointers []Pointer
	// listed holds the keys that the record index has for each segment.
	listed map[segment.ID][]lineage.Extent
	search Search
	pasts  []past // that are unread
}

// FirstRecord is the least key that a record can have.
var FirstRecord = lineage.Key{Group: lineage.NoRecord + 1}

// KeyRange finds so many keys on the side, in the datasets and in the window of a search, counting from the given one.
func (r *Reader) KeyRange(ctx context.Context, search Search, from lineage.Key, keys int) (KeyRange, error) {
	if hidesRecords(ctx, search.Datasets) {
		return KeyRange{}, access.ErrRecordsHidden
	}
	k := KeyRange{From: from, To: lineage.Key{Group: ^uint64(0)}, Last: true, listed: map[segment.ID][]lineage.Extent{}, search: search}
	waiting, err := r.inboxPointers(ctx, search.Side, search.Datasets)
	if err != nil {
		return k, err
	}
	var ranges []table.Range
	for _, dataset := range search.Datasets {
		space := keyspaceOf(search.Side, dataset)
		// A hash without an integer has no node of its own, but its path passes that of the integers 1 to 15.
		for _, node := range trie.Nodes(lineage.Key{Group: from.Group, N: max(from.N, 1)}) {
			ranges = append(ranges, space.node(node, search.Window.Since))
		}
		beyond := space.between(index, trie.Path(from), string(trie.Pasts))
		beyond.Limit = 8
		ranges = append(ranges, beyond)
	}

	s := &firstKeys{KeyRange: &k, keys: keys}
	err = table.Each(ctx, r.db, ranges, func(item table.Item) (bool, error) {
		const pastsAtOnce = 8
		if !s.Last && string(blockKey(item.Sort).node()) > trie.Path(s.To) {
			return false, nil
		}
		_, err := s.addBlock(item)
		if err == nil && !search.SkipRepeats && len(k.pasts) == pastsAtOnce { // all keys of the window may lie in those
			err = s.readPasts(ctx, r.db)
		}
		s.trim()
		return true, err
	})
	if err == nil && !search.SkipRepeats {
		err = s.readPasts(ctx, r.db)
		s.trim()
	}
	k.Pointers = append(s.list(), waiting...)
	return k, err
}

// each yields the keys of some extents, up to the end of the range.
func (k *KeyRange) each(extents []lineage.Extent) iter.Seq[lineage.Key] {
	return func(yield func(lineage.Key) bool) {
		for _, e := range extents {
			for key := e.Key; key.Compare(e.End()) <= 0 && key.Compare(k.To) <= 0; key = key.Next() {
				if !yield(key) {
					return
				}
			}
		}
	}
}

// Latest returns those of the Pointers that are the last to list one of the keys.
func (k *KeyRange) Latest() (latest []Pointer) {
	seen := map[lineage.Key]bool{}
	for _, p := range slices.Backward(k.Pointers) {
		before := len(seen)
		for key := range k.each(k.listed[p.ID]) {
			seen[key] = true
		}
		if len(seen) > before {
			latest = append(latest, p)
		}
	}
	slices.Reverse(latest)
	return latest
}

// HasPast reports whether Past may find more segments.
func (k *KeyRange) HasPast() bool { return len(k.pasts) > 0 }

// Past completes a range of keys. It returns the other segments, and perhaps some again.
// It leaves a leaf's past unread if some copies, which may be nil, repeat all of that.
func (r *Reader) Past(ctx context.Context, k *KeyRange, copies *RowCopies) ([]Pointer, error) {
	listed := trie.Disjoint(slices.Concat(slices.Collect(maps.Values(k.listed))...))
	k.pasts = slices.DeleteFunc(k.pasts, func(p past) bool {
		leaf, isLeaf := p.node.Leaf()
		return copies != nil && isLeaf && copies.repeatEach(k, trie.Touching(listed, leaf), lineage.Window{Since: lineage.Never, Until: p.until})
	})
	s := &firstKeys{KeyRange: k}
	err := s.readPasts(ctx, r.db)
	return s.list(), err
}

// firstKeys keeps the entries for the first so many keys of those that it is given.
type firstKeys struct {
	*KeyRange
	keys    int
	entries []keyEntry
	sorted  int        // how many entries the last trim left
	block   trie.Block // scratch
}

type keyEntry struct {
	lineage.Extent
	id    segment.ID
	space *keyspace
}

func (s *firstKeys) readPasts(ctx context.Context, db table.Reader) error {
	var ranges []table.Range
	for _, p := range s.pasts {
		ranges = append(ranges, p.blocks)
	}
	s.pasts = nil
	return table.Each(ctx, db, ranges, s.addBlock)
}

func (s *firstKeys) addBlock(item table.Item) (more bool, err error) {
	behind, err := s.search.pastBehind(item)
	if err != nil {
		return false, err
	}
	if behind != nil {
		s.pasts = append(s.pasts, *behind)
	}
	space := nodeOf(item.Key).keyspace
	s.block.Reset()
	err = decodeBlock(&s.block, item)
	for _, e := range s.block.Entries {
		id := s.block.Segments[e.Segment]
		if s.search.Window.Meets(id.Window) && !s.search.skips(e) {
			s.add(e, id, &space)
		}
	}
	return true, err
}

// list enters the entries in the range, and returns their segments in order.
func (s *firstKeys) list() (pointers []Pointer) {
	spaces := map[segment.ID]*keyspace{}
	for _, e := range s.entries {
		spaces[e.id] = e.space
		s.listed[e.id] = append(s.listed[e.id], e.Extent)
	}
	for _, id := range slices.SortedFunc(maps.Keys(spaces), segment.ID.Compare) {
		pointers = append(pointers, spaces[id].indexed(id))
	}
	return pointers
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
