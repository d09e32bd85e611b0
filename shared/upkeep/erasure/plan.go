// Package erasure forgets records and datasets.
package erasure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/query"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// MaxSubjects is how many records one erasure may take.
const MaxSubjects = 100_000

// A Plan is an erasure that has been worked out, and has changed nothing yet.
type Plan struct {
	Receipt
	db       table.DB
	roster   *roster
	resolver resolver
	seen     map[string]bool
	counted  map[lineage.ID]bool
	stops    map[[3]string]bool
}

// Prepare finds the transactions that name some regions, which have no fields, and takes over the subjects of any erasure that was cut off.
// With downstream, the records that they fed by exact hops are forgotten too.
func Prepare(ctx context.Context, db table.DB, regions []*lineage.Region, downstream bool) (*Plan, error) {
	db = table.Consistent(db)
	p := &Plan{
		Receipt: Receipt{Stopped: []Stop{}},
		db:      db, roster: newRoster(), resolver: resolver{db, map[string][]string{}},
		seen: map[string]bool{}, counted: map[lineage.ID]bool{}, stops: map[[3]string]bool{},
	}
	earlier, err := unfinished(ctx, db)
	if err != nil {
		return nil, err
	}
	var (
		level   []*subject
		unknown []error
	)
	for i, region := range slices.Concat(regions, earlier) {
		s, err := p.resolver.resolve(ctx, region)
		if err != nil && !isUnknown(err) {
			return nil, err
		}
		switch fresh := p.roster.add(s); {
		case i >= len(regions) && fresh:
			p.Resumed++
		case fresh:
			level, unknown = append(level, s), append(unknown, err)
		}
	}
	if err := p.checkKnown(ctx, level, unknown); err != nil {
		return nil, err
	}
	for downstream && len(level) > 0 && err == nil {
		level, err = p.follow(ctx, level)
	}
	if err == nil {
		err = p.survey(ctx)
	}
	return p, err
}

// checkKnown refuses a dataset that was never logged, unless a reject speaks of it or it was forgotten before.
func (p *Plan) checkKnown(ctx context.Context, subjects []*subject, unknown []error) error {
	for i, s := range subjects {
		if unknown[i] == nil {
			continue
		}
		known, err := wasForgotten(ctx, p.db, s.Dataset)
		if err == nil && !known {
			err = catalog.WholeRejects(ctx, p.db, "", func(r catalog.Reject) bool {
				known = strings.Contains(r.Text, s.Dataset+`"`)
				return !known
			})
		}
		if err != nil || !known {
			return cmp.Or(err, unknown[i])
		}
	}
	return nil
}

// A resolver makes subjects, and looks up each dataset once.
type resolver struct {
	db       table.DB
	resolved map[string][]string // the main name and then the logged ones, by dataset and addressing
}

// resolve returns a subject even with a query.Unknown.
func (r *resolver) resolve(ctx context.Context, region *lineage.Region) (*subject, error) {
	key := region.Dataset + "\x00" + region.Addressing()
	if r.resolved[key] == nil {
		names, main, err := query.Resolve(ctx, r.db, region)
		if err != nil {
			return &subject{region, []string{region.Dataset}}, err
		}
		if names == nil { // only a directory that holds it was logged
			names = []string{region.Dataset}
		}
		r.resolved[key] = append([]string{main.Dataset}, names...)
	}
	names := r.resolved[key]
	return &subject{lineage.Store{Place: region.In(names[0]), Detail: region.Detail}.Region(), slices.Clip(names[1:])}, nil
}

// searchesFor returns, by dataset, the searches for some subjects on one side.
func searchesFor(subjects []*subject, side lineage.Side) map[string]*journal.Search {
	searches := map[string]*journal.Search{}
	for _, s := range subjects {
		search := searches[s.Dataset]
		if search == nil {
			search = &journal.Search{Side: side, Datasets: s.names, Window: lineage.Always, Extents: []lineage.Extent{}}
			searches[s.Dataset] = search
		}
		if search.Extents == nil || s.Address == lineage.Whole {
			search.Extents = nil
		} else {
			search.Extents = s.AppendExtents(search.Extents)
		}
	}
	return searches
}

// search visits the segments that may name some subjects on one side.
func (p *Plan) search(ctx context.Context, subjects []*subject, side lineage.Side, visit journal.Visit) error {
	searches := searchesFor(subjects, side)
	for _, name := range slices.Sorted(maps.Keys(searches)) {
		err := p.db.View(ctx, func(r table.Reader) error { return journal.NewReader(r).Search(ctx, *searches[name], visit) })
		if err != nil {
			return err
		}
	}
	return nil
}

// follow returns the new subjects that some others fed.
func (p *Plan) follow(ctx context.Context, level []*subject) (next []*subject, failed error) {
	err := p.search(ctx, level, lineage.Source, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			t := &txs[i]
			from, obstacle := p.reads(t)
			for k := t.Sources; k < len(t.Places) && from != "" && obstacle == "" && failed == nil; k++ {
				if target := t.Store(k); target.Discrete() {
					next, failed = p.descend(ctx, next, target)
				}
			}
		}
	})
	return next, cmp.Or(err, failed)
}

// reads returns the dataset of a subject that a transaction may have read. Unless a source
// holds only subjects' records, it also says why the hop is not exact.
func (p *Plan) reads(t *lineage.Transaction) (dataset, obstacle string) {
	for i := range t.Sources {
		source := t.Store(i)
		switch record, named := p.roster.strip(source); {
		case p.roster.datasets[source.Dataset] == nil || t.IsSummary():
		case !source.HasRecords():
			dataset, obstacle = source.Dataset, unnamedSources
		case named != nil && record == "":
			return source.Dataset, ""
		case named != nil:
			dataset, obstacle = source.Dataset, sharedSource
		}
	}
	return dataset, obstacle
}

func (p *Plan) descend(ctx context.Context, next []*subject, target lineage.Store) ([]*subject, error) {
	if p.roster.covers(target) {
		return next, nil
	}
	s, err := p.resolver.resolve(ctx, target.WholeRecord().Region())
	// A writer may have failed before it got to the catalog.
	if err != nil && !isUnknown(err) && !errors.Is(err, query.ErrInvalid) {
		return nil, err
	}
	if p.roster.add(s) {
		next = append(next, s)
	}
	if len(p.roster.all) > MaxSubjects {
		return nil, fmt.Errorf("more than %d records lie downstream, the limit: forget their datasets instead", MaxSubjects)
	}
	return next, nil
}

func isUnknown(err error) bool {
	_, unknown := errors.AsType[*query.Unknown](err)
	return unknown
}

// survey finds the transactions that name the subjects.
func (p *Plan) survey(ctx context.Context) error {
	for _, side := range [...]lineage.Side{lineage.Source, lineage.Target} {
		err := p.search(ctx, p.roster.all, side, func(pointer journal.Pointer, txs []lineage.Transaction) {
			if side == lineage.Source {
				p.noteHops(txs, notAsked)
			}
			if p.seen[pointer.Name()] || !p.count(txs) {
				return
			}
			p.seen[pointer.Name()] = true
		})
		if err != nil {
			return err
		}
	}
	if err := p.noteBlindSpots(ctx); err != nil {
		return err
	}
	p.describe()
	return nil
}

// FindRejects reads all rejects, returns the ids of those that mention a subject, and counts them in the receipt.
// Erase does that itself.
func (p *Plan) FindRejects(ctx context.Context) (ids []string, err error) {
	sieve := newSieve(p.roster)
	err = catalog.WholeRejects(ctx, p.db, "", func(r catalog.Reject) bool {
		if r.Truncated || sieve.mentions(r) {
			ids = append(ids, r.ID)
		}
		return true
	})
	p.Rejects = len(ids)
	return ids, err
}
