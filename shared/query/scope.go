package query

import (
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// A scope is a selection whose dataset the resolver has loaded. It serves one goroutine.
type scope struct {
	*view
	Selection
	journal *journal.Reader
	// datasets holds the best match that each logged name allows: a directory is not inside its file.
	datasets map[string]lineage.Match
	names    []string
	renamed  map[*lineage.Place]*lineage.Place
	late     bool // reading was given up
}

func (v *view) scope(sel Selection) *scope {
	s := &scope{view: v, Selection: sel, journal: journal.NewReader(v.r), datasets: map[string]lineage.Match{}}
	inside, holding := v.resolver.Overlapping(sel.Region.Dataset)
	s.names = slices.Concat(inside, holding)
	for i, name := range s.names {
		if s.datasets[name] = lineage.Inside; i >= len(inside) {
			s.datasets[name] = lineage.Overlaps
		}
	}
	if main := s.main(sel.Region.Store); main.Place != sel.Region.Place {
		s.Region = main.Region()
	}
	return s
}

// main returns a store under its dataset's main name. That name's system then decides if case matters.
func (s *scope) main(store lineage.Store) lineage.Store {
	if s.resolver.Aliases.Empty() {
		return store
	}
	place := s.renamed[store.Place]
	if place == nil {
		if s.renamed == nil || len(s.renamed) > 1<<12 {
			s.renamed = map[*lineage.Place]*lineage.Place{}
		}
		place = store.In(s.resolver.Aliases.Main(store.Dataset))
		s.renamed[store.Place] = place
	}
	return lineage.Store{Place: place, Detail: store.Detail}
}

func (s *scope) outOfTime() bool {
	s.late = s.late || s.pressed()
	return s.late
}

// addressings lists the ways in which the scope's records were logged.
func (s *scope) addressings() (logged []string) {
	for _, name := range s.names {
		if entry := s.resolver.Entry(name); entry != nil {
			logged = append(logged, entry.Records...)
		}
	}
	slices.Sort(logged)
	return slices.Compact(logged)
}

func kindOf(addressing string) string {
	kind, _, _ := strings.Cut(addressing, "(")
	return kind
}

// indexed reports whether the record index finds every store that overlaps a region.
func (s *scope) indexed(region *lineage.Region) bool {
	asked := kindOf(region.Addressing())
	return asked != "" && !slices.ContainsFunc(s.addressings(), func(logged string) bool { return kindOf(logged) != asked })
}

// checkAddressing refuses a row that is asked for by other key columns than were logged.
func (s *scope) checkAddressing() error {
	asked, logged := s.Region.Addressing(), s.addressings()
	var keys []string
	for _, addressing := range logged {
		if columns, ok := strings.CutPrefix(addressing, "row("); ok {
			keys = append(keys, strings.TrimSuffix(columns, ")"))
		}
	}
	known := func(addressing string) bool {
		return addressing == asked || addressing == catalog.Varied || !s.resolver.Aliases.Empty() && strings.EqualFold(addressing, asked)
	}
	if asked == "" || keys == nil || slices.ContainsFunc(logged, known) || kindOf(asked) != "row" && len(keys) < len(logged) {
		return nil
	}
	return invalidf("the rows of %s were logged by %s: ask for a row by the same key columns", s.Region.Dataset, strings.Join(keys, " or by "))
}

// search returns the search for the selection's transactions on one side.
func (s *scope) search(side lineage.Side) journal.Search {
	search := journal.Search{Side: side, Datasets: s.names, Window: s.Window}
	search.Enough = func(lineage.Position) bool { return s.outOfTime() }
	if s.indexed(s.Region) {
		search.Extents = s.Region.AppendExtents(nil)
	}
	return search
}

func (s *scope) ranBy(script *lineage.Script) bool {
	return (s.Script == "" || script.URI == s.Script) &&
		(s.Version == "" || script.Version == s.Version || !s.exactVersion && strings.HasPrefix(script.Version, s.Version))
}

// admits applies the selection's window, script and version.
func (s *scope) admits(t *lineage.Transaction) bool {
	return s.Window.Has(t.Time) && s.concerns(t)
}

// concerns is admits at any time. An outline would match every record, and knows of none.
func (s *scope) concerns(t *lineage.Transaction) bool {
	return s.ranBy(&t.Script) && (!t.IsSummary() || !s.Region.HasRecords())
}

func (s *scope) match(logged lineage.Store) lineage.Match {
	if best := s.datasets[logged.Dataset]; best != lineage.Apart {
		return min(best, s.Region.Match(s.main(logged)))
	}
	return lineage.Apart
}

// touches reports whether any store on one side of a transaction matches.
func (s *scope) touches(t *lineage.Transaction, side lineage.Side) bool {
	for i, to := t.Bounds(side); i < to; i++ {
		if s.match(t.Store(i)) != lineage.Apart {
			return true
		}
	}
	return false
}

// A claim is a store that is linked to the selection, under its main name.
type claim struct {
	store lineage.Store
	// match is that of the best store on the selection's side of the link.
	match    lineage.Match
	indirect bool // the source only steered the work
}

// across visits the stores that a transaction links to the selection, which is on the given side,
// as fine as the selection is. It reports whether any link matched, even one without such stores.
func (s *scope) across(t *lineage.Transaction, side lineage.Side, visit func(claim)) (matched bool) {
	// Narrowing may replace a store's fields, so only its records can rule it out early.
	if !s.admits(t) || t.Mapping() != "" && !s.reaches(t, side) {
		return false
	}
	if !s.Region.HasRecords() && !s.Region.HasFields() {
		return s.acrossDatasets(t, side, visit)
	}
	for _, link := range t.Links() {
		if link.Loose && s.Region.HasFields() {
			continue
		}
		best := lineage.Apart
		for _, e := range link.Ends[side] {
			best = max(best, s.match(t.At(e)))
		}
		if best == lineage.Apart {
			continue
		}
		matched = true
		for _, e := range link.Ends[side.Other()] {
			store := s.main(t.At(e))
			if !s.Region.HasRecords() {
				store = lineage.Store{Place: store.Columns()}
			}
			visit(claim{store, best, link.Indirect})
		}
	}
	return matched
}

func (s *scope) acrossDatasets(t *lineage.Transaction, side lineage.Side, visit func(claim)) (matched bool) {
	best := lineage.Apart
	for _, p := range t.On(side) {
		best = max(best, s.datasets[p.Dataset])
	}
	if best == lineage.Apart {
		return false
	}
	for _, p := range t.On(side.Other()) {
		visit(claim{store: lineage.Store{Place: s.main(lineage.Store{Place: p}).Bare()}, match: best})
	}
	return true
}

func (s *scope) reaches(t *lineage.Transaction, side lineage.Side) bool {
	for i, to := t.Bounds(side); i < to; i++ {
		if s.datasets[t.Places[i].Dataset] != lineage.Apart && s.Region.MatchRecords(s.main(t.Store(i))) != lineage.Apart {
			return true
		}
	}
	return false
}
