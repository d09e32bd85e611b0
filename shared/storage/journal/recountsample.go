package journal

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// This file chooses the segments that a recount reads.

// countNeighbors counts the segments just before and after the amended ones, if those are few.
func (c *recount) countNeighbors(ctx context.Context) error {
	const fewPlaces, neighbors = 16, 4
	if len(c.amended)*len(c.targets) > fewPlaces {
		return nil
	}
	var ranges []table.Range
	for target := range c.targets {
		for _, id := range c.amended {
			space := keyspaceOf(lineage.Target, target)
			earlier, later := space.between(references, "", id.String()), space.between(references, id.String(), "")
			earlier.Descending, earlier.Limit, later.Limit = true, 1+neighbors, 1+neighbors
			ranges = append(ranges, earlier, later)
		}
	}
	pages, err := c.db.Query(ctx, ranges...)
	if err != nil {
		return err
	}
	var pointers []Pointer
	for _, page := range pages {
		for _, item := range page.Items {
			p, err := pointerOf(item)
			if err != nil {
				return err
			}
			if !c.seen[p.Name()] {
				c.seen[p.Name()] = true
				pointers = append(pointers, p)
			}
		}
	}
	return c.count(ctx, pointers)
}

// countAll lists all segments of the targets, and counts those that can change an open item. For flows and script
// versions, the first and the last with each LinkHash stand for the rest, unless there are few in all.
func (c *recount) countAll(ctx context.Context) error {
	const few = 256
	windows, err := c.runWindows(ctx)
	if err != nil {
		return err
	}
	var chosen, inRuns []Pointer
	first, last := map[uint64]Pointer{}, map[uint64]Pointer{}
	err = c.eachUnseen(ctx, func(p Pointer) {
		if len(chosen) < few {
			chosen = append(chosen, p)
			return
		}
		if known, ok := first[p.LinkHash]; !ok || p.First.Compare(known.First) < 0 {
			first[p.LinkHash] = p
		}
		if known, ok := last[p.LinkHash]; !ok || p.Last.Compare(known.Last) > 0 {
			last[p.LinkHash] = p
		}
		for _, window := range windows {
			if window.Meets(p.Window) {
				inRuns = append(inRuns, p)
				break
			}
		}
	})
	if err != nil {
		return err
	}
	for hash, p := range first {
		chosen = append(chosen, p)
		if last[hash] != p {
			chosen = append(chosen, last[hash])
		}
	}
	if err := c.count(ctx, chosen); err != nil {
		return err
	}
	return c.countRuns(ctx, windows, inRuns)
}

// runWindows returns the times of the amended segments' runs, if an item of any is open, and adds their targets to the count.
func (c *recount) runWindows(ctx context.Context) (map[table.Key]lineage.Window, error) {
	if !c.anyOpen(pack.Run) && !c.anyOpen(pack.RunLink) && !c.anyOpen(pack.Code) {
		return nil, nil
	}
	delete(c.runs, "")
	written, err := catalog.Written(ctx, c.db, slices.Collect(maps.Keys(c.runs)))
	if err != nil {
		return nil, err
	}
	maps.Copy(c.targets, setOf(slices.Values(written)))

	keys := slices.DeleteFunc(slices.Collect(maps.Keys(c.before)), func(key table.Key) bool { return !isKind(key, pack.Run) })
	stored, err := table.Find(ctx, c.db, keys, true)
	if err != nil {
		return nil, err
	}
	windows := map[table.Key]lineage.Window{}
	for key, item := range stored {
		if windows[key], err = catalog.LoggedWindow(item.Data); err != nil {
			return nil, err
		}
	}
	return windows, nil
}

func (c *recount) anyOpen(kind pack.Kind) bool {
	for key := range c.open {
		if isKind(key, kind) {
			return true
		}
	}
	return false
}

// countRuns counts segments from both ends of the runs' windows inward, until the rest lie within what is known of each run.
func (c *recount) countRuns(ctx context.Context, windows map[table.Key]lineage.Window, pointers []Pointer) error {
	if c.anyOpen(pack.RunLink) || c.anyOpen(pack.Code) { // any segment of a run may keep those
		return c.count(ctx, pointers)
	}
	slices.SortFunc(pointers, func(a, b Pointer) int { return a.First.Compare(b.First) })
	for step := 4; len(pointers) > 2*step; step *= 2 {
		if err := c.count(ctx, slices.Concat(pointers[:step], pointers[len(pointers)-step:])); err != nil {
			return err
		}
		var unknown []lineage.Window // the times at which a run may start or end
		for key, whole := range windows {
			known, err := catalog.LoggedWindow(c.after[key].Data)
			if err != nil {
				return err
			}
			unknown = append(unknown, lineage.Window{Since: whole.Since, Until: known.Since}, lineage.Window{Since: max(whole.Since, known.Until), Until: whole.Until})
		}
		pointers = slices.DeleteFunc(pointers[step:len(pointers)-step], func(p Pointer) bool { return !slices.ContainsFunc(unknown, p.Meets) })
	}
	return c.count(ctx, pointers)
}
