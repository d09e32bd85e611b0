package table

import (
	"context"
	"iter"
	"slices"
)

// End sorts after any text that a key continues with.
const End = "\U0010FFFF"

// Prefix selects the items whose sort key starts with prefix.
func Prefix(table Name, partition, prefix string) Range {
	return Range{Table: table, Partition: partition, From: prefix, To: prefix + End}
}

// Only selects one item, so that it can be read in the same round trip as other ranges.
func Only(key Key) Range {
	return Range{Table: key.Table, Partition: key.Partition, From: key.Sort, To: key.Sort}
}

// Width is the number of ranges to read at once. It bounds the pages held in memory.
const Width = 32

// Next returns the rest of a page's range with a greater limit, so that a long range takes few round trips.
func (p Page) Next() Range {
	next := *p.Rest
	next.Limit = min(4*next.Limit, 1<<14)
	return next
}

// Each visits the items of the ranges, which it reads side by side. Each range keeps its order,
// and ends early if visit returns false for one of its items.
func Each(ctx context.Context, r Reader, ranges []Range, visit func(Item) (bool, error)) error {
	for todo := slices.Clone(ranges); len(todo) > 0; {
		n := min(len(todo), Width)
		pages, err := r.Query(ctx, todo[:n]...)
		if err != nil {
			return err
		}
		todo = todo[n:]
	pages:
		for _, page := range pages {
			for _, item := range page.Items {
				more, err := visit(item)
				if err != nil {
					return err
				}
				if !more {
					continue pages
				}
			}
			if page.Rest != nil {
				todo = append(todo, page.Next())
			}
		}
	}
	return nil
}

// Scan yields the items of one range.
func Scan(ctx context.Context, r Reader, rng Range) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		err := Each(ctx, r, []Range{rng}, func(item Item) (bool, error) { return yield(item, nil), nil })
		if err != nil {
			yield(Item{}, err)
		}
	}
}

// Clear deletes the items of some ranges.
func Clear(ctx context.Context, db DB, ranges []Range) error {
	var keys []Key
	err := Each(ctx, Consistent(db), ranges, func(item Item) (bool, error) {
		keys = append(keys, item.Key)
		if len(keys) < 1000 {
			return true, nil
		}
		full := keys
		keys = nil
		return true, db.Delete(ctx, full)
	})
	if err != nil {
		return err
	}
	return db.Delete(ctx, keys)
}

// Find is Get with the items by key.
func Find(ctx context.Context, r Reader, keys []Key, consistent bool) (map[Key]Item, error) {
	items, err := r.Get(ctx, keys, consistent)
	found := make(map[Key]Item, len(items))
	for _, item := range items {
		found[item.Key] = item
	}
	return found, err
}
