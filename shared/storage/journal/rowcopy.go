package journal

import (
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"etlog/shared/access"
	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// A change stream copies the same row again and again, each time among other rows, so no review finds its segments repeated.
// Its flows tell instead: if all their transactions copy a row to the row with the same key, and all alike,
// then the latest copy of a row makes every link that the earlier ones made.

// copiesRow reports whether a transaction links one row to one with the same key.
func copiesRow(t *lineage.Transaction) bool {
	isPair := t.Sources == 1 && len(t.Places) == 2
	return isPair && t.Places[0].Address == lineage.Row && t.Places[1].Address == lineage.Row &&
		t.Details[0].Record == t.Details[1].Record
}

// copyShapeOf stands for all that a form's copies of a row link, but for the key.
func copyShapeOf(form *lineage.Form) Shape {
	if form.Guessed || form.Places[0].MatchedOn != nil {
		return Mixed
	}
	places := form.Encoded().Places
	return Shape(xxhash.Sum64String(places[0]+"\xff"+places[1]+"\xff"+form.Mapping()) >> copyShapeShift)
}

// widenCopyShape passes over summaries, which link no row. So expiry leaves a flow as it is.
func (f *Flow) widenCopyShape(g *Flow) {
	switch {
	case f.ofSummaries:
		f.copyShape, f.ofSummaries = g.copyShape, g.ofSummaries
	case !g.ofSummaries:
		f.copyShape = f.copyShape.With(g.copyShape)
	}
}

// RowCopies tells, from the transactions that were read, in which times a row has no further links.
type RowCopies struct {
	flows []*Flow
	// latest holds the time of the latest copy that was read.
	latest map[rowCopy]lineage.Time
	shapes map[*lineage.Form]Shape
}

type rowCopy struct {
	key   lineage.Key
	shape Shape
}

// RowCopies reads the flows on the side of a search. It returns nil if they are many, or if none only copies rows.
func (r *Reader) RowCopies(ctx context.Context, s Search) (*RowCopies, error) {
	const mostFlows = 64
	if len(s.Datasets) > mostFlows {
		return nil, nil
	}
	c := &RowCopies{latest: map[rowCopy]lineage.Time{}, shapes: map[*lineage.Form]Shape{}}
	all := FlowQuery{Side: s.Side, Datasets: s.Datasets, Accepts: AnyMerged}
	err := r.FindFlows(access.Whole(ctx), all, func(f *Flow) (bool, error) {
		if f.Window.Meets(s.Window) {
			c.flows = append(c.flows, f)
		}
		return len(c.flows) <= mostFlows, nil
	})
	if err != nil || len(c.flows) > mostFlows || !slices.ContainsFunc(c.flows, func(f *Flow) bool { return f.copyShape != Mixed }) {
		return nil, err
	}
	return c, nil
}

// Add enters a transaction whose links are known.
func (c *RowCopies) Add(t *lineage.Transaction) {
	if !copiesRow(t) {
		return
	}
	shape, known := c.shapes[t.Form]
	if !known {
		shape = copyShapeOf(t.Form)
		c.shapes[t.Form] = shape
	}
	copied := rowCopy{t.Store(0).Key(), shape}
	if at, ok := c.latest[copied]; shape != Mixed && (!ok || at < t.Time) {
		c.latest[copied] = t.Time
	}
}

// Repeat reports whether later transactions make every link that a row has in a window.
// Rows may share a hashed key, so the caller must have entered only one of those.
func (c *RowCopies) Repeat(key lineage.Key, window lineage.Window) bool {
	return !slices.ContainsFunc(c.flows, func(f *Flow) bool {
		at, ok := c.latest[rowCopy{key, f.copyShape}]
		return f.Window.Meets(window) && (!ok || at < window.Until)
	})
}

// RepeatAll reports whether later transactions make every link that a segment has with the keys of a range.
func (c *RowCopies) RepeatAll(p Pointer, keys *KeyRange) bool {
	return !p.InInbox() && c.repeatEach(keys, keys.listed[p.ID], p.Window)
}

// repeatEach is Repeat for all keys of some extents, up to the end of a range. It knows that only of integers, which no two rows share.
func (c *RowCopies) repeatEach(keys *KeyRange, extents []lineage.Extent, window lineage.Window) bool {
	for key := range keys.each(extents) {
		if key.Group >= lineage.Hashed || !c.Repeat(key, window) {
			return false
		}
	}
	return true
}

// keepingMixedCopies wraps the change that replaces a flow by its recount. That rests on a sample of
// segments, which cannot tell that all transactions copy rows unless the flow said so before.
func keepingMixedCopies(replace table.Change) table.Change {
	return func(item *table.Item) (bool, error) {
		stored, _, _ := decodeFlow(item.Data) // one that is missing or damaged says nothing
		changed, err := replace(item)
		if err != nil || item.Data == nil {
			return changed, err
		}
		f, _, err := decodeFlow(item.Data)
		f.copyShape = f.copyShape.With(stored.copyShape)
		item.Data = f.encode()
		return changed, err
	}
}
