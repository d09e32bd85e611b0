package journal

import (
	"context"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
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
		if n.bytes <= n.node.Max() {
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
	next, err := c.childrenOf(nodes)
	if err != nil {
		return err
	}
	return c.db.Together(ctx, func(ctx context.Context) error {
		if err := c.storeChildren(ctx, nodes, next); err != nil {
			return err
		}
		c.Split += len(nodes)
		return c.retire(ctx, nodes)
	})
}

// storeChildren makes them again as long as an erasure changes their parents. Those of the old ones would bring its keys back.
func (c *compactor) storeChildren(ctx context.Context, nodes []*nodeBlocks, next children) error {
	var outdated []table.Key
	for {
		if err := c.db.Put(ctx, next.items); err != nil {
			return err
		}
		// An erasure may have deleted a pointer, which a stale read would hide.
		if err := table.Merge(ctx, table.Consistent(c.db), next.pointers); err != nil {
			return err
		}
		if err := deleteBlocks(ctx, c.db, outdated); err != nil {
			return err
		}
		changed, err := c.refresh(ctx, nodes)
		if err != nil || !changed {
			return err
		}
		outdated = table.Keys(next.items)
		if next, err = c.childrenOf(nodes); err != nil {
			return err
		}
	}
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

// children holds the blocks that replace some, and the changes that point to the pasts among them.
type children struct {
	items    []table.Item
	pointers table.Changes
}

func (c *compactor) childrenOf(nodes []*nodeBlocks) (children, error) {
	all := children{pointers: table.Changes{}}
	for _, n := range nodes {
		c.block.Reset()
		c.block.Node = n.node
		for _, item := range n.items {
			if err := decodeBlock(&c.block, item); err != nil {
				return all, err
			}
		}
		for _, child := range c.block.Split() {
			all.items = n.appendCopy(all.items, &child)
			n.pointTo(all.pointers, &child)
		}
	}
	return all, nil
}

// refresh reads the blocks again, and reports whether any has changed.
// One that is gone counts as empty: it was emptied, or another split has stored its entries.
func (c *compactor) refresh(ctx context.Context, nodes []*nodeBlocks) (changed bool, err error) {
	var keys []table.Key
	for _, n := range nodes {
		keys = append(keys, table.Keys(n.items)...)
	}
	now, err := table.Find(ctx, c.db, keys, true)
	if err != nil {
		return false, err
	}
	for _, n := range nodes {
		for i, old := range n.items {
			stored, exists := now[old.Key]
			if stored.Version > old.Version || !exists && old.Data != nil {
				n.items[i].Data, n.items[i].Version, changed = stored.Data, stored.Version, true
			}
		}
	}
	return changed, nil
}
