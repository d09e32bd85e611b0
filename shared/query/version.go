package query

import (
	"context"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// Versions lists by version which scripts wrote which datasets in a window, where the script or its version contains some words, in any case.
func Versions(ctx context.Context, db table.DB, words string, w lineage.Window, p Paging) (List[catalog.Version], error) {
	list := func(p Paging) (List[catalog.Version], error) { return allVersions(ctx, db, words, p) }
	return during(ctx, db, w, p, list, func(v catalog.Version) []mention {
		return []mention{{side: lineage.Target, dataset: v.Target, script: v.Script, version: v.Version}}
	})
}

func allVersions(ctx context.Context, db table.DB, words string, p Paging) (List[catalog.Version], error) {
	page, err := newPager[catalog.Version]("versions", p)
	if err != nil {
		return page.List, err
	}
	found := containing(words)
	err = catalog.VersionsAfter(ctx, db, page.after, func(v catalog.Version) bool {
		text := strings.ToLower(v.Script + " " + v.Version)
		return page.add(v, found(text), v.Cursor(), 2*(len(text)+len(v.Target))) // escaping makes names longer
	})
	return page.List, err
}
