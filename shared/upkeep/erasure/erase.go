package erasure

import (
	"context"
	"errors"
	"maps"
	"slices"

	"etlog/shared/ingest/runs"
	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// ErrStillLogged means that a job names a subject again as fast as it is erased.
var ErrStillLogged = errors.New("a job is still logging what is to be forgotten: stop it, and forget again")

// Erase carries out the plan, and adds to the receipt the rejects and what no index had listed.
// It may run beside writers, questions and compaction, but must have the turn: see upkeep.WithLease.
// After a failure, the next erasure finishes the work.
func (p *Plan) Erase(ctx context.Context) error {
	orders, err := place(ctx, p.db, p.roster.all)
	if err != nil {
		return err
	}
	datasets := map[string]bool{}
	for name := range p.roster.datasets {
		if p.roster.erases(name) {
			datasets[name] = true
		}
	}
	if err := p.eraseTransactions(ctx, len(datasets) > 0); err != nil {
		return err
	}
	p.sortStops()
	rejects, err := p.FindRejects(ctx)
	if err != nil {
		return err
	}
	if err := catalog.DropRejects(ctx, p.db, rejects); err != nil {
		return err
	}
	if len(datasets) > 0 {
		if err := journal.DropDatasets(ctx, p.db, slices.Collect(maps.Keys(datasets))); err != nil {
			return err
		}
		if err := catalog.DropDatasets(ctx, p.db, datasets); err != nil {
			return err
		}
	}
	if err := p.db.Delete(ctx, orders); err != nil {
		return err
	}
	return p.db.Scrub(ctx)
}

func (p *Plan) eraseTransactions(ctx context.Context, inRuns bool) (err error) {
	const rounds = 8
	mask := p.roster.words.masker(func(string) bool { return true })
	eraser := journal.Eraser{DB: p.db, Edit: p.roster.edit, WouldMask: func(code string) bool { return mask(code) != code }}
	for range rounds {
		// The editions that this supersedes are left to the sweep.
		if inRuns {
			if err := runs.Erase(ctx, p.db, p.roster.erases, p.roster.datasetMask()); err != nil {
				return err
			}
		}
		if err := journal.PrepareErasure(ctx, p.db); err != nil {
			return err
		}
		segments, err := p.findSegments(ctx, &eraser, inRuns)
		if err != nil {
			return err
		}
		if err := eraser.Erase(ctx, segments); err != nil {
			return err
		}
		if len(segments) == 0 {
			return p.unindex(ctx)
		}
	}
	return ErrStillLogged
}

// findSegments returns the segments that still name a subject.
func (p *Plan) findSegments(ctx context.Context, eraser *journal.Eraser, wholeDatasets bool) (segments []journal.Pointer, err error) {
	note := func(pointer journal.Pointer, txs []lineage.Transaction) {
		if !p.seen[pointer.Name()] && !pointer.IsRunRevision() {
			p.seen[pointer.Name()] = p.count(txs)
			p.noteHops(txs, unlisted)
		}
	}
	if wholeDatasets {
		return eraser.FindAll(ctx, note)
	}
	found := map[string]bool{}
	visit := func(pointer journal.Pointer, txs []lineage.Transaction) {
		if _, changed := eraser.Edit(txs); changed && !found[pointer.Name()] {
			found[pointer.Name()] = true
			segments = append(segments, pointer)
			note(pointer, txs)
		}
	}
	for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
		err = errors.Join(err, p.search(ctx, p.roster.all, side, visit))
	}
	return segments, errors.Join(err, journal.Summaries(ctx, p.db, slices.Collect(maps.Keys(p.roster.datasets)), visit))
}

func (p *Plan) unindex(ctx context.Context) (err error) {
	for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
		for _, search := range searchesFor(p.roster.all, side) {
			err = errors.Join(err, journal.Unindex(ctx, p.db, *search))
		}
	}
	return err
}
