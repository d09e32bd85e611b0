package query

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// Record is a logged record and what fed it.
type Record struct {
	Record    Store   `json:"record"`
	Sources   []Store `json:"sources" nullable:"false"`
	Truncated bool    `json:"truncated,omitempty" doc:"The record has more sources: ask for them with /v1/sources."`
}

// A record shows at most this much of its sources.
const (
	maxRecordSources = 100
	maxRecordBytes   = maxPageBytes / 2
)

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
		r := &records{page: page, scope: s, visited: map[segment.ID]bool{}}
		if sel.Region.HasRecords() {
			err = s.journal.Search(ctx, s.linkSearch(lineage.Target), r.visit)
			list = finish(page, record.render)
			list.Truncated = s.timedOut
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
	// visited holds the segments that were read for those keys.
	visited map[segment.ID]bool
	// The flows are read for copies once the keys turn out to have many segments.
	copies    *journal.RowCopies
	flowsRead bool
	rank      []byte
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
		err = r.readRange(ctx, keys)
		if err != nil || next.Last || r.full() {
			return finish(r.page, record.render), err
		}
		from = next.To.Next()
		if s.outOfTime() {
			return endAt(r.page, from.Append(nil), record.render), nil
		}
	}
}

// readRange reads the segments of so many keys. Where each key has many,
// it reads the latest first, and leaves out the others if they only copied the same rows before.
func (r *records) readRange(ctx context.Context, keys int) (err error) {
	s := r.scope
	clear(r.visited)
	if (len(r.keys.Pointers) > keys || r.keys.HasPast()) && !r.flowsRead {
		r.flowsRead = true
		if r.copies, err = s.journal.RowCopies(ctx, s.linkSearch(lineage.Target)); err != nil {
			return err
		}
	}
	if r.copies != nil {
		if err := r.read(ctx, r.keys.Latest()); err != nil {
			return err
		}
	}
	if err := r.read(ctx, r.keys.Pointers); err != nil {
		return err
	}
	older, err := s.journal.Past(ctx, r.keys, r.copies)
	if err != nil {
		return err
	}
	return r.read(ctx, older)
}

// read takes the newest segments first: the latest spelling is shown, so the others need not be spelled.
func (r *records) read(ctx context.Context, pointers []journal.Pointer) error {
	var needed []journal.Pointer
	for _, p := range slices.Backward(pointers) {
		if !r.visited[p.ID] && (r.copies == nil || !r.copies.RepeatAll(p, r.keys)) {
			needed = append(needed, p)
		}
	}
	return r.scope.journal.Read(ctx, needed, r.visit)
}

func (r *records) visit(p journal.Pointer, txs []lineage.Transaction) {
	r.visited[p.ID] = true
	for n := range txs {
		r.add(&txs[n])
	}
}

// add enters the records that a transaction wrote.
func (r *records) add(t *lineage.Transaction) {
	if !r.scope.admits(t) {
		return
	}
	for i := t.Sources; i < len(t.Places); i++ {
		for store := range t.Store(i).EachRecord {
			if store.HasRecords() && r.covers(store) && r.scope.match(store) != lineage.Apart {
				r.addRecord(t, i, r.scope.main(store))
				if r.copies != nil {
					r.copies.Add(t)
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

// addRecord enters a record of one target of a transaction, with the sources that fed its selected fields.
func (r *records) addRecord(t *lineage.Transaction, target int, store lineage.Store) {
	s, region := r.scope, r.scope.Region
	r.rank = shorten(append(append(store.AppendRecordIdentity(r.rank[:0]), 0), store.Dataset...))
	r.update(r.rank, func(rec *record, fresh bool) int {
		if fresh {
			rec.store = &storeSet{page: &page[neighbor]{limit: 1}}
			rec.sources = &storeSet{page: &page[neighbor]{limit: maxRecordSources, maxBytes: maxRecordBytes}}
		}
		rec.store.add(claim{store: store.WholeRecord()}, t)
		for _, link := range t.Links() {
			if link.Loose && region.HasFields() {
				continue
			}
			for _, e := range link.Ends[lineage.Target] {
				if e.Index == target {
					r.addSources(rec, t, link, s.main(t.At(e)).Place)
				}
			}
		}
		return rec.store.bytes + rec.sources.bytes
	})
}

// addSources enters the sources that a link gives the selected fields of one of its targets.
func (r *records) addSources(rec *record, t *lineage.Transaction, link lineage.Link, target *lineage.Place) {
	for _, e := range link.Ends[lineage.Source] {
		source := r.scope.main(t.At(e))
		_, places := r.scope.Region.Across(target, source.Place, lineage.Target, link.Indirect)
		for _, place := range places {
			store := source
			if place != source.Place { // a value is that of the logged fields
				store = lineage.Store{Place: place, Detail: lineage.Detail{Record: source.Record}}
			}
			rec.sources.add(claim{store: store}, t)
		}
	}
}
