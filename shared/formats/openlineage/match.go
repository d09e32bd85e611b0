package openlineage

import (
	"slices"
	"strings"
)

// A column that is an unchanged copy of a source's says which of that source's rows fed a target row. That
// fails if the source was read twice, as in a self-join, or if a window looked at other rows.

func (in wireInput) has(subtype string) bool {
	return slices.ContainsFunc(in.Transformations, func(t wireTransformation) bool { return strings.EqualFold(t.Subtype, subtype) })
}

// matches returns the edges of column lineage along which rows surely correspond.
func (r *reducer) matches(w wireLineage) (matches []edge) {
	all := slices.Clone(w.Dataset)
	for _, field := range w.Fields {
		all = append(all, field.InputFields...)
	}
	using := func(subtype string) map[edge]bool {
		fields := map[edge]bool{}
		for _, in := range all {
			if in.has(subtype) {
				fields[edge{Source: r.name(in.wireName), Field: in.Field}] = true
			}
		}
		return fields
	}
	if len(using("WINDOW")) > 0 || mayJoinItself(using("JOIN")) {
		return nil
	}
	aggregates, groupKeys := len(using("AGGREGATION")) > 0, using("GROUP_BY")
	for column, field := range w.Fields {
		in, ok := copied(field.InputFields)
		e := r.edge(column, in)
		if ok && e.Field != "" && (!aggregates || groupKeys[edge{Source: e.Source, Field: in.Field}]) {
			matches = append(matches, e)
		}
	}
	return sortEdges(matches)
}

// copied returns the input of which a column is an unchanged copy in every row.
func copied(inputs []wireInput) (original wireInput, ok bool) {
	for _, in := range inputs {
		if len(in.Transformations) == 0 || in.has("CONDITIONAL") {
			return original, false
		}
		for _, t := range in.Transformations {
			switch {
			case strings.EqualFold(t.Type, "INDIRECT"):
			case ok || t.Masking || !strings.EqualFold(t.Subtype, "IDENTITY"):
				return original, false
			default:
				original, ok = in, true
			}
		}
	}
	return original, ok
}

// mayJoinItself reports whether some dataset has more join columns than those of all others could be compared with.
func mayJoinItself(joinColumns map[edge]bool) bool {
	counts := map[string]int{}
	for column := range joinColumns {
		counts[column.Source]++
	}
	for _, count := range counts {
		if count > len(joinColumns)-count {
			return true
		}
	}
	return false
}

// repeated returns the names that a list has more than once.
func repeated(names []string) map[string]bool {
	seen, again := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if seen[name] {
			again[name] = true
		}
		seen[name] = true
	}
	return again
}

// dropMatchesOf takes back the matches of the sources that an event lists twice.
func (r *reducer) dropMatchesOf(sources map[string]bool) {
	for _, o := range r.Outputs {
		o.Columns.Value.Matches = slices.DeleteFunc(slices.Clone(o.Columns.Value.Matches), func(m edge) bool { return sources[m.Source] })
	}
}
