package query

import (
	"context"
	"slices"
	"strings"
	"time"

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
	// Words are all in a run's name, job, script, version or error.
	Words string
}

// A runSearch applies a filter.
type runSearch struct {
	RunFilter
	hasWords func(text string) bool
	// versionSeen is needed since a run that wrote nothing leaves its version out of the catalog.
	versionSeen bool
}

// mayAdmit judges a part of a run as it was stored, so that only the likely runs are put together.
func (s *runSearch) mayAdmit(part *catalog.Run) bool {
	s.versionSeen = s.versionSeen || strings.HasPrefix(part.Script.Version, s.Version)
	mayBeAbandoned := s.Status == catalog.Abandoned && part.Status == catalog.Running
	mayHaveBeenRunning := s.Status == catalog.Running && s.Started.Until < lineage.Forever
	return (s.Status == "" || s.Status == part.Status || mayBeAbandoned || mayHaveBeenRunning) && s.matches(part)
}

func (s *runSearch) admits(r *catalog.Run) bool {
	s.versionSeen = s.versionSeen || strings.HasPrefix(r.Script.Version, s.Version)
	return s.Started.Has(lineage.TimeOf(r.Started)) && (s.Status == "" || s.Status == r.Status) && s.matches(r)
}

func (s *runSearch) matches(r *catalog.Run) bool {
	ranBy := (s.Script == "" || s.Script == r.Script.URI || s.Script == r.Job.String()) && strings.HasPrefix(r.Script.Version, s.Version)
	return ranBy && (s.Words == "" || s.hasWords(r.Name+" "+r.Job.String()+" "+r.Script.URI+" "+r.Script.Version+" "+r.Error.Message))
}

// Runs lists runs, newest first.
func Runs(ctx context.Context, db table.DB, f RunFilter, p Paging) (List[catalog.Run], error) {
	page, err := newPager[catalog.Run]("runs", p)
	if err != nil {
		return page.List, err
	}
	search := &runSearch{RunFilter: f, hasWords: containing(f.Words), versionSeen: f.Version == "" || p.Cursor != ""}
	clock := view{deadline: ctx.Deadline, began: time.Now()}
	add := func(r catalog.Run, here bool, cursor string) bool {
		r = r.Before(f.Started.Until)
		if f.Run == "" {
			r.Targets = nil // a list knows only some
		}
		goesOn := page.add(r, here && search.admits(&r), cursor, sizeOfRun(&r))
		if goesOn && !here && clock.pressed() {
			page.Next, goesOn = encodeCursor(page.name, cursor), false
		}
		return goesOn
	}
	err = db.View(ctx, func(r table.Reader) error {
		if f.Run == "" {
			return journal.NewCachingReader(r).Runs(ctx, f.Started, page.after, search.mayAdmit, add)
		}
		family, err := familyOf(ctx, r, f.Run)
		for _, run := range slices.Backward(family) {
			if (page.after == "" || run.Cursor() < page.after) && !add(run, true, run.Cursor()) {
				break
			}
		}
		return err
	})
	if err == nil && !search.versionSeen && page.Next == nil {
		_, err = open(ctx, db, Selection{Version: f.Version}, func(*view) (none struct{}, _ error) { return none, nil })
	}
	return page.List, err
}

// sizeOfRun allows for escaping, which makes code longer.
func sizeOfRun(r *catalog.Run) int {
	size := len(r.Name) + len(r.Job.String()) + len(r.Script.URI) + len(r.Script.Code) + len(r.Error.Message) + len(r.Error.Stack)
	return 2 * (size + len(strings.Join(r.Targets, `","`)) + len(strings.Join(r.Inputs, `","`)))
}

// familyOf returns the runs of a name and all their descendants, or an Unknown.
func familyOf(ctx context.Context, r table.Reader, name string) ([]catalog.Run, error) {
	family, err := journal.NewReader(r).Family(ctx, name)
	if err == nil && len(family) == 0 {
		err = &Unknown{Kind: "run", Name: name}
	}
	return family, err
}
