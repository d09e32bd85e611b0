package query

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Record is a logged record and what fed it.
type Record struct {
	Record    Store   `json:"record"`
	Sources   []Store `json:"sources" nullable:"false"`
	Truncated bool    `json:"truncated,omitempty" doc:"The record has more sources: ask for them with /v1/sources."`
}

const maxRecordSources = 100

// Records lists the logged records of the selection: integers and lines ascending, then the others in a fixed order.
func Records(ctx context.Context, db table.DB, sel Selection, p Paging) (List[Record], error) {
	page, err := newPage[record]("records", p)
	if err == nil && page.after != "" && len(page.after) < lineage.KeySize {
		err = errCursor
	}
	if err != nil {
		return List[Record]{}, err
	}
	return ask(ctx, db, sel, func(s *scope) (list List[Record], err error) {
		r := &records{page: page, scope: s}
		if sel.Region.HasRecords() {
			err = s.journal.Search(ctx, s.linkSearch(lineage.Target), r.visit)
			list = finish(page, record.render)
			list.Truncated = s.late
		} else {
			list, err = r.walk(ctx)
		}
		list.Expiry = s.expiry(s.Region.Dataset)
		return list, err
	})
}

type record struct {
	store   *storeSet // holds one store, in its latest spelling
	sources *storeSet
}

func (r record) render() Record {
	plain := func(n neighbor) Store { return n.json }
	return Record{finish(r.store.page, plain).Items[0], finish(r.sources.page, plain).Items, r.sources.full()}
}

type records struct {
	*page[record]
	scope *scope
	// keys, if set, holds the only keys whose segments are all being read.
	keys *journal.KeyRange
	rank []byte
}

// walk reads the record index in order, a range of keys at a time, until the page is full.
func (r *records) walk(ctx context.Context) (List[Record], error) {
	s, from := r.scope, journal.FirstRecord
	if r.after != "" {
		from = lineage.KeyFrom([]byte(r.after))
	}
	for keys := r.limit + 2; ; keys = min(2*keys, 1<<14) {
		next, err := s.journal.KeyRange(ctx, s.linkSearch(lineage.Target), from, keys)
		if err != nil {
			return List[Record]{}, err
		}
		r.keys = &next
		slices.Reverse(next.Pointers) // the latest spelling is shown, so the others need not be spelled
		err = s.journal.Read(ctx, next.Pointers, r.visit)
		if err != nil || next.Last || r.full() {
			return finish(r.page, record.render), err
		}
		from = next.To.Next()
		if s.outOfTime() {
			return endAt(r.page, from.Append(nil), record.render), nil
		}
	}
}

func (r *records) visit(_ journal.Pointer, txs []lineage.Transaction) {
	for n := range txs {
		t := &txs[n]
		if !r.scope.admits(t) {
			continue
		}
		for i := t.Sources; i < len(t.Places); i++ {
			for store := range t.Store(i).EachRecord {
				if store.HasRecords() && r.covers(store) && r.scope.match(store) != lineage.Apart {
					r.add(t, i, r.scope.main(store))
				}
			}
		}
	}
}

func (r *records) covers(store lineage.Store) bool {
	if r.keys == nil {
		return true
	}
	key := store.Key()
	return r.keys.From.Compare(key) <= 0 && key.Compare(r.keys.To) <= 0
}

// add enters a record of one target of a transaction, with the sources that fed its selected fields.
func (r *records) add(t *lineage.Transaction, target int, store lineage.Store) {
	s, region := r.scope, r.scope.Region
	r.rank = shorten(append(append(store.AppendRecordIdentity(r.rank[:0]), 0), store.Dataset...))
	r.update(r.rank, func(rec *record, fresh bool) int {
		if fresh {
			rec.store = &storeSet{page: &page[neighbor]{limit: 1}}
			rec.sources = &storeSet{page: &page[neighbor]{limit: maxRecordSources, maxBytes: maxPageBytes / 2}}
		}
		rec.store.add(claim{store: store.WholeRecord()}, t)
		for _, link := range t.Links() {
			if link.Loose && region.HasFields() {
				continue
			}
			for _, e := range link.Ends[lineage.Target] {
				if e.Index != target || region.MatchFields(s.main(t.At(e)).Place) == lineage.Apart {
					continue
				}
				for _, source := range link.Ends[lineage.Source] {
					rec.sources.add(claim{store: s.main(t.At(source))}, t)
				}
			}
		}
		return rec.store.bytes + rec.sources.bytes
	})
}
