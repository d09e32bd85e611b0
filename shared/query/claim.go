package query

import (
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/journal"
)

// A claim is a store that is linked to the selection, under its main name.
type claim struct {
	store lineage.Store
	// match is that of the best store on the selection's side of the link.
	match    lineage.Match
	indirect bool // the source only steered the work
	// coarser says that the link may not concern the selection: the log could not be followed at its grain.
	coarser bool
	// guessed says that the transaction itself does not know whether the link exists.
	guessed bool
	Derivation
}

// Derivation says how the rows at the far end of a hop are known, if they were not logged.
type Derivation struct {
	Derived  bool `json:"derived,omitempty" doc:"The far rows follow from matched_on. Their row may select many."`
	LookedUp bool `json:"looked_up,omitempty" doc:"A lookup in today's data found the far rows."`
}

// merge takes in another claim on the same store. The better of the two counts.
func (c *claim) merge(other claim) {
	c.match = max(c.match, other.match)
	c.indirect = c.indirect && other.indirect
	c.coarser = c.coarser && other.coarser
	c.guessed = c.guessed && other.guessed
	c.Derived = c.Derived && other.Derived
	c.LookedUp = c.LookedUp && other.LookedUp
}

// across visits the stores that a transaction links to the selection, which is on the given side,
// as fine as the selection is. It reports whether any link matched, even one without such stores.
func (s *scope) across(t *lineage.Transaction, side lineage.Side, visit func(claim)) (matched bool) {
	if !s.admits(t) {
		return false
	}
	if !s.Region.HasRecords() && !s.Region.HasFields() {
		return s.acrossDatasets(t, side, visit)
	}
	for i, to := t.Bounds(side); i < to; i++ {
		matched = s.acrossFrom(t, i, func(_ lineage.Store, c claim) { visit(c) }) || matched
	}
	return matched
}

func (s *scope) acrossDatasets(t *lineage.Transaction, side lineage.Side, visit func(claim)) (matched bool) {
	best := lineage.Apart
	for _, p := range t.On(side) {
		if s.Region.SharesRevision(p) {
			best = max(best, s.datasets[p.Dataset])
		}
	}
	if best == lineage.Apart {
		return false
	}
	if t.Guessed {
		best = lineage.Overlaps
	}
	for _, p := range t.On(side.Other()) {
		visit(claim{store: lineage.Store{Place: s.main(lineage.Store{Place: p}).Bare()}, match: best, guessed: t.Guessed})
	}
	return true
}

// acrossFrom is across for one store of a transaction. It also gives the near end of each link.
func (s *scope) acrossFrom(t *lineage.Transaction, index int, visit func(near lineage.Store, c claim)) (matched bool) {
	records, grain := s.meetRecords(t.Store(index))
	if records == lineage.Apart {
		return false
	}
	side := lineage.Source
	if index >= t.Sources {
		side = lineage.Target
	}
	for _, link := range s.linksFrom(t.Form, index) {
		near := s.main(t.At(link.near))
		if s.meetFields(near.Place) == lineage.Apart || link.Loose && s.Region.HasFields() && !s.trail {
			continue
		}
		matched = true
		for _, e := range link.Ends[side.Other()] {
			for _, c := range s.fieldClaims(near.Place, s.main(t.At(e)), side, link.Link) {
				c.match, c.guessed = min(c.match, records), t.Guessed || t.GuessedColumns && s.Region.HasFields()
				c.coarser = c.coarser || grain != sameKeys && records != lineage.Inside
				for _, c := range s.recordClaims(t, index, e.Index, c, grain) {
					visit(near, c)
				}
			}
		}
	}
	return matched
}

// A linkFrom is a link with one of its ends.
type linkFrom struct {
	*lineage.Link
	near lineage.End
}

// linksFrom returns the links that have a store of a form at one end.
func (s *scope) linksFrom(form *lineage.Form, index int) []linkFrom {
	x := s.indexOf(form)
	if x.links == nil {
		x.links = make([][]linkFrom, len(form.Places))
		links := form.Links()
		for i := range links {
			for _, e := range slices.Concat(links[i].Ends[:]...) {
				x.links[e.Index] = append(x.links[e.Index], linkFrom{&links[i], e})
			}
		}
	}
	return x.links[index]
}

// fieldClaims narrows the far end of a link to the fields that the selection's lead to.
func (s *scope) fieldClaims(near *lineage.Place, far lineage.Store, side lineage.Side, link *lineage.Link) (claims []claim) {
	if link.Loose && s.Region.HasFields() {
		return []claim{{store: far, match: lineage.Overlaps, indirect: true, coarser: true}}
	}
	m, places := s.Region.Across(near, far.Place, side, link.Indirect)
	if m == lineage.Apart && s.trail && s.Region.MayShareFields(near) {
		return []claim{{store: far, match: lineage.Overlaps, indirect: link.Indirect, coarser: true}}
	}
	for _, place := range places {
		store := far
		if place != far.Place { // the value was that of all its fields
			store = lineage.Store{Place: place, Detail: lineage.Detail{Record: far.Record}}
		}
		unnamed := place.IsWildcard() && side == lineage.Target && !s.Region.IsWildcard()
		claims = append(claims, claim{store: store, match: m, indirect: link.Indirect, coarser: unnamed})
	}
	return claims
}

// recordClaims gives the far end of a link the records that the selection's lead to.
func (s *scope) recordClaims(t *lineage.Transaction, near, far int, c claim, grain keyGrain) []claim {
	switch {
	case !s.Region.HasRecords() || grain == noSharedKeys:
		c.store = lineage.Store{Place: c.store.Columns()}
	case !c.store.HasRecords():
		return s.derive(t, near, far, c)
	}
	return []claim{c}
}

// flowClaims returns the datasets or columns that a flow links to the selection.
func (s *scope) flowClaims(parser *lineage.Parser, f *journal.Flow, side lineage.Side) (claims []claim, err error) {
	best := s.datasets[f.Datasets[side]]
	if f.Guessed {
		best = min(best, lineage.Overlaps)
	}
	if !s.Region.HasFields() {
		return []claim{{store: s.farDataset(f, side), match: best, guessed: f.Guessed}}, nil
	}
	edges, err := f.Edges()
	if err != nil {
		return nil, err
	}
	nearName, farName := s.resolver.Aliases.Main(f.Datasets[side]), s.resolver.Aliases.Main(f.Datasets[side.Other()])
	guessed := f.Guessed || slices.ContainsFunc(edges, journal.Edge.NamesGuesses)
	for _, edge := range edges {
		if edge.NamesGuesses() {
			continue
		}
		near, err := parser.Place([]byte(edge[side]))
		if err != nil {
			return nil, err
		}
		near = near.In(nearName)
		if s.meetFields(near) == lineage.Apart {
			continue
		}
		far, err := parser.Place([]byte(edge[side.Other()]))
		if err != nil {
			return nil, err
		}
		for _, c := range s.fieldClaims(near, lineage.Store{Place: far.In(farName)}, side, &lineage.Link{Indirect: edge.Indirect()}) {
			c.match, c.guessed = min(c.match, best), guessed
			claims = append(claims, c)
		}
	}
	return claims, nil
}

// trailClaims is flowClaims for a graph, which goes on coarser where the flow does not name the fields.
func (s *scope) trailClaims(parser *lineage.Parser, f *journal.Flow, side lineage.Side) ([]claim, error) {
	s.trail = true
	if !s.Region.HasFields() {
		return s.flowClaims(parser, f, side)
	}
	edges, err := f.Edges()
	if err != nil {
		return nil, err
	}
	whole := claim{store: s.farDataset(f, side), match: lineage.Overlaps, coarser: true}
	if len(edges) == 0 { // it had too many, or has a source that `columns` never mentions
		whole.indirect = !f.Overflow
		return []claim{whole}, nil
	}
	claims, err := s.flowClaims(parser, f, side)
	if err != nil || side == lineage.Source {
		return claims, err
	}
	names, err := s.guessedNames(parser, f)
	if !names.hold(s.Region.Place) {
		whole.guessed = true
		claims = append(claims, whole)
	}
	return claims, err
}

func (s *scope) farDataset(f *journal.Flow, side lineage.Side) lineage.Store {
	far := side.Other()
	return lineage.Store{Place: lineage.DatasetOf(s.resolver.Aliases.Main(f.Datasets[far]), f.Types[far])}
}

// storeJSON spells a store for an answer. A column that was logged by its position gets the header's name for it.
func storeJSON(store lineage.Store) Store {
	name := store.ColumnName()
	if name != "" {
		store.Rest = lineage.WithoutMember(store.Rest, "column_name") + `,"column_name":` + string(quoteJSON(name))
	}
	return store.AppendJSON(nil)
}
