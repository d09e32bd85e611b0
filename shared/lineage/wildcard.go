package lineage

import (
	"bytes"
	"slices"

	"etlog/shared/lineage/naming"
)

// Wildcard is the name that stands for all fields, which need not be known.
const Wildcard = "*"

const quotedWildcard = `"*"`

// IsWildcard reports whether the place's fields are the Wildcard.
func (p *Place) IsWildcard() bool { return p.wildcard }

func (in input) linksByName() bool { return in.field == quotedWildcard && !in.indirect }

// NamedColumns lists the entries of `columns` other than the Wildcard.
func (j *Job) NamedColumns() (names []string) {
	for _, c := range j.columns {
		if c.name != quotedWildcard {
			names = append(names, unquote(raw(c.name)))
		}
	}
	return names
}

// Maps reports whether `columns` has an entry of its own for a column of a dataset.
func (j *Job) Maps(dataset, name string) bool {
	name = naming.Fold(dataset, name)
	return slices.ContainsFunc(j.NamedColumns(), func(other string) bool { return naming.Fold(dataset, other) == name })
}

// writtenColumns returns the fields that `columns` says were written, as JSON.
func (j *Job) writtenColumns() raw {
	names := j.NamedColumns()
	passesAll := slices.ContainsFunc(j.columns, func(c column) bool {
		return c.name == quotedWildcard && slices.ContainsFunc(c.inputs, input.linksByName)
	})
	if passesAll || names == nil {
		return raw(quotedWildcard)
	}
	return raw(quoteAll(names))
}

// allExcept spells the Wildcard without some fields. Flows store this text.
func allExcept(names []string) raw {
	if names == nil {
		return raw(quotedWildcard)
	}
	return raw(`{"except":` + quoteAll(names) + "}")
}

// setExcept reads what allExcept wrote, and reports whether the value was that.
func (p *Place) setExcept(v raw) bool {
	if !bytes.HasPrefix(v, []byte(`{"except":[`)) || p.setFields(raw(quotedWildcard)) != nil {
		return false
	}
	var names []string
	for _, name := range elements(membersOf(v)[0].value) {
		names = append(names, unquote(name))
	}
	p.except = indexOf(p.resolve(nil, names))
	p.fieldsJSON = `,"` + p.grammar.field.String() + `":` + string(allExcept(names))
	p.fieldsID += p.identify(nil, names, naming.Fold)
	p.fieldsContent = p.fieldsID
	return true
}

// admits reports whether a wildcard stands for a field.
func (p *Place) admits(f field) bool { return p.except == nil || p.except.match(f, dotted) != Inside }

// Across crosses a link between two places, of which the near one is on the region's side. It tells how
// the near fields lie to the region's, and returns the far place with the fields that those lead to.
func (r *Region) Across(near, far *Place, side Side, indirect bool) (Match, []*Place) {
	m := r.MatchFields(near)
	switch {
	case m == Apart:
		return Apart, nil
	case near.wildcard && far.wildcard && !indirect:
		return r.acrossByName(near, far)
	case indirect && side == Source: // what steered a write feeds each of its fields
		return m, far.EachField()
	case indirect && near.HasFields() && near.HoldsFields(r.Place):
		m = Inside
	}
	if indirect && far.wildcard {
		return m, []*Place{far.AllFields()}
	}
	return m, []*Place{far}
}

func (r *Region) acrossByName(near, far *Place) (m Match, ends []*Place) {
	switch {
	case !r.HasFields():
		return Inside, []*Place{far.AllFields()}
	case r.wildcard:
		return Inside, []*Place{far.narrow(raw(quotedWildcard))}
	case !slices.ContainsFunc(r.fields, field.named):
		return Overlaps, []*Place{far.AllFields()}
	}
	var names []string
	for _, f := range r.fields {
		if f.named() && near.admits(f) && far.admits(far.resolve(nil, []string{f.spelling})[0]) {
			names = append(names, f.spelling)
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		m, ends = Inside, append(ends, far.narrow(raw(quoteAll([]string{name}))))
	}
	return m, ends
}
