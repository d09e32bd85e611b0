package query

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// flowNeighbors answers for a dataset or its columns. Flows settle that, except where the selection's
// window cuts a flow or a flow has dropped its edges; then the segments are asked.
func (s *scope) flowNeighbors(ctx context.Context, side lineage.Side, found *storeSet) error {
	var (
		parser   lineage.Parser
		doubtful []claim
		blind    bool // a flow cannot say what it holds
		window   = lineage.Window{Since: lineage.Forever, Until: lineage.Never}
	)
	// Flows come in the order of the answer, so a page reads only its own, unless aliases rename them.
	inOrder := s.resolver.Aliases.Empty()
	from, _, _ := strings.Cut(found.after, "\x00")
	if !inOrder {
		from = ""
	}
	err := s.journal.Flows(ctx, side, s.names, strings.ToValidUTF8(from, ""), func(f *journal.Flow) (bool, error) {
		other := f.Datasets[side.Other()]
		if inOrder && found.full() && table.Clip(other) > found.ceiling {
			return false, nil
		}
		if other == "" || !s.ranBy(&f.Script) || !s.Window.Meets(f.Window) {
			return true, nil
		}
		claims, err := s.claims(&parser, f, side)
		switch {
		case f.Overflow && s.Region.HasFields():
			blind, window = true, window.Hull(f.Window)
		case s.Window.Covers(f.Window):
			for _, c := range claims {
				found.add(c, nil)
			}
		case claims != nil:
			doubtful, window = append(doubtful, claims...), window.Hull(f.Window)
		}
		return true, err
	})
	if err != nil {
		return err
	}

	search := s.search(side)
	search.Window, search.Want = s.Window.Intersect(window), 1
	settle := func() {
		doubtful = slices.DeleteFunc(doubtful, func(c claim) bool { return !found.lacks(c) })
	}
	search.Enough = func(lineage.Position) bool { return !blind && len(doubtful) == 0 || s.outOfTime() }
	search.Skip = s.oneOfEachShape()
	settle()
	return s.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		seen := map[*lineage.Form]bool{}
		for i := range txs {
			if t := &txs[i]; !seen[t.Form] && s.admits(t) {
				seen[t.Form] = true
				s.across(t, side, func(c claim) { found.add(c, nil) })
			}
		}
		settle()
	})
}

// oneOfEachShape lets one segment speak for all of its shape, if the window holds all of it.
func (s *scope) oneOfEachShape() func(journal.Pointer) bool {
	shapes := map[uint64]bool{}
	return func(p journal.Pointer) bool {
		known := shapes[p.LinkHash]
		shapes[p.LinkHash] = known || p.LinkHash != 0 && s.Window.Has(p.First.Time) && s.Window.Has(p.Last.Time)
		return known
	}
}

// skipBarren lets a segment in which nothing matched speak for all of its shape. Barren is told of such segments.
func (s *scope) skipBarren(search *journal.Search) (barren func(journal.Pointer)) {
	shapes := map[uint64]bool{}
	search.Want, search.Skip = 1, func(p journal.Pointer) bool { return shapes[p.LinkHash] }
	return func(p journal.Pointer) {
		if p.LinkHash != 0 && !s.Region.HasRecords() && s.Window.Covers(p.Window) {
			shapes[p.LinkHash] = true
		}
	}
}

// claims returns the datasets or columns that a flow links to the selection.
func (s *scope) claims(parser *lineage.Parser, f *journal.Flow, side lineage.Side) (claims []claim, err error) {
	best, other := s.datasets[f.Datasets[side]], side.Other()
	nearName, farName := s.resolver.Aliases.Main(f.Datasets[side]), s.resolver.Aliases.Main(f.Datasets[other])
	if !s.Region.HasFields() {
		return []claim{{store: lineage.Store{Place: lineage.DatasetOf(farName, f.Types[other])}, match: best}}, nil
	}
	edges, err := f.Edges()
	if err != nil {
		return nil, err
	}
	for _, edge := range edges {
		near, err := parser.Place([]byte(edge[side]))
		if err != nil {
			return nil, err
		}
		if m := s.Region.MatchFields(near.In(nearName)); m != lineage.Apart {
			far, err := parser.Place([]byte(edge[other]))
			if err != nil {
				return nil, err
			}
			claims = append(claims, claim{store: lineage.Store{Place: far.In(farName)}, match: min(m, best), indirect: edge.Indirect()})
		}
	}
	return claims, nil
}
