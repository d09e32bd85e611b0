package journal

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/table"
)

// A change log names a new run every few rows, and an item for each would cost more than the rows do.
// So the runs of a segment with many runs stay out of the catalog. They are indexed as the records of a dataset
// that no transaction can name, and summed up when they are read. A run may have parts in both places.
const (
	runIndex = "\xffruns"
	fewRuns  = 8
)

// enterRuns enters a segment's runs in the batch, or else among its keys.
func (s *packed) enterRuns(runs *catalog.RunBatch) {
	var names []lineage.Extent
	indexed := true
	for i, t := range s.txs {
		if t.Run != "" && (i == 0 || t.Run != s.txs[i-1].Run) {
			names = append(names, lineage.Point(lineage.KeyOf(t.Run)))
		}
		// The time index could not find a run that began before its segment.
		indexed = indexed && (t.Run == "" || t.Start() == t.Time)
	}
	if indexed && hasMany(names) {
		s.extents[datasetSide{lineage.Target, runIndex}] = &names
		return
	}
	for _, part := range partsOf(s.txs) {
		runs.Set(part, 0)
	}
}

func hasMany(names []lineage.Extent) bool {
	var distinct []lineage.Extent
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
		if len(distinct) > fewRuns {
			return true
		}
	}
	return false
}

// partsOf returns a part for each run and form of some transactions.
func partsOf(txs []*lineage.Transaction) (parts []catalog.Run) {
	type key struct {
		run  string
		form *lineage.Form
	}
	uses := map[key]*formUse{}
	for _, t := range txs {
		if t.Run == "" {
			continue
		}
		u := uses[key{t.Run, t.Form}]
		if u == nil {
			u = &formUse{last: t.Time, started: t.Time}
			uses[key{t.Run, t.Form}] = u
		}
		u.add(t)
	}
	for k, u := range uses {
		parts = append(parts, catalog.LoggedRun(k.run, k.form, u.started, u.last))
	}
	return parts
}

// runsIn returns the wanted runs of a segment, as far as it knows them.
func runsIn(txs []lineage.Transaction, wanted func(name string) bool) []catalog.Run {
	var chosen []*lineage.Transaction
	for i := range txs {
		if wanted(txs[i].Run) {
			chosen = append(chosen, &txs[i])
		}
	}
	return catalog.Joined(partsOf(chosen))
}

// indexedParts returns what segments with many runs hold of the runs with some names.
func (r *Reader) indexedParts(ctx context.Context, names map[string]bool) (parts []catalog.Run, err error) {
	search := Search{Side: lineage.Target, Datasets: []string{runIndex}, Window: lineage.Always, Extents: []lineage.Extent{}}
	for name := range names {
		search.Extents = append(search.Extents, lineage.Point(lineage.KeyOf(name)))
	}
	err = r.Search(ctx, search, func(_ Pointer, txs []lineage.Transaction) {
		parts = append(parts, runsIn(txs, func(name string) bool { return names[name] })...)
	})
	return parts, err
}

// Family is catalog.Family with the indexed parts of the named runs.
func (r *Reader) Family(ctx context.Context, name string) ([]catalog.Run, error) {
	family, err := catalog.Family(ctx, r.db, name)
	if err != nil {
		return nil, err
	}
	parts, err := r.indexedParts(ctx, map[string]bool{name: true})
	return catalog.Joined(append(family, parts...)), err
}

// A runPart is a part of a run, with the place in the order of runs that it would have alone.
type runPart struct {
	catalog.Run
	cursor string
}

const runsAtOnce = 128

// Runs is catalog.Runs with the indexed ones. It also visits a run, as not here, where a later part of it lies.
func (r *Reader) Runs(ctx context.Context, started lineage.Window, after string, wanted func(*catalog.Run) bool,
	visit func(run catalog.Run, here bool, cursor string) bool,
) error {
	indexed := false
	anything := keyspaceOf(lineage.Target, runIndex).between(references, "", "")
	anything.Limit = 1
	err := table.Each(ctx, r.db, []table.Range{anything}, func(table.Item) (bool, error) {
		indexed = true
		return false, nil
	})
	if err != nil {
		return err
	}
	if !indexed {
		return catalog.Runs(ctx, r.db, started, after, wanted, func(run catalog.Run) bool { return visit(run, true, run.Cursor()) })
	}
	for {
		next, err := r.nextParts(ctx, started, after, wanted)
		if err != nil {
			return err
		}
		whole, err := r.whole(ctx, next)
		if err != nil {
			return err
		}
		for _, s := range next {
			run, here := whole[s.cursor]
			after = s.cursor
			if !visit(run, here, s.cursor) {
				return nil
			}
		}
		if len(next) < runsAtOnce {
			return nil
		}
	}
}

// nextParts returns the next parts from the catalog and from segments with many runs, newest first.
func (r *Reader) nextParts(ctx context.Context, started lineage.Window, after string, wanted func(*catalog.Run) bool) (all []runPart, err error) {
	err = catalog.Runs(ctx, r.db, started, after, wanted, func(run catalog.Run) bool {
		all = append(all, runPart{run, run.Cursor()})
		return len(all) < runsAtOnce
	})
	if err != nil {
		return nil, err
	}
	search := Search{Side: lineage.Target, Datasets: []string{runIndex}, Window: started, Descending: true, Want: 1}
	if last, err := catalog.StartOf(after); err == nil {
		search.Window.Until = min(started.Until, last.Add(1))
	}
	search.Enough = func(next lineage.Position) bool {
		return len(all) == runsAtOnce && next.Time < lineage.TimeOf(all[runsAtOnce-1].Started)
	}
	err = r.Search(ctx, search, func(_ Pointer, txs []lineage.Transaction) {
		for _, run := range runsIn(txs, func(string) bool { return true }) {
			cursor := run.Cursor()
			if search.Window.Has(lineage.TimeOf(run.Started)) && (after == "" || cursor < after) {
				all = append(all, runPart{run, cursor})
			}
		}
		slices.SortFunc(all, func(a, b runPart) int { return strings.Compare(b.cursor, a.cursor) })
		all = slices.CompactFunc(all, func(a, b runPart) bool { return a.cursor == b.cursor })
		all = all[:min(len(all), runsAtOnce)]
	})
	return all, err
}

// whole returns the runs of some parts with all their others, by their cursors.
func (r *Reader) whole(ctx context.Context, next []runPart) (map[string]catalog.Run, error) {
	parts, names := make([]catalog.Run, len(next)), map[string]bool{}
	for i, s := range next {
		parts[i], names[s.Name] = s.Run, true
	}
	listed, err := catalog.Listed(ctx, r.db, parts)
	if err != nil {
		return nil, err
	}
	indexed, err := r.indexedParts(ctx, names)
	whole := map[string]catalog.Run{}
	for _, run := range catalog.Joined(append(listed, indexed...)) {
		whole[run.Cursor()] = run
	}
	return whole, err
}
