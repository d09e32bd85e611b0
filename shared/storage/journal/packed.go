package journal

import (
	"iter"
	"maps"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A datasetSide is one side of one dataset.
type datasetSide struct {
	side    lineage.Side
	dataset string
}

func (h datasetSide) keyspace() keyspace { return keyspaceOf(h.side, h.dataset) }

// packed is a segment that is ready to be stored, with the keys that it holds.
type packed struct {
	Pointer
	txs     []*lineage.Transaction
	data    []byte
	extents map[datasetSide]*[]lineage.Extent
}

// describe knows all of a segment but its name and its data.
func describe(members []member, uses map[*formUse]bool) packed {
	extents := map[datasetSide]*[]lineage.Extent{}
	lists := make(map[*formUse][]*[]lineage.Extent, len(uses)) // for each of a form's places
	linkHashes := map[uint64]bool{}
	p := Pointer{First: members[0].position, Last: members[len(members)-1].position, Count: len(members)}
	for u := range uses {
		for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
			for _, place := range u.On(side) {
				h := datasetSide{side, place.Dataset}
				if extents[h] == nil {
					extents[h] = new([]lineage.Extent)
				}
				lists[u] = append(lists[u], extents[h])
			}
		}
		if !linkHashes[u.linkHash] {
			linkHashes[u.linkHash], p.LinkHash = true, p.LinkHash+u.linkHash
		}
	}

	txs := make([]*lineage.Transaction, len(members))
	for n, m := range members {
		if txs[n] = m.tx; m.tx.IsSummary() {
			continue
		}
		for i, list := range lists[m.use] {
			*list = m.tx.Store(i).AppendExtents(*list)
		}
	}
	return packed{Pointer: p, txs: txs, extents: extents}
}

// redescribe describes a stored segment as if it had the given content.
func redescribe(id segment.ID, txs []lineage.Transaction) (s packed) {
	if b := newBatch(txs); len(txs) > 0 {
		s = describe(b.all().sorted(), setOf(maps.Values(b.uses)))
		s.enterRuns(new(catalog.RunBatch))
	}
	s.ID = id
	return s
}

// summariesOf returns the changes of one segment's transactions to flows and to the catalog.
func summariesOf(txs []lineage.Transaction) table.Changes {
	var runs catalog.RunBatch
	s := packed{txs: make([]*lineage.Transaction, len(txs)), extents: map[datasetSide]*[]lineage.Extent{}}
	for i := range txs {
		s.txs[i] = &txs[i]
	}
	s.enterRuns(&runs)
	return newBatch(txs).summaries(&runs)
}

func setOf[T comparable](values iter.Seq[T]) map[T]bool {
	set := map[T]bool{}
	for v := range values {
		set[v] = true
	}
	return set
}

// appendPointers appends the segment's references and index blocks.
func (s packed) appendPointers(items []table.Item) []table.Item {
	for h, list := range s.extents {
		keyspace := h.keyspace()
		items = append(items, keyspace.reference(s.Pointer))
		for _, block := range trie.Blocks(s.ID, *list) {
			items = keyspace.appendBlock(items, &block)
		}
	}
	return items
}
