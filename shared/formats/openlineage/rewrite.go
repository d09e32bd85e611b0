package openlineage

import (
	"bytes"
	"slices"
)

// texts lists the run's code and its error.
func (r *Run) texts() []*string {
	return []*string{&r.SQL.Value.Text, &r.Source.Value.Text, &r.Error.Value.Message, &r.Error.Value.Stack}
}

// Rewrite passes the names of the run's datasets through one function, and its columns, script, code and error
// through another. It reports whether anything changed. The run's id and job stay, since they are its key.
func (r *Run) Rewrite(name, text func(string) string) (changed bool) {
	before := canonical(r)
	rename := func(dataset string) string {
		if dataset == "" {
			return ""
		}
		return name(dataset)
	}
	edges := func(list []edge) []edge {
		return sortEdges(mapped(list, func(e edge) edge { return edge{rename(e.Source), text(e.Field), text(e.Column), e.Indirect} }))
	}
	derived := func(d derivation) derivation { return derivation{d.Known, edges(d.Edges), edges(d.Matches)} }

	old := *r
	r.Inputs = set(mapped(old.Inputs, rename))
	r.Outputs, r.Schemas, r.Primary = map[string]*output{}, map[string]fact[[]string]{}, map[string]string{}
	for dataset, stored := range old.Outputs {
		o := *stored
		o.Lineage.Value, o.Columns.Value = derived(o.Lineage.Value), derived(o.Columns.Value)
		o.Schema.Value = mapped(o.Schema.Value, text)
		o.Change.Value.Previous = rename(o.Change.Value.Previous)
		r.addOutput(rename(dataset), &o)
	}
	for dataset, schema := range old.Schemas {
		schema.Value = mapped(schema.Value, text)
		r.addSchema(rename(dataset), schema)
	}
	for other, dataset := range old.Primary {
		r.addPrimary(rename(other), rename(dataset))
	}
	if old.Lineage.Value != nil {
		r.Lineage.Value = map[string]derivation{}
	}
	for dataset, d := range old.Lineage.Value {
		d = derived(d)
		d.Edges = sortEdges(append(d.Edges, r.Lineage.Value[rename(dataset)].Edges...))
		r.Lineage.Value[rename(dataset)] = d
	}
	r.Owners.Value = mapped(old.Owners.Value, text)
	for _, field := range append(r.texts(), &r.Location.Value.URI) {
		*field = text(*field)
	}
	return !bytes.Equal(canonical(r), before)
}

// mapped returns a new list with what a function makes of each element.
func mapped[T any](list []T, change func(T) T) []T {
	list = slices.Clone(list)
	for i := range list {
		list[i] = change(list[i])
	}
	return list
}
