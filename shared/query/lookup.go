package query

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Lookup asks the caller for some columns of a table's rows. The service reads no database itself.
type Lookup struct {
	ID      string           `json:"id"`
	Dataset string           `json:"dataset"`
	Columns []string         `json:"columns"`
	Where   map[string]Value `json:"where" doc:"Each column equals its value. A null stands for IS NULL."`
	Limit   int              `json:"limit"`
}

// Value is any JSON value.
type Value = jsontext.Value

// LookupResult is the caller's answer to a Lookup.
type LookupResult struct {
	ID    string               `json:"id"`
	Rows  []map[string]*string `json:"rows,omitempty" doc:"Each value as text, or null."`
	Error string               `json:"error,omitempty"`
}

// The limits of lookups. Past them, a trail goes on from the log alone.
const (
	maxLookups    = 500
	maxLookupRows = 1000
)

// lookups holds what a caller can look up and has looked up so far. A question is answered anew in each round,
// so the service keeps no state. A nil *lookups can look up nothing.
type lookups struct {
	prefixes []string
	results  map[string]LookupResult

	mu     sync.Mutex
	wanted map[string]Lookup
	used   map[string]bool // the datasets whose rows were taken
	faults map[string]bool
	readAt map[string]lineage.Time // when the trail last met each dataset
}

type lookupsKey struct{}

// WithLookups lets the questions of a context use lookups in the datasets whose names have one of some prefixes.
func WithLookups(ctx context.Context, prefixes []string, results []LookupResult) context.Context {
	if len(prefixes) == 0 {
		return ctx
	}
	l := &lookups{
		results: map[string]LookupResult{}, wanted: map[string]Lookup{},
		used: map[string]bool{}, faults: map[string]bool{}, readAt: map[string]lineage.Time{},
	}
	for _, prefix := range prefixes {
		l.prefixes = append(l.prefixes, prefix, naming.Prefix(prefix), naming.Dataset(prefix))
	}
	for _, result := range results {
		l.results[result.ID] = result
	}
	return context.WithValue(ctx, lookupsKey{}, l)
}

func lookupsOf(ctx context.Context) *lookups {
	l, _ := ctx.Value(lookupsKey{}).(*lookups)
	return l
}

func (l *lookups) serves(dataset string) bool {
	return l != nil && slices.ContainsFunc(l.prefixes, func(prefix string) bool { return strings.HasPrefix(dataset, prefix) })
}

// waiting reports whether the question wants any lookup.
func (l *lookups) waiting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.wanted) > 0
}

// noteRead notes that the trail is about a dataset's rows as they were at a time.
func (l *lookups) noteRead(dataset string, t lineage.Time) {
	if !l.serves(dataset) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if known, found := l.readAt[dataset]; !found || t > known {
		l.readAt[dataset] = t
	}
}

// A lookupState says how a lookup stands.
type lookupState uint8

const (
	unavailable lookupState = iota
	pending
	answered
)

// rows returns some columns of the rows that have some values, or else asks for them.
func (l *lookups) rows(dataset string, columns []string, where lineage.RowValues) ([]lineage.RowValues, lookupState) {
	if !l.serves(dataset) || len(where) == 0 || len(columns) == 0 {
		return nil, unavailable
	}
	lookup := newLookup(dataset, columns, where)
	l.mu.Lock()
	defer l.mu.Unlock()
	result, found := l.results[lookup.ID]
	switch {
	case !found && len(l.results)+len(l.wanted) >= maxLookups && l.wanted[lookup.ID].ID == "":
		l.faults["The question needs more lookups than the limit, so some hops go on from the log alone."] = true
		return nil, unavailable
	case !found:
		l.wanted[lookup.ID] = lookup
		return nil, pending
	}
	rows, fault := result.values(lookup.Columns)
	if fault != "" {
		l.faults["A lookup in "+dataset+" "+fault+", so that hop goes on from the log alone."] = true
		return nil, unavailable
	}
	l.used[dataset] = true
	return rows, answered
}

func newLookup(dataset string, columns []string, where lineage.RowValues) Lookup {
	lookup := Lookup{Dataset: dataset, Columns: slices.Compact(slices.Sorted(slices.Values(columns))), Where: map[string]Value{}, Limit: maxLookupRows + 1}
	for column, value := range where {
		lookup.Where[column] = Value(value)
	}
	text, _ := json.Marshal(lookup, json.Deterministic(true)) // its values come from the log, and are valid
	lookup.ID = table.Digest(string(text))
	return lookup
}

// values returns the rows as JSON values, or what is wrong with them.
func (r LookupResult) values(columns []string) (rows []lineage.RowValues, fault string) {
	const longestError = 500
	switch {
	case r.Error != "":
		return nil, "failed (" + table.ClipTo(r.Error, longestError) + ")"
	case len(r.Rows) > maxLookupRows:
		return nil, "found more rows than the limit"
	}
	for _, row := range r.Rows {
		values := lineage.RowValues{}
		for _, column := range columns {
			text, found := cellOf(row, column)
			switch {
			case !found:
				return nil, "lacks the column " + column
			case text == nil:
				values[column] = null
			default:
				values[column] = lineage.TextValue(*text)
			}
		}
		rows = append(rows, values)
	}
	return rows, ""
}

const null = "null"

// cellOf allows for a database that prints a column's name in another case than it was asked.
func cellOf(row map[string]*string, column string) (text *string, found bool) {
	if text, found := row[column]; found {
		return text, true
	}
	for name, text := range row {
		if strings.EqualFold(name, column) {
			return text, true
		}
	}
	return nil, false
}

// remarkLookups adds to a reply what is still wanted, and what its reader must know.
func (v *view) remarkLookups(ctx context.Context, r *Remarks) error {
	l := v.lookups
	if l == nil {
		return nil
	}
	r.Lookups = slices.SortedFunc(maps.Values(l.wanted), func(a, b Lookup) int { return cmp.Compare(a.ID, b.ID) })
	r.Notes = slices.AppendSeq(r.Notes, maps.Keys(l.faults))
	if len(l.used) == 0 || len(l.wanted) > 0 {
		return nil
	}
	r.Notes = append(r.Notes, "Lookups see today's data, which may differ from what the jobs read.")
	for dataset, read := range l.readAt {
		if !l.used[dataset] || read == lineage.Forever {
			continue
		}
		written, err := v.writtenAfter(ctx, dataset, read)
		if err != nil {
			return err
		}
		if written {
			r.Notes = append(r.Notes, fmt.Sprintf("%s was written since %s, so its lookups may be wrong.", dataset, read.UTC().Format(time.RFC3339)))
		}
	}
	return nil
}

func (v *view) writtenAfter(ctx context.Context, dataset string, t lineage.Time) (written bool, err error) {
	names := v.resolver.Aliases.Names(dataset)
	search := journal.Search{Side: lineage.Target, Datasets: names, Window: lineage.Window{Since: t.Add(1), Until: lineage.Forever}, Descending: true, Want: 1}
	search.Enough = func(lineage.Position) bool { return written }
	err = journal.NewReader(v.r).Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			changes := txs[i].Time > t && txs[i].Hop != lineage.Declared && txs[i].Hop != lineage.View
			written = written || changes && slices.ContainsFunc(txs[i].On(lineage.Target), func(p *lineage.Place) bool { return slices.Contains(names, p.Dataset) })
		}
	})
	return written, err
}

func quoteJSON(text string) Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return quoted
}
