package journal

import (
	"context"
	"encoding/binary"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A nightly load makes the same links between the same records again and again, and a question about a record's
// neighbors needs only the latest. So now and then a node of the record index is reviewed: where newer blocks list
// the keys of older ones, their segments are compared, and the old entries marked as repeated.
const (
	// One in so many segments asks for a review of its nodes.
	reviewEvery = 4
	// A review reads segments only if it can put away so many blocks.
	fewOldBlocks = 6
	// Larger blocks make their node split before enough of them meet there.
	largestReviewed = trie.MaxNode / (fewOldBlocks + 2)

	// One round of a review takes in this much, which bounds its memory and its time.
	reviewBlocks = 256
	reviewBytes  = 96 << 10
)

// reviewRequests collects the nodes that a write wants reviewed.
type reviewRequests struct {
	nodes []string
	// A steady stream of short segments would pay too much for its requests. So most of
	// theirs count only in a write that changes a flow, as the first of each minute does.
	ifChanged []string
}

// add requests the nodes of a segment's blocks, if it is the segment's turn.
func (r *reviewRequests) add(p Pointer, blocks []table.Item) {
	const short, shortReviewEvery = 16, 16 * reviewEvery
	if p.Hash%reviewEvery != 0 {
		return
	}
	list := &r.nodes
	if p.Count < short && p.Hash%shortReviewEvery != 0 {
		list = &r.ifChanged
	}
	for _, item := range blocks {
		if item.Table == table.Catalog || item.Size() > largestReviewed { // a mark, or scattered keys
			continue
		}
		// Many writes of a whole dataset in one segment are a backfill, whose few segments cost more to compare than to read.
		node := nodeOf(item.Key)
		if p.Count == 1 || node.node != trie.Nodes(lineage.Key{})[0] {
			*list = append(*list, node.String())
		}
	}
}

// watch makes the requests heed whether any of some changes is needed.
func (r *reviewRequests) watch(changes table.Changes) table.Changes {
	if r.ifChanged == nil {
		return changes
	}
	for key, change := range changes {
		changes[key] = func(item *table.Item) (bool, error) {
			changed, err := change(item)
			if changed {
				r.nodes, r.ifChanged = append(r.nodes, r.ifChanged...), nil
			}
			return changed, err
		}
	}
	return changes
}

func (r *reviewRequests) tasks() (items []table.Item) {
	slices.Sort(r.nodes)
	for part := range slices.Chunk(slices.Compact(r.nodes), keysInItem) {
		items = append(items, itemOf(pack.Task, task{Nodes: part}))
	}
	return items
}

// review does the reviews that are due.
func review(ctx context.Context, db table.DB, grace time.Duration, inTime func() error) error {
	tasks, err := loadTasks(ctx, db)
	if err != nil {
		return err
	}
	maps.DeleteFunc(tasks, func(_ table.Key, t task) bool { return t.Nodes == nil })
	if len(tasks) == 0 {
		return nil
	}
	r := reviewer{compactor: newCompactor(db, grace, inTime), reader: NewReader(table.Consistent(db))}
	if err := r.deleteRetired(ctx, ""); err != nil {
		return err
	}
	seen := map[string]bool{}
	for keys := range slices.Chunk(slices.Collect(maps.Keys(tasks)), table.Width) {
		var nodes []nodeRef
		for _, key := range keys {
			for _, name := range tasks[key].Nodes {
				if !seen[name] {
					seen[name] = true
					nodes = append(nodes, nodeRefOf(name))
				}
			}
		}
		if err := r.reviewNodes(ctx, nodes); err != nil {
			return err
		}
		if err := db.Delete(ctx, keys); err != nil {
			return err
		}
	}
	return nil
}

type reviewer struct {
	*compactor
	reader *Reader
}

func (r reviewer) reviewNodes(ctx context.Context, nodes []nodeRef) error {
	for part := range slices.Chunk(nodes, table.Width) {
		for len(part) > 0 {
			var again []nodeRef // each round leaves its newest blocks, which may repeat each other
			rest, err := r.load(ctx, part, reviewBlocks, reviewBytes, func(full *nodeBlocks) error {
				moved, err := r.reviewBlocks(ctx, full)
				if moved && !slices.Contains(again, full.nodeRef) {
					again = append(again, full.nodeRef)
				}
				return err
			})
			for i := 0; i < len(rest) && err == nil; i++ {
				_, err = r.reviewBlocks(ctx, rest[i])
			}
			if err != nil {
				return err
			}
			part = again
		}
	}
	return nil
}

// reviewBlocks marks the repeated entries in the old blocks of a node, and splits those, so that no review meets them again.
func (r reviewer) reviewBlocks(ctx context.Context, n *nodeBlocks) (moved bool, err error) {
	if err := r.inTime(); err != nil || len(n.items) <= fewOldBlocks {
		return false, err
	}
	blocks, newestFirst := make([]trie.Block, len(n.items)), make([]int, len(n.items))
	for i, item := range n.items {
		if err := decodeBlock(&blocks[i], item); err != nil {
			return false, err
		}
		newestFirst[len(blocks)-1-i] = i
	}
	// The load before the latest stays at hand, since a page of the last write must tell if there is another.
	old := oldBlocks(blocks, oldBlocks(blocks, newestFirst))
	if len(old) < fewOldBlocks {
		return false, nil
	}
	needed, err := r.neededKeys(ctx, n.keyspace, blocks)
	if err != nil {
		return false, err
	}
	marked := &nodeBlocks{nodeRef: n.nodeRef}
	for _, i := range old {
		block, item := &blocks[i], n.items[i]
		for e := range block.Entries {
			_, read := needed[block.Segments[block.Entries[e].Segment]]
			block.Entries[e].Repeated = block.Entries[e].Repeated || read
		}
		block.Unrepeat(func(id segment.ID) trie.Keys { return trie.Keys{Extents: needed[id]} })
		item.Data = block.Encode()
		marked.items = append(marked.items, item)
	}
	return true, r.split(ctx, []*nodeBlocks{marked})
}

// oldBlocks takes the indexes of some blocks, newest first, and returns those whose keys the later ones list nearly all again.
func oldBlocks(blocks []trie.Block, among []int) (old []int) {
	const nearlyAll = 15.0 / 16
	var later, spare []lineage.Extent
	for _, i := range among {
		block := &blocks[i]
		var keys, listed float64
		for _, e := range block.Entries {
			keys += float64(e.Last-e.N) + 1
			for _, x := range trie.Touching(later, e.Extent) {
				listed += float64(min(x.Last, e.Last)-max(x.N, e.N)) + 1
			}
		}
		if keys > 0 && listed >= nearlyAll*keys {
			old = append(old, i)
		}
		if listed < keys {
			later, spare = block.AppendUnion(spare[:0], later), later
		}
	}
	return old
}

// neededKeys reads the segments of some blocks, and returns for each the keys with a link that no later transaction makes.
func (r reviewer) neededKeys(ctx context.Context, space keyspace, blocks []trie.Block) (map[segment.ID][]lineage.Extent, error) {
	ids := map[segment.ID]bool{}
	for _, block := range blocks {
		for _, e := range block.Entries {
			if !e.Repeated {
				ids[block.Segments[e.Segment]] = true
			}
		}
	}
	var pointers []Pointer
	for _, id := range slices.Backward(slices.SortedFunc(maps.Keys(ids), segment.ID.Compare)) {
		pointers = append(pointers, space.indexed(id))
	}

	var links recordLinks
	needed, latest := map[segment.ID][]lineage.Extent{}, map[uint64]lineage.Position{}
	err := r.reader.read(ctx, pointers[:min(len(pointers), reviewBlocks)], func(s stored) error {
		var extents []lineage.Extent
		for i := range slices.Backward(s.txs) {
			t := &s.txs[i]
			link, at := links.hash(t), lineage.Position{Time: t.Time, Ordinal: t.Ordinal}
			if last, ok := latest[link]; ok && last.Compare(at) > 0 {
				continue
			}
			latest[link] = at
			extents = space.appendExtents(extents, t)
		}
		needed[s.ID] = trie.Disjoint(extents)
		return nil
	})
	return needed, err
}

// appendExtents appends the keys that a transaction has in the keyspace.
func (s keyspace) appendExtents(dst []lineage.Extent, t *lineage.Transaction) []lineage.Extent {
	for _, side := range bothSides {
		for i, end := t.Bounds(side); i < end && tableOf(side) == s.table; i++ {
			if keyspaceOf(side, t.Places[i].Dataset) == s {
				dst = t.Store(i).AppendExtents(dst)
			}
		}
	}
	return dst
}

// recordLinks hashes what a transaction links, whenever and by whichever script it did. Its zero value is ready for use.
type recordLinks struct{ text []byte }

func (h *recordLinks) hash(t *lineage.Transaction) uint64 {
	h.text = binary.AppendUvarint(h.text[:0], uint64(t.Sources))
	for _, text := range [...]string{t.Mapping(), string(t.Hop), t.Action} {
		h.text = pack.AppendBytes(h.text, text)
	}
	for i, place := range t.Encoded().Places {
		h.text = pack.AppendBytes(pack.AppendBytes(h.text, place), t.Details[i].Record)
	}
	return xxhash.Sum64(h.text)
}
