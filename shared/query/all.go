package query

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/storage/table"
)

// A page of history or of records reads every segment that may reach it. Where the list's order is not the stored one, as
// with scattered keys, all pages together read each segment again and again. So whoever wants a whole list gets its pages
// only while those are cheap, and then the rest as unsorted parts, which take one pass and which Assemble puts together.

// Whole names a list for All.
type Whole string

// The lists that All gives.
const (
	AllHistory           Whole = "history"
	AllHistoryDescending Whole = "history descending"
	AllRecords           Whole = "records"
)

// WholeOf returns the list that the API's parameters name.
func WholeOf(list, order string) Whole {
	if Whole(list) == AllHistory && order == "desc" {
		return AllHistoryDescending
	}
	return Whole(list)
}

// An allCursor says where a call of All goes on.
type allCursor struct {
	// After is the list's own cursor. All that it has passed was given as items.
	After    string `json:"a,omitempty"`
	Unsorted bool   `json:"u,omitzero"`
	// Dataset, Segment and Done are the place in the stored order. Done holds only while the segment has Count transactions.
	Dataset string `json:"d,omitempty"`
	Segment string `json:"s,omitempty"`
	Done    int    `json:"n,omitzero"`
	Count   int    `json:"c,omitzero"`
}

// All returns the next piece of a whole list: its items in order, and from some call on its parts, each an array of a key and a value.
func All(ctx context.Context, db table.DB, sel Selection, list Whole, cursor string) (List[jsontext.Value], error) {
	name := "all " + string(list)
	var at allCursor
	text, err := decodeCursor(name, cursor)
	if err != nil || text != "" && (json.Unmarshal([]byte(text), &at) != nil || at.Done < 0) {
		return List[jsontext.Value]{}, errCursor
	}
	var piece List[jsontext.Value]
	unsorted := at.Unsorted
	if !unsorted {
		piece, at.Unsorted, err = list.sortedPiece(ctx, db, sel, at.After)
		unsorted = errors.Is(err, errManyDatasets)
	}
	if unsorted {
		piece, err = list.unsortedPiece(ctx, db, sel, &at)
	}
	if err != nil || piece.Next == nil {
		return piece, err
	}
	at.After = *piece.Next
	next, err := json.Marshal(at)
	piece.Next = encodeCursor(name, string(next))
	return piece, err
}

// sortedPiece returns a page, and whether it read more than one in stored order does.
func (list Whole) sortedPiece(ctx context.Context, db table.DB, sel Selection, cursor string) (_ List[jsontext.Value], costly bool, _ error) {
	fewSegments := int64(8)
	if list == AllRecords { // a record has several cells, and the latest few loads of each are read
		fewSegments = 32
	}
	var reads readCount
	if !sel.Region.HasRecords() { // the record index finds those with less than a pass
		db = countingDB{db, &reads}
	}
	page, err := list.page(ctx, db, sel, Paging{Limit: MaxLimit, Cursor: cursor})
	return page, reads.items.Load() > fewSegments || errors.Is(err, errManyDatasets), err
}

// A readCount counts what a page reads.
type readCount struct{ items, ranges atomic.Int64 }

// errManyDatasets ends a page of a large directory, which alone would cost as much as the pass.
var errManyDatasets = errors.New("the page spans too many datasets")

type countingDB struct {
	table.DB
	count *readCount
}

func (db countingDB) View(ctx context.Context, read func(table.Reader) error) error {
	return db.DB.View(ctx, func(r table.Reader) error { return read(countingReader{r, db.count}) })
}

type countingReader struct {
	table.Reader
	count *readCount
}

func (r countingReader) Get(ctx context.Context, keys []table.Key, consistent bool) ([]table.Item, error) {
	r.count.items.Add(int64(len(keys)))
	return r.Reader.Get(ctx, keys, consistent)
}

func (r countingReader) Query(ctx context.Context, ranges ...table.Range) ([]table.Page, error) {
	const manyRanges = 256
	if r.count.ranges.Add(int64(len(ranges))) > manyRanges {
		return nil, errManyDatasets
	}
	return r.Reader.Query(ctx, ranges...)
}

func (list Whole) page(ctx context.Context, db table.DB, sel Selection, p Paging) (List[jsontext.Value], error) {
	if list == AllRecords {
		records, err := Records(ctx, db, sel, p)
		return listOf(records, Record.json), err
	}
	history, err := History(ctx, db, sel, list == AllHistoryDescending, p)
	return listOf(history, func(t Transaction) jsontext.Value { return jsontext.Value(t) }), err
}

func listOf[T any](list List[T], text func(T) jsontext.Value) List[jsontext.Value] {
	values := List[jsontext.Value]{Items: make([]jsontext.Value, len(list.Items)), Next: list.Next, Truncated: list.Truncated, Expiry: list.Expiry}
	for i, item := range list.Items {
		values.Items[i] = text(item)
	}
	return values
}

func (r Record) json() jsontext.Value {
	text := append(append([]byte(`{"record":`), r.Record...), `,"sources":[`...)
	for i, source := range r.Sources {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, source...)
	}
	if r.Truncated {
		return append(text, `],"truncated":true}`...)
	}
	return append(text, "]}"...)
}
