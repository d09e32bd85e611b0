package lineage

import (
	"slices"
	"strings"
)

// A fieldIndex finds a field among many in logarithmic time.
type fieldIndex struct {
	names     []string // sorted
	roots     []string // the names that lie below no other
	positions spans    // of all fields that have one
	unnamed   spans    // of the fields that have no name
}

func indexOf(fields []field) *fieldIndex {
	x := new(fieldIndex)
	for _, f := range fields {
		if f.named() {
			x.names = append(x.names, f.name)
		} else {
			x.unnamed = append(x.unnamed, f.span)
		}
		if f.placed() {
			x.positions = append(x.positions, f.span)
		}
	}
	x.positions, x.unnamed = x.positions.merged(), x.unnamed.merged()
	slices.Sort(x.names)
	for _, name := range x.names {
		if len(x.roots) == 0 || !strings.HasPrefix(name, x.roots[len(x.roots)-1]) {
			x.roots = append(x.roots, name)
		}
	}
	return x
}

// nesting says how the name of a field shows that it lies inside another.
type nesting uint8

const (
	flat    nesting = iota
	dotted          // address.city, in a table
	slashed         // address/city, in a document
)

func nestingOf(p, q *Place) nesting {
	switch {
	case p.grammar.field == wPath || q.grammar.field == wPath:
		return slashed
	case p.Type == Relational || q.Type == Relational:
		return dotted
	}
	return flat
}

// match tells how a field lies to the indexed ones. Names decide where both sides have them.
func (x *fieldIndex) match(f field, how nesting) Match {
	if !f.named() {
		return x.positions.match(f.span)
	}
	if _, found := slices.BinarySearch(x.names, f.name); found {
		return Inside
	}
	m := Apart
	if how == slashed {
		m = x.matchPath(f.name)
	}
	if how != flat { // column lineage spells a document's paths with dots too
		m = max(m, x.matchDotted(f.name))
	}
	if m != Apart || !f.placed() {
		return m
	}
	return x.unnamed.match(f.span)
}

func (x *fieldIndex) matchPath(name string) Match {
	i, _ := slices.BinarySearch(x.roots, name)
	switch {
	case i > 0 && strings.HasPrefix(name, x.roots[i-1]):
		return Inside
	case i < len(x.roots) && strings.HasPrefix(x.roots[i], name):
		return Overlaps
	}
	return Apart
}

func (x *fieldIndex) matchDotted(name string) Match {
	name = strings.TrimSuffix(name, "/")
	for outer := name; strings.Contains(outer, "."); {
		outer = outer[:strings.LastIndexByte(outer, '.')]
		if _, found := slices.BinarySearch(x.names, outer+"/"); found {
			return Inside
		}
	}
	inner := name + "."
	i, _ := slices.BinarySearch(x.names, inner)
	if i < len(x.names) && strings.HasPrefix(x.names[i], inner) {
		return Overlaps
	}
	return Apart
}

// MatchFields tells how the fields of a logged place lie to this one's. A logged Wildcard stands for the fields that are asked.
func (p *Place) MatchFields(logged *Place) Match {
	switch {
	case p.fields == nil, p.wildcard && logged.fields != nil:
		return Inside
	case logged.fields == nil, (p.grammar.field == wChars) != (logged.grammar.field == wChars):
		return Overlaps // characters may lie in any column
	case logged.wildcard && slices.ContainsFunc(p.fields, logged.admits):
		return Inside
	case logged.wildcard:
		return Apart
	}
	how := nestingOf(p, logged)
	var sum matchSum
	for _, f := range logged.fields {
		sum.add(p.index.match(f, how))
		if sum.match() == Overlaps {
			break
		}
	}
	return sum.match()
}

// MayShareFields reports whether one place names a file's columns and the other numbers them, with no header to compare them by.
func (p *Place) MayShareFields(q *Place) bool {
	if !p.HasFields() || !q.HasFields() || !p.grammar.layout.has(wHeader) && !q.grammar.layout.has(wHeader) {
		return false
	}
	numbered := func(p *Place) bool { return len(p.index.unnamed) > 0 }
	onlyNamed := func(p *Place) bool { return len(p.index.positions) == 0 }
	return numbered(p) && onlyNamed(q) || numbered(q) && onlyNamed(p)
}

// HoldsFields reports whether another place has no fields but this one's.
func (p *Place) HoldsFields(q *Place) bool {
	switch {
	case p.fields == nil:
		return true
	case q.fields == nil, q.wildcard && !p.wildcard, (p.grammar.field == wChars) != (q.grammar.field == wChars):
		return false
	}
	how := nestingOf(p, q)
	held := func(f field) bool {
		if p.wildcard {
			return p.admits(f)
		}
		return p.index.match(f, how) == Inside
	}
	for _, f := range q.fields {
		// A question's "4" is a name or a position, and either reading will do.
		if !held(f) && !slices.ContainsFunc(q.fields, func(g field) bool { return g.spelling == f.spelling && held(g) }) {
			return false
		}
	}
	return true
}
