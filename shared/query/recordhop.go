package query

import (
	"context"
	"slices"
	"sort"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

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
