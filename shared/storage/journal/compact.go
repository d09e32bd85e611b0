package journal

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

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
// that were replaced at least grace ago. It also rebuilds stale summaries of flows, and stops in good time
// before the context's deadline. Draining the inbox and marking repeats are Consolidate's, which upkeep runs first.
//
// It changes what questions cost, never their answers: a block is deleted only once its entries are
// stored elsewhere, and a mark only once its node is done. So it may be killed, or run twice at once.
// Where a DB is not Atomic, a split can store a key that was erased meanwhile, so there its caller must hold the lease.
func Compact(ctx context.Context, db table.DB, grace time.Duration) (Compaction, error) {
	var sides errgroup.Group
	inTime := Timer(ctx)
	start := func(name table.Name) *Compaction {
		c := newCompactor(db, grace, inTime)
		sides.Go(func() error { return c.run(ctx, name) })
		return &c.Compaction
	}
	a, b := start(table.Sources), start(table.Targets)
	err := sides.Wait()
	return Compaction{
		Split: a.Split + b.Split, Deleted: a.Deleted + b.Deleted, Waiting: a.Waiting + b.Waiting,
		Lag: max(a.Lag, b.Lag), Unfinished: a.Unfinished || b.Unfinished,
	}, err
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

// A compactor looks after the record index and the summaries of one table.
type compactor struct {
	Compaction
	db      table.DB
	grace   time.Duration
	inTime  func() error
	retired map[table.Key]bool // blocks that were replaced, and wait to be deleted
	block   trie.Block
}

func newCompactor(db table.DB, grace time.Duration, inTime func() error) *compactor {
	return &compactor{db: db, grace: grace, inTime: inTime, retired: map[table.Key]bool{}}
}

func (c *compactor) run(ctx context.Context, name table.Name) error {
	err := c.deleteRetired(ctx, name)
	for before := -1; c.Split > before && err == nil; { // a split may mark its children
		before = c.Split
		err = c.examineMarked(ctx, name)
	}
	if err == nil {
		err = finishSummaries(ctx, c.db, name, c.inTime)
	}
	if errors.Is(err, ErrOutOfTime) {
		c.Unfinished = true
		return nil
	}
	return err
}

// notes visits the notes of a kind about one table or, without a name, about all.
func (c *compactor) notes(ctx context.Context, kind pack.Kind, name table.Name, visit func(table.Key, note) error) error {
	all := table.Prefix(table.Catalog, kind.Partition, string(name))
	all.Consistent = true
	return table.Each(ctx, c.db, []table.Range{all}, func(item table.Item) (bool, error) {
		n, err := pack.Unmarshal[note](kind, item.Data)
		if err != nil {
			return false, err
		}
		return true, visit(item.Key, n)
	})
}

// deleteRetired deletes the blocks whose grace is over, and remembers the others, which need no second split.
func (c *compactor) deleteRetired(ctx context.Context, name table.Name) error {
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
	err := c.notes(ctx, pack.Retirement, name, func(key table.Key, n note) error {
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
		blocks = append(blocks, keys...)
		notes = append(notes, key)
		if len(blocks) >= roundBlocks {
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

// examineMarked looks at every marked node, several at a time.
func (c *compactor) examineMarked(ctx context.Context, name table.Name) error {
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
	err := c.notes(ctx, pack.Mark, name, func(key table.Key, n note) (err error) {
		c.Lag = max(c.Lag, time.Since(n.At))
		node := nodeRefOf(key.Sort)
		if !slices.Contains(nodes, node) {
			if len(nodes) == roundNodes {
				err = flush()
			}
			nodes = append(nodes, node)
		}
		done = append(done, key)
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}
