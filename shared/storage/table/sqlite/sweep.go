package sqlite

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"etlog/shared/storage/table"
)

const sweepItems = `SELECT ` + content + `, sort, part FROM items INDEXED BY by_sort
	WHERE tab = ? AND (part, sort) > (?, ?) AND part < ? ORDER BY part, sort`

// Sweep implements table.DB. It holds no snapshot between its pages, which would make the write-ahead log grow.
func (db *DB) Sweep(ctx context.Context, name table.Name, prefix string, visit func(table.Item) error) error {
	for after := (table.Key{}); ; {
		items, next, err := db.Browse(ctx, name, prefix, after)
		for i := 0; i < len(items) && err == nil; i++ {
			err = explain(ctx, visit(items[i]))
		}
		if err != nil || next == (table.Key{}) {
			return err
		}
		after = next
	}
}

// Browse implements table.DB.
func (db *DB) Browse(ctx context.Context, name table.Name, prefix string, after table.Key) (items []table.Item, next table.Key, err error) {
	after = cmp.Or(after, table.Key{Table: name, Partition: prefix})
	var page table.Page
	err = db.read(ctx, func(tx *transaction) error {
		return tx.use(ctx, func(c *conn) (err error) {
			page, err = table.Range{}.FirstPage(c.itemsBehind(after, prefix+"\xff"))
			return err
		})
	})
	if page.Rest != nil {
		next = page.Rest.After.Key
	}
	return page.Items, next, err
}

// itemsBehind yields the items after a key, short of a partition.
func (c *conn) itemsBehind(after table.Key, end string) iter.Seq2[table.Item, error] {
	return func(yield func(table.Item, error) bool) {
		for row, err := range c.rows(sweepItems, string(after.Table), after.Partition, after.Sort, end) {
			var item table.Item
			if err == nil {
				item = itemOf(table.Key{Table: after.Table}, row)
				item.Sort, _ = row[3].(string)
				item.Partition, _ = row[4].(string)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

// Scrub implements table.DB. It writes the file anew, since pages keep old cells in their unused
// parts, and then empties the write-ahead log.
func (db *DB) Scrub(ctx context.Context) error {
	if _, err := db.writer.ExecContext(ctx, `VACUUM`); err != nil {
		return explain(ctx, err)
	}
	// SQLite waits for readers, but not for another process's checkpoint, which so long a log brings on.
	for deadline := time.Now().Add(db.patience); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		var busy, logged, moved int
		err := db.writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logged, &moved)
		if err != nil || busy == 0 {
			return explain(ctx, err)
		}
	}
	return fmt.Errorf("%w: a long read keeps old pages in the write-ahead log", table.ErrBusy)
}
