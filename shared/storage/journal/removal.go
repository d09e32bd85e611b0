package journal

import (
	"context"
	"slices"

	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// A removal is one pass over the blocks that may list some losses.
type removal struct {
	*losses
	changes table.Changes
	// recalled holds copies of the entries in pasts that may now be the latest of their keys.
	recalled []table.Item

	listing  map[trie.Node]bool // the nodes with a block that is not empty
	empty    []table.Key
	withPast []nodeRef
}

func (r *removal) visit(item table.Item) (more bool, err error) {
	key := blockKey(item.Sort)
	change := changingBlock(func(b *trie.Block) bool {
		return b.Remove(func(id segment.ID) trie.Keys { return r.of[id] })
	})
	changed, err := change(&item)
	if err != nil {
		return false, err
	}
	if changed {
		r.changes[item.Key] = change
	}
	switch {
	case key.isPastPointer():
		r.withPast = append(r.withPast, nodeOf(item.Key))
	case len(item.Data) > 0:
		r.listing[key.node()] = true
		err = r.recall(item)
	case changed:
		r.empty = append(r.empty, item.Key)
	}
	return true, err
}

func (r *removal) recall(item table.Item) error {
	ref := nodeOf(item.Key)
	if !ref.node.IsPast() {
		return nil
	}
	block := trie.Block{Node: ref.node}
	if err := decodeBlock(&block, item); err != nil {
		return err
	}
	needed := func(id segment.ID) trie.Keys {
		if id.Since >= r.neededUntil {
			return trie.Keys{}
		}
		return r.needed
	}
	if block.Recall(needed) {
		r.recalled = ref.appendCopy(r.recalled, &block)
	}
	return nil
}

// deleteUnused leaves nothing of a node that held only what is lost, since its name spells most of an integer key.
func (r *removal) deleteUnused(ctx context.Context, db table.DB) error {
	if err := db.Delete(ctx, r.empty); err != nil {
		return err
	}
	return dropUnusedPointers(ctx, db, slices.DeleteFunc(r.withPast, func(n nodeRef) bool { return r.listing[n.node.Past()] }))
}

// changingBlock returns the change that edits a block in place. The block keeps its key,
// so that no question can miss its other entries.
func changingBlock(edit func(*trie.Block) (changed bool)) table.Change {
	var block trie.Block
	return func(item *table.Item) (bool, error) {
		block.Reset()
		if err := decodeBlock(&block, *item); err != nil || !edit(&block) {
			return false, err
		}
		item.Data = nil
		if len(block.Entries) > 0 {
			item.Data = block.Encode()
		}
		return true, nil
	}
}
