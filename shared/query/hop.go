package query

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// atOnce is how many reads a graph has under way.
const atOnce = 8

// load prepares the resolver for some nodes.
func (d *graphBuilder) load(ctx context.Context, nodes []*node) error {
	var fine, coarse []string
	for _, n := range nodes {
		if n.HasRecords() {
			fine = append(fine, n.Dataset)
		} else {
			coarse = append(coarse, n.Dataset)
		}
	}
	if err := d.resolver.Load(ctx, fine, true); err != nil {
		return err
	}
	return d.resolver.Load(ctx, coarse, false)
}

// A nodeScope is a node and a scope that finds its hops. A node has one for each of its spellings.
type nodeScope struct {
	*node
	scope *scope
}

// readHops finds the hops of nodes that a filter admits: in the flows for datasets and columns,
// and in the segments for records. With current, it keeps only those that their scripts still make.
func (d *graphBuilder) readHops(ctx context.Context, nodes []*node, filter Selection, current bool) error {
	if err := d.load(ctx, nodes); err != nil {
		return err
	}
	inFlows, inSegments := d.scopesOf(nodes, filter)

	var late atomic.Bool
	reads, readsCtx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	// All the scopes of a dataset are read together, and a round trip has room for so many datasets.
	for datasets := range slices.Chunk(inFlows, table.Width) {
		reads.Go(func() error {
			if d.pressed() {
				late.Store(true)
				return nil
			}
			return d.readFlows(readsCtx, slices.Concat(datasets...), func(*journal.Flow) bool { return true })
		})
	}
	for _, asked := range inSegments {
		reads.Go(func() error { return d.readRecords(readsCtx, asked) })
	}
	if err := reads.Wait(); err != nil {
		return err
	}
	if slices.ContainsFunc(inSegments, func(asked []nodeScope) bool { return asked[0].scope.timedOut }) {
		d.truncate("some records have more hops than could be read: narrow the selection or its window")
	}
	if late.Load() {
		d.truncate(outOfTime)
		return nil
	}
	return judge{d, filter.Window, current}.settle(ctx, withHolders(nodes))
}

// scopesOf empties the nodes' hops, and returns the scopes that will find them, by dataset.
// It adds those of the holders that have yet to be read.
func (d *graphBuilder) scopesOf(nodes []*node, filter Selection) (inFlows, inSegments [][]nodeScope) {
	coarse, fine := map[string][]nodeScope{}, map[string][]nodeScope{}
	scopes := map[string]*scope{}
	for _, n := range nodes {
		n.hops, n.holders = map[hopKey]*hop{}, nil
		for _, store := range n.spellings {
			if scopes[n.Dataset] == nil {
				filter.Region = store.Region()
				scopes[n.Dataset] = d.scope(filter)
			}
			s := scopes[n.Dataset].copyAbout(store)
			if !s.inFlows() {
				fine[n.Dataset] = append(fine[n.Dataset], nodeScope{n, s})
				continue
			}
			for _, holder := range d.shareHolders(n, s) {
				coarse[holder.Dataset] = append(coarse[holder.Dataset], holder)
			}
			coarse[n.Dataset] = append(coarse[n.Dataset], nodeScope{n, s})
		}
	}
	for _, dataset := range slices.Sorted(maps.Keys(coarse)) {
		inFlows = append(inFlows, coarse[dataset])
	}
	return inFlows, slices.Collect(maps.Values(fine))
}

// copyAbout returns a scope for another store, which any goroutine may use. The scope must not have been used.
func (s *scope) copyAbout(store lineage.Store) *scope {
	own := *s
	own.Region, own.renamed = store.Region(), nil
	return &own
}

// shareHolders leaves a scope the names that lie inside its node, and gives the node a holder for each of the others.
// It returns the scopes of the holders that are new, or have a new spelling.
func (d *graphBuilder) shareHolders(n *node, s *scope) (unread []nodeScope) {
	var own []string
	for _, name := range s.names {
		main := d.resolver.Aliases.Main(name)
		if s.datasets[name] == lineage.Inside {
			if !n.opened || main == n.Dataset {
				own = append(own, name)
			}
			continue
		}
		store := lineage.Store{Place: s.Region.In(main)}
		key := [2]string{name, identityOf(store)}
		holder := d.holders[key]
		if holder == nil {
			holder = &node{Store: store, identity: "\x00" + key[0] + "\x00" + key[1], depth: n.depth, hops: map[hopKey]*hop{}}
			d.holders[key] = holder
		}
		if !slices.Contains(n.holders, holder) {
			n.holders = append(n.holders, holder)
		}
		if _, fresh := holder.spell(store); fresh {
			whole := s.copyAbout(store)
			whole.names, whole.datasets = []string{name}, map[string]lineage.Match{name: lineage.Overlaps}
			unread = append(unread, nodeScope{holder, whole})
		}
	}
	s.names = own
	return unread
}

// readFlows links the wanted flows to the nodes. The scopes share their window, script and version.
func (d *graphBuilder) readFlows(ctx context.Context, asked []nodeScope, wanted func(*journal.Flow) bool) error {
	filter := asked[0].scope
	query := journal.FlowQuery{Side: d.side, Accepts: filter.acceptsMerged, Versions: filter.onlyVersion()}
	asking := map[string][]nodeScope{}
	for _, a := range asked {
		for _, name := range a.scope.names {
			if asking[name] == nil {
				query.Datasets = append(query.Datasets, name)
			}
			asking[name] = append(asking[name], a)
		}
	}
	var parser lineage.Parser
	found := flowNotes{}
	unguessed := &unguessedFinder{d.view, &parser, map[string][]*lineage.Place{}}
	err := journal.NewReader(d.r).FindFlows(ctx, query, func(f *journal.Flow) (bool, error) {
		found.add(d.side, f, filter.Window.Until)
		if f.Datasets[d.side.Other()] == "" || !wanted(f) || !filter.ranBy(&f.Script) || !filter.spans(f) {
			return true, nil
		}
		when := filter.spanOfFlow(f)
		for _, a := range asking[f.Datasets[d.side]] {
			claims, err := a.scope.trailClaims(&parser, f, d.side)
			if err == nil && d.side == lineage.Source && a.scope.Region.HasFields() {
				claims, err = unguessed.extend(ctx, f, claims)
			}
			if err != nil {
				return false, err
			}
			for _, c := range claims {
				a.link(c, f.Script, f.Hop, when)
			}
		}
		return true, nil
	})
	d.scripts.keep(d.side, query.Datasets, found)
	return err
}

// onlyVersion returns the selection's version, if it has one and names it in full.
func (s *scope) onlyVersion() []string {
	if s.Version == "" || !s.exactVersion {
		return nil
	}
	return []string{s.Version}
}

// acceptsMerged reports whether a merged flow tells the latest of its versions in the selection, and their number.
func (s *scope) acceptsMerged(f *journal.Flow) bool {
	switch {
	case !s.spans(f):
		return true
	case s.Version != "" || f.Window.Until > s.Window.Until:
		return false
	}
	_, known := f.VersionsSince(s.Window.Since)
	return known || f.Hop.Timeless()
}

// spans reports whether a flow may have moved data in the window. One that is timeless goes on for good.
func (s *scope) spans(f *journal.Flow) bool {
	return s.Window.Meets(f.Window) || f.Hop.Timeless() && f.Window.Since < s.Window.Until
}

func (s *scope) spanOfFlow(f *journal.Flow) span {
	when := span{start: f.Started, Window: f.Window, merged: f.Merged, versions: f.Versions}
	for side, name := range f.Datasets {
		when.datasets[side] = s.resolver.Aliases.Main(name)
	}
	if !f.Hop.Timeless() {
		when.Window, when.cut = f.Window.Intersect(s.Window), f.Window.Until > s.Window.Until
		when.versions, _ = f.VersionsSince(s.Window.Since)
	}
	return when
}
