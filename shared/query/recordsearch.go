package query

import (
	"context"
	"slices"
	"sort"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/segment"
)

// A sharedSearch reads once the segments that concern many selections in one dataset.
type sharedSearch struct {
	*scope
	// base says which side to read, in which window and order, and when that is enough.
	base   journal.Search
	groups []*selectionGroup
	// visit is given a store of a transaction, with the numbers of the selections that it may overlap.
	visit func(t *lineage.Transaction, index int, selections []int) (matched bool)
	// afterSegment, if set, may read the tables.
	afterSegment func() error

	candidates []int
	extents    []lineage.Extent
	// segments and visits count the work that no index has narrowed.
	segments, runs, visits int
	// partial says that such work was given up.
	partial bool
}

// The limits of reading without the record index. Past them a trail goes on by flows.
const (
	maxScannedSegments = 256
	// maxScannedRuns is for OpenLineage's runs, each of which has a segment for its one write.
	maxScannedRuns   = 64
	maxScannedStores = 100_000
)

// A selectionGroup holds the selections that name their records alike.
type selectionGroup struct {
	place   *lineage.Place
	members []int
	stores  []lineage.Store // of the members
	// bySharedKey finds the members for rows with other key columns, by those rows' addressing.
	bySharedKey map[string]map[string][]int
	// logged says that the dataset's records were also logged so.
	logged bool
	keys   []selectionKey // by first key
}

type selectionKey struct {
	lineage.Extent
	selection int
	reach     lineage.Key // the greatest key up to this entry
}

func (s *scope) shareSearch(base journal.Search, selections []*scope) *sharedSearch {
	x := &sharedSearch{scope: s, base: base}
	x.base.Datasets = s.names
	for i, selection := range selections {
		g := x.groupOf(selection.Region.Place)
		g.members, g.stores = append(g.members, i), append(g.stores, selection.Region.Store)
		if g.logged {
			for _, e := range s.appendExtents(nil, selection.Region.Store) {
				g.keys = append(g.keys, selectionKey{e, i, e.End()})
			}
		}
	}
	for _, g := range x.groups {
		slices.SortFunc(g.keys, func(a, b selectionKey) int { return a.Compare(b.Key) })
		for i := 1; i < len(g.keys); i++ {
			if g.keys[i-1].reach.Compare(g.keys[i].reach) > 0 {
				g.keys[i].reach = g.keys[i-1].reach
			}
		}
	}
	return x
}

func (x *sharedSearch) groupOf(place *lineage.Place) *selectionGroup {
	for _, g := range x.groups {
		if g.place.AddressedAlike(place) {
			return g
		}
	}
	logged := func(addressing string) bool {
		return addressing == catalog.Varied || x.sameAddressing(addressing, place.Addressing())
	}
	g := &selectionGroup{place: place, bySharedKey: map[string]map[string][]int{}}
	g.logged = place.Address != lineage.Whole && slices.ContainsFunc(x.addressings(), logged)
	x.groups = append(x.groups, g)
	return g
}

// run finds the selections' own keys and the writes of the whole dataset in the record index. If records
// were logged in another way than some selection names them, it then scans the other segments.
func (x *sharedSearch) run(ctx context.Context) error {
	extents, keyed, scan := []lineage.Extent{}, false, false
	for _, g := range x.groups {
		for _, key := range g.keys {
			extents = append(extents, key.Extent)
		}
		other := func(addressing string) bool { return !x.sameAddressing(addressing, g.place.Addressing()) }
		keyed = keyed || g.place.Address != lineage.Whole
		scan = scan || g.place.Address == lineage.Whole || slices.ContainsFunc(x.addressings(), other)
	}
	seen := map[segment.ID]bool{}
	if keyed {
		search := x.base
		search.Extents = extents
		err := x.read(ctx, search, len(extents) == 0, func(p journal.Pointer, _ bool) { seen[p.ID] = true })
		if err != nil || !scan {
			return err
		}
	}
	// Segments with the same links nearly always have the same key columns too. Once many have been
	// read in vain, one of them speaks for the others.
	const trusted = 32
	noMatch, fruitful := noMatches{}, map[uint64]bool{}
	search := x.base
	search.Skip = func(p journal.Pointer) bool {
		return seen[p.ID] || x.segments > trusted && noMatch.has(p) && !fruitful[p.LinkHash]
	}
	return x.read(ctx, search, true, func(p journal.Pointer, matched bool) {
		if matched {
			fruitful[p.LinkHash] = true
		} else if x.Region.Revision == "" {
			noMatch.add(p)
		}
	})
}

func (x *sharedSearch) read(ctx context.Context, search journal.Search, limited bool, done func(p journal.Pointer, matched bool)) error {
	var failure error
	search.Enough = func(next lineage.Position) bool {
		if failure != nil || x.outOfTime() || x.base.Enough != nil && x.base.Enough(next) {
			return true
		}
		x.partial = x.partial || limited && (x.segments >= maxScannedSegments || x.runs >= maxScannedRuns || x.visits >= maxScannedStores)
		return limited && x.partial
	}
	err := x.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		if limited {
			x.segments++
		}
		if limited && p.IsRunRevision() {
			x.runs++
		}
		matched := false
		for n := range txs {
			t := &txs[n]
			for i, to := t.Bounds(search.Side); i < to; i++ {
				if x.datasets[t.Places[i].Dataset] == lineage.Apart {
					continue
				}
				// Records that were logged in another way may match in the next segment, if not in this one.
				matched = x.findCandidates(x.main(t.Store(i))) || matched
				matched = len(x.candidates) > 0 && x.visit(t, i, x.candidates) || matched
				if limited {
					x.visits += max(1, len(x.candidates))
				}
			}
		}
		done(p, matched)
		if x.afterSegment != nil && failure == nil {
			failure = x.afterSegment()
		}
	})
	if err == nil {
		return failure
	}
	return err
}

// sharing returns the members that agree with a store in the key columns that both have, if there are any.
func (g *selectionGroup) sharing(store lineage.Store) []int {
	key := store.SharedKey(g.place)
	if key == "" {
		return g.members
	}
	addressing := store.Addressing()
	if g.bySharedKey[addressing] == nil {
		members := map[string][]int{}
		for i, asked := range g.stores {
			own := asked.SharedKey(store.Place)
			members[own] = append(members[own], g.members[i])
		}
		g.bySharedKey[addressing] = members
	}
	return g.bySharedKey[addressing][key]
}

// findCandidates lists the selections that a logged store may overlap, and reports whether it names records in another way than some.
func (x *sharedSearch) findCandidates(store lineage.Store) (otherKeys bool) {
	x.candidates = x.candidates[:0]
	for _, g := range x.groups {
		if !g.logged || !g.place.AddressedAlike(store.Place) {
			x.candidates = append(x.candidates, g.sharing(store)...)
			otherKeys = otherKeys || store.Address != lineage.Whole && g.place.Address != lineage.Whole
			continue
		}
		first := len(x.candidates)
		x.extents = store.AppendExtents(x.extents[:0])
		for _, e := range x.extents {
			past := sort.Search(len(g.keys), func(i int) bool { return g.keys[i].Compare(e.End()) > 0 })
			for i := past - 1; i >= 0 && g.keys[i].reach.Compare(e.Key) >= 0; i-- {
				if g.keys[i].End().Compare(e.Key) >= 0 {
					x.candidates = append(x.candidates, g.keys[i].selection)
				}
			}
		}
		slices.Sort(x.candidates[first:])
		x.candidates = x.candidates[:first+len(slices.Compact(x.candidates[first:]))]
	}
	return otherKeys
}
