package query

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// A mention is a way in which transactions name an item of the catalog. No two items share one.
type mention struct {
	side    lineage.Side
	dataset string
	// Unless any script will do, only this version of this one counts.
	anyScript       bool
	script, version string
}

// during returns a page of the listed items that transactions in a window mention. An item goes by its first mention.
// The catalog keeps no times, since its entries would then be rewritten as long as data flows.
func during[T any](ctx context.Context, db table.DB, w lineage.Window, p Paging,
	list func(Paging) (List[T], error), mentionsOf func(T) []mention,
) (List[T], error) {
	if w == lineage.Always {
		return list(p)
	}
	const fewestAtOnce = 64
	v := &view{deadline: ctx.Deadline, began: time.Now()}
	page, err := list(Paging{MaxLimit, p.Cursor})
	if err != nil {
		return page, err
	}
	limit, passed, kept := cmp.Or(p.Limit, DefaultLimit), 0, map[mention]bool{}
	for items := range slices.Chunk(page.Items, max(limit, fewestAtOnce)) {
		c := newWindowCheck(w, items, mentionsOf)
		if err := db.View(ctx, func(r table.Reader) error { return c.run(ctx, r) }); err != nil {
			return page, err
		}
		for i, item := range items {
			if c.found[i] {
				if len(kept) == limit {
					break
				}
				kept[mentionsOf(item)[0]] = true
			}
			passed++
		}
		if len(kept) == limit || v.pressed() {
			break
		}
	}
	if passed < len(page.Items) { // only the list can make the cursor
		page, err = list(Paging{passed, p.Cursor})
	}
	page.Items = slices.DeleteFunc(page.Items, func(item T) bool { return !kept[mentionsOf(item)[0]] })
	return page, err
}

// A windowCheck finds which of some items are mentioned in a window. Flows settle that, unless the window cuts them.
type windowCheck struct {
	window lineage.Window
	items  map[mention]int
	found  []bool
	// byVersion says that the items are versions of scripts.
	byVersion bool
	// doubts holds for each item the times in which the segments must be asked.
	doubts []map[mention]lineage.Window
}

func newWindowCheck[T any](w lineage.Window, items []T, mentionsOf func(T) []mention) *windowCheck {
	c := &windowCheck{window: w, items: map[mention]int{}, found: make([]bool, len(items)), doubts: make([]map[mention]lineage.Window, len(items))}
	for i, item := range items {
		c.doubts[i] = map[mention]lineage.Window{}
		for _, m := range mentionsOf(item) {
			c.items[m] = i
			c.byVersion = c.byVersion || !m.anyScript
		}
	}
	return c
}

// windowFor returns the times at which a hop counts. One that is timeless goes on for good.
func (c *windowCheck) windowFor(hop lineage.Hop) lineage.Window {
	if hop.Timeless() {
		return lineage.Window{Since: lineage.Never, Until: c.window.Until}
	}
	return c.window
}

func (c *windowCheck) run(ctx context.Context, r table.Reader) error {
	for _, side := range []lineage.Side{lineage.Target, lineage.Source} {
		if err := c.fromFlows(ctx, r, side); err != nil {
			return err
		}
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for i, doubts := range c.doubts {
		if !c.found[i] && len(doubts) > 0 {
			reads.Go(func() error { return c.fromSegments(ctx, r, i) })
		}
	}
	return reads.Wait()
}

func (c *windowCheck) fromFlows(ctx context.Context, r table.Reader, side lineage.Side) error {
	var names []string
	for m, i := range c.items {
		if m.side == side && !c.found[i] {
			names = append(names, m.dataset)
		}
	}
	slices.Sort(names)
	// A merged flow says as much of a dataset as its versions do, but does not name them.
	query := journal.FlowQuery{Side: side, Datasets: slices.Compact(names)}
	query.Accepts = func(f *journal.Flow) bool { return !c.byVersion || !c.windowFor(f.Hop).Meets(f.Window) }
	return journal.NewReader(r).FindFlows(ctx, query, func(f *journal.Flow) (bool, error) {
		c.enter(f, mention{side: side, dataset: f.Datasets[side], script: f.Script.URI, version: f.Script.Version})
		return !c.enter(f, mention{side: side, dataset: f.Datasets[side], anyScript: true}), nil
	})
}

// enter notes what a flow says of a mention, and reports whether its item is found.
func (c *windowCheck) enter(f *journal.Flow, m mention) bool {
	i, asked := c.items[m]
	if !asked {
		return false
	}
	// Only its first and its last minute are sure to hold a transaction.
	holds := func(t lineage.Time) bool { return c.windowFor(f.Hop).Covers(lineage.Around(t, t, time.Minute)) }
	cut := c.windowFor(f.Hop).Intersect(f.Window)
	switch {
	case holds(f.Window.Since) || holds(f.Window.Until.Add(-1)):
		c.found[i] = true
	case cut.Since < cut.Until:
		c.doubts[i][m] = cmp.Or(c.doubts[i][m], cut).Hull(cut)
	}
	return c.found[i]
}

func (c *windowCheck) fromSegments(ctx context.Context, r table.Reader, i int) error {
	for m, window := range c.doubts[i] {
		unmatched := noMatches{} // the segments that have no such transaction at any time
		search := journal.Search{
			Side: m.side, Datasets: []string{m.dataset}, Window: window, Want: 1,
			Enough: func(lineage.Position) bool { return c.found[i] },
			Skip:   unmatched.has,
		}
		err := journal.NewReader(r).Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
			mentioned := false
			for j := range txs {
				t := &txs[j]
				if m.isIn(t.Form) {
					mentioned = true
					c.found[i] = c.found[i] || c.windowFor(t.Hop).Has(t.Time)
				}
			}
			if !mentioned {
				unmatched.add(p)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m mention) isIn(f *lineage.Form) bool {
	return (m.anyScript || m.script == f.Script.URI && m.version == f.Script.Version) &&
		slices.ContainsFunc(f.On(m.side), func(p *lineage.Place) bool { return p.Dataset == m.dataset })
}
