package query

import (
	"context"
	"errors"
	"unicode/utf8"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// A pager fills a page from items that arrive in order.
type pager[T any] struct {
	List[T]
	name, after  string
	limit, bytes int
	passed       int
}

func newPager[T any](name string, p Paging) (*pager[T], error) {
	page, err := newPage[T](name, p)
	if err == nil && (len(page.after) > table.MaxSort || !utf8.ValidString(page.after)) {
		err = errCursor
	}
	return &pager[T]{List: List[T]{Items: []T{}}, name: name, after: page.after, limit: page.limit}, err
}

// add takes an item, or passes over it if it is not wanted. It reports whether to go on.
func (p *pager[T]) add(item T, wanted bool, cursor string, bytes int) bool {
	const mostPassed = 20_000
	if wanted && (len(p.Items) == p.limit || p.bytes > maxPageBytes) || p.passed == mostPassed {
		p.Next = encodeCursor(p.name, p.after)
		return false
	}
	p.after = cursor
	if wanted {
		p.Items, p.bytes = append(p.Items, item), p.bytes+bytes
	} else {
		p.passed++
	}
	return true
}

// DatasetsDuring lists those of Datasets that a transaction in a window reads or writes, under any of their names.
func DatasetsDuring(ctx context.Context, db table.DB, search DatasetSearch, w lineage.Window, p Paging) (List[Dataset], error) {
	list := func(p Paging) (List[Dataset], error) { return Datasets(ctx, db, search, p) }
	return during(ctx, db, w, p, list, func(d Dataset) (all []mention) {
		for _, name := range append([]string{d.Name}, d.Aliases...) {
			for _, side := range []lineage.Side{lineage.Target, lineage.Source} {
				all = append(all, mention{side: side, dataset: name, anyScript: true})
			}
		}
		return all
	})
}

// Rejects lists the rejects that were first received in a window, newest first.
func Rejects(ctx context.Context, db table.DB, w lineage.Window, p Paging) (List[catalog.Reject], error) {
	page, err := newPager[catalog.Reject]("rejects", p)
	if err == nil {
		// Escaping can make a control character six bytes long.
		err = catalog.Rejects(ctx, db, w, page.after, func(r catalog.Reject) bool { return page.add(r, true, r.Cursor(), 6*len(r.Text)) })
	}
	return page.List, err
}

// Reject lists one reject with all its text, if it was first received in a window.
func Reject(ctx context.Context, db table.DB, id string, w lineage.Window) (List[catalog.Reject], error) {
	list := List[catalog.Reject]{Items: []catalog.Reject{}}
	reject, err := catalog.FindReject(ctx, db, id)
	if errors.Is(err, catalog.ErrNotFound) {
		err = &Unknown{Kind: "reject", Name: id}
	} else if err == nil && reject.ReceivedIn(w) {
		list.Items = append(list.Items, reject)
	}
	return list, err
}
