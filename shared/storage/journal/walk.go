package journal

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
	"etlog/shared/storage/trie"
)

// Search says which segments to read. They hold at least the transactions that it describes.
type Search struct {
	Side     lineage.Side
	Datasets []string
	// Extents, if any, are the keys to look for. Writes of the whole dataset are always found.
	Extents    []lineage.Extent
	Window     lineage.Window
	Descending bool
	// SkipRepeats leaves out segments in which the Extents have only links that later transactions make again,
	// by any script. The window must have no end.
	SkipRepeats bool

	// FewQueries spares requests at the price of a round trip, for a question that searches thousands of datasets.
	FewQueries bool

	// Want is roughly how many transactions will be enough. With 0, all are needed.
	Want int
	// Enough, if set, ends the search when nothing at or past a position is needed.
	// All that comes before that position has been visited, or is about to be.
	Enough func(next lineage.Position) bool
	// BeforeMore, if set, is called before a descending search reads more than the newest of the index. What it learns may be Enough.
	BeforeMore func() error
	// Skip, if set, is asked once about each segment, shortly before it would be read.
	Skip func(Pointer) bool
	// Entry, if set, returns a dataset's entry in the catalog, or nil. That spares the search some reads,
	// and it may then miss a write that has not finished.
	Entry func(dataset string) *catalog.Dataset
}

// Search visits each segment once, in the order of their first positions, or of their last if descending.
func (r *Reader) Search(ctx context.Context, s Search, visit Visit) error {
	if s.Window.Since >= s.Window.Until {
		return nil
	}
	if err := s.fitToView(ctx); err != nil {
		return err
	}
	w := &walk{Search: s, seen: map[segment.ID]bool{}}
	if s.Extents != nil {
		w.Extents = trie.Disjoint(append(slices.Clone(s.Extents), lineage.Extent{}))
	}
	if slices.ContainsFunc(s.Datasets, func(dataset string) bool { return s.vacant(dataset)&inInbox == 0 }) {
		w.candidates = w.inboxCandidates(ctx, r)
	}
	for _, dataset := range s.Datasets {
		space, vacant := keyspaceOf(s.Side, dataset), s.vacant(dataset)
		if vacant&inRunReferences == 0 {
			w.candidates = append(w.candidates, w.revisionCandidate(ctx, r, dataset))
		}
		if s.Extents != nil {
			w.candidates = append(w.candidates, w.indexCandidates(space, vacant)...)
		} else {
			w.candidates = append(w.candidates, w.timeCandidates(space)...)
		}
	}

	for want := s.Want; !w.over(); {
		if w.candidates[0].rest != nil {
			if err := w.follow(ctx, r.db); err != nil {
				return err
			}
			continue
		}
		if err := r.Read(ctx, w.take(want), visit); err != nil {
			return err
		}
		want = min(4*want, 1<<20)
	}
	return nil
}

// Each passes to visit the segments that Search would read, and stops at its first error.
func (r *Reader) Each(ctx context.Context, s Search, visit func(Pointer) error) (err error) {
	enough := s.Enough
	s.Enough = func(next lineage.Position) bool { return err != nil || enough != nil && enough(next) }
	s.Skip = func(p Pointer) bool {
		err = visit(p)
		return true
	}
	failed := r.Search(ctx, s, nil)
	return cmp.Or(failed, err)
}

// Pointers returns the segments that Search would visit. It stops at the first that is more than the most.
func (r *Reader) Pointers(ctx context.Context, s Search, most int) (pointers []Pointer, err error) {
	enough := s.Enough
	s.Enough = func(next lineage.Position) bool { return len(pointers) > most || enough != nil && enough(next) }
	err = r.Each(ctx, s, func(p Pointer) error {
		pointers = append(pointers, p)
		return nil
	})
	return pointers, err
}

// A candidate is a segment, or a range that has yet to be read for segments. Nothing that it leads to
// comes before its bound, so a range is read only once nothing else can come first.
type candidate struct {
	bound   lineage.Position
	segment Pointer
	rest    *table.Range
	// open adds the segments that an item points to, and returns the bound of the items behind it.
	open func(table.Item) (lineage.Position, error)
	// split, if set, returns the candidates that take the place of what is left after the first page.
	split func(rest table.Range) ([]candidate, error)
}

// A walk is a search under way: a heap of candidates.
type walk struct {
	Search
	candidates []candidate
	seen       map[segment.ID]bool
	block      trie.Block // scratch
}

// start is the bound of a range that nothing is known about.
func (w *walk) start() lineage.Position {
	if w.Descending {
		return lineage.Forever.Before()
	}
	return lineage.Never.Before()
}

func (w *walk) over() bool {
	return len(w.candidates) == 0 || w.Enough != nil && w.Enough(w.candidates[0].bound)
}

func (w *walk) add(p Pointer) {
	if w.seen[p.ID] || !w.Window.Meets(p.Window) {
		return
	}
	w.seen[p.ID] = true
	l := candidate{bound: p.First, segment: p}
	if w.Descending {
		l.bound = p.Last
	}
	heap.Push(w, l)
}

// follow reads a page of each range at the top of the heap.
func (w *walk) follow(ctx context.Context, db table.Reader) error {
	var (
		candidates []candidate
		ranges     []table.Range
	)
	if w.BeforeMore != nil && w.candidates[0].bound != w.start() {
		if err := w.BeforeMore(); err != nil || w.over() {
			return err
		}
	}
	for len(candidates) < table.Width && len(w.candidates) > 0 && w.candidates[0].rest != nil {
		l := heap.Pop(w).(candidate)
		candidates, ranges = append(candidates, l), append(ranges, *l.rest)
	}
	pages, err := db.Query(ctx, ranges...)
	if err != nil {
		return err
	}
	for i, page := range pages {
		l := candidates[i]
		for _, item := range page.Items {
			if l.bound, err = l.open(item); err != nil {
				return err
			}
		}
		if page.Rest != nil {
			if err := w.goOn(l, page.Next()); err != nil {
				return err
			}
		}
	}
	return nil
}

// goOn puts back a candidate that has more to read.
func (w *walk) goOn(c candidate, rest table.Range) error {
	if c.split == nil {
		c.rest = &rest
		heap.Push(w, c)
		return nil
	}
	parts, err := c.split(rest)
	for _, part := range parts {
		heap.Push(w, part)
	}
	return err
}

// take removes from the top of the heap enough segments for some transactions.
func (w *walk) take(want int) (batch []Pointer) {
	count := 0
	for len(batch) < SegmentsAtOnce && (want == 0 || count < want) {
		if w.over() || w.candidates[0].rest != nil {
			break
		}
		p := heap.Pop(w).(candidate).segment
		if w.Skip == nil || !w.Skip(p) {
			batch = append(batch, p)
			count += max(p.Count, 1)
		}
	}
	return batch
}

func (w *walk) Len() int      { return len(w.candidates) }
func (w *walk) Swap(i, j int) { w.candidates[i], w.candidates[j] = w.candidates[j], w.candidates[i] }
func (w *walk) Push(l any)    { w.candidates = append(w.candidates, l.(candidate)) }

func (w *walk) Less(i, j int) bool {
	if w.Descending {
		i, j = j, i
	}
	return w.candidates[i].bound.Compare(w.candidates[j].bound) < 0
}

func (w *walk) Pop() any {
	last := w.candidates[len(w.candidates)-1]
	w.candidates = w.candidates[:len(w.candidates)-1]
	return last
}
