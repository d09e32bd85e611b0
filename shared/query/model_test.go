package query_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The model answers by looking at every transaction. It shares no code with the product.

type span struct{ lo, hi uint64 }

type store struct {
	kind, dataset string
	header        []string

	sheet string
	row   map[string]string
	unit  string // the key of the spans: line, bytes, or row in a spreadsheet
	spans []span // sorted and apart
	keys  []string

	fields []string // names, paths or single positions
}

func (s store) addressed() bool  { return s.row != nil || s.spans != nil || s.keys != nil }
func (s store) hasRecords() bool { return s.addressed() || s.sheet != "" }

func (s store) keyColumns() string { return strings.Join(slices.Sorted(maps.Keys(s.row)), ",") }

// fieldKey is the key under which this kind of store names fields, if it has any.
func (s store) fieldKey() string {
	return map[string]string{
		"relational": "column", "delimited": "column", "spreadsheet": "column", "text": "chars", "document": "path", "mongodb": "path",
	}[s.kind]
}

// String is equal for stores with the same dataset, records and fields.
func (s store) String() string {
	return fmt.Sprintf("%s %s %q %s%v %q %q", s.dataset, s.sheet, s.row, s.unit, s.spans, sorted(s.keys), sorted(s.fields))
}

func sorted(texts []string) []string { return slices.Sorted(slices.Values(texts)) }

func (s store) with(fields ...string) store {
	if s.fieldKey() != "" {
		s.fields = fields
	}
	return s
}

type transaction struct {
	n               int // logged as an unknown key, by which history is recognized
	time            time.Time
	ordinal         int // 0 is none
	script, version string
	sources         []store
	targets         []store
	columns         map[string][]input
	padding         string
}

type input struct {
	source int
	field  string
}

type link struct {
	from, to store
	loose    bool // it feeds the record, but no field
}

// links pairs every source with every target, or as `columns` says.
func (t *transaction) links() (links []link) {
	used := map[int]bool{}
	for _, inputs := range t.columns {
		for _, in := range inputs {
			used[in.source] = true
		}
	}
	for _, target := range t.targets {
		for field, inputs := range t.columns {
			for _, in := range inputs {
				links = append(links, link{t.sources[in.source].with(in.field), target.with(field), false})
			}
		}
		for i, source := range t.sources {
			if !used[i] {
				links = append(links, link{source, target, t.columns != nil})
			}
		}
	}
	return links
}

type selection struct {
	store
	since, until    time.Time // zero is open
	script, version string
}

func (q selection) admits(t *transaction) bool {
	return (q.since.IsZero() || !t.time.Before(q.since)) && (q.until.IsZero() || t.time.Before(q.until)) &&
		cmp.Or(q.script, t.script) == t.script && cmp.Or(q.version, t.version) == t.version
}

type match int

const (
	apart match = iota
	overlaps
	inside
)

func (q selection) match(s store) match {
	m := matchPath(q.dataset, s.dataset)
	if m != apart {
		return min(m, q.matchSheet(s), q.matchRecords(s), q.matchFields(s))
	}
	return apart
}

func matchPath(asked, logged string) match {
	switch {
	case asked == logged || strings.HasPrefix(logged, asked+"/"):
		return inside
	case strings.HasPrefix(asked, logged+"/"):
		return overlaps
	}
	return apart
}

func insideIf(equal bool) match {
	if equal {
		return inside
	}
	return apart
}

// matchParts is inside if every logged part is inside some asked one, and apart if none meets any.
func matchParts[T any](asked, logged []T, compare func(asked, logged T) match) match {
	best, worst := apart, inside
	for _, l := range logged {
		m := apart
		for _, a := range asked {
			m = max(m, compare(a, l))
		}
		best, worst = max(best, m), min(worst, m)
	}
	return max(worst, min(best, overlaps))
}

func (q selection) matchSheet(s store) match {
	if q.sheet != "" && s.sheet == "" {
		return overlaps
	}
	return insideIf(q.sheet == "" || q.sheet == s.sheet)
}

func (q selection) matchRecords(s store) match {
	switch {
	case !q.addressed():
		return inside
	case !s.addressed() || q.unit != s.unit:
		return overlaps
	case q.row != nil:
		return insideIf(maps.Equal(q.row, s.row))
	case q.keys != nil:
		return matchParts(q.keys, s.keys, func(a, l string) match { return insideIf(a == l) })
	}
	return matchParts(q.spans, s.spans, func(a, l span) match {
		if l.hi < a.lo || a.hi < l.lo {
			return apart
		}
		return max(overlaps, insideIf(a.lo <= l.lo && l.hi <= a.hi))
	})
}

func (q selection) matchFields(s store) match {
	switch {
	case q.fields == nil:
		return inside
	case s.fields == nil:
		return overlaps
	}
	named := func(field string) string {
		if n, err := strconv.Atoi(field); err == nil && n >= 1 && n <= len(s.header) {
			return s.header[n-1]
		}
		return field
	}
	return matchParts(q.fields, s.fields, func(a, l string) match { return matchPath(named(a), named(l)) })
}

type model []*transaction

// refusal says why a selection cannot be asked about, if it cannot.
func (m model) refusal(q selection) string {
	known, keyed, sameKey := false, false, false
	for _, t := range m {
		for _, side := range [][]store{t.sources, t.targets} {
			for _, s := range side {
				if matchPath(q.dataset, s.dataset) != apart {
					known = true
					if q.row != nil && s.row != nil && !sameKey {
						keyed, sameKey = true, s.keyColumns() == q.keyColumns()
					}
				}
			}
		}
	}
	switch {
	case !known:
		return "unknown"
	case keyed && !sameKey:
		return "invalid"
	}
	return ""
}

// neighbors returns the sources or the targets of a selection, and whether each is exact.
func (m model) neighbors(q selection, sources bool) map[string]bool {
	found := map[string]bool{}
	for _, t := range m {
		if !q.admits(t) {
			continue
		}
		for _, l := range t.links() {
			near, far := l.from, l.to
			if sources {
				near, far = far, near
			}
			how := q.match(near)
			if how == apart || l.loose && q.fields != nil {
				continue
			}
			if !q.hasRecords() {
				far = (store{dataset: far.dataset, fields: far.fields})
				if q.fields == nil {
					far.fields = nil
				}
			}
			found[far.String()] = found[far.String()] || how == inside
		}
	}
	return found
}

// records returns the sources of each record of a selection.
func (m model) records(q selection) map[string]map[string]bool {
	found := map[string]map[string]bool{}
	for _, t := range m {
		for _, target := range t.targets {
			for _, one := range target.eachRecord() {
				if !q.admits(t) || !one.hasRecords() || q.match(one) == apart {
					continue
				}
				record := one.with().String()
				if found[record] == nil {
					found[record] = map[string]bool{}
				}
				alone := *t
				alone.targets = []store{one}
				for _, l := range alone.links() {
					if q.match(l.to) != apart && (!l.loose || q.fields == nil) {
						found[record][l.from.String()] = true
					}
				}
			}
		}
	}
	return found
}

func (s store) eachRecord() (all []store) {
	if s.keys == nil {
		return []store{s}
	}
	for _, key := range s.keys {
		one := s
		one.keys = []string{key}
		all = append(all, one)
	}
	return all
}

// history returns the writes of a selection, oldest first.
func (m model) history(q selection) (writes []*transaction) {
	for _, t := range m {
		wrote := func(s store) bool {
			if t.columns != nil && s.fields == nil {
				s = s.with(slices.Collect(maps.Keys(t.columns))...)
			}
			return q.match(s) != apart
		}
		if q.admits(t) && slices.ContainsFunc(t.targets, wrote) {
			writes = append(writes, t)
		}
	}
	slices.SortStableFunc(writes, byTime)
	return writes
}

func byTime(a, b *transaction) int {
	return cmp.Or(a.time.Compare(b.time), cmp.Compare(a.ordinal, b.ordinal))
}
