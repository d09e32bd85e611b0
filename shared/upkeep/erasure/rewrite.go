package erasure

import (
	"context"
	"slices"

	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
	"etlog/shared/storage/tombstone"
)

// A rewrite applies an edit to stored transactions. After a crash, it is enough to start again.
type rewrite struct {
	db   table.DB
	edit func(lineage.Transaction) (lineage.Transaction, subject.Outcome)
	// wouldMask reports whether a script's code has something that must go.
	wouldMask func(code string) bool

	// segments holds those that the edit changes, and renaming those of them with a subject.Renamed transaction.
	segments, renaming []journal.Pointer
}

// Replace logs anew the transactions that a function changes, erases them as they were, and returns their number.
// The function must leave its own results alone. The catalog drops their code if that is obsolete. The caller must hold the lease.
func Replace(ctx context.Context, db table.DB, change func(lineage.Transaction) (lineage.Transaction, bool), obsolete func(code string) bool) (count int, err error) {
	r := &rewrite{db: table.Consistent(db), wouldMask: obsolete}
	r.edit = func(t lineage.Transaction) (lineage.Transaction, subject.Outcome) {
		replacement, changed := change(t)
		if changed {
			return replacement, subject.Renamed
		}
		return t, subject.Untouched
	}
	if err := journal.PrepareErasure(ctx, r.db); err != nil {
		return 0, err
	}
	err = journal.Sweep(ctx, r.db, func(pointer journal.Pointer, txs []lineage.Transaction) {
		before := len(r.segments)
		r.examine(pointer, txs)
		if len(r.segments) > before {
			kept, _ := r.editSegment(txs)
			count += len(txs) - len(kept)
		}
	})
	if err != nil || count == 0 {
		return 0, err
	}
	return count, r.apply(ctx)
}

// examine is a journal.Visit. The segments of OpenLineage runs change with their runs, so it passes over those.
func (r *rewrite) examine(pointer journal.Pointer, txs []lineage.Transaction) {
	if pointer.IsRunRevision() {
		return
	}
	changed := false
	for i := range txs {
		_, outcome := r.edit(txs[i])
		changed = changed || outcome != subject.Untouched
		if outcome == subject.Renamed {
			r.renaming = append(r.renaming, pointer)
			break
		}
	}
	if changed {
		r.segments = append(r.segments, pointer)
	}
}

// apply changes the segments that were examined since its last call. An amendment adds no dataset
// to a segment, so a renamed transaction is first logged anew, and then removed where it was.
func (r *rewrite) apply(ctx context.Context) error {
	const segmentsAtOnce = 8
	for some := range slices.Chunk(r.renaming, segmentsAtOnce) {
		if err := r.logRenamed(ctx, some); err != nil {
			return err
		}
	}
	if r.renaming != nil {
		if err := journal.PrepareErasure(ctx, r.db); err != nil {
			return err
		}
	}
	segments := r.segments
	r.segments, r.renaming = nil, nil
	return r.eraser().Erase(ctx, segments)
}

func (r *rewrite) logRenamed(ctx context.Context, segments []journal.Pointer) error {
	var renamed []lineage.Transaction
	err := journal.NewReader(r.db).Read(ctx, segments, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			t, outcome := r.edit(txs[i])
			if outcome == subject.Renamed {
				renamed = append(renamed, t)
			}
		}
	})
	if err != nil {
		return err
	}
	return journal.Write(ctx, r.db, renamed)
}

func (r *rewrite) eraser() *journal.Eraser {
	return &journal.Eraser{DB: r.db, Edit: r.editSegment, WouldMask: r.wouldMask}
}

// editSegment is a journal.Edit.
func (r *rewrite) editSegment(txs []lineage.Transaction) (kept []lineage.Transaction, changed bool) {
	for i := range txs {
		t, outcome := r.edit(txs[i])
		if outcome != subject.Untouched && !changed {
			kept, changed = slices.Clone(txs[:i]), true
		}
		if changed && (outcome == subject.Untouched || outcome == subject.Rewritten) {
			kept = append(kept, t)
		}
	}
	return kept, changed
}

// rewriteRuns changes the names and texts of OpenLineage runs. Compaction deletes the segments that this replaces, once no question reads them.
func rewriteRuns(ctx context.Context, db table.DB, name, text func(string) string) (changed int, err error) {
	changed, err = runs.Rewrite(ctx, db, name, text)
	if err == nil && changed > 0 {
		_, err = journal.Compact(ctx, db, db.Grace())
	}
	return changed, err
}

// renameOrEdit returns a function for text that may be the name of one of some datasets, or anything else.
func renameOrEdit(datasets []string, rename, edit func(string) string) func(string) string {
	names := slices.Sorted(slices.Values(datasets))
	return func(text string) string {
		if _, isName := slices.BinarySearch(names, text); isName {
			return rename(text)
		}
		return edit(text)
	}
}

// dropDatasets deletes all that is known of datasets which no transaction names any more.
func dropDatasets(ctx context.Context, db table.DB, names []string) error {
	if len(names) == 0 {
		return nil
	}
	gone := map[string]bool{}
	var stores []lineage.Store
	for _, name := range names {
		gone[name] = true
		stores = append(stores, lineage.Store{Place: lineage.DatasetOf(name, "")})
	}
	if err := tombstone.DropRemovals(ctx, db, stores); err != nil {
		return err
	}
	if err := maskRecords(ctx, db, gone); err != nil {
		return err
	}
	if err := journal.DropDatasets(ctx, db, names); err != nil {
		return err
	}
	return catalog.DropDatasets(ctx, db, gone)
}
