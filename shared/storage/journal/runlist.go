package journal

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// A stretch of the list of runs ends once it has this many wanted parts, or has passed over so much.
const (
	stretchParts        = 128
	stretchEntries      = 4096
	stretchTransactions = 50_000
)

// Runs is catalog.Runs with the indexed ones. Wanted is asked about each part of a run, and the whole run
// is visited where its earliest wanted part lies.
func (r *Reader) Runs(ctx context.Context, started lineage.Window, after string, wanted func(*catalog.Run) bool, visit catalog.RunVisitor) error {
	indexed, err := r.hasIndexedRuns(ctx)
	if err != nil {
		return err
	}
	if !indexed {
		return catalog.Runs(ctx, r.db, started, after, wanted, visit)
	}
	s := &stretch{Reader: r, started: started, wanted: wanted, end: after}
	for {
		s.after, s.end, s.parts = s.end, "", map[string]catalog.Run{}
		if err := s.readCatalog(ctx); err != nil {
			return err
		}
		if err := s.readSegments(ctx); err != nil {
			return err
		}
		more, err := s.visit(ctx, visit)
		if err != nil || !more {
			return err
		}
	}
}

func (r *Reader) hasIndexedRuns(ctx context.Context) (indexed bool, err error) {
	anything := keyspaceOf(lineage.Target, runIndex).between(references, "", "")
	anything.Limit = 1
	err = table.Each(ctx, r.db, []table.Range{anything}, func(table.Item) (bool, error) {
		indexed = true
		return false, nil
	})
	return indexed, err
}

// A stretch is a part of the list of runs, from both the catalog and the segments with many runs.
type stretch struct {
	*Reader
	started lineage.Window
	wanted  func(*catalog.Run) bool
	// It lies behind the cursor after, and reaches the cursor end. An empty one is open.
	after, end string
	// parts has the wanted ones by cursor, and may have some past the end.
	parts map[string]catalog.Run
	// visited counts the parts of this stretch and those before it.
	visited int
}

func (s *stretch) readCatalog(ctx context.Context) error {
	entries := 0
	return catalog.Runs(ctx, s.db, s.started, s.after, s.wanted, func(run catalog.Run, here bool, cursor string) bool {
		entries++
		if here {
			s.parts[cursor] = run
		}
		if len(s.parts) == stretchParts || entries == stretchEntries {
			s.end = cursor
		}
		return s.end == ""
	})
}

func (s *stretch) readSegments(ctx context.Context) error {
	search := Search{Side: lineage.Target, Datasets: []string{runIndex}, Window: s.started, Descending: true, Want: 1}
	if last, err := catalog.StartOf(s.after); err == nil {
		search.Window.Until = min(s.started.Until, last.Add(1))
	}
	passed, full := 0, false
	search.Enough = func(next lineage.Position) bool {
		unread := catalog.CursorBefore(next.Time)
		if passed >= stretchTransactions && s.follows(unread) {
			s.end = max(s.end, unread)
		}
		return unread <= s.end
	}
	return s.Search(ctx, search, func(_ Pointer, txs []lineage.Transaction) {
		passed += len(txs)
		for _, part := range partsIn(txs, func(string) bool { return true }) {
			if search.Window.Has(lineage.TimeOf(part.Started)) && s.wanted(&part) {
				s.add(part)
			}
		}
		if !full && len(s.parts) >= stretchParts {
			full, s.end = true, max(s.end, slices.Min(slices.Collect(maps.Keys(s.parts))))
		}
	})
}

func (s *stretch) follows(cursor string) bool { return s.after == "" || cursor < s.after }

func (s *stretch) add(part catalog.Run) {
	if cursor := part.Cursor(); s.follows(cursor) && cursor >= s.end {
		s.parts[cursor] = part
	}
}

// cursors lists those of the parts up to the end, newest first.
func (s *stretch) cursors() []string {
	maps.DeleteFunc(s.parts, func(cursor string, _ catalog.Run) bool { return cursor < s.end })
	cursors := slices.Sorted(maps.Keys(s.parts))
	slices.Reverse(cursors)
	return cursors
}

// visit visits the stretch, and reports whether to go on behind it. A page may soon be full, so it joins
// few runs at first, and later no more at a time than it has visited.
func (s *stretch) visit(ctx context.Context, visit catalog.RunVisitor) (more bool, err error) {
	for left := s.cursors(); len(left) > 0; {
		cursors := left[:min(len(left), max(stretchParts, s.visited))]
		left, s.visited = left[len(cursors):], s.visited+len(cursors)
		whole, err := s.whole(ctx, cursors)
		if err != nil {
			return false, err
		}
		for _, cursor := range cursors {
			run, here := whole[cursor]
			if !visit(run, here, cursor) {
				return false, nil
			}
		}
	}
	return s.end != "" && visit(catalog.Run{}, false, s.end), nil
}

// whole returns the runs of some parts with all their others, by the cursors of their earliest wanted parts.
func (s *stretch) whole(ctx context.Context, cursors []string) (map[string]catalog.Run, error) {
	parts, names := make([]catalog.Run, len(cursors)), map[string]bool{}
	for i, cursor := range cursors {
		parts[i] = s.parts[cursor]
		names[parts[i].Name] = true
	}
	listed, err := catalog.Listed(ctx, s.db, parts)
	if err != nil {
		return nil, err
	}
	indexed, err := s.indexedParts(ctx, names)
	if err != nil {
		return nil, err
	}
	parts = slices.Concat(listed, indexed)
	places := map[string]string{}
	for _, part := range parts {
		identity, cursor := part.Identity(), part.Cursor()
		if place, known := places[identity]; s.wanted(&part) && (!known || cursor < place) {
			places[identity] = cursor
		}
	}
	whole := map[string]catalog.Run{}
	for _, run := range catalog.Joined(parts) {
		whole[places[run.Identity()]] = run
	}
	return whole, nil
}
