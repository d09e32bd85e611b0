package tombstone

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"sync/atomic"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// An index holds all tombstones of a log, as they were under one stamp. It is immutable.
type index struct {
	stamp       string
	tables      []*hashTable // one for each key: a log has more than one only after a restore
	wordLengths []int        // ascending
}

type hashTable struct {
	key   Key
	marks map[uint64][]*Batch // by hash
	files map[uint64]*file
}

// A file holds the forgotten positions of a dataset.
type file struct {
	single []span // ordered
	ranges []span
}

type span struct {
	first, last uint64
	positions   *positions
	batch       *Batch
}

// A process keeps the index that it read last, so a batch reads only the head.
var cached atomic.Pointer[index]

func loadIndex(ctx context.Context, r table.Reader, stamp string) (*index, error) {
	x := cached.Load()
	if x != nil && x.stamp == stamp {
		return x, nil
	}
	x = &index{stamp: stamp}
	err := eachPage(ctx, r, "", func(_ string, batches []Batch) bool {
		for i := range batches {
			x.add(&batches[i])
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(x.wordLengths)
	x.wordLengths = slices.Compact(x.wordLengths)
	for _, t := range x.tables {
		for _, f := range t.files {
			slices.SortFunc(f.single, func(a, b span) int { return cmp.Compare(a.first, b.first) })
		}
	}
	cached.Store(x)
	return x, nil
}

func (x *index) add(b *Batch) {
	i := slices.IndexFunc(x.tables, func(t *hashTable) bool { return t.key == b.Key })
	if i < 0 {
		i = len(x.tables)
		x.tables = append(x.tables, &hashTable{key: b.Key, marks: map[uint64][]*Batch{}, files: map[uint64]*file{}})
	}
	t := x.tables[i]
	x.wordLengths = append(x.wordLengths, b.WordLengths...)

	alone := []*Batch{b} // most hashes are in one batch, and share this list
	for rest := b.Hashes; len(rest) >= 8; rest = rest[8:] {
		hash := binary.BigEndian.Uint64(rest)
		if earlier, ok := t.marks[hash]; ok {
			t.marks[hash] = append(earlier, b)
		} else {
			t.marks[hash] = alone
		}
	}
	b.Hashes = nil
	for i := range b.Positions {
		p := &b.Positions[i]
		t.files[p.File] = cmp.Or(t.files[p.File], new(file))
		t.files[p.File].add(p, b)
	}
}

func (f *file) add(p *positions, b *Batch) {
	store, ok := lineage.PositionsIn("", lineage.Lines, strings.Trim(p.Record, `"`))
	if !ok {
		return
	}
	for _, e := range store.AppendExtents(nil) {
		if e.N == e.Last {
			f.single = append(f.single, span{e.N, e.Last, p, b})
		} else {
			f.ranges = append(f.ranges, span{e.N, e.Last, p, b})
		}
	}
}

// overlapping visits the spans that share a position with an extent.
func (f *file) overlapping(e lineage.Extent, visit func(span)) {
	i, _ := slices.BinarySearchFunc(f.single, e.N, func(s span, n uint64) int { return cmp.Compare(s.first, n) })
	for ; i < len(f.single) && f.single[i].first <= e.Last; i++ {
		visit(f.single[i])
	}
	for _, s := range f.ranges {
		if s.first <= e.Last && e.N <= s.last {
			visit(s)
		}
	}
}
