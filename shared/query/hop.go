package query

import (
	"context"
	"slices"
	"sort"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// atOnce is how many reads a graph has under way.
const atOnce = 8

// load prepares the resolver for some nodes.
func (d *drawing) load(ctx context.Context, nodes []*node) error {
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

// A probe is a node and the scope that finds its hops.
type probe struct {
	*node
	scope *scope
}

// readHops finds the hops of nodes that a filter admits: in the flows for datasets and columns,
// and in the segments for records. It reports whether it found them all.
func (d *drawing) readHops(ctx context.Context, nodes []*node, filter Selection) (whole bool, err error) {
	if err := d.load(ctx, nodes); err != nil {
		return false, err
	}
	// All the probes of a dataset are read together, and a round trip has room for so many datasets.
	var coarse [][]probe
	round, fine := map[string]int{}, map[string][]probe{}
	scopes := map[string]*scope{}
	for _, n := range nodes {
		n.hops = map[hopKey]*hop{}
		for _, store := range n.spellings {
			if filter.Region = store.Region(); scopes[n.Dataset] == nil {
				scopes[n.Dataset] = d.scope(filter)
			}
			own := *scopes[n.Dataset]
			if own.Region, own.renamed = filter.Region, nil; n.HasRecords() {
				fine[n.Dataset] = append(fine[n.Dataset], probe{n, &own})
				continue
			}
			if _, known := round[n.Dataset]; !known {
				if round[n.Dataset] = len(round) / table.Width; round[n.Dataset] == len(coarse) {
					coarse = append(coarse, nil)
				}
			}
			coarse[round[n.Dataset]] = append(coarse[round[n.Dataset]], probe{n, &own})
		}
	}

	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, probes := range coarse {
		reads.Go(func() error { return d.readFlows(ctx, probes, func(*journal.Flow) bool { return true }) })
	}
	for _, probes := range fine {
		reads.Go(func() error { return d.readRecords(ctx, probes) })
	}
	err = reads.Wait()
	whole = true
	for _, probes := range fine {
		whole = whole && !probes[0].scope.late
	}
	return whole, err
}

func (d *drawing) readFlows(ctx context.Context, probes []probe, wanted func(*journal.Flow) bool) error {
	var (
		names  []string
		parser lineage.Parser
	)
	asking := map[string][]probe{}
	for _, p := range probes {
		for _, name := range p.scope.names {
			if asking[name] == nil {
				names = append(names, name)
			}
			asking[name] = append(asking[name], p)
		}
	}
	other := d.side.Other()
	return journal.NewReader(d.r).Flows(ctx, d.side, names, "", func(f *journal.Flow) (bool, error) {
		for _, p := range asking[f.Datasets[d.side]] {
			s := p.scope
			if f.Datasets[other] == "" || !wanted(f) || !s.ranBy(&f.Script) || !s.spans(f) {
				continue
			}
			claims, err := s.claims(&parser, f, d.side)
			if err != nil {
				return false, err
			}
			if f.Overflow && s.Region.HasFields() { // any column may be linked
				far := lineage.DatasetOf(d.resolver.Aliases.Main(f.Datasets[other]), f.Types[other])
				claims = []claim{{store: lineage.Store{Place: far}, match: lineage.Overlaps}}
			}
			when := f.Window
			if !f.Hop.Timeless() {
				when = when.Intersect(s.Window)
			}
			for _, c := range claims {
				p.link(c, f.Script, f.Hop, span{f.Started, when})
			}
		}
		return true, nil
	})
}

// spans reports whether a flow may have moved data in the window. One that is timeless goes on for good.
func (s *scope) spans(f *journal.Flow) bool {
	return s.Window.Meets(f.Window) || f.Hop.Timeless() && f.Window.Since < s.Window.Until
}

// readRecords reads once the segments that hold any of the records, which are of one dataset.
func (d *drawing) readRecords(ctx context.Context, probes []probe) error {
	s := probes[0].scope
	search := s.search(d.side)
	index := newProbeIndex(probes)
	if search.Extents = nil; index.keyed {
		for _, e := range index.entries {
			search.Extents = append(search.Extents, e.Extent)
		}
	}
	earlier, err := s.standingSince(ctx, d.side)
	if err != nil {
		return err
	}
	window := s.Window
	search.Window.Since = earlier
	for _, p := range probes {
		p.scope.Window = search.Window
	}

	hops := 0
	return s.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := range txs {
			t := &txs[i]
			if t.Time < window.Since && !t.Hop.Timeless() {
				continue
			}
			for _, p := range index.candidates(t, d.side, s) {
				hops -= len(p.hops)
				p.scope.across(t, d.side, func(c claim) { p.link(c, t.Script, t.Hop, spanOf(t)) })
				if hops += len(p.hops); hops > 8*MaxNodes { // far more than the graph can show
					s.late = true
					return
				}
			}
		}
	})
}

// standingSince returns the start of the window, or of an earlier timeless hop, which still stands in it.
func (s *scope) standingSince(ctx context.Context, side lineage.Side) (since lineage.Time, err error) {
	if since = s.Window.Since; since == lineage.Never {
		return since, nil
	}
	err = s.journal.Flows(ctx, side, s.names, "", func(f *journal.Flow) (bool, error) {
		if f.Hop.Timeless() && s.ranBy(&f.Script) {
			since = min(since, f.Window.Since)
		}
		return true, nil
	})
	return since, err
}

// A probeIndex finds the few probes that a transaction may match.
type probeIndex struct {
	all     []probe
	keyed   bool         // the probes' keys can be compared with the logged ones
	entries []probeEntry // by first key
	extents []lineage.Extent
	found   []probe
}

type probeEntry struct {
	lineage.Extent
	probe probe
	reach lineage.Key // the greatest key of the entries up to this one
}

func newProbeIndex(probes []probe) *probeIndex {
	x := &probeIndex{all: probes, keyed: true}
	compared := map[string]bool{}
	for _, p := range probes {
		region := p.scope.Region
		if addressing := region.Addressing(); !compared[addressing] {
			compared[addressing], x.keyed = true, x.keyed && p.scope.indexed(region)
		}
		for _, e := range region.AppendExtents(nil) {
			x.entries = append(x.entries, probeEntry{e, p, e.End()})
		}
	}
	slices.SortFunc(x.entries, func(a, b probeEntry) int { return a.Compare(b.Key) })
	for i := 1; i < len(x.entries); i++ {
		if before := x.entries[i-1].reach; before.Compare(x.entries[i].reach) > 0 {
			x.entries[i].reach = before
		}
	}
	return x
}

// candidates may name a probe twice.
func (x *probeIndex) candidates(t *lineage.Transaction, side lineage.Side, s *scope) []probe {
	x.found = x.found[:0]
	for i, to := t.Bounds(side); i < to; i++ {
		if s.datasets[t.Places[i].Dataset] == lineage.Apart {
			continue
		}
		x.extents = t.Store(i).AppendExtents(x.extents[:0])
		for _, e := range x.extents {
			if !x.keyed || e.Group == lineage.NoRecord || len(x.found) > len(x.all) {
				return x.all
			}
			past := sort.Search(len(x.entries), func(j int) bool { return x.entries[j].Compare(e.End()) > 0 })
			for j := past - 1; j >= 0 && x.entries[j].reach.Compare(e.Key) >= 0; j-- {
				if x.entries[j].End().Compare(e.Key) >= 0 {
					x.found = append(x.found, x.entries[j].probe)
				}
			}
		}
	}
	return x.found
}
