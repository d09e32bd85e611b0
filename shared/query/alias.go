package query

import (
	"context"

	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// Aliases lists the aliases by name.
func Aliases(ctx context.Context, db table.DB, p Paging) (List[alias.Alias], error) {
	all, err := alias.List(ctx, db)
	if err != nil {
		return List[alias.Alias]{}, err
	}
	return pageOf("aliases", p, all, func(a alias.Alias) string { return a.Name + "\x00" + a.Dataset })
}

// Twins lists the names that probably mean one dataset.
func Twins(ctx context.Context, db table.DB, p Paging) (List[alias.Twin], error) {
	var names []string
	proposals, err := alias.Proposals(ctx, db)
	if err != nil {
		return List[alias.Twin]{}, err
	}
	aliases, err := alias.Read(ctx, db)
	if err == nil {
		err = catalog.Datasets(ctx, db, "", "", func(d catalog.Dataset) bool {
			names = append(names, d.Name)
			return true
		})
	}
	if err != nil {
		return List[alias.Twin]{}, err
	}
	return pageOf("twins", p, aliases.Twins(names, proposals...), func(t alias.Twin) string { return t.Dataset + "\x00" + t.Name })
}

// pageOf returns a page of items that are all in memory. An item's rank is most of its text.
func pageOf[T any](list string, p Paging, items []T, rankOf func(T) string) (List[T], error) {
	page, err := newPage[T](list, p)
	for _, item := range items {
		rank := rankOf(item)
		page.update(shorten([]byte(rank)), func(kept *T, _ bool) int {
			*kept = item
			return len(rank)
		})
	}
	return finish(page, func(item T) T { return item }), err
}
