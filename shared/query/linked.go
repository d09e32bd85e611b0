package query

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A backlog is the segments that hold a selection's records and are yet to be read. Any of them may add to a page
// of neighbors. To spare each page from reading all, it takes the far side in the order of the answer, reads only
// the segments that both sides list, and stops when the page is final. Each shortcut gives up before it costs
// more than it can save.
type backlog struct {
	*scope
	side   lineage.Side
	found  *storeSet
	unread []journal.Pointer
	// copies is set once a row turns out to have many segments.
	copies *journal.RowCopies
	tries  int // of dropCopies
}

// recordNeighbors answers for records, from the segments that hold them.
func (s *scope) recordNeighbors(ctx context.Context, side lineage.Side, found *storeSet) error {
	b := &backlog{scope: s, side: side, found: found}
	if err := b.fill(ctx); err != nil {
		return err
	}
	for _, shortcut := range []func(context.Context) (final bool, _ error){b.byKeys, b.byDatasets} {
		if final, err := shortcut(ctx); final || err != nil {
			return err
		}
	}
	return b.read(ctx, func(journal.Pointer) bool { return true })
}

// fill lists the segments, newest first. It leaves out those that it knows to repeat later ones.
func (b *backlog) fill(ctx context.Context) error {
	const manySegments, mostUnread = 4, 20_000
	search := b.linkSearch(b.side)
	search.Descending = true // the index can then be read a part at a time
	search.Enough = func(next lineage.Position) bool {
		return b.outOfTime() || b.copied(lineage.Window{Since: lineage.Never, Until: next.Time.Add(1)})
	}
	search.BeforeMore = func() error { return b.dropCopies(ctx, search) }
	repeated := repeatedRuns(search)
	return b.journal.Each(ctx, search, func(p journal.Pointer) error {
		switch {
		case repeated(p), b.copied(p.Window):
			return nil
		case p.InInbox(): // the far side lists none of those
			return b.journal.Read(ctx, []journal.Pointer{p}, b.visit)
		}
		b.unread = append(b.unread, p)
		if len(b.unread) == mostUnread+journal.SegmentsAtOnce {
			return b.read(ctx, among(b.unread[mostUnread:]))
		}
		if len(b.unread) == manySegments {
			return b.dropCopies(ctx, search)
		}
		return nil
	})
}

// dropCopies reads the newest of a row's many segments, in the hope that the older ones made the same copy.
func (b *backlog) dropCopies(ctx context.Context, search journal.Search) (err error) {
	const mostTries = 8
	if len(b.unread) == 0 || b.tries == mostTries || search.Extents == nil || b.Region.Address != lineage.Row {
		return nil
	}
	if b.tries == 0 {
		b.copies, err = b.journal.RowCopies(ctx, search)
	}
	b.tries++
	if b.copies == nil {
		return err
	}
	err = b.read(ctx, among(b.unread[:1]))
	b.unread = slices.DeleteFunc(b.unread, func(p journal.Pointer) bool { return b.copied(p.Window) })
	return err
}

// copied reports whether later copies of the selected row have made all its links in a window.
func (b *backlog) copied(window lineage.Window) bool {
	return b.copies != nil && b.copies.Repeat(b.Region.Key(), window)
}

// linkSearch returns the search for a question that needs only the latest transaction of each link.
func (s *scope) linkSearch(side lineage.Side) journal.Search {
	search := s.search(side)
	search.SkipRepeats = s.Script == "" && s.Version == "" && s.Window.Until == lineage.Forever
	return search
}

// repeatedRuns tells, of segments that come newest first, those of runs which made the same links as a later one.
// Runs name no records, so their LinkHash says all.
func repeatedRuns(search journal.Search) func(journal.Pointer) bool {
	later := map[uint64]bool{}
	return func(p journal.Pointer) bool {
		if !p.IsRunRevision() || !search.Window.Has(p.First.Time) {
			return false
		}
		repeated := later[p.LinkHash]
		later[p.LinkHash] = true
		return repeated
	}
}

func (b *backlog) visit(_ journal.Pointer, txs []lineage.Transaction) {
	for i := range txs {
		t := &txs[i]
		b.across(t, b.side, func(c claim) { b.found.add(c, t) })
		if b.copies != nil && b.isOfSelectedRow(t) {
			b.copies.Add(t)
		}
	}
}

func (b *backlog) isOfSelectedRow(t *lineage.Transaction) bool {
	first, end := t.Bounds(b.side)
	if first == end || !b.admits(t) {
		return false
	}
	match, _ := b.meetRecords(t.Store(first))
	return match == lineage.Inside
}

// read takes some segments off the backlog.
func (b *backlog) read(ctx context.Context, wanted func(journal.Pointer) bool) error {
	var chosen []journal.Pointer
	b.unread = slices.DeleteFunc(b.unread, func(p journal.Pointer) bool {
		if !wanted(p) {
			return false
		}
		chosen = append(chosen, p)
		return true
	})
	for batch := range slices.Chunk(chosen, journal.SegmentsAtOnce) {
		if b.outOfTime() {
			break
		}
		if err := b.journal.Read(ctx, batch, b.visit); err != nil {
			return err
		}
	}
	return nil
}

// finalBefore reports whether nothing from a rank on can enter the page.
func (b *backlog) finalBefore(rank string) bool { return b.found.full() && b.found.ceiling < rank }

// byKeys goes on in the index of the cursor's dataset.
func (b *backlog) byKeys(ctx context.Context) (final bool, err error) {
	const keysPerSegment = 100 // that an index holds in as many bytes
	dataset, key, _ := strings.Cut(b.found.after, "\x00")
	// An alias would put the records of several datasets in one order.
	if len(key) < lineage.KeySize || len(dataset)+lineage.KeySize >= longestRank || len(b.resolver.Aliases.Names(dataset)) > 1 {
		return false, nil
	}
	from := lineage.KeyFrom([]byte(key))
	far := journal.Search{Side: b.side.Other(), Datasets: []string{dataset}, Window: b.Window}
	for keys := b.found.limit + 2; keys < keysPerSegment*len(b.unread) && from.Group != lineage.NoRecord && !b.outOfTime(); keys *= 4 {
		next, err := b.journal.KeyRange(ctx, far, from, keys)
		if err != nil {
			return false, err
		}
		if err := b.read(ctx, among(next.Pointers)); err != nil || next.Last {
			return false, err
		}
		from = next.To.Next()
		if b.finalBefore(string(from.Append([]byte(dataset + "\x00")))) {
			return true, nil
		}
	}
	return false, nil
}

// byDatasets goes on with the datasets that flows name, from the cursor's.
func (b *backlog) byDatasets(ctx context.Context) (final bool, err error) {
	const itemsPerSegment = 4 // flows or references that cost as much to read
	if len(b.unread) <= max(2*b.found.limit, journal.SegmentsAtOnce) {
		return false, nil
	}
	from, _, _ := strings.Cut(b.found.after, "\x00")
	budget := itemsPerSegment * len(b.unread)
	for count := b.found.limit + 2; !b.outOfTime(); count *= 4 {
		datasets, next, err := b.farDatasets(ctx, strings.ToValidUTF8(from, ""), count, &budget)
		// Flows come in the order of logged names, and an alias may put any other among these.
		if err != nil || next == "" || len(b.resolver.Aliases.MovesInto(from, next)) > 0 {
			return false, err
		}
		listed, whole, err := b.journal.Listed(ctx, b.side.Other(), datasets, budget)
		if err != nil || !whole {
			return false, err
		}
		if err := b.read(ctx, among(listed)); err != nil {
			return false, err
		}
		from, budget = next, budget-len(listed)
		if b.finalBefore(from) {
			return true, nil
		}
	}
	return false, nil
}

// farDatasets returns so many datasets across the selection's flows, and the start of the next one's name.
// That is empty if there is none, or if the budget of flows is spent.
func (b *backlog) farDatasets(ctx context.Context, from string, count int, budget *int) (datasets []string, next string, err error) {
	seen := map[string]map[string]bool{} // by the near dataset
	pairs := journal.FlowQuery{Side: b.side, Datasets: b.names, From: from, Accepts: journal.AnyMerged}
	err = b.journal.FindFlows(ctx, pairs, func(f *journal.Flow) (bool, error) {
		near, far := f.Datasets[b.side], f.Datasets[b.side.Other()]
		if seen[near] == nil {
			seen[near] = map[string]bool{}
		}
		if far != "" {
			seen[near][far], datasets = true, append(datasets, far)
		}
		*budget--
		return *budget > 0 && len(seen[near]) <= count, nil
	})
	slices.Sort(datasets)
	datasets = slices.Compact(datasets)
	if *budget <= 0 || len(datasets) <= count {
		return nil, "", err
	}
	return datasets[:count], table.Clip(datasets[count]), err
}

func among(pointers []journal.Pointer) func(journal.Pointer) bool {
	ids := make(map[segment.ID]bool, len(pointers))
	for _, p := range pointers {
		ids[p.ID] = true
	}
	return func(p journal.Pointer) bool { return ids[p.ID] }
}
