package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"slices"
	"sync"

	"etlog/shared/storage/table"
)

const (
	selectItems = `SELECT sort, time, version, data FROM items`
	inPartition = ` WHERE tab = ? AND part = ?`
	// Both kinds of range lie strictly between two pairs of position and sort key.
	bySort = selectItems + ` INDEXED BY by_sort` + inPartition + ` AND (sort, sort) > (?, ?) AND (sort, sort) < (?, ?)`
	byTime = selectItems + ` INDEXED BY by_time` + inPartition + ` AND (time, sort) > (?, ?) AND (time, sort) < (?, ?) AND time <> ''`

	getItem  = selectItems + whereKey
	sortUp   = bySort + ` ORDER BY sort`
	sortDown = bySort + ` ORDER BY sort DESC`
	timeUp   = byTime + ` ORDER BY time, sort`
	timeDown = byTime + ` ORDER BY time DESC, sort DESC`
)

var readQueries = []string{getItem, sortUp, sortDown, timeUp, timeDown, sweepItems}

// Get implements table.Reader.
func (db *DB) Get(ctx context.Context, keys []table.Key, consistent bool) (items []table.Item, err error) {
	err = db.View(ctx, func(r table.Reader) error {
		items, err = r.Get(ctx, keys, consistent)
		return err
	})
	return items, err
}

// Query implements table.Reader.
func (db *DB) Query(ctx context.Context, ranges ...table.Range) (pages []table.Page, err error) {
	err = db.View(ctx, func(r table.Reader) error {
		pages, err = r.Query(ctx, ranges...)
		return err
	})
	return pages, err
}

// View implements table.DB. All its reads, the consistent ones too, see the database as the first one did.
func (db *DB) View(ctx context.Context, read func(table.Reader) error) error {
	tx, err := db.readers.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return explain(ctx, err)
	}
	defer tx.Rollback()
	err = read(&snapshot{view: ctx, tx: db.bind(tx)})
	return cmp.Or(db.unlocked.check(), err)
}

// snapshot is the Reader of one View.
type snapshot struct {
	view context.Context
	mu   sync.Mutex
	tx   *transaction
}

func (s *snapshot) Get(ctx context.Context, keys []table.Key, _ bool) ([]table.Item, error) {
	keys, err := table.AdmitKeys(keys)
	if err != nil {
		return nil, err
	}
	var items []table.Item
	for _, key := range keys {
		for item, err := range s.items(ctx, getItem, key.Table, key.Partition, key.Sort) {
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return items, nil
}

func (s *snapshot) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	if err := table.AdmitRanges(ranges); err != nil {
		return nil, err
	}
	pages := make([]table.Page, len(ranges))
	for i, r := range ranges {
		low, high := bounds(r)
		page, err := r.FirstPage(s.items(ctx, rangeQuery(r), r.Table, r.Partition, low[0], low[1], high[0], high[1]))
		if err != nil {
			return nil, err
		}
		pages[i] = page
	}
	return pages, nil
}

// items yields the rows that query selects from one partition.
func (s *snapshot) items(ctx context.Context, query string, name table.Name, partition string, args ...any) iter.Seq2[table.Item, error] {
	return func(yield func(table.Item, error) bool) {
		s.mu.Lock()
		defer s.mu.Unlock()
		fail := func(err error) { yield(table.Item{}, explain(s.view, err)) }

		if err := ctx.Err(); err != nil {
			fail(err)
			return
		}
		rows, err := s.tx.statement(query).Query(append([]any{string(name), partition}, args...)...)
		if err != nil {
			fail(err)
			return
		}
		defer rows.Close()
		for rows.Next() {
			item := table.Item{Key: table.Key{Table: name, Partition: partition}}
			if err := rows.Scan(&item.Sort, &item.Time, &item.Version, &item.Data); err != nil {
				fail(err)
				return
			}
			if !yield(item, nil) {
				return
			}
		}
		if err := rows.Err(); err != nil {
			fail(err)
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
