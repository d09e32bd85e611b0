package openlineage

import (
	"path"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/storage/table"
)

// This file reads what an event says of its inputs and outputs.

func (r *reducer) readDataset(field string, w *wireDataset, side lineage.Side) string {
	name := r.name(w.wireName)
	if name == "" {
		r.fail(field+".name", "is required")
	}
	r.datasets = append(r.datasets, name)
	r.readFacts(name, w, side)
	for _, link := range w.Facets.value.Symlinks.value.Identifiers {
		r.readSymlink(name, link)
	}
	if r.SQL.Value.Text != "" && r.isWhole(w.Facets.value.Schema.value) {
		r.addSchema(name, learn(r, w.Facets.value.Schema, columnsOf))
	}
	return name
}

// isWhole tells a dataset's schema from the columns that somebody documented, which dbt sends if it has no catalog.
func (r *reducer) isWhole(schema wireSchema) bool {
	for _, f := range schema.Fields {
		if f.Type == "" && r.Kind.Value.Integration == dbt {
			return false
		}
	}
	return len(schema.Fields) > 0
}

func columnsOf(schema wireSchema) (columns []string) {
	for _, f := range schema.Fields {
		columns = append(columns, table.ClipTo(f.Name, maxLabel))
	}
	return columns
}

func (r *reducer) readSymlink(name string, link wireSymlink) {
	other := r.name(link.wireName)
	if other == "" || other == name {
		return
	}
	r.addPrimary(other, name)
	isLocation := func(dataset string) bool { return naming.FamilyOf(dataset) == naming.Files }
	isTable := func(dataset string) bool { return !isLocation(dataset) && !strings.HasPrefix(dataset, "kafka://") }
	// Without a metastore, Spark names a table by the warehouse's directory, and then database.table.
	inWarehouse := strings.EqualFold(link.Type, "TABLE") && !strings.Contains(link.Name, "/") && path.Ext(link.Name) != "" && !naming.IsDataFile(link.Name)
	switch {
	case isLocation(name) && (isTable(other) || isLocation(other) && inWarehouse):
		r.symlinks = append(r.symlinks, Symlink{Names: [2]string{name, other}, Stored: true})
	case isLocation(other) && isTable(name):
		r.symlinks = append(r.symlinks, Symlink{Names: [2]string{other, name}, Stored: true})
	case strings.HasPrefix(link.Name, "default_catalog."): // Flink's name for it, which holds in one job alone
	default:
		r.symlinks = append(r.symlinks, Symlink{Names: [2]string{name, other}})
	}
}

func (r *reducer) readInput(field string, w *wireDataset) {
	name := r.readDataset(field, w, lineage.Source)
	r.Inputs = append(r.Inputs, r.parts(name, w, w.InputFacets.value.Subset.value.Input)...)
}

func (r *reducer) readOutput(field string, w *wireDataset) {
	facets := &w.Facets.value
	o := &output{
		Lineage: learn(r, facets.Lineage, func(l wireLineage) derivation { return r.derivation(l, nil) }),
		Columns: learn(r, facets.Columns, func(l wireLineage) derivation {
			d := r.derivation(l, nil)
			d.Matches = r.matches(l)
			return d
		}),
		Change: learn(r, facets.Lifecycle, r.change),
		View: learn(r, facets.Type, func(t wireType) bool {
			return strings.EqualFold(t.Type, "VIEW") && !strings.Contains(strings.ToUpper(t.Subtype), "MATERIALIZED")
		}),
		Schema: learn(r, facets.Schema, func(s wireSchema) []string { return set(columnsOf(s)) }),
	}
	o.View.merge(learn(r, facets.Model, func(m wireModel) bool { return m.Config.Materialized == "view" }))
	if !facets.Lifecycle.present {
		o.Change = learn(r, facets.Model, func(m wireModel) change { return change{Action: dbtActions[m.Config.Materialized]} })
	}
	// Producers send empty column lineage when they could not work it out.
	if o.Columns.Value.Known && o.Columns.Value.sources() == nil {
		o.Columns = fact[derivation]{}
	}
	name, subset := r.readDataset(field, w, lineage.Target), w.OutputFacets.value.Subset.value.Output
	for _, part := range r.parts(name, w, subset) {
		if part == name && subset != nil && o.Change.Value.Action == "overwrite" {
			o.Change.Value.Action = "overwrite partition"
		}
		r.addOutput(part, o)
	}
}

// dbtActions holds what each materialization does to the rows that were there.
var dbtActions = map[string]string{"table": "replace", "materialized_view": "replace", "seed": "replace", "incremental": "merge", "snapshot": "merge"}

func (r *reducer) change(w wireLifecycle) change {
	action := clean(strings.ToLower(w.Change))
	// Spark reports every save but an overwrite as CREATE, which would say that no earlier row is left.
	if action == "create" && strings.Contains(r.Job.Name, "save_into_data_source_command") {
		action = "append"
	}
	return change{action, r.name(w.Previous)}
}

// parts returns the partitions or files of a dataset that a subset names, or else the whole dataset.
func (r *reducer) parts(name string, w *wireDataset, subset *wireSubset) (parts []string) {
	const most = 100
	whole := []string{name}
	if subset == nil || len(subset.Locations)+len(subset.Partitions) > most {
		return whole
	}
	for _, location := range subset.Locations {
		part := wireName{w.Namespace, location}
		if strings.Contains(location, ":/") {
			part.Namespace = ""
		}
		parts = append(parts, r.name(part))
	}
	for _, partition := range subset.Partitions {
		suffix := partition.Identifier
		if naming.FamilyOf(name) == naming.Files && !strings.Contains(suffix, "=") {
			suffix = ""
			for column, value := range partition.Dimensions {
				if len(partition.Dimensions) == 1 { // nothing says in which order several nest
					suffix = column + "=" + strings.Trim(string(value), `"`)
				}
			}
		}
		if suffix == "" || !naming.Nests(name) {
			return whole
		}
		parts = append(parts, r.name(wireName{Name: naming.PartsPrefix(name) + suffix}))
	}
	outside := func(part string) bool { return !slices.Contains(naming.Containers(part), name) }
	if parts == nil || slices.ContainsFunc(parts, outside) {
		return whole
	}
	return set(parts)
}
