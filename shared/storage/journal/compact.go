package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Compaction says what a run of Compact did.
type Compaction struct {
	Split   int `json:"split"`   // nodes
	Deleted int `json:"deleted"` // blocks
	Waiting int `json:"waiting"` // replaced blocks that a later run will delete
	// Lag is how long the oldest mark had waited.
	Lag time.Duration `json:"-"`
	// Unfinished says that time ran out.
	Unfinished bool `json:"unfinished"`
}

// Compact splits the nodes of the record index that have grown too large, and deletes the blocks
// that were replaced at least grace ago. It stops in good time before the context's deadline.
//
// It changes what questions cost, never their answers: a block is deleted only once its entries are
// stored elsewhere, and a mark only once its node is done. So it may be killed, or run twice at once.
func Compact(ctx context.Context, db table.DB, grace time.Duration) (Compaction, error) {
	var sides errgroup.Group
	inTime := Timer(ctx)
	start := func(name table.Name) *Compaction {
		c := &compactor{db: db, table: name, grace: grace, inTime: inTime, retired: map[table.Key]bool{}}
		sides.Go(func() error { return c.run(ctx) })
		return &c.Compaction
	}
	a, b := start(table.Sources), start(table.Targets)
	err := sides.Wait()
	return Compaction{a.Split + b.Split, a.Deleted + b.Deleted, a.Waiting + b.Waiting, max(a.Lag, b.Lag), a.Unfinished || b.Unfinished}, err
}

// ErrOutOfTime ends work that a later call can take up.
var ErrOutOfTime = errors.New("out of time")

// Timer returns a check that fails with ErrOutOfTime once the context's deadline is near.
func Timer(ctx context.Context) func() error {
	deadline, bounded := ctx.Deadline()
	stop := deadline.Add(-min(5*time.Second, time.Until(deadline)/4))
	return func() error {
		if bounded && time.Now().After(stop) {
			return ErrOutOfTime
		}
		return nil
	}
}

// A compactor looks after the index in one table.
type compactor struct {
	Compaction
	db      table.DB
	table   table.Name
	grace   time.Duration
	inTime  func() error
	retired map[table.Key]bool
	block   trie.Block
}

func (c *compactor) run(ctx context.Context) error {
	err := c.sweep(ctx)
	for before := -1; c.Split > before && err == nil; { // a split may mark its children
		before = c.Split
		err = c.pass(ctx)
	}
	if c.Unfinished = errors.Is(err, ErrOutOfTime); c.Unfinished {
		return nil
	}
	return err
}

// notes visits the notes of one partition.
func (c *compactor) notes(ctx context.Context, kind pack.Kind, visit func(table.Key, note) error) error {
	all := table.Prefix(table.Catalog, kind.Partition, string(c.table))
	all.Consistent = true
	return table.Each(ctx, c.db, []table.Range{all}, func(item table.Item) (bool, error) {
		n, err := pack.Unmarshal[note](kind, item.Data)
		if err != nil {
			return false, err
		}
		return true, visit(item.Key, n)
	})
}

// sweep deletes the blocks whose grace is over, and remembers the others, which need no second split.
func (c *compactor) sweep(ctx context.Context) error {
	var (
		blocks, notes []table.Key
		superseded    []table.Range
	)
	flush := func() error {
		err := c.delete(ctx, blocks)
		if err == nil {
			err = table.Clear(ctx, c.db, superseded) // the further parts of long segments
		}
		if err == nil && notes != nil {
			err = c.db.Delete(ctx, notes)
		}
		blocks, notes, superseded = nil, nil, nil
		return err
	}
	err := c.notes(ctx, pack.Retirement, func(key table.Key, n note) error {
		keys := nodeRefOf(key.Sort).keys(n.Blocks)
		if n.Segment != "" {
			keys = append(keys, table.Blob{Table: table.Targets, Partition: n.Segment}.Head())
		}
		if time.Since(n.At) < c.grace || c.inTime() != nil {
			c.wait(keys)
			return nil
		}
		if n.Segment != "" {
			superseded = append(superseded, table.Range{Table: table.Targets, Partition: n.Segment})
		}
		if blocks, notes = append(blocks, keys...), append(notes, key); len(blocks) >= roundBlocks {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

func (c *compactor) wait(blocks []table.Key) {
	c.Waiting += len(blocks)
	for _, key := range blocks {
		c.retired[key] = true
	}
}

func (c *compactor) delete(ctx context.Context, blocks []table.Key) error {
	if len(blocks) == 0 {
		return nil
	}
	err := c.db.Delete(ctx, blocks)
	if err == nil {
		c.Deleted += len(blocks)
	}
	return err
}

// pass looks at every marked node, several at a time.
func (c *compactor) pass(ctx context.Context) error {
	var (
		nodes []nodeRef
		done  []table.Key
	)
	flush := func() error {
		if nodes == nil {
			return nil
		}
		err := c.inTime()
		if err == nil {
			err = c.examine(ctx, nodes)
		}
		if err == nil {
			err = c.db.Delete(ctx, done)
		}
		nodes, done = nil, nil
		return err
	}
	err := c.notes(ctx, pack.Mark, func(key table.Key, n note) (err error) {
		c.Lag = max(c.Lag, time.Since(n.At))
		if s := nodeRefOf(key.Sort); !slices.Contains(nodes, s) {
			if len(nodes) == roundNodes {
				err = flush()
			}
			nodes = append(nodes, s)
		}
		done = append(done, key)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// One round of splitting takes in this much, which bounds its memory and its time.
const (
	roundBytes  = 1 << 20
	roundBlocks = 2000
	roundNodes  = 16
)

// A nodeBlocks is the blocks of one node that could move.
type nodeBlocks struct {
	nodeRef
	items []table.Item
	bytes int
}

// examine splits those of the nodes that are too large.
func (c *compactor) examine(ctx context.Context, nodes []nodeRef) error {
	loaded := map[table.Key]*nodeBlocks{}
	ranges := make([]table.Range, len(nodes))
	for i, s := range nodes {
		loaded[s.key(index, string(s.node))] = &nodeBlocks{nodeRef: s}
		ranges[i] = s.keyspace.node(s.node, lineage.Never)
		ranges[i].Consistent = true
	}
	err := table.Each(ctx, c.db, ranges, func(item table.Item) (bool, error) {
		if blockKey(item.Sort).final() || c.retired[item.Key] {
			return true, nil
		}
		p := loaded[table.Key{Table: item.Table, Partition: item.Partition, Sort: string(blockKey(item.Sort).node())}]
		if p.items, p.bytes = append(p.items, item), p.bytes+item.Size(); p.bytes < roundBytes && len(p.items) < roundBlocks {
			return true, nil
		}
		full := *p
		p.items, p.bytes = nil, 0
		return true, c.split(ctx, []*nodeBlocks{&full})
	})

	var round []*nodeBlocks
	bytes := 0
	for _, s := range nodes {
		p := loaded[s.key(index, string(s.node))]
		if err != nil || p.bytes <= trie.MaxNode {
			continue
		}
		if round, bytes = append(round, p), bytes+p.bytes; bytes >= roundBytes {
			err, round, bytes = c.split(ctx, round), nil, 0
		}
	}
	if err != nil {
		return err
	}
	return c.split(ctx, round)
}

// split stores the loaded' entries further down, and only then lets go of their blocks.
func (c *compactor) split(ctx context.Context, loaded []*nodeBlocks) error {
	if err := c.inTime(); err != nil || len(loaded) == 0 {
		return err
	}
	var written []table.Key
	for struck := true; struck; {
		children, err := c.children(loaded)
		if err == nil {
			err = c.db.Put(ctx, children)
		}
		if err == nil { // what was written from blocks that have lost entries since would bring those back
			current := setOf(slices.Values(table.Keys(children)))
			err = c.db.Delete(ctx, slices.DeleteFunc(written, func(key table.Key) bool { return current[key] }))
		}
		if written = table.Keys(children); err == nil {
			struck, err = c.refresh(ctx, loaded)
		}
		if err != nil {
			return err
		}
	}
	c.Split += len(loaded)

	var (
		replaced []table.Key
		notes    []table.Item
	)
	for _, p := range loaded {
		blocks := make([]string, len(p.items))
		for i, item := range p.items {
			blocks[i], replaced = item.Sort, append(replaced, item.Key)
		}
		if c.grace > 0 {
			notes = append(notes, p.note(pack.Retirement, table.Digest(blocks...), note{Blocks: blocks}))
		}
	}
	if c.grace == 0 {
		return c.delete(ctx, replaced)
	}
	c.wait(replaced)
	return c.db.Put(ctx, notes)
}

func (c *compactor) children(loaded []*nodeBlocks) (children []table.Item, err error) {
	for _, p := range loaded {
		c.block.Reset()
		c.block.Node = p.node
		for _, item := range p.items {
			if err := decodeBlock(&c.block, item); err != nil {
				return nil, err
			}
		}
		for _, child := range c.block.Split() {
			children = p.appendBlock(children, &child)
		}
	}
	return children, nil
}

// refresh reads the loaded' blocks again, and reports whether entries were struck from any.
func (c *compactor) refresh(ctx context.Context, loaded []*nodeBlocks) (struck bool, err error) {
	var keys []table.Key
	for _, p := range loaded {
		keys = append(keys, table.Keys(p.items)...)
	}
	now, err := table.Find(ctx, c.db, keys, true)
	for _, p := range loaded {
		for i, old := range p.items {
			if item := now[old.Key]; item.Version > old.Version {
				p.items[i], struck = item, true
			}
		}
	}
	return struck, err
}
