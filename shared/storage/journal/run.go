package journal

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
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
func partsOf(txs []*lineage.Transaction) []catalog.Run {
	type key struct {
		run  string
		form *lineage.Form
	}
	uses := map[key]*formUse{}
	var last key // most transactions follow one of their own run and form
	var u *formUse
	for _, t := range txs {
		if t.Run == "" {
			continue
		}
		if k := (key{t.Run, t.Form}); k != last {
			last, u = k, uses[k]
		}
		if u == nil {
			u = &formUse{last: t.Time, started: t.Time}
			uses[last] = u
		}
		u.add(t)
	}
	parts := make([]catalog.Run, 0, len(uses))
	for k, u := range uses {
		parts = append(parts, catalog.LoggedRun(k.run, k.form, u.started, u.last))
	}
	return parts
}

// partsIn returns the parts of the wanted runs in a segment.
func partsIn(txs []lineage.Transaction, wanted func(name string) bool) []catalog.Run {
	var chosen []*lineage.Transaction
	for i := range txs {
		if wanted(txs[i].Run) {
			chosen = append(chosen, &txs[i])
		}
	}
	return partsOf(chosen)
}

// indexedParts returns what segments with many runs hold of the runs with some names.
func (r *Reader) indexedParts(ctx context.Context, names map[string]bool) (parts []catalog.Run, err error) {
	search := Search{Side: lineage.Target, Datasets: []string{runIndex}, Window: lineage.Always, Extents: []lineage.Extent{}}
	for name := range names {
		search.Extents = append(search.Extents, lineage.Point(lineage.KeyOf(name)))
	}
	err = r.Search(ctx, search, func(_ Pointer, txs []lineage.Transaction) {
		parts = append(parts, partsIn(txs, func(name string) bool { return names[name] })...)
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
