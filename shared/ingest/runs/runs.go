// Package runs keeps the state of OpenLineage runs.
//
// The events of a run arrive in any order, and a later one can change what an earlier one said. So they add
// up in a record, one item for each run, and the run's transactions are published anew whenever that changes.
package runs

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"etlog/shared/formats/openlineage"
	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// A Rejecter is told of input that cannot be stored, with the field at fault and the reason.
type Rejecter func(text []byte, field, message string)

// alreadyRejected is the Rejecter for stored runs, whose faults were reported when their events arrived.
func alreadyRejected([]byte, string, string) {}

// Reusing parsers keeps what they have learned.
var parsers = sync.Pool{New: func() any { return new(lineage.Parser) }}

// Store writes events durably. After a failure it is safe to store them again, in any company.
func Store(ctx context.Context, db table.DB, events []openlineage.Event, reject Rejecter) error {
	if len(events) == 0 {
		return nil
	}
	var (
		w        = &writer{db: db, reject: reject, updates: map[openlineage.ID]*openlineage.Run{}}
		ids      []openlineage.ID
		declared []lineage.Transaction
	)
	for _, e := range events {
		if e.Run.Name == "" {
			declared = append(declared, w.transactions(e.Run, openlineage.Version([]*openlineage.Run{e.Run}))...)
			continue
		}
		if w.updates[e.Run.ID] == nil {
			ids = append(ids, e.Run.ID)
		}
		w.updates[e.Run.ID] = openlineage.Merge(w.updates[e.Run.ID], e.Run)
	}
	if err := storeNames(ctx, db, events); err != nil {
		return err
	}
	if err := journal.Write(ctx, db, declared); err != nil {
		return err
	}
	return w.write(ctx, ids)
}

// Weight estimates the bytes of memory that storing a run takes. The run may be nil.
func Weight(r *openlineage.Run) int {
	if r == nil {
		return journal.ItemWeight
	}
	pairs, columnPairs := r.Size()
	code := len(r.SQL.Value.Text) + len(r.Source.Value.Text)
	return journal.ItemWeight*(2+2*pairs+len(r.Inputs)) + 400*columnPairs + 4*code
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
		entered []catalog.Dataset // no record of a run has these
	)
	for name := range runless {
		region, err := lineage.ParseRegion(canonical(map[string]string{"dataset": name}))
		switch {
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
func (w *writer) transactions(r *openlineage.Run, version string) (txs []lineage.Transaction) {
	parser := parsers.Get().(*lineage.Parser)
	defer parsers.Put(parser)
	for e := range parser.Parse(r.Transactions(version), r.First) {
		if e.Err != nil {
			w.reject(e.Text, e.Err.Field, fmt.Sprintf("an OpenLineage event gives a transaction that is invalid: %v", e.Err))
			continue
		}
		txs = append(txs, e.Transaction)
	}
	return txs
}
