package lineage

import (
	"cmp"
	"errors"
	"slices"
)

// Match says how a logged store lies to a region. A better match is greater.
type Match uint8

// The matches.
const (
	Apart Match = iota
	Overlaps
	Inside
)

// matchSum sums up the matches of a store's parts.
type matchSum struct{ some, notAll bool }

func (t *matchSum) add(m Match) {
	t.some = t.some || m != Apart
	t.notAll = t.notAll || m != Inside
}

func (t *matchSum) match() Match {
	switch {
	case !t.some:
		return Apart
	case t.notAll:
		return Overlaps
	}
	return Inside
}

// Region is a store that is asked about. A part that either side leaves out covers everything.
type Region struct {
	Store
	positions spans
	texts     []string
}

// Region prepares the store for matching.
func (s Store) Region() *Region {
	r := &Region{Store: Store{s.Place, Detail{Record: s.Record}}}
	switch s.Address {
	case Lines, Bytes:
		r.positions = appendSpans(nil, s.Record)
	case Row, Keys:
		for atom := range atoms(s.Record) {
			r.texts = append(r.texts, keyText(atom))
		}
	}
	return r
}

// ParseRegion reads the JSON of a store that is asked about.
func ParseRegion(text []byte) (*Region, error) { return new(Parser).Region(text) }

// Region is ParseRegion with what the parser has learned.
func (p *Parser) Region(text []byte) (*Region, error) {
	a := new(attributes)
	store, err := p.store(text, logged, a)
	if err != nil {
		fault := at("", err)
		fault.Field = cmp.Or(fault.Field, "store")
		return nil, fault
	}
	if a[wType] != nil {
		return store.Region(), nil
	}
	if store.Type == MongoDB && a[wColumn] != nil && a[wPath] == nil { // column lineage calls a path so
		store.Place, a[wColumn] = store.narrow(a[wColumn]), nil
	}
	for w := wSheet; w <= wPath; w++ {
		if a[w] != nil && !store.grammar.words().has(w) {
			return nil, at(w.String(), errors.New("does not go with the other keys, which describe a "+string(store.Type)+" store"))
		}
	}
	v := a[wColumn]
	if v != nil && store.HasFields() && !store.wildcard && store.header.names == nil {
		// Without a type, "4" may be a name or a position, and "a,b" one name or two.
		place := *store.Place
		place.fields = nil
		for _, t := range []Type{Relational, Delimited} {
			reading := &Place{Dataset: place.Dataset, grammar: t.grammar()}
			place.fields = append(place.fields, reading.narrow(v).fields...)
		}
		place.index = indexOf(place.fields)
		store.Place = &place
	}
	return store.Region(), nil
}

// Match compares the records and fields of a logged store. The caller compares the datasets.
func (r *Region) Match(logged Store) Match {
	m := r.MatchRecords(logged)
	if m == Apart {
		return Apart
	}
	return min(m, r.MatchFields(logged.Place))
}

// MatchRecords compares the records alone.
func (r *Region) MatchRecords(logged Store) Match {
	best := Inside
	switch {
	case !r.SharesRevision(logged.Place):
		return Apart
	case r.sheet == "":
	case logged.sheet == "":
		best = Overlaps
	case bare(r.sheet) != bare(logged.sheet):
		return Apart
	}
	if r.Address == Whole {
		return best
	}
	if r.Address != logged.Address {
		return Overlaps // nothing says which bytes a line has
	}

	var sum matchSum
	switch r.Address {
	case Row:
		if r.keyID != logged.keyID {
			return Apart
		}
		i := 0
		for atom := range atoms(logged.Record) {
			if keyText(atom) != r.texts[i] {
				return Apart
			}
			i++
		}
		return best
	case Keys:
		for atom := range atoms(logged.Record) {
			m := Apart
			if _, found := slices.BinarySearch(r.texts, keyText(atom)); found {
				m = Inside
			}
			sum.add(m)
		}
	default:
		var buf [4]span
		for _, s := range appendSpans(buf[:0], logged.Record) {
			sum.add(r.positions.match(s))
		}
	}
	return min(best, sum.match())
}
