package openlineage

import (
	"maps"
	"slices"

	"etlog/shared/lineage"
)

// Report sums up transactions at the level of datasets and columns, which is all that OpenLineage can say.
// The zero value is empty.
type Report struct {
	targets map[string]*written
	last    *lineage.Form
}

type written struct {
	sources map[string]bool
	// edges is nil once there were too many, as paths with array indexes make them.
	edges map[edge]bool
	view  bool
}

const maxReportedEdges = 100_000

// Add takes in what a transaction says of the targets that wanted accepts.
func (r *Report) Add(t *lineage.Transaction, wanted func(target string) bool) {
	if r.targets == nil {
		r.targets = map[string]*written{}
	}
	if t.Form == r.last {
		return
	}
	r.last = t.Form
	for _, link := range t.Links() {
		for _, to := range link.Ends[lineage.Target] {
			name := to.Place.Dataset
			if wanted(name) {
				if r.targets[name] == nil {
					r.targets[name] = &written{sources: map[string]bool{}, edges: map[edge]bool{}, view: t.Hop == lineage.View}
				}
				r.targets[name].add(link, to.Place)
			}
		}
	}
}

func (w *written) add(link lineage.Link, target *lineage.Place) {
	columns := target.FieldNames()
	for _, from := range link.Ends[lineage.Source] {
		w.sources[from.Place.Dataset] = true
		fields := from.Place.FieldNames()
		if len(w.edges)+len(fields)*len(columns) > maxReportedEdges {
			w.edges = nil
		}
		if link.Loose || w.edges == nil {
			continue
		}
		for _, field := range fields {
			for _, column := range columns {
				w.edges[edge{from.Place.Dataset, field, column, link.Indirect}] = true
			}
		}
	}
}

// object is part of an event that is being written.
type object = map[string]any

// datasets returns an event's inputs and outputs, and the entries of its `lineage` facet, which keep
// apart what fed which output.
func (r *Report) datasets() (inputs, outputs, entries []object) {
	var sources []string
	for _, target := range slices.Sorted(maps.Keys(r.targets)) {
		w, output, entry := r.targets[target], nameOf(target), typed(target)
		var direct []object
		for _, source := range slices.Sorted(maps.Keys(w.sources)) {
			sources = append(sources, source)
			direct = append(direct, typed(source))
		}
		entry["inputs"] = direct
		facets := object{}
		if len(w.edges) > 0 {
			entry["fields"] = w.fields("inputs", typed)
			facets["columnLineage"] = facetOf("1-2-0/ColumnLineageDatasetFacet", object{"fields": w.fields("inputFields", nameOf)})
		}
		if w.view {
			facets["datasetType"] = facetOf("1-0-0/DatasetTypeDatasetFacet", object{"datasetType": "VIEW"})
		}
		output["facets"] = facets
		outputs = append(outputs, output)
		entries = append(entries, entry)
	}
	for _, source := range set(sources) {
		inputs = append(inputs, nameOf(source))
	}
	return inputs, outputs, entries
}

func (w *written) fields(key string, describe func(dataset string) object) map[string]map[string][]object {
	fields := map[string]map[string][]object{}
	for _, edge := range sortEdges(slices.Collect(maps.Keys(w.edges))) {
		input, label := describe(edge.Source), "DIRECT"
		if edge.Indirect {
			label = "INDIRECT"
		}
		input["field"], input["transformations"] = edge.Field, []object{{"type": label}}
		fields[edge.Column] = map[string][]object{key: append(fields[edge.Column][key], input)}
	}
	return fields
}

func typed(dataset string) object {
	o := nameOf(dataset)
	o["type"] = "DATASET"
	return o
}
