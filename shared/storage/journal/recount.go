package journal

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A recount works out anew the flows and catalog entries that some amended segments have a part in,
// once with the amendments and once without. Those items only know how to grow.
type recount struct {
	before, after worksheet
	amended       map[segment.ID]bool
	targets, runs map[string]bool
}

// A worksheet holds items in memory.
type worksheet map[table.Key]table.Item

func (w worksheet) apply(key table.Key, change table.Change) error {
	item := w[key]
	_, err := change(&item)
	w[key] = item
	return err
}

func newRecount() *recount {
	return &recount{worksheet{}, worksheet{}, map[segment.ID]bool{}, map[string]bool{}, map[string]bool{}}
}

func (c *recount) enter(a amendment) (err error) {
	c.amended[a.ID] = true
	for h := range a.before.extents {
		if h.side == lineage.Target && h.dataset != runIndex {
			c.targets[h.dataset] = true
		}
	}
	if a.before.extents[datasetSide{lineage.Target, runIndex}] == nil {
		for _, t := range a.before.txs {
			c.runs[t.Run] = true
		}
	}
	for w, changes := range map[*worksheet]table.Changes{&c.before: summariesOf(a.txs), &c.after: a.has} {
		for key, change := range changes {
			if err := w.apply(key, change); err != nil {
				return err
			}
		}
	}
	return nil
}

// finish adds what all other segments put into the same items.
func (c *recount) finish(ctx context.Context, db table.DB) error {
	delete(c.runs, "")
	written, err := catalog.Written(ctx, db, slices.Collect(maps.Keys(c.runs)))
	if err != nil {
		return err
	}
	maps.Copy(c.targets, setOf(slices.Values(written)))
	counted := setOf(maps.Keys(c.before))
	search := Search{Side: lineage.Target, Datasets: slices.Collect(maps.Keys(c.targets)), Window: lineage.Always}
	search.Skip = func(p Pointer) bool { return c.amended[p.ID] }
	var failed error
	visit := func(p Pointer, txs []lineage.Transaction) {
		for key, change := range (stored{Pointer: p, txs: txs}).summaries(counted) {
			if counted[key] {
				failed = cmp.Or(failed, c.before.apply(key, change), c.after.apply(key, change))
			}
		}
	}
	err = db.View(ctx, func(r table.Reader) error { return NewReader(r).Search(ctx, search, visit) })
	return cmp.Or(err, failed)
}

// summaries returns a segment's changes to flows and to the catalog, if they touch any of some items.
func (s stored) summaries(keys map[table.Key]bool) (changes table.Changes) {
	switch {
	case len(keys) == 0:
	case !s.IsRunRevision():
		changes = summariesOf(s.txs)
	default:
		var listing catalog.Listing
		for i := range s.txs {
			listing.Add(s.txs[i].Form, time.Time{})
		}
		changes = listing.Changes()
	}
	for key := range changes {
		if keys[key] {
			return changes
		}
	}
	return nil
}

// differences returns the items that the amendments make smaller, and those that they leave nothing of.
func (c *recount) differences(ctx context.Context, r table.Reader, tells func(code string) bool) (changes table.Changes, gone []table.Key, err error) {
	changes = table.Changes{}
	for key, before := range c.before {
		after := c.after[key]
		if !bytes.Equal(before.Data, after.Data) && !catalog.SurvivesErasure(key, before.Data, tells) {
			changes[key] = catalog.Recounted(after)
		}
	}
	stored, err := table.Find(ctx, r, slices.Collect(maps.Keys(changes)), true)
	if err != nil {
		return nil, nil, err
	}
	for key, change := range changes {
		item := stored[key]
		if _, err := change(&item); err != nil {
			return nil, nil, err
		}
		if item.Data == nil {
			delete(changes, key)
			gone = append(gone, key)
		}
	}
	return changes, gone, nil
}
