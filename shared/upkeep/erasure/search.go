package erasure

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

var bothSides = [...]lineage.Side{lineage.Source, lineage.Target}

// searchesFor returns one search for each dataset of some subjects.
func searchesFor(subjects []*subject.Subject, side lineage.Side) []journal.Search {
	byDataset := map[string]*journal.Search{}
	for _, s := range subjects {
		search := byDataset[s.Dataset]
		if search == nil {
			search = &journal.Search{Side: side, Datasets: s.Names, Window: lineage.Always, Extents: []lineage.Extent{}}
			byDataset[s.Dataset] = search
		}
		if search.Extents == nil || s.Address == lineage.Whole {
			search.Extents = nil
		} else {
			search.Extents = s.AppendDecimalExtents(s.AppendExtents(search.Extents))
		}
	}
	var searches []journal.Search
	for _, name := range slices.Sorted(maps.Keys(byDataset)) {
		searches = append(searches, *byDataset[name])
	}
	return searches
}

// search visits the segments that may name some subjects on one side.
func (p *Plan) search(ctx context.Context, subjects []*subject.Subject, side lineage.Side, visit journal.Visit) error {
	return p.run(p.searchDamage.Skip(ctx), searchesFor(subjects, side), visit)
}

func (p *Plan) run(ctx context.Context, searches []journal.Search, visit journal.Visit) error {
	for _, search := range searches {
		err := p.db.View(ctx, func(r table.Reader) error { return journal.NewReader(r).Search(ctx, search, visit) })
		if err != nil {
			return err
		}
	}
	return nil
}

// searchAll visits each segment once that may name a subject, or have a key in a name.
// It reports whether it could read all that are listed.
func (p *Plan) searchAll(ctx context.Context, visit journal.Visit) (allRead bool, err error) {
	all := p.subjects.All()
	searches := slices.Concat(searchesFor(all, lineage.Source), searchesFor(all, lineage.Target), p.names.searches)
	listed, visited := map[string]bool{}, map[string]bool{}
	for i := range searches {
		searches[i].Skip = func(pointer journal.Pointer) bool {
			listed[pointer.Name()] = true
			return visited[pointer.Name()]
		}
	}
	once := func(pointer journal.Pointer, txs []lineage.Transaction) {
		if !visited[pointer.Name()] {
			visited[pointer.Name()] = true
			visit(pointer, txs)
		}
	}
	if err := p.run(p.searchDamage.Skip(ctx), searches, once); err != nil {
		return false, err
	}
	allRead = maps.Equal(listed, visited)
	if !slices.ContainsFunc(all, (*subject.Subject).HasDistinctiveKey) {
		return allRead, nil
	}
	return allRead, journal.Summaries(ctx, p.db, p.subjects.Datasets(), once)
}
