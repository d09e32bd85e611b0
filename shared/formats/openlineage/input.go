package openlineage

import (
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
)

// Column lineage is often wrong where a run's inputs are right: it names a CTE, leaves off a database, or
// omits a table that only filters. So its names are matched to the inputs, and no input is lost.

// An inputIndex finds the inputs of a run that another name may mean.
type inputIndex struct {
	*Run
	byTable     map[string][]string // by the last part of the name, in lower case
	byContainer map[string][]string
	// omitted holds the inputs that no output's column lineage names.
	omitted []string
}

func (r *Run) indexInputs() *inputIndex {
	x := &inputIndex{Run: r, byTable: map[string][]string{}, byContainer: map[string][]string{}}
	for _, input := range r.Inputs {
		table := lastOf(partsOf(input))
		x.byTable[table] = append(x.byTable[table], input)
		for _, container := range naming.Containers(input) {
			x.byContainer[container] = append(x.byContainer[container], input)
		}
	}
	var named []string
	for _, o := range r.Outputs {
		named = append(named, o.Columns.Value.sources()...)
	}
	x.omitted = x.without(named)
	return x
}

// without returns the inputs that none of some names means.
func (x *inputIndex) without(names []string) []string {
	meant := map[string]bool{}
	for _, name := range set(names) {
		for _, input := range slices.Concat(x.resolve(name), x.byContainer[x.primary(name)]) {
			meant[input] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(x.Inputs), func(input string) bool { return meant[input] })
}

func (r *Run) reads(name string) bool {
	_, found := slices.BinarySearch(r.Inputs, name)
	return found
}

// resolve returns the datasets of the run that a name means: one, the partitions of one, or none.
func (x *inputIndex) resolve(name string) []string {
	name = x.primary(name)
	switch {
	case x.reads(name):
		return []string{name}
	case x.byContainer[name] != nil:
		return x.byContainer[name]
	case x.Outputs[name] != nil:
		return []string{name}
	}
	containers := naming.Containers(name)
	i := slices.IndexFunc(containers, x.reads)
	if i >= 0 {
		return containers[i : i+1]
	}
	return onlyCompletion(name, x.byTable[lastOf(partsOf(name))])
}

// onlyCompletion returns the one candidate that a name may be short for, or none.
func onlyCompletion(name string, candidates []string) []string {
	parts := partsOf(name)
	if len(parts) == 3 && (parts[1] == "public" || parts[1] == "dbo" || parts[1] == "main") { // it may have been filled in
		parts = slices.Delete(parts, 1, 2)
	}
	completions := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool {
		full := partsOf(candidate)
		return lastOf(full) != lastOf(parts) || slices.ContainsFunc(parts, func(part string) bool { return !slices.Contains(full, part) })
	})
	if len(completions) != 1 {
		return nil
	}
	return completions
}

// partsOf cuts a dataset's name on its host into database, schema and table, or directories and file, in lower case.
func partsOf(dataset string) []string {
	_, _, name := naming.Split(dataset)
	isFile := naming.FamilyOf(dataset) == naming.Files
	return strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return c == '/' || c == '.' && !isFile })
}

func lastOf(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

// reconcile returns the edges and matches of column lineage, from the run's inputs alone.
func (x *inputIndex) reconcile(columns derivation) (edges, matches []edge) {
	if len(x.Inputs) == 0 { // then this is all that is known
		return x.withPrimaryNames(columns.Edges), x.withPrimaryNames(columns.Matches)
	}
	resolved := map[string][]string{}
	for _, source := range columns.sources() {
		resolved[source] = x.resolve(source)
	}
	unknown := map[edge]bool{}
	for _, e := range columns.Edges {
		switch {
		case e.Source == "":
			edges = append(edges, e)
		case resolved[e.Source] == nil:
			// Any column of any input may be behind it. Only a column's own edges can be direct.
			unknown[edge{Field: lineage.Wildcard, Column: e.Column, Indirect: e.Indirect || e.Column == ""}] = true
		default:
			edges = appendFrom(edges, resolved[e.Source], e)
		}
	}
	for e := range unknown {
		if len(edges) <= MaxEdges {
			edges = appendFrom(edges, x.Inputs, e)
		}
	}
	edges = appendFrom(edges, x.omitted, edge{Field: lineage.Wildcard, Indirect: true})
	for _, m := range columns.Matches {
		matches = appendFrom(matches, resolved[m.Source], m)
	}
	return edges, matches
}

// appendFrom appends an edge once for each of some sources.
func appendFrom(edges []edge, sources []string, e edge) []edge {
	for _, source := range sources {
		e.Source = source
		edges = append(edges, e)
	}
	return edges
}

// feeding returns the inputs that may have fed a target of which no lineage is reported, and whether they surely did.
// Debezium reports all its tables and topics in one run, but names each topic after its table.
func (x *inputIndex) feeding(target string) (sources []string, certain bool) {
	parts := partsOf(target)
	if x.Kind.Value.Integration != debezium || len(parts) < 2 {
		return x.Inputs, false
	}
	for _, input := range x.byTable[lastOf(parts)] {
		own := partsOf(input)
		if len(own) >= 2 && own[len(own)-2] == parts[len(parts)-2] {
			sources = append(sources, input)
		}
	}
	if sources == nil {
		return x.Inputs, false
	}
	return sources, len(sources) == 1
}
