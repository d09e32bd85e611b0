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
	"etlog/shared/storage/pack"
	"etlog/shared/storage/segment"
	"etlog/shared/storage/table"
)

// A recount works out anew the flows and catalog entries that some amended segments have a part in,
// once with the amendments and once without. Those items only know how to grow.
//
// An item drops out as soon as both counts agree on it, since no further segment can make them differ again.
// Mostly the amended segments or their neighbors see to that, so an erasure reads little.
type recount struct {
	db            table.DB
	reader        *Reader
	before, after worksheet
	// open holds the items on which the counts differ so far.
	open map[table.Key]bool

	amended       []segment.ID
	seen          map[string]bool // segments, by name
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

func (w worksheet) applyAll(changes table.Changes) error {
	for key, change := range changes {
		if err := w.apply(key, change); err != nil {
			return err
		}
	}
	return nil
}

func newRecount(db table.DB) *recount {
	return &recount{
		db: db, reader: NewReader(db), before: worksheet{}, after: worksheet{},
		seen: map[string]bool{}, targets: map[string]bool{}, runs: map[string]bool{},
	}
}

func (c *recount) enter(a amendment) error {
	c.amended = append(c.amended, a.ID)
	c.seen[a.Name()] = true
	for d := range a.before.extents {
		if d.side == lineage.Target && d.dataset != runIndex {
			c.targets[d.dataset] = true
		}
	}
	if a.before.extents[datasetSide{lineage.Target, runIndex}] == nil {
		for _, t := range a.before.txs {
			c.runs[t.Run] = true
		}
	}
	return cmp.Or(c.before.applyAll(summariesOf(a.txs)), c.after.applyAll(a.has))
}

// shrink stores the items that the amendments make smaller, and deletes those that they leave nothing of.
func (c *recount) shrink(ctx context.Context, tells func(code string) bool) error {
	c.open = map[table.Key]bool{}
	for key, before := range c.before {
		if !catalog.SurvivesErasure(key, before.Data, tells) {
			c.open[key] = true
		}
	}
	for _, step := range []func(context.Context) error{c.countNeighbors, c.countAll, c.store, c.restore} {
		maps.DeleteFunc(c.open, func(key table.Key, _ bool) bool { return bytes.Equal(c.before[key].Data, c.after[key].Data) })
		if len(c.open) == 0 {
			return nil
		}
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// count adds what some other segments put into the same items.
func (c *recount) count(ctx context.Context, pointers []Pointer) error {
	return c.eachChange(ctx, pointers, func(key table.Key, change table.Change) error {
		if _, counted := c.before[key]; !counted {
			return nil
		}
		return cmp.Or(c.before.apply(key, change), c.after.apply(key, change))
	})
}

func (c *recount) eachChange(ctx context.Context, pointers []Pointer, visit func(table.Key, table.Change) error) error {
	return c.reader.read(ctx, pointers, func(s stored) error {
		for key, change := range s.summaries() {
			if err := visit(key, change); err != nil {
				return err
			}
		}
		return nil
	})
}

// summaries returns a segment's changes to flows and to the catalog.
func (s stored) summaries() table.Changes {
	switch {
	case s.IsRunRevision(): // its flows and its run are not counted from segments
		var listing catalog.Listing
		for i := range s.txs {
			listing.Add(s.txs[i].Form, time.Time{})
		}
		return listing.Changes()
	case s.InInbox():
		var runs catalog.RunBatch
		b := newBatch(s.txs)
		b.includeInSummaries(b.all().members, &runs)
		return b.summaries(&runs)
	}
	return summariesOf(s.txs)
}

// store writes the open items as the amendments leave them.
func (c *recount) store(ctx context.Context) error {
	stored, err := table.Find(ctx, c.db, slices.Collect(maps.Keys(c.open)), true)
	if err != nil {
		return err
	}
	var gone []table.Key
	changes := table.Changes{}
	for key := range c.open {
		change, item := catalog.Recounted(c.after[key]), stored[key]
		if isFlow(key) {
			change = keepingMixedCopies(change)
		}
		item.Key = key
		if _, err := change(&item); err != nil {
			return err
		}
		if item.Data == nil {
			gone = append(gone, key)
		} else {
			changes[key] = change
		}
	}
	if err := mergeFlows(ctx, c.db, changes, c.open); err != nil {
		return err
	}
	if err := Delete(ctx, c.db, gone); err != nil {
		return err
	}
	return restamp(ctx, c.db)
}

// restore merges again what was written during the count. Its writers may have found that the larger items needed no change.
func (c *recount) restore(ctx context.Context) error {
	var written []Pointer
	if err := c.eachUnseen(ctx, func(p Pointer) { written = append(written, p) }); err != nil {
		return err
	}
	changes := table.Changes{}
	err := c.eachChange(ctx, written, func(key table.Key, change table.Change) error {
		if c.open[key] {
			changes.Add(key, change)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return mergeFlows(ctx, c.db, changes, nil)
}

// eachUnseen visits the segments of the targets that the count has not met yet.
func (c *recount) eachUnseen(ctx context.Context, visit func(Pointer)) error {
	return c.reader.list(ctx, lineage.Target, slices.Collect(maps.Keys(c.targets)), func(p Pointer) bool {
		if !c.seen[p.Name()] {
			c.seen[p.Name()] = true
			visit(p)
		}
		return true
	})
}

func isKind(key table.Key, kind pack.Kind) bool {
	of, _ := pack.KindOf(key.Partition)
	return of == kind
}
