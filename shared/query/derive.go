package query

import (
	"maps"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
)

// A rowSet holds the rows that meet any of its conditions. An empty condition selects all rows, and an empty set none.
type rowSet []lineage.RowValues

var allRows = rowSet{{}}

func (rows rowSet) isAll() bool { return len(rows) == 1 && len(rows[0]) == 0 }

// tidy drops duplicates. A set that is too large to follow becomes all rows.
func (rows rowSet) tidy() rowSet {
	byText := map[string]lineage.RowValues{}
	for _, row := range rows {
		if len(row) == 0 {
			return allRows
		}
		var text strings.Builder
		for _, column := range slices.Sorted(maps.Keys(row)) {
			text.WriteString(column + "\x00" + row[column] + "\x00")
		}
		byText[text.String()] = row
	}
	if len(byText) > maxLookupRows {
		return allRows
	}
	tidied := rowSet{}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		tidied = append(tidied, byText[text])
	}
	return tidied
}

// and returns the rows that are in both sets, or the first set if they are too many to list.
// Two values of one column may be equal to the database, so the first stands.
func (rows rowSet) and(others rowSet) rowSet {
	if len(rows)*len(others) > maxLookupRows {
		return rows
	}
	both := rowSet{}
	for _, row := range rows {
		for _, other := range others {
			merged := maps.Clone(other)
			maps.Copy(merged, row)
			both = append(both, merged)
		}
	}
	return both.tidy()
}

// A derivation carries some rows of one store of a transaction to another, by `matched_on`.
// Its result holds every row that may be linked: whatever it cannot work out, it leaves open.
type derivation struct {
	form    *lineage.Form
	lookups *lookups
	main    func(dataset string) string
	target  int // the index of the target in the form's places
	// avoid holds the columns that are asked about. They may have changed since, so they make poor keys.
	avoid []string

	visiting          map[int]bool
	steps             int
	lookedUp, waiting bool
}

// A pairing says that a column of one store equals a column of another.
type pairing struct {
	from, to string
	// strict says that a null matches nothing, as in a join.
	strict bool
}

// pairings returns what a source's `matched_on` says of one other store, from the source's columns to that store's.
// The Wildcard pairs those of the known columns that `columns` does not name.
func (d *derivation) pairings(source, other int, known rowSet) (pairs []pairing) {
	place := d.form.Places[source]
	for _, match := range place.MatchedOn {
		switch {
		case d.indexOf(match) != other:
		case match.Column != lineage.Wildcard:
			// The rows of a window's partition share a null too.
			partition := place.Dataset == d.form.Places[other].Dataset && match.Column == match.Other
			pairs = append(pairs, pairing{match.Column, match.Other, other != d.target && !partition})
		case len(known) > 0:
			for _, column := range slices.Sorted(maps.Keys(known[0])) {
				if !d.form.Maps(d.form.Places[other].Dataset, column) {
					pairs = append(pairs, pairing{from: column, to: column})
				}
			}
		}
	}
	return pairs
}

func (d *derivation) indexOf(match lineage.ColumnMatch) int {
	if match.Source == lineage.OfTarget {
		return d.target
	}
	return match.Source
}

func reversePairs(pairs []pairing) []pairing {
	for i, p := range pairs {
		pairs[i].from, pairs[i].to = p.to, p.from
	}
	return pairs
}

// joined returns the other sources that a source is matched with, unless they are being worked out.
func (d *derivation) joined(source int) (others []int) {
	// Joins that refer both ways have many paths, and any of them is right.
	const mostSteps = 500
	for _, match := range d.form.Places[source].MatchedOn {
		other := match.Source
		if other != lineage.OfTarget && !d.visiting[other] && !slices.Contains(others, other) && d.steps < mostSteps {
			others = append(others, other)
			d.steps++
		}
	}
	return others
}

// up returns the rows of a source that fed some rows of the target.
func (d *derivation) up(source int, asked rowSet) rowSet {
	// Keys come first. Only if they say nothing are the target's other copied columns looked up.
	rows := d.upBy(source, asked, false)
	if rows.isAll() && d.lookups != nil {
		return d.upBy(source, asked, true)
	}
	return rows
}

func (d *derivation) upBy(source int, asked rowSet, lookUp bool) rowSet {
	d.visiting[source] = true
	defer delete(d.visiting, source)
	pairs := reversePairs(d.pairings(source, d.target, asked))
	rows := d.carry(d.target, asked, pairs, false)
	if rows.isAll() && lookUp {
		rows = d.carryAsked(d.target, asked, pairs)
	}
	for _, other := range d.joined(source) {
		theirs := d.upBy(other, asked, lookUp)
		rows = rows.and(d.carry(other, theirs, reversePairs(d.pairings(source, other, theirs)), true))
	}
	return rows
}

// down returns the rows of the target that some rows of a source fed.
func (d *derivation) down(source int, rows rowSet) rowSet {
	d.visiting[source] = true
	defer delete(d.visiting, source)
	pairs := d.pairings(source, d.target, rows)
	fed := d.carry(source, rows, pairs, false)
	if len(rows) == 0 || rows.isAll() || len(fed) > 0 && len(fed[0]) >= len(rows[0]) { // nothing was lost on the way
		return fed
	}
	for _, other := range d.joined(source) {
		theirs := d.carry(source, rows, d.pairings(source, other, rows), true)
		fed = fed.and(d.down(other, theirs))
	}
	if fed.isAll() {
		return d.carryAsked(source, rows, pairs)
	}
	return fed
}

// carryAsked looks up the copied columns of rows that the question has reached. If those rows are gone, it knows nothing.
func (d *derivation) carryAsked(place int, rows rowSet, pairs []pairing) rowSet {
	dataset := d.form.Places[place].Dataset
	steady := slices.DeleteFunc(slices.Clone(pairs), func(p pairing) bool {
		return slices.ContainsFunc(d.avoid, func(column string) bool { return naming.Fold(dataset, column) == naming.Fold(dataset, p.from) })
	})
	if len(steady) > 0 {
		pairs = steady
	}
	carried := d.carry(place, rows, pairs, true)
	if len(carried) > 0 {
		return carried
	}
	return allRows
}

// carry turns conditions on one store into conditions on another.
func (d *derivation) carry(place int, rows rowSet, pairs []pairing, lookUp bool) rowSet {
	dataset := d.main(d.form.Places[place].Dataset)
	if lookUp {
		rows = d.complete(dataset, rows, pairs)
	}
	carried := rowSet{}
	for _, row := range rows {
		renamed, matches := lineage.RowValues{}, true
		for _, p := range pairs {
			if value, known := row.Get(dataset, p.from); known {
				renamed[p.to] = value
				matches = matches && (value != null || !p.strict)
			}
		}
		if matches {
			carried = append(carried, renamed)
		}
	}
	return carried.tidy()
}

// complete looks up the paired columns that conditions lack. While one lookup waits, those that would build on it are not asked.
func (d *derivation) complete(dataset string, rows rowSet, pairs []pairing) (completed rowSet) {
	if d.waiting || len(rows) > maxLookups/2 {
		return rows
	}
	for _, row := range rows {
		var missing []string
		for _, p := range pairs {
			if _, known := row.Get(dataset, p.from); !known {
				missing = append(missing, p.from)
			}
		}
		found, state := d.lookups.rows(dataset, missing, row)
		if state != answered {
			d.waiting = d.waiting || state == pending
			completed = append(completed, row)
			continue
		}
		d.lookedUp = true
		for _, values := range found {
			maps.Copy(values, row)
			completed = append(completed, values)
		}
	}
	return completed
}

// rowsAcross carries a row from the near store of a form to the far one.
func (d *derivation) rowsAcross(near, far int, row lineage.RowValues) rowSet {
	d.visiting = map[int]bool{}
	if near >= d.form.Sources {
		d.target = near
		return d.up(far, rowSet{row})
	}
	d.target = far
	return d.down(near, rowSet{row})
}

type derivedKey struct {
	form      *lineage.Form
	region    *lineage.Region
	near, far int
}

type derivedRows struct {
	rows     rowSet
	lookedUp bool
}

// derive replaces a claim on a whole dataset by claims on the rows that `matched_on` leads to, where it says which.
func (s *scope) derive(t *lineage.Transaction, near, far int, c claim) (claims []claim) {
	if s.Region.Address != lineage.Row || t.Places[min(near, far)].MatchedOn == nil {
		return []claim{c}
	}
	key := derivedKey{t.Form, s.Region, near, far}
	derived, known := s.derived[key]
	if !known {
		if s.derived == nil || len(s.derived) > mostCached {
			s.derived = map[derivedKey]derivedRows{}
		}
		d := &derivation{form: t.Form, lookups: s.lookups, main: s.resolver.Aliases.Main, avoid: s.Region.FieldSpellings()}
		derived.rows = d.rowsAcross(near, far, s.Region.RowValues())
		derived.lookedUp = d.lookedUp
		s.derived[key] = derived
	}
	if derived.lookedUp && !t.Hop.Timeless() {
		for _, place := range t.Places {
			s.lookups.noteRead(s.resolver.Aliases.Main(place.Dataset), t.Time)
		}
	}
	for _, row := range derived.rows {
		store, selects := c.store.WithRow(row)
		if !selects {
			return []claim{c}
		}
		one := c
		one.store, one.Derivation = store, Derivation{Derived: true, LookedUp: derived.lookedUp}
		if !c.coarser && (store.HasFields() || !s.Region.HasFields()) {
			one.match = s.datasets[t.Places[near].Dataset]
		}
		claims = append(claims, one)
	}
	s.noteMet(true, false)
	return claims
}

// DerivedTargets returns the rows of a transaction's targets that a row of one of its sources fed, as far as
// `matched_on` says. Each may select many rows.
func DerivedTargets(t *lineage.Transaction, source int, row lineage.Store) (targets []lineage.Store) {
	for i := t.Sources; i < len(t.Places) && row.Address == lineage.Row; i++ {
		d := &derivation{form: t.Form, main: func(dataset string) string { return dataset }}
		for _, values := range d.rowsAcross(source, i, row.RowValues()) {
			if store, selects := t.Places[i].AllFields().WithRow(values); selects && !t.Places[i].HasRecords() {
				targets = append(targets, store)
			}
		}
	}
	return targets
}

// byLoggedKeys restates rows that are known by other columns than they were logged by. It needs a lookup,
// unless the logged key is among those columns. It returns the store itself if it cannot.
func (s *scope) byLoggedKeys(store lineage.Store) (stores []lineage.Store, lookedUp bool) {
	keys, row := s.loggedKeys(), store.RowValues()
	if row == nil || len(keys) != 1 || s.sameAddressing(keys[0], store.Addressing()) {
		return []lineage.Store{store}, false
	}
	var pairs []pairing
	for _, column := range lineage.KeyColumns(keys[0]) {
		pairs = append(pairs, pairing{from: column, to: column})
	}
	d := &derivation{form: &lineage.Form{Places: []*lineage.Place{store.Place}}, lookups: s.lookups, main: s.resolver.Aliases.Main}
	for _, key := range d.carry(0, rowSet{row}, pairs, true) {
		keyed, selects := store.WithRow(key)
		if !selects || len(key) < len(pairs) {
			return []lineage.Store{store}, false
		}
		stores = append(stores, keyed)
	}
	return stores, d.lookedUp
}
