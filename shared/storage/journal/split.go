package journal

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// One round of splitting takes in this much, which bounds its memory and its time.
const (
	roundBytes  = 1 << 20
	roundBlocks = 2000
	roundNodes  = 16
)

// nodeBlocks holds blocks of one node that could move, in order of time.
type nodeBlocks struct {
	nodeRef
	items []table.Item
	bytes int
}

// load reads the blocks of some nodes that are neither final nor replaced. Whenever a node's reach
// a number or a size, it hands them to full. It returns the rest.
func (c *compactor) load(ctx context.Context, nodes []nodeRef, blocks, bytes int, full func(*nodeBlocks) error) ([]*nodeBlocks, error) {
	rest, byNode := make([]*nodeBlocks, len(nodes)), map[nodeRef]*nodeBlocks{}
	ranges := make([]table.Range, len(nodes))
	for i, ref := range nodes {
		rest[i] = &nodeBlocks{nodeRef: ref}
		byNode[ref] = rest[i]
		ranges[i] = ref.keyspace.node(ref.node, lineage.Never)
	}
	err := table.Each(ctx, table.Consistent(c.db), ranges, func(item table.Item) (bool, error) {
		if blockKey(item.Sort).final() || c.retired[item.Key] {
			return true, nil
		}
		n := byNode[nodeOf(item.Key)]
		n.items = append(n.items, item)
		n.bytes += item.Size()
		if n.bytes < bytes && len(n.items) < blocks {
			return true, nil
		}
		taken := *n
		n.items, n.bytes = nil, 0
		return true, full(&taken)
	})
	return rest, err
}

// examine splits those of the nodes that are too large.
func (c *compactor) examine(ctx context.Context, nodes []nodeRef) error {
	rest, err := c.load(ctx, nodes, roundBlocks, roundBytes, func(n *nodeBlocks) error { return c.split(ctx, []*nodeBlocks{n}) })
	if err != nil {
		return err
	}
	var round []*nodeBlocks
	bytes := 0
	for _, n := range rest {
		if n.bytes <= trie.MaxNode {
			continue
		}
		round = append(round, n)
		bytes += n.bytes
		if bytes < roundBytes {
			continue
		}
		if err := c.split(ctx, round); err != nil {
			return err
		}
		round, bytes = nil, 0
	}
	return c.split(ctx, round)
}

// split stores the entries of some blocks further down, and only then lets go of the blocks.
func (c *compactor) split(ctx context.Context, nodes []*nodeBlocks) error {
	if err := c.inTime(); err != nil || len(nodes) == 0 {
		return err
	}
	// An erasure may change the blocks meanwhile. Children that were made of the old ones would bring its keys back.
	var written []table.Key
	for changed := true; changed; {
		children, err := c.children(nodes)
		if err != nil {
			return err
		}
		if err := c.db.Put(ctx, children); err != nil {
			return err
		}
		current := setOf(slices.Values(table.Keys(children)))
		outdated := slices.DeleteFunc(written, func(key table.Key) bool { return current[key] })
		if err := c.db.Delete(ctx, outdated); err != nil {
			return err
		}
		written = table.Keys(children)
		if changed, err = c.refresh(ctx, nodes); err != nil {
			return err
		}
	}
	c.Split += len(nodes)
	return c.retire(ctx, nodes)
}

// retire deletes blocks, or has that done once no question under way can need them.
func (c *compactor) retire(ctx context.Context, nodes []*nodeBlocks) error {
	var (
		replaced []table.Key
		notes    []table.Item
	)
	for _, n := range nodes {
		blocks := make([]string, len(n.items))
		for i, item := range n.items {
			blocks[i] = item.Sort
		}
		replaced = append(replaced, table.Keys(n.items)...)
		if c.grace > 0 {
			notes = append(notes, n.note(pack.Retirement, table.Digest(blocks...), note{Blocks: blocks}))
		}
	}
	if c.grace == 0 {
		return c.delete(ctx, replaced)
	}
	c.wait(replaced)
	return c.db.Put(ctx, notes)
}

func (c *compactor) children(nodes []*nodeBlocks) (children []table.Item, err error) {
	for _, n := range nodes {
		c.block.Reset()
		c.block.Node = n.node
		for _, item := range n.items {
			if err := decodeBlock(&c.block, item); err != nil {
				return nil, err
			}
		}
		for _, child := range c.block.Split() {
			children = n.appendBlock(children, &child)
		}
	}
	return children, nil
}

// refresh reads the blocks again, and reports whether any has changed.
func (c *compactor) refresh(ctx context.Context, nodes []*nodeBlocks) (changed bool, err error) {
	var keys []table.Key
	for _, n := range nodes {
		keys = append(keys, table.Keys(n.items)...)
	}
	now, err := table.Find(ctx, c.db, keys, true)
	for _, n := range nodes {
		for i, old := range n.items {
			if now[old.Key].Version > old.Version {
				n.items[i], changed = now[old.Key], true
			}
		}
	}
	return changed, err
}
