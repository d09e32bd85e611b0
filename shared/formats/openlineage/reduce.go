package openlineage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/table"
)

// A reducer turns an event into a Run, and keeps its first fault.
type reducer struct {
	*Run
	stamp    stamp
	names    map[wireName]string
	datasets []string
	symlinks [][2]string
	err      *lineage.Error
}

func (r *reducer) fail(field, message string) {
	if r.err == nil {
		r.err = &lineage.Error{Field: field, Message: message}
	}
}

// learn stamps what a facet comes to, if the event has it.
func learn[W, T any](r *reducer, f facet[W], reduce func(W) T) fact[T] {
	if !f.present {
		return fact[T]{}
	}
	return fact[T]{r.stamp, reduce(f.value)}
}

// maxLabel bounds the names of runs, jobs, scripts and columns.
const maxLabel = 16 << 10

func clean(text string) string { return table.ClipTo(secret.Scrub(strings.TrimSpace(text)), maxLabel) }

// text checks a name that is required.
func (r *reducer) text(field, text string) string {
	switch {
	case strings.TrimSpace(text) == "":
		r.fail(field, "is required")
	case len(text) > maxLabel:
		r.fail(field, fmt.Sprintf("has more than %d bytes, the limit", maxLabel))
	}
	return clean(text)
}

// name returns the one spelling of a dataset's name, or "" if there is none.
func (r *reducer) name(w wireName) string {
	name, ok := r.names[w]
	if !ok && strings.TrimSpace(w.Name) != "" {
		name = naming.Join(w.Namespace, w.Name)
		if len(name) > lineage.MaxName {
			r.fail("event", fmt.Sprintf("names a dataset of more than %d bytes, the limit", lineage.MaxName))
		}
		r.names[w] = name
	}
	return name
}

func (r *reducer) readDataset(field string, w *wireDataset) string {
	name := r.name(w.wireName)
	if name == "" {
		r.fail(field+".name", "is required")
	}
	r.datasets = append(r.datasets, name)
	for _, link := range w.Facets.value.Symlinks.value.Identifiers {
		if other := r.name(link); other != "" && other != name {
			r.symlinks = append(r.symlinks, [2]string{name, other})
			r.addPrimary(other, name)
		}
	}
	return name
}

func (r *reducer) readOutput(field string, w *wireDataset) {
	facets := &w.Facets.value
	o := &output{
		Lineage: learn(r, facets.Lineage, func(l wireLineage) feed { return r.feed(l, nil) }),
		Columns: learn(r, facets.Columns, func(l wireLineage) feed { return r.feed(l, nil) }),
		Change:  learn(r, facets.Lifecycle, func(l wireLifecycle) change { return change{clean(strings.ToLower(l.Change)), r.name(l.Previous)} }),
		View: learn(r, facets.Type, func(t wireType) bool {
			return strings.EqualFold(t.Type, "VIEW") && !strings.Contains(strings.ToUpper(t.Subtype), "MATERIALIZED")
		}),
		Schema: learn(r, facets.Schema, func(s wireSchema) (columns []string) {
			for _, f := range s.Fields {
				columns = append(columns, table.ClipTo(f.Name, maxLabel))
			}
			return set(columns)
		}),
	}
	o.View.merge(learn(r, facets.Model, func(m wireModel) bool { return m.Config.Materialized == "view" }))
	// Producers send empty column lineage when they could not work it out.
	if o.Columns.Value.Known && o.Columns.Value.sources() == nil {
		o.Columns = fact[feed]{}
	}
	r.addOutput(r.readDataset(field, w), o)
}

// entries reads a job's `lineage` facet. Data that goes through a job comes from that job's own entry.
func (r *reducer) entries(w wireEntries, own wireName) map[string]feed {
	jobs, feeds := map[wireName][]wireInput{}, map[string]feed{}
	for _, e := range w.Entries {
		if job := cmp.Or(e.wireName, own); strings.EqualFold(e.Type, "JOB") {
			jobs[job] = append(jobs[job], e.Inputs...)
		}
	}
	for _, e := range w.Entries {
		if target := r.name(e.wireName); target != "" && !strings.EqualFold(e.Type, "JOB") {
			f := r.feed(e.wireLineage, func(job wireName) []wireInput { return jobs[cmp.Or(job, own)] })
			feeds[target] = feed{true, sortWires(append(f.Wires, feeds[target].Wires...))}
		}
	}
	return feeds
}

// feed reads the lineage of one dataset. inputsOf, if set, tells what a job read.
func (r *reducer) feed(w wireLineage, inputsOf func(job wireName) []wireInput) feed {
	f, followed := feed{Known: w.Inputs != nil || w.Dataset != nil || w.Fields != nil}, map[wireName]bool{}
	var add func(column string, inputs []wireInput)
	add = func(column string, inputs []wireInput) {
		for _, in := range inputs {
			if !strings.EqualFold(in.Type, "JOB") {
				f.Wires = append(f.Wires, r.wire(column, in))
			} else if inputsOf != nil && !followed[in.wireName] {
				followed[in.wireName] = true
				add("", inputsOf(in.wireName))
			}
		}
	}
	add("", slices.Concat(w.Inputs, w.Dataset))
	for column, field := range w.Fields {
		column = table.ClipTo(column, maxLabel)
		f.Wires = append(f.Wires, wire{Column: column})
		add(column, slices.Concat(field.Inputs, field.InputFields))
	}
	f.Wires = sortWires(f.Wires)
	return f
}

func (r *reducer) wire(column string, in wireInput) wire {
	w := wire{Source: r.name(in.wireName)}
	if w.Source == "" || in.Field == "" {
		return w
	}
	w.Column, w.Field = column, table.ClipTo(in.Field, maxLabel)
	w.Indirect = len(in.Transformations) > 0
	for _, t := range in.Transformations {
		w.Indirect = w.Indirect && strings.EqualFold(t.Type, "INDIRECT")
	}
	return w
}
