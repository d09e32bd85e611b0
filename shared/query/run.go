package query

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// RunFilter narrows the list of runs. An empty part admits all.
type RunFilter struct {
	// Run selects the runs of a name and their descendants.
	Run string
	// Started holds the runs' starts. They are given, and their Status is matched, as they stood at its end.
	Started lineage.Window
	// Script is a script's URI or a job. Version is the start of a version.
	Script, Version string
	Status          catalog.Status
}

func (f *RunFilter) ranBy(r *catalog.Run) bool {
	return (f.Script == "" || f.Script == r.Script.URI || f.Script == r.Job.String()) && strings.HasPrefix(r.Script.Version, f.Version)
}

func (f *RunFilter) admits(r *catalog.Run) bool {
	return f.Started.Has(lineage.TimeOf(r.Started)) && (f.Status == "" || f.Status == r.Status) && f.ranBy(r)
}

// Runs lists runs, newest first.
func Runs(ctx context.Context, db table.DB, f RunFilter, p Paging) (List[catalog.Run], error) {
	page, err := newPager[catalog.Run]("runs", p)
	if err != nil {
		return page.List, err
	}
	versionSeen := f.Version == "" || p.Cursor != "" // a run that wrote nothing leaves its version out of the catalog
	add := func(r catalog.Run, here bool, cursor string) bool {
		r = r.Before(f.Started.Until)
		if f.Run == "" {
			r.Targets = nil // a list knows only some
		}
		versionSeen = versionSeen || strings.HasPrefix(r.Script.Version, f.Version)
		size := len(r.Name) + len(r.Job.String()) + len(r.Script.URI) + len(r.Script.Code) + len(strings.Join(r.Targets, `","`)) +
			len(strings.Join(r.Inputs, `","`)) + len(r.Error.Message) + len(r.Error.Stack)
		return page.add(r, here && f.admits(&r), cursor, 2*size) // escaping makes code longer
	}
	err = db.View(ctx, func(r table.Reader) error {
		if f.Run == "" {
			return journal.NewReader(r).Runs(ctx, f.Started, page.after, f.ranBy, add)
		}
		family, err := familyOf(ctx, r, f.Run)
		for _, run := range slices.Backward(family) {
			if (page.after == "" || run.Cursor() < page.after) && !add(run, true, run.Cursor()) {
				break
			}
		}
		return err
	})
	if err == nil && !versionSeen && page.Next == nil {
		_, err = open(ctx, db, Selection{Version: f.Version}, func(*view) (none struct{}, _ error) { return none, nil })
	}
	return page.List, err
}

// familyOf returns the runs of a name and all their descendants, or an Unknown.
func familyOf(ctx context.Context, r table.Reader, name string) ([]catalog.Run, error) {
	family, err := journal.NewReader(r).Family(ctx, name)
	if err == nil && len(family) == 0 {
		err = &Unknown{Kind: "run", Name: name}
	}
	return family, err
}
