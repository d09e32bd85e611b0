package query

import (
	"context"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/alias"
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
	err := s.flowsOfPage(ctx, side, found, func(f *journal.Flow) error {
		if f.Datasets[side.Other()] == "" || !s.ranBy(&f.Script) || !s.Window.Meets(f.Window) {
			return nil
		}
		claims, err := s.flowClaims(&parser, f, side)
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
		return err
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
	search.Skip = oneOfEachLinkHash(s.Window)
	settle()
	return s.journal.Search(ctx, search, func(_ journal.Pointer, txs []lineage.Transaction) {
		seen := map[*lineage.Form]bool{}
		for i := range txs {
			t := &txs[i]
			if !seen[t.Form] && s.admits(t) {
				seen[t.Form] = true
				s.across(t, side, func(c claim) { found.add(c, nil) })
			}
		}
		settle()
	})
}

// flowsOfPage visits at least the flows whose other datasets belong on a page, as the visitor fills it.
// Flows come in the order of their logged names. So it reads on from the cursor until the page is full,
// and then does the same among the names that aliases move onto the page.
func (s *scope) flowsOfPage(ctx context.Context, side lineage.Side, found *storeSet, visit func(*journal.Flow) error) error {
	cursor, _, _ := strings.Cut(found.after, "\x00")
	cursor = strings.ToValidUTF8(cursor, "")
	whole := cursor == ""
	// along returns what reads the names of a move. The zero move is that of all names, as they were logged.
	along := func(m alias.Move) (journal.FlowQuery, journal.FlowVisitor) {
		q := journal.FlowQuery{Side: side, Datasets: s.names, Prefix: m.From, Versions: s.onlyVersion()}
		q.Accepts = func(f *journal.Flow) bool { return s.Version == "" || !s.Window.Meets(f.Window) }
		ordered := m == alias.Move{} || m.KeepsOrder()
		if rest, within := strings.CutPrefix(cursor, m.To); within && ordered {
			q.From = m.From + rest
		}
		return q, func(f *journal.Flow) (bool, error) {
			shown := m.To + strings.TrimPrefix(table.Clip(f.Datasets[side.Other()]), m.From)
			if ordered && found.full() && table.Clip(shown) > found.ceiling {
				whole = false
				return false, nil
			}
			return true, visit(f)
		}
	}
	all, visitAll := along(alias.Move{})
	if err := s.journal.FindFlows(ctx, all, visitAll); err != nil || whole {
		return err
	}
	var (
		queries  []journal.FlowQuery
		visitors []journal.FlowVisitor
	)
	for _, m := range s.resolver.Aliases.MovesInto(cursor, found.ceiling) {
		q, v := along(m)
		queries, visitors = append(queries, q), append(visitors, v)
	}
	return s.journal.FindEach(ctx, queries, visitors)
}

// oneOfEachLinkHash lets one segment speak for all with the same links, if a window holds all of it.
func oneOfEachLinkHash(window lineage.Window) func(journal.Pointer) bool {
	read := map[uint64]bool{}
	return func(p journal.Pointer) bool {
		known := read[p.LinkHash]
		read[p.LinkHash] = known || p.LinkHash != 0 && window.Has(p.First.Time) && window.Has(p.Last.Time)
		return known
	}
}

// skipUnmatched lets a segment in which nothing matched speak for all with the same links.
// It returns the function that is told of such segments.
func (s *scope) skipUnmatched(search *journal.Search) (noMatch func(journal.Pointer)) {
	unmatched := noMatches{}
	search.Want, search.Skip = 1, unmatched.has
	return func(p journal.Pointer) {
		if s.inFlows() && s.Window.Covers(p.Window) {
			unmatched.add(p)
		}
	}
}
