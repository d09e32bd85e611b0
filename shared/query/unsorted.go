package query

import (
	"context"
	"encoding/hex"
	"errors"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// A gatherer turns transactions into parts of a list.
type gatherer struct {
	add   func(*lineage.Transaction)
	bytes *int
	parts func(context.Context) ([]jsontext.Value, error)
}

// errLastStretch says that a piece needs all files of its directory: the last one tells of their expiry.
var errLastStretch = errors.New("no further stretch follows")

// unsortedPiece returns the next parts of a list. In the midst of a large directory it looks up only the next files.
func (list Whole) unsortedPiece(ctx context.Context, db table.DB, sel Selection, at *allCursor) (List[jsontext.Value], error) {
	read := func(s *scope) (List[jsontext.Value], error) { return s.unsorted(ctx, list, at) }
	from, _, _ := strings.Cut(at.Dataset, table.Stop)
	if from != "" && naming.Nests(sel.Region.Dataset) {
		next := sel
		next.stretch = &catalog.Stretch{From: from}
		piece, err := ask(ctx, db, next, read)
		if !errors.Is(err, errLastStretch) {
			return piece, err
		}
	}
	return ask(ctx, db, sel, read)
}

// unsorted returns the parts from the next segments in stored order, and moves the cursor behind them.
func (s *scope) unsorted(ctx context.Context, list Whole, at *allCursor) (piece List[jsontext.Value], err error) {
	const mostBytes = maxPageBytes / 2 // keys take as much again
	after, err := decodeCursor(string(list), at.After)
	if err != nil || list != AllRecords && after != "" && len(after) < lineage.PositionSize {
		return piece, errCursor
	}
	g := s.gatherRecords(after)
	if list != AllRecords {
		g = s.gatherHistory(after, list == AllHistoryDescending)
	}

	end := "\xff" // of the keys: past any UTF-8
	if s.stretch != nil {
		end = table.Clip(s.stretch.Until)
	}
	if end <= at.Dataset {
		return piece, errLastStretch
	}
	keys := map[string]string{}
	search := journal.Search{Side: lineage.Target, Window: s.Window}
	for _, name := range s.names {
		keys[name] = table.Ordered(name)
		if at.Dataset <= keys[name] && keys[name] < end {
			search.Datasets = append(search.Datasets, name)
		}
	}
	slices.SortFunc(search.Datasets, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	if len(search.Datasets) > 0 && keys[search.Datasets[0]] != at.Dataset {
		at.Segment = ""
	}

	err = s.journal.Stored(ctx, search, table.ClipTo(at.Segment, table.MaxSort), func(segment journal.StoredSegment) bool {
		txs, dataset := segment.Transactions, keys[search.Datasets[segment.Dataset]]
		resumed := dataset == at.Dataset && segment.Cursor == at.Segment
		if !resumed || len(txs) != at.Count {
			at.Dataset, at.Segment, at.Done, at.Count = dataset, segment.Cursor, 0, len(txs)
		}
		for ; at.Done < len(txs) && *g.bytes < mostBytes; at.Done++ {
			g.add(&txs[at.Done])
		}
		if *g.bytes >= mostBytes || !resumed && s.pressed() {
			piece.Next = &at.After
		}
		return piece.Next == nil
	})
	if err != nil {
		return piece, err
	}
	if piece.Next == nil && s.stretch != nil {
		*at = allCursor{After: at.After, Unsorted: at.Unsorted, Dataset: end}
		piece.Next = &at.After
	}
	piece.Expiry = s.expiry(s.Region.Dataset)
	piece.Items, err = g.parts(ctx)
	return piece, err
}

func endlessPage[T any](after string) *page[T] {
	return &page[T]{after: after, limit: math.MaxInt, maxBytes: math.MaxInt}
}

func (s *scope) gatherHistory(after string, descending bool) gatherer {
	h := &history{page: endlessPage[historyItem](after), descending: descending}
	add := func(t *lineage.Transaction) {
		if _, wrote := s.writtenBy(t); wrote && s.Window.Has(t.Time) {
			h.add(t)
		}
	}
	return gatherer{add, &h.bytes, func(ctx context.Context) (parts []jsontext.Value, err error) {
		err = s.markFailed(ctx, h.writes())
		for _, e := range h.entries {
			parts = append(parts, encodePart(e.rank, "", "", e.item.marked()))
		}
		return parts, err
	}}
}

// moreSources ranks a part that says only that a record has more sources than one reply held.
const moreSources = "\xff"

func (s *scope) gatherRecords(after string) gatherer {
	r := &records{page: endlessPage[record](after), scope: s}
	return gatherer{r.add, &r.bytes, func(context.Context) (parts []jsontext.Value, _ error) {
		for _, e := range r.entries {
			add := func(source string, n neighbor) {
				parts = append(parts, encodePart(e.rank, source, strings.TrimSuffix(n.precedence, string(n.json)), n.json))
			}
			add("", e.item.store.entries[0].item)
			for _, source := range e.item.sources.entries {
				add(source.rank, source.item)
			}
			if e.item.sources.full() {
				add(moreSources, neighbor{json: []byte("{}")})
			}
		}
		return parts, nil
	}}
}

// A part's key holds the rank of its item, that of a record's source, and the precedence of its spelling.
func encodePart(rank, source, precedence string, value []byte) jsontext.Value {
	text := make([]byte, 0, 2*(len(rank)+len(source)+len(precedence))+len(value)+8)
	text = hex.AppendEncode(append(text, `["`...), []byte(rank))
	text = hex.AppendEncode(append(text, ' '), []byte(source))
	text = hex.AppendEncode(append(text, ' '), []byte(precedence))
	return append(append(append(text, ` ",`...), value...), ']')
}

// IsPart tells a part from an item, in a piece that All gave.
func IsPart(value []byte) bool { return len(value) > 0 && value[0] == '[' }

// Assemble yields the rest of a list, given the texts of all its parts in the order of their bytes.
func Assemble(list Whole, parts iter.Seq[string]) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		var (
			rank, source string
			item         Record // or only a transaction, in its Record
			bytes        int
		)
		finish := func() bool {
			if list == AllRecords {
				return yield(item.json())
			}
			return yield(jsontext.Value(item.Record))
		}
		for text := range parts {
			key, value, _ := strings.Cut(strings.TrimSuffix(text, "]"), `",`)
			nextRank, rest, _ := strings.Cut(key, " ")
			nextSource, _, _ := strings.Cut(rest, " ")
			switch {
			case nextRank != rank:
				if rank != "" && !finish() {
					return
				}
				item, bytes = Record{Record: Store(value)}, 0
			case nextSource == source: // another spelling
			case item.Truncated || value == "{}" || len(item.Sources) == maxRecordSources || bytes > 0 && bytes+len(value) > maxRecordBytes:
				item.Truncated = true
			default:
				item.Sources = append(item.Sources, Store(value))
				bytes += len(value)
			}
			rank, source = nextRank, nextSource
		}
		if rank != "" {
			finish()
		}
	}
}
