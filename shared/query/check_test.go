package query_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"etlog/shared/ingest"
	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/table"
)

// write logs transactions as one batch.
func (g *generator) write(ctx context.Context, db table.DB, txs model) error {
	var body bytes.Buffer
	for _, t := range txs {
		body.Write(append(g.spell(t), '\n'))
	}
	batch := ingest.NewBatch()
	defer batch.Release()
	receipt := batch.Add(body.Bytes(), epoch)
	if len(receipt.Rejected) > 0 {
		return fmt.Errorf("%+v: %s", receipt.Rejected[0], g.spell(txs[receipt.Rejected[0].Index]))
	}
	return batch.Store(ctx, db)
}

// An exam is a selection, with the model's answers to all four questions.
type exam struct {
	query.Selection
	text             string
	refusal          string
	sources, targets map[string]bool
	records          map[string]map[string]bool
	history          model

	limit int
	// patience, if set, makes each page run out of time after that many looks at the clock.
	patience int
}

func (g *generator) exam(t testing.TB, m model, q selection) *exam {
	t.Helper()
	o := g.spellStore(q.store)
	if g.oneIn(2) {
		delete(o, "type")
	}
	text := g.marshal(o)
	region, err := lineage.ParseRegion(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	e := &exam{
		Selection: query.Selection{Region: region, Window: lineage.Always, Script: q.script, Version: q.version},
		text:      fmt.Sprintf("%s from %v until %v by %q at %q", text, q.since, q.until, q.script, q.version),
		refusal:   m.refusal(q), sources: m.neighbors(q, true), targets: m.neighbors(q, false), records: m.records(q), history: m.history(q),
	}
	if !q.since.IsZero() {
		e.Window.Since = lineage.TimeOf(q.since)
	}
	if !q.until.IsZero() {
		e.Window.Until = lineage.TimeOf(q.until)
	}
	// Pages are as tiny as a few of them allow.
	longest := max(len(e.sources), len(e.targets), len(e.records), len(e.history))
	e.limit = min(query.MaxLimit, pick(g, 1, 2, 3, 100)+longest/8)
	return e
}

// check asks all four questions, and returns how an answer differs from the model's.
func (e *exam) check(ctx context.Context, db table.DB) error {
	for _, question := range []func(context.Context, table.DB) error{e.checkSources, e.checkTargets, e.checkRecords, e.checkHistory} {
		err, refusal := question(ctx, db), ""
		if _, unknown := errors.AsType[*query.Unknown](err); unknown {
			refusal = "unknown"
		} else if errors.Is(err, query.ErrInvalid) {
			refusal = "invalid"
		}
		if refusal != e.refusal {
			err = errors.Join(fmt.Errorf("refused as %q, want %q", refusal, e.refusal), err)
		} else if refusal != "" {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s, limit %d, patience %d: %w", e.text, e.limit, e.patience, err)
		}
	}
	return nil
}

// impatient is a context whose deadline passes once it has been looked at some times. It never ends.
type impatient struct {
	context.Context
	looks int
}

func (c *impatient) Deadline() (time.Time, bool) {
	c.looks--
	if c.looks > 0 {
		return time.Now().Add(time.Hour), true
	}
	return epoch, true
}

type asker[T any] func(context.Context, table.DB, query.Selection, query.Paging) (query.List[T], error)

// collect reads every page of a list, and decodes the items from their JSON.
func collect[Item, T any](ctx context.Context, db table.DB, e *exam, ask asker[T]) (items []Item, truncated bool, err error) {
	seen := map[string]bool{}
	for paging := (query.Paging{Limit: e.limit}); !seen[paging.Cursor]; {
		seen[paging.Cursor] = true
		pageCtx := ctx
		if e.patience > 0 {
			pageCtx = &impatient{ctx, e.patience}
		}
		list, err := ask(pageCtx, db, e.Selection, paging)
		if err != nil {
			return nil, false, err
		}
		var page []Item
		text, err := json.Marshal(list.Items)
		if err := errors.Join(err, json.Unmarshal(text, &page, json.MatchCaseInsensitiveNames(true))); err != nil {
			return nil, false, err
		}
		if len(page) > e.limit || len(text) > 3<<20 || list.Truncated && e.patience == 0 {
			return nil, false, fmt.Errorf("a page has %d items in %d bytes, truncated: %t", len(page), len(text), list.Truncated)
		}
		items, truncated = append(items, page...), truncated || list.Truncated
		if list.Next == nil {
			return items, truncated, nil
		}
		paging.Cursor = *list.Next
	}
	return nil, false, errors.New("the pages go in a circle")
}

func differ[T any](what string, want, got T) error {
	diff := cmp.Diff(want, got)
	if diff != "" {
		return fmt.Errorf("%s (-model +got):\n%.4000s", what, diff)
	}
	return nil
}

func (e *exam) checkSources(ctx context.Context, db table.DB) error {
	return e.checkNeighbors(ctx, db, "sources", query.Sources, e.sources)
}

func (e *exam) checkTargets(ctx context.Context, db table.DB) error {
	return e.checkNeighbors(ctx, db, "targets", query.Targets, e.targets)
}

func (e *exam) checkNeighbors(ctx context.Context, db table.DB, what string, ask asker[query.Store], want map[string]bool) error {
	items, truncated, err := collect[answered](ctx, db, e, ask)
	got := map[string]bool{}
	for _, item := range items {
		_, twice := got[item.String()]
		if exact, known := want[item.String()]; twice || !known || item.exact && !exact {
			return fmt.Errorf("%s lists %s wrongly, or twice: %t", what, item, twice)
		}
		got[item.String()] = item.exact
	}
	if err != nil || truncated || maps.Equal(want, got) {
		return err
	}
	return differ(what, want, got)
}

func (e *exam) checkRecords(ctx context.Context, db table.DB) error {
	type record struct {
		Record    answered
		Sources   []answered
		Truncated bool
	}
	items, truncated, err := collect[record](ctx, db, e, query.Records)
	if err != nil || truncated && e.Region.HasRecords() {
		return err
	}
	var (
		names    []string
		previous *big.Int
		others   bool
	)
	for _, item := range items {
		name, sources := item.Record.String(), map[string]bool{}
		for _, s := range item.Sources {
			sources[s.String()] = true
		}
		want := e.records[name]
		listed := len(sources) == len(item.Sources) && len(sources) == min(100, len(want)) && item.Truncated == (len(want) > 100)
		for s := range sources {
			listed = listed && want[s]
		}
		if !listed {
			return errors.Join(fmt.Errorf("record %s lists %d sources, truncated: %t", name, len(item.Sources), item.Truncated), differ("its sources", want, sources))
		}
		n := item.Record.integer()
		switch {
		case len(item.Record.keys) > 1: // several keys have no place of their own
		case n == nil:
			others = true
		case others || previous != nil && n.Cmp(previous) < 0:
			return fmt.Errorf("record %s is out of order", name)
		default:
			previous = n
		}
		names = append(names, name)
	}
	want := slices.Sorted(maps.Keys(e.records))
	if truncated || !slices.Equal(want, sorted(names)) {
		return errors.Join(fmt.Errorf("records truncated: %t", truncated), differ("records", want, sorted(names)))
	}
	return nil
}

// integer returns a record's first line, or its key if that is one integer of 64 bits.
func (s store) integer() *big.Int {
	if s.spans != nil {
		return new(big.Int).SetUint64(s.spans[0].lo)
	}
	keys := slices.AppendSeq(slices.Clone(s.keys), maps.Values(s.row))
	if len(keys) == 1 {
		if n, ok := new(big.Int).SetString(keys[0], 10); ok && n.String() == keys[0] && n.BitLen() <= 64 {
			return n
		}
	}
	return nil
}

type write struct {
	N              int
	Timestamp      time.Time
	Source, Target oneOrMany[answered]
}

func (e *exam) checkHistory(ctx context.Context, db table.DB) error {
	want := map[int]*transaction{}
	for _, t := range e.history {
		want[t.n] = t
	}
	var orders [2][]int
	for i, descending := range []bool{false, true} {
		items, truncated, err := collect[write](ctx, db, e, func(ctx context.Context, db table.DB, sel query.Selection, p query.Paging) (query.List[query.Transaction], error) {
			return query.History(ctx, db, sel, descending, p)
		})
		if err != nil {
			return err
		}
		if descending {
			slices.Reverse(items)
		}
		for _, item := range items {
			orders[i] = append(orders[i], item.N)
		}
		numbers := slices.Sorted(maps.Keys(want))
		if truncated || !slices.Equal(numbers, slices.Sorted(slices.Values(orders[i]))) {
			return errors.Join(fmt.Errorf("history descending: %t, truncated: %t", descending, truncated), differ("writes", numbers, slices.Sorted(slices.Values(orders[i]))))
		}
		for at, item := range items {
			t := want[item.N]
			if byTime(t, e.history[at]) != 0 || !t.time.Equal(item.Timestamp) || !sameStores(t.sources, item.Source) || !sameStores(t.targets, item.Target) {
				return fmt.Errorf("history has at %d %v, which is out of order or not %v", at, item, *t)
			}
		}
	}
	if !slices.Equal(orders[0], orders[1]) {
		return differ("descending history is not the reverse", orders[0], orders[1])
	}
	return nil
}

func sameStores(want []store, got []answered) bool {
	var names [2][]string
	for _, s := range want {
		names[0] = append(names[0], s.String())
	}
	for _, s := range got {
		names[1] = append(names[1], s.String())
	}
	return slices.Equal(slices.Compact(sorted(names[0])), slices.Compact(sorted(names[1])))
}
