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

// An unindexer brings the record index in line with segments that are about to be amended.
type unindexer struct {
	db        table.DB
	keyspaces map[keyspace]*losses
	added     []table.Item
	weight    int
}

// The losses of one keyspace.
type losses struct {
	of map[segment.ID]trie.Keys
	// needed holds the keys that lose a link, which an earlier segment may then be the last to make.
	// Such a segment starts before neededUntil.
	needed      trie.Keys
	neededUntil lineage.Time
	// nodes holds the nodes that may list what is lost. It is nil once reading the whole index costs less.
	nodes map[trie.Node]bool
}

const (
	mostNodes       = 2000
	unindexerWeight = 1 << 20 // extents
)

func newUnindexer(db table.DB) *unindexer {
	return &unindexer{db: db, keyspaces: map[keyspace]*losses{}}
}

// add notes the keys that an amendment takes away, and those that it makes: the parts of a range,
// and the runs of a segment that now has too many for the catalog.
func (s *unindexer) add(ctx context.Context, a amendment) error {
	for h := range a.before.extents {
		after := a.after.keysOf(h)
		lost := lacking(a.before.keysOf(h), after)
		if len(lost) > 0 {
			s.lose(h.keyspace(), a.before.ID, lost, len(after) == 0)
		}
	}
	for h := range a.after.extents {
		for _, block := range trie.Blocks(a.before.ID, lacking(a.after.keysOf(h), a.before.keysOf(h))) {
			s.added = h.keyspace().appendBlock(s.added, &block)
		}
	}
	if s.weight < unindexerWeight {
		return nil
	}
	return s.flush(ctx)
}

// keysOf returns the distinct records that a datasetSide has in the segment, in order.
func (s packed) keysOf(h datasetSide) (keys []lineage.Extent) {
	if list, ok := s.extents[h]; ok {
		keys = slices.DeleteFunc(slices.Clone(*list), func(e lineage.Extent) bool { return e.Group == lineage.NoRecord })
	}
	slices.SortFunc(keys, trie.CompareExtents)
	return slices.Compact(keys)
}

// lacking returns those of some sorted extents that others lack.
func lacking(extents, others []lineage.Extent) []lineage.Extent {
	return slices.DeleteFunc(slices.Clone(extents), func(e lineage.Extent) bool {
		_, found := slices.BinarySearchFunc(others, e, trie.CompareExtents)
		return found
	})
}

// unrepeat notes the keys of the transactions that an erasure removes or changes.
func (s *unindexer) unrepeat(a amendment) {
	type event struct {
		link uint64
		at   lineage.Position
	}
	var links recordLinks
	kept := map[event]bool{}
	for _, t := range a.after.txs {
		kept[event{links.hash(t), t.Position()}] = true
	}
	for _, t := range a.before.txs {
		if kept[event{links.hash(t), t.Position()}] {
			continue
		}
		for _, side := range bothSides {
			for i, end := t.Bounds(side); i < end; i++ {
				l, extents := s.lossesOf(keyspaceOf(side, t.Places[i].Dataset)), t.Store(i).AppendExtents(nil)
				l.need(a.before.ID, extents)
				s.weight += len(extents)
			}
		}
	}
}

func (s *unindexer) lose(from keyspace, id segment.ID, lost []lineage.Extent, all bool) {
	l := s.lossesOf(from)
	l.need(id, lost)
	if all {
		lost = nil
	}
	l.of[id] = trie.Keys{All: all, Extents: lost}
	s.weight += len(lost) + 1
}

func (s *unindexer) lossesOf(space keyspace) *losses {
	if s.keyspaces[space] == nil {
		s.keyspaces[space] = &losses{of: map[segment.ID]trie.Keys{}, neededUntil: lineage.Never, nodes: map[trie.Node]bool{}}
	}
	return s.keyspaces[space]
}

// need notes keys that a segment links no more as it did, and adds the nodes that may list them.
func (l *losses) need(id segment.ID, extents []lineage.Extent) {
	l.needed.Extents = append(l.needed.Extents, extents...)
	l.neededUntil = max(l.neededUntil, id.Until)
	for i := 0; i < len(extents) && l.nodes != nil; i++ {
		for _, node := range trie.Nodes(extents[i].Key) {
			l.nodes[node] = true
		}
		if len(l.nodes) > mostNodes {
			l.nodes = nil
		}
	}
}

func (s *unindexer) flush(ctx context.Context) error {
	err := s.db.Put(ctx, s.added)
	for from, l := range s.keyspaces {
		if err == nil {
			err = l.store(ctx, s.db, from)
		}
	}
	clear(s.keyspaces)
	s.added, s.weight = nil, 0
	return err
}

// store looks again until it finds nothing, since compaction may have copied entries meanwhile.
// A compaction that copies them later notices that their block has changed.
func (l *losses) store(ctx context.Context, db table.DB, from keyspace) error {
	l.needed.Extents = trie.Disjoint(l.needed.Extents)
	ranges := []table.Range{from.all(index)}
	if l.nodes != nil {
		ranges = nil
		for _, node := range slices.Sorted(maps.Keys(l.nodes)) {
			ranges = append(ranges, from.node(node, lineage.Never), from.node(node.Past(), lineage.Never))
		}
	}
	for {
		r := removal{losses: l, changes: table.Changes{}, listing: map[trie.Node]bool{}}
		if err := table.Each(ctx, table.Consistent(db), ranges, r.visit); err != nil {
			return err
		}
		// Each pass recalls: the first so that no question misses an entry, and the last in case a split has put those back.
		if err := db.Put(ctx, r.recalled); err != nil {
			return err
		}
		if err := r.deleteUnused(ctx, db); err != nil || len(r.changes) == 0 {
			return err
		}
		if err := table.Merge(ctx, table.Consistent(db), r.changes); err != nil {
			return err
		}
	}
}
