package sqlite

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"iter"
	"slices"
	"strings"

	"etlog/shared/storage/table"
)

const (
	// Every query selects these first.
	content = `time, version, data`

	selectItems = `SELECT ` + content + `, sort FROM items`
	inPartition = ` WHERE tab = ? AND part = ?`
	// Both kinds of range lie strictly between two pairs of position and sort key.
	bySort = selectItems + ` INDEXED BY by_sort` + inPartition + ` AND (sort, sort) > (?, ?) AND (sort, sort) < (?, ?)`
	byTime = selectItems + ` INDEXED BY by_time` + inPartition + ` AND (time, sort) > (?, ?) AND (time, sort) < (?, ?) AND time <> ''`

	sortUp   = bySort + ` ORDER BY sort`
	sortDown = bySort + ` ORDER BY sort DESC`
	timeUp   = byTime + ` ORDER BY time, sort`
	timeDown = byTime + ` ORDER BY time DESC, sort DESC`
)

// keysAtOnce share one statement, since starting it takes longer than finding an item.
const keysAtOnce = 16

// getItems holds the query for each number of keys. It selects the index of an item's key last.
var getItems = func() (queries [keysAtOnce + 1]string) {
	var keys []string
	for i := range keysAtOnce {
		keys = append(keys, fmt.Sprintf("(%d, ?, ?, ?)", i))
		queries[len(keys)] = `SELECT ` + content + `, column1 FROM (VALUES ` + strings.Join(keys, ", ") + `)
			CROSS JOIN items ON tab = column2 AND part = column3 AND sort = column4`
	}
	return queries
}()

// itemOf takes a row that starts with the content. What a damaged file gives of another type counts as absent.
func itemOf(key table.Key, row []driver.Value) table.Item {
	item := table.Item{Key: key}
	item.Time, _ = row[0].(string)
	item.Version, _ = row[1].(int64)
	item.Data, _ = row[2].([]byte)
	return item
}

// Get implements table.Reader.
func (db *DB) Get(ctx context.Context, keys []table.Key, consistent bool) (items []table.Item, err error) {
	err = db.read(ctx, func(tx *transaction) error {
		items, err = tx.Get(ctx, keys, consistent)
		return err
	})
	return items, err
}

// Query implements table.Reader.
func (db *DB) Query(ctx context.Context, ranges ...table.Range) (pages []table.Page, err error) {
	err = db.read(ctx, func(tx *transaction) error {
		pages, err = tx.Query(ctx, ranges...)
		return err
	})
	return pages, err
}

// View implements table.DB. All its reads, the consistent ones too, see the database as the first one did.
func (db *DB) View(ctx context.Context, read func(table.Reader) error) error {
	return db.read(ctx, func(tx *transaction) error { return read(tx) })
}

func (tx *transaction) Get(ctx context.Context, keys []table.Key, _ bool) (items []table.Item, err error) {
	keys, err = table.AdmitKeys(keys)
	if err != nil {
		return nil, err
	}
	err = tx.use(ctx, func(c *conn) (err error) {
		items, keys = c.cache.find(keys)
		for part := range slices.Chunk(keys, keysAtOnce) {
			if items, err = c.appendItems(items, part); err != nil {
				return err
			}
		}
		return nil
	})
	return items, err
}

func (c *conn) appendItems(items []table.Item, keys []table.Key) ([]table.Item, error) {
	args := make([]any, 0, 3*len(keys))
	for _, key := range keys {
		args = append(args, string(key.Table), key.Partition, key.Sort)
		c.cache.set(key, nil)
	}
	for row, err := range c.rows(getItems[len(keys)], args...) {
		if err != nil {
			return nil, err
		}
		item := itemOf(keys[row[3].(int64)], row)
		c.cache.set(item.Key, &item)
		items = append(items, item)
	}
	return items, nil
}

func (tx *transaction) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	if err := table.AdmitRanges(ranges); err != nil {
		return nil, err
	}
	pages := make([]table.Page, len(ranges))
	for i, r := range ranges {
		err := tx.use(ctx, func(c *conn) (err error) {
			pages[i], err = r.FirstPage(c.itemsIn(r))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return pages, nil
}

func (c *conn) itemsIn(r table.Range) iter.Seq2[table.Item, error] {
	return func(yield func(table.Item, error) bool) {
		low, high := bounds(r)
		for row, err := range c.rows(rangeQuery(r), string(r.Table), r.Partition, low[0], low[1], high[0], high[1]) {
			var item table.Item
			if err == nil {
				item = itemOf(table.Key{Table: r.Table, Partition: r.Partition}, row)
				item.Sort, _ = row[3].(string)
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func rangeQuery(r table.Range) string {
	switch {
	case r.ByTime && r.Descending:
		return timeDown
	case r.ByTime:
		return timeUp
	case r.Descending:
		return sortDown
	}
	return sortUp
}

// bounds returns the pairs of position and sort key that the range's items lie strictly between.
func bounds(r table.Range) (low, high []string) {
	const top = "\xff" // after any UTF-8
	low, high = []string{r.From, ""}, []string{cmp.Or(r.To, top), top}
	if r.After == nil {
		return low, high
	}
	switch after := []string{r.Position(*r.After), r.After.Sort}; {
	case r.Descending && slices.Compare(after, high) < 0:
		high = after
	case !r.Descending && slices.Compare(after, low) > 0:
		low = after
	}
	return low, high
}
