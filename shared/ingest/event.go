package ingest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// addEvent takes in an OpenLineage event.
func (b *Batch) addEvent(text []byte, sent lineage.Time) *lineage.Error {
	event, err := openlineage.Read(text, sent)
	if err == nil {
		b.load.events = append(b.load.events, event)
	}
	return err
}

// weighRun estimates the memory that storing a run takes, as Load.Weight does.
func weighRun(r *openlineage.Run) int {
	if r == nil {
		return itemWeight
	}
	pairs, wires := r.Size()
	return itemWeight*(2+2*pairs+len(r.Inputs)) + 400*wires + 4*(len(r.SQL.Value.Text)+len(r.Source.Value.Text))
}

// storeEvents stores OpenLineage events, and returns rejects for what only turns out to be past a limit now.
func storeEvents(ctx context.Context, db table.DB, events []openlineage.Event) ([]catalog.Reject, error) {
	if len(events) == 0 {
		return nil, nil
	}
	batch := NewBatch()
	defer batch.Release()
	var (
		w        = &runWriter{db: db, batch: batch, news: map[openlineage.ID]*openlineage.Run{}}
		ids      []openlineage.ID
		declared []lineage.Transaction
	)
	for _, e := range events {
		if e.Run.Name == "" {
			declared = append(declared, batch.transactions(e.Run, openlineage.Version([]*openlineage.Run{e.Run}))...)
			continue
		}
		if w.news[e.Run.ID] == nil {
			ids = append(ids, e.Run.ID)
		}
		w.news[e.Run.ID] = openlineage.Merge(w.news[e.Run.ID], e.Run)
	}
	if err := storeNames(ctx, db, events); err != nil {
		return nil, err
	}
	if err := journal.Write(ctx, db, declared); err != nil {
		return nil, err
	}
	if err := w.write(ctx, ids); err != nil {
		return nil, err
	}
	return batch.load.rejects, nil
}

// storeNames lists the events' datasets, even those without lineage, and joins their symlinks.
func storeNames(ctx context.Context, db table.DB, events []openlineage.Event) error {
	runless, links := map[string]bool{}, map[[2]string]bool{} // by dataset: whether an event without a run names it
	for _, e := range events {
		for _, name := range e.Datasets {
			runless[name] = runless[name] || e.Run.Name == ""
		}
		for _, link := range e.Symlinks {
			links[link] = true
		}
	}
	var (
		listing catalog.Listing
		entered []catalog.Dataset // no dossier has these
	)
	for name := range runless {
		switch region, err := lineage.ParseRegion(canonical(map[string]string{"dataset": name})); {
		case err != nil: // its transaction is rejected
		case runless[name]:
			entered = append(entered, catalog.Dataset{Name: region.Dataset, Type: region.Type})
		default:
			listing.Add(&lineage.Form{Places: []*lineage.Place{region.Place}, Sources: 1}, time.Time{})
		}
	}
	if err := catalog.Register(ctx, db, entered); err != nil {
		return err
	}
	if err := table.Merge(ctx, db, listing.Changes()); err != nil || len(links) == 0 {
		return err
	}
	return alias.Link(ctx, db, slices.Collect(maps.Keys(links)))
}

// transactions reads a run's as any others are read. One that is invalid becomes a reject.
func (b *Batch) transactions(r *openlineage.Run, version string) (txs []lineage.Transaction) {
	for e := range b.parser.Parse(r.Transactions(version), r.First) {
		if e.Err != nil {
			b.Reject(e.Text, e.Err.Field, fmt.Sprintf("an OpenLineage event gives a transaction that is invalid: %v", e.Err))
			continue
		}
		txs = append(txs, e.Transaction)
	}
	return txs
}
