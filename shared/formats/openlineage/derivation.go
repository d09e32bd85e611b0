package openlineage

import (
	"cmp"
	"maps"
	"slices"

	"etlog/shared/lineage"
)

// A derivation is what made one dataset. If it is known and has no edges, nothing did.
type derivation struct {
	Known bool   `json:"known,omitzero"`
	Edges []edge `json:"wires,omitempty"`
	// Matches holds the edges along which a target row's value finds the source's rows.
	Matches []edge `json:"matches,omitempty"`
}

// An edge leads from a source's field to a column. Without Column it leads to every one, without Field
// it comes from the whole source, and without Source it only says that the column exists.
type edge struct {
	Source   string `json:"s,omitempty"`
	Field    string `json:"f,omitempty"`
	Column   string `json:"c,omitempty"`
	Indirect bool   `json:"i,omitzero"`
}

// sortEdges orders edges by source. Of two that differ only in their label, the direct one stays.
func sortEdges(edges []edge) []edge {
	ends := func(a, b edge) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Column, b.Column))
	}
	slices.SortFunc(edges, ends)
	kept := edges[:0]
	for _, w := range edges {
		last := len(kept) - 1
		if last >= 0 && ends(kept[last], w) == 0 {
			kept[last].Indirect = kept[last].Indirect && w.Indirect
		} else {
			kept = append(kept, w)
		}
	}
	return kept
}

// sources lists the datasets of sorted edges.
func (d derivation) sources() (names []string) {
	for _, w := range d.Edges {
		if w.Source != "" && (names == nil || names[len(names)-1] != w.Source) {
			names = append(names, w.Source)
		}
	}
	return names
}

// columns lists those of the target that the edges name.
func (d derivation) columns() (names []string) {
	for _, e := range d.Edges {
		if e.Column != "" {
			names = append(names, e.Column)
		}
	}
	return set(names)
}

// targets lists the datasets that the run wrote.
func (r *Run) targets() []string {
	names := slices.Collect(maps.Keys(r.Outputs))
	for name := range r.Lineage.Value {
		names = append(names, r.primary(name))
	}
	return set(names)
}

// primary names a dataset as the run's inputs or outputs do.
func (r *Run) primary(name string) string {
	if r.reads(name) || r.Outputs[name] != nil {
		return name
	}
	return cmp.Or(r.Primary[name], name)
}

func (r *Run) output(target string) *output { return cmp.Or(r.Outputs[target], new(output)) }

// A write is what a run did to one target, as its facets tell it.
type write struct {
	target string
	// edges is sorted. Each has both its fields or neither, or no source if it only says that its column was written.
	edges   []edge
	matches []edge
	// guessed says that nothing tells which of the run's inputs went into which of its outputs.
	guessed bool
}

func (w write) sources() []string { return derivation{Edges: w.edges}.sources() }

// writes yields each target with the most precise thing that is said of it.
func (r *Run) writes(yield func(write) bool) {
	spelledOut := map[string]derivation{}
	for name, d := range r.Lineage.Value {
		name = r.primary(name)
		spelledOut[name] = derivation{Known: true, Edges: slices.Concat(spelledOut[name].Edges, d.Edges)}
	}
	targets, inputs := r.targets(), r.indexInputs()
	for _, target := range targets {
		w, o := write{target: target}, r.output(target)
		switch {
		case spelledOut[target].Known:
			w.edges = r.withPrimaryNames(spelledOut[target].Edges)
		case o.Lineage.Value.Known:
			w.edges = r.withPrimaryNames(o.Lineage.Value.Edges)
		case o.Columns.Value.Known:
			w.edges, w.matches = inputs.reconcile(o.Columns.Value)
		case len(spelledOut) == 0: // a job that spells out its lineage has no other
			sources, certain := inputs.feeding(target)
			w.guessed = !certain && len(sources) > 1 && len(targets) > 1
			for _, source := range sources {
				w.edges = append(w.edges, edge{Source: source})
			}
		}
		w.edges = o.complete(w.edges)
		if !yield(w) {
			return
		}
	}
}

func (r *Run) withPrimaryNames(edges []edge) []edge {
	edges = slices.Clone(edges)
	for i := range edges {
		edges[i].Source = r.primary(edges[i].Source)
	}
	return edges
}

// complete puts the edges of an output into the form that a write has, and adds that of a rename.
func (o *output) complete(edges []edge) (complete []edge) {
	columns := slices.Concat(o.Schema.Value, derivation{Edges: edges}.columns())
	columns = slices.DeleteFunc(set(columns), func(name string) bool { return name == "" })
	var feedsAll bool
	for _, e := range edges {
		switch {
		case e.Source == "":
			continue
		case e.Column != "":
		case e.Field == "" || len(columns) == 0:
			e = edge{Source: e.Source}
		default:
			e.Column, feedsAll = lineage.Wildcard, true
		}
		complete = append(complete, e)
	}
	if feedsAll {
		for _, column := range columns {
			complete = append(complete, edge{Column: column})
		}
	}
	previous := o.Change.Value.Previous
	if previous != "" {
		complete = append(complete, edge{Source: previous, Field: lineage.Wildcard, Column: lineage.Wildcard})
	}
	return sortEdges(complete)
}
