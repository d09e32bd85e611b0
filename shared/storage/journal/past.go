package journal

import (
	"context"
	"encoding/binary"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A pastPointer is the item in a node that says how far the node's past reaches. So the writes of years
// cost a question nothing until it needs them. A pointer may reach further than its past, but never less far.
type pastPointer struct {
	until lineage.Time
	// unrepeatedUntil counts only the entries that are not repeated.
	unrepeatedUntil lineage.Time
}

// pastSuffix follows the node in a pointer's key. It sorts after the node's blocks, and reads as final.
var pastSuffix = separator + strings.Repeat("f", secondDigits) + "=past"

func (k blockKey) isPastPointer() bool { return strings.HasSuffix(string(k), pastSuffix) }

func (p nodeRef) pastPointer() table.Key { return p.key(index, string(p.node)+pastSuffix) }

func (p nodeRef) wholePast() table.Range { return p.keyspace.node(p.node.Past(), lineage.Never) }

func (p pastPointer) encode() []byte {
	data := binary.AppendVarint(pack.PastPointer.Begin(2*binary.MaxVarintLen64), int64(p.until))
	return binary.AppendVarint(data, int64(p.unrepeatedUntil))
}

func pastPointerOf(item table.Item) (p pastPointer, err error) {
	content, err := pack.PastPointer.Open(item.Data)
	if err == nil {
		r := pack.NewReader(content)
		p = pastPointer{lineage.Time(r.Int()), lineage.Time(r.Int())}
		err = r.Err()
	}
	if err != nil {
		return p, unreadable("index block "+item.Sort, err)
	}
	return p, nil
}

// pointTo adds the change that makes a node's pointer reach a block, if that is one of its past.
func (s keyspace) pointTo(changes table.Changes, b *trie.Block) {
	if !b.Node.IsPast() {
		return
	}
	reach := pastPointer{b.Until(), b.UnrepeatedUntil()}
	changes.Add(nodeRef{s, b.Node.Owner()}.pastPointer(), func(item *table.Item) (changed bool, err error) {
		stored := pastPointer{lineage.Never, lineage.Never}
		if item.Data != nil {
			if stored, err = pastPointerOf(*item); err != nil {
				return false, err
			}
		}
		next := pastPointer{max(stored.until, reach.until), max(stored.unrepeatedUntil, reach.unrepeatedUntil)}
		item.Data = next.encode()
		return next != stored, nil
	})
}

// ownersOfPasts returns the nodes in whose pasts some blocks lie. It passes over marks.
func ownersOfPasts(blocks []table.Key) (nodes []nodeRef) {
	for _, key := range blocks {
		ref := nodeOf(key)
		if key.Table != table.Catalog && ref.node.IsPast() {
			nodes = append(nodes, nodeRef{ref.keyspace, ref.node.Owner()})
		}
	}
	return slices.Compact(nodes)
}

// deleteBlocks also deletes the pointers to the pasts that it empties.
func deleteBlocks(ctx context.Context, db table.DB, blocks []table.Key) error {
	if err := db.Delete(ctx, blocks); err != nil {
		return err
	}
	return dropUnusedPointers(ctx, db, ownersOfPasts(blocks))
}

// dropUnusedPointers deletes the pointers of those nodes whose past is empty.
func dropUnusedPointers(ctx context.Context, db table.DB, nodes []nodeRef) error {
	db = table.Consistent(db)
	for _, n := range nodes {
		used, err := anyItem(ctx, db, n.wholePast())
		if err == nil && !used {
			err = db.Together(ctx, func(ctx context.Context) error { return n.dropPointer(ctx, db) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropPointer looks at the past again afterwards, since a split may have added to it and relied on the pointer.
func (p nodeRef) dropPointer(ctx context.Context, db table.DB) error {
	if err := db.Delete(ctx, []table.Key{p.pastPointer()}); err != nil {
		return err
	}
	changes := table.Changes{}
	for item, err := range table.Scan(ctx, db, p.wholePast()) {
		block := trie.Block{Node: p.node.Past()}
		if err == nil {
			err = decodeBlock(&block, item)
		}
		if err != nil {
			return err
		}
		p.pointTo(changes, &block)
	}
	return table.Merge(ctx, db, changes)
}

// A past is the blocks of a node's past that a search may need. None that it needs ends after until.
type past struct {
	node   trie.Node
	blocks table.Range
	until  lineage.Time
}

// pastBehind returns nil unless an item is a pointer to something that the search may need.
func (s *Search) pastBehind(item table.Item) (*past, error) {
	if !blockKey(item.Sort).isPastPointer() {
		return nil, nil
	}
	pointer, err := pastPointerOf(item)
	until := pointer.until
	if s.SkipRepeats {
		until = pointer.unrepeatedUntil
	}
	if err != nil || until <= s.Window.Since {
		return nil, err
	}
	ref := nodeOf(item.Key)
	return &past{ref.node, ref.keyspace.node(ref.node.Past(), s.Window.Since), until}, nil
}
