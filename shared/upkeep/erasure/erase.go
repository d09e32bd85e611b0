package erasure

import (
	"context"
	"errors"
	"slices"
	"time"

	"etlog/shared/ingest"
	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/tombstone"
)

// ErrStillLogged means that a job names a subject again as fast as it is erased.
var ErrStillLogged = errors.New("a job is still logging what is to be forgotten: stop it, and forget again")

// Erase carries out the plan, and adds to the receipt what was logged meanwhile. It may run beside writers, questions
// and compaction, but its caller must hold the lease, and scrub the database afterwards: see upkeep.Forget.
// After a failure, the next erasure finishes the work.
func (p *Plan) Erase(ctx context.Context) error {
	if p.Subjects == 0 {
		return nil
	}
	ctx = p.damage.Skip(ctx)
	defer p.describe()
	for _, step := range []func(context.Context) error{p.begin, p.eraseTransactions, p.eraseRejects, p.eraseNames, p.finish} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// begin makes the subjects durable. Tombstones come first, so that no replay gets in behind the erasure.
func (p *Plan) begin(ctx context.Context) (err error) {
	p.key, err = tombstone.KeyOf(ctx, p.db)
	if err != nil {
		return err
	}
	p.subjects.ResetPseudonyms()
	_, rejects, err := p.findRejects(ctx)
	if err != nil {
		return err
	}
	if err := tombstone.Add(ctx, p.db, lineage.TimeOf(time.Now()), p.taken(), rejects); err != nil {
		return err
	}
	keys, err := storePending(ctx, p.db, p.taken())
	p.pending = append(p.pending, keys...)
	if err != nil {
		return err
	}
	return ingest.StoreDeferred(ctx, p.db) // events that were deferred since the plan was made may name a subject
}

func (p *Plan) wholeDatasets() []string {
	return slices.DeleteFunc(p.subjects.Datasets(), func(name string) bool { return !p.subjects.Erases(name) })
}

// eraseTransactions searches and amends until a search finds nothing.
func (p *Plan) eraseTransactions(ctx context.Context) error {
	const rounds = 8
	r := &rewrite{db: p.db, edit: p.subjects.Edit, wouldMask: p.subjects.GivesAway}
	for range rounds {
		if err := p.eraseFromRuns(ctx); err != nil {
			return err
		}
		if err := p.findSegments(ctx, r); err != nil {
			return err
		}
		done := len(r.segments) == 0
		if err := r.apply(ctx); err != nil || done {
			return err
		}
	}
	return ErrStillLogged
}

// eraseFromRuns changes the OpenLineage runs, which name datasets and fields but no records.
func (p *Plan) eraseFromRuns(ctx context.Context) error {
	if len(p.wholeDatasets()) > 0 {
		if err := runs.Erase(ctx, p.db, p.subjects.Erases, p.subjects.DatasetMask()); err != nil {
			return err
		}
	}
	if !p.names.inRuns {
		return nil
	}
	_, err := rewriteRuns(ctx, p.db, p.subjects.RenameDataset, p.subjects.RenameText)
	return err
}

// findSegments gives a rewrite the segments that still name a subject, and notes the writes that it will remove.
func (p *Plan) findSegments(ctx context.Context, r *rewrite) error {
	if err := journal.PrepareErasure(ctx, p.db); err != nil {
		return err
	}
	removals := tombstone.NewRemovals()
	visit := func(pointer journal.Pointer, txs []lineage.Transaction) {
		if pointer.IsRunRevision() {
			// If it still names an erased dataset, eraseFromRuns has superseded it.
			if slices.ContainsFunc(txs, p.namesErasedDataset) {
				r.segments = append(r.segments, pointer)
			}
			return
		}
		r.examine(pointer, txs)
		p.count(pointer, txs, func(t *lineage.Transaction) { p.noteHops(t, unlisted) })
		for i := range txs {
			p.noteRemovals(removals, &txs[i])
		}
	}
	var err error
	if len(p.wholeDatasets()) > 0 {
		_, err = r.eraser().FindAll(ctx, visit)
	} else {
		p.allStored, err = p.searchAll(ctx, visit)
	}
	if err != nil {
		return err
	}
	return removals.Store(ctx, p.db)
}

func (p *Plan) namesErasedDataset(t lineage.Transaction) bool {
	return slices.ContainsFunc(t.Places, func(place *lineage.Place) bool { return p.subjects.Erases(place.Dataset) })
}

// noteRemovals enters the targets that lose a write by a transaction's erasure, and are not forgotten for good themselves.
func (p *Plan) noteRemovals(removals *tombstone.Removals, t *lineage.Transaction) {
	_, outcome := p.subjects.Edit(*t)
	if outcome == subject.Untouched {
		return
	}
	for k := t.Sources; k < len(t.Places); k++ {
		_, named := p.subjects.Strip(t, k)
		if (outcome == subject.Removed || named != nil) && !p.subjects.CoversForGood(t.Store(k)) {
			removals.Add(t, k)
		}
	}
}

func (p *Plan) eraseRejects(ctx context.Context) error {
	changed, _, err := p.findRejects(ctx)
	if err != nil {
		return err
	}
	return catalog.ReplaceRejects(ctx, p.db, changed)
}

// eraseNames takes the subjects out of the catalog. Its entries go last, since they are how the rest is found.
func (p *Plan) eraseNames(ctx context.Context) error {
	if p.subjects.HasNameKeys() {
		if err := alias.Rename(ctx, p.db, p.subjects.RenameDataset); err != nil {
			return err
		}
		if err := tombstone.RewriteForms(ctx, p.db, p.subjects.RenameForm); err != nil {
			return err
		}
		if err := catalog.RewriteFacts(ctx, p.db, renameOrEdit(p.names.datasets, p.subjects.RenameDataset, p.subjects.RenameText)); err != nil {
			return err
		}
	}
	for _, dataset := range p.names.withColumns {
		if err := catalog.DropColumns(ctx, p.db, dataset, p.hasKey); err != nil {
			return err
		}
	}
	return dropDatasets(ctx, p.db, slices.Concat(p.wholeDatasets(), p.names.datasets))
}

// finish removes what derives from a key without holding a transaction.
func (p *Plan) finish(ctx context.Context) error {
	forGood := slices.DeleteFunc(p.taken(), func(s *subject.Subject) bool { return s.Period != subject.Always || s.Address == lineage.Whole })
	var records []lineage.Store
	for _, s := range forGood {
		for _, name := range s.Names {
			records = append(records, lineage.Store{Place: s.In(name), Detail: s.Detail})
		}
	}
	// A position stays in the log in other revisions, which are told apart by the times of its writes.
	records = slices.DeleteFunc(records, func(s lineage.Store) bool { return s.Revision != "" })
	if err := tombstone.DropRemovals(ctx, p.db, records); err != nil {
		return err
	}
	if err := p.unindex(ctx, forGood); err != nil {
		return err
	}
	return p.db.Delete(ctx, p.pending)
}

// unindex takes the keys of some subjects out of the entries that failed writers have left.
func (p *Plan) unindex(ctx context.Context, subjects []*subject.Subject) error {
	if p.allStored {
		return nil
	}
	for _, search := range slices.Concat(searchesFor(subjects, lineage.Source), searchesFor(subjects, lineage.Target)) {
		if err := journal.Unindex(ctx, p.db, search); err != nil {
			return err
		}
	}
	return nil
}
