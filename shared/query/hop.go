package query

import (
	"context"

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

// A nodeScope is a node and the scope that finds its hops.
type nodeScope struct {
	*node
	scope *scope
}

// readHops finds the hops of nodes that a filter admits: in the flows for datasets and columns,
// and in the segments for records. It reports whether it found them all.
func (d *graphBuilder) readHops(ctx context.Context, nodes []*node, filter Selection) (whole bool, err error) {
	if err := d.load(ctx, nodes); err != nil {
		return false, err
	}
	// All the asked of a dataset are read together, and a round trip has room for so many datasets.
	var coarse [][]nodeScope
	round, fine := map[string]int{}, map[string][]nodeScope{}
	scopes := map[string]*scope{}
	for _, n := range nodes {
		n.hops = map[hopKey]*hop{}
		for _, store := range n.spellings {
			if filter.Region = store.Region(); scopes[n.Dataset] == nil {
				scopes[n.Dataset] = d.scope(filter)
			}
			own := *scopes[n.Dataset]
			if own.Region, own.renamed = filter.Region, nil; n.HasRecords() {
				fine[n.Dataset] = append(fine[n.Dataset], nodeScope{n, &own})
				continue
			}
			if _, known := round[n.Dataset]; !known {
				if round[n.Dataset] = len(round) / table.Width; round[n.Dataset] == len(coarse) {
					coarse = append(coarse, nil)
				}
			}
			coarse[round[n.Dataset]] = append(coarse[round[n.Dataset]], nodeScope{n, &own})
		}
	}

	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, asked := range coarse {
		reads.Go(func() error { return d.readFlows(ctx, asked, func(*journal.Flow) bool { return true }) })
	}
	for _, asked := range fine {
		reads.Go(func() error { return d.readRecords(ctx, asked) })
	}
	err = reads.Wait()
	whole = true
	for _, asked := range fine {
		whole = whole && !asked[0].scope.late
	}
	return whole, err
}

func (d *graphBuilder) readFlows(ctx context.Context, asked []nodeScope, wanted func(*journal.Flow) bool) error {
	var (
		names  []string
		parser lineage.Parser
	)
	asking := map[string][]nodeScope{}
	for _, p := range asked {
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
