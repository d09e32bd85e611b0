package openlineage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/table"
)

// A reducer turns an event into a Run, and keeps its first fault.
type reducer struct {
	*Run
	stamp     stamp
	names     map[wireName]string
	datasets  []string
	symlinks  []Symlink
	runTags   []wireTag
	facts     []metadata.Sheet
	exposures []Exposure
	err       *lineage.Error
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

// entries reads a job's `lineage` facet. Data that goes through a job comes from that job's own entry.
func (r *reducer) entries(w wireEntries, own wireName) map[string]derivation {
	jobs, derivations := map[wireName][]wireInput{}, map[string]derivation{}
	for _, e := range w.Entries {
		job := cmp.Or(e.wireName, own)
		if strings.EqualFold(e.Type, "JOB") {
			jobs[job] = append(jobs[job], e.Inputs...)
		}
	}
	for _, e := range w.Entries {
		target := r.name(e.wireName)
		if target != "" && !strings.EqualFold(e.Type, "JOB") {
			f := r.derivation(e.wireLineage, func(job wireName) []wireInput { return jobs[cmp.Or(job, own)] })
			derivations[target] = derivation{Known: true, Edges: sortEdges(append(f.Edges, derivations[target].Edges...))}
		}
	}
	return derivations
}

// derivation reads the lineage of one dataset. inputsOf, if set, tells what a job read.
func (r *reducer) derivation(w wireLineage, inputsOf func(job wireName) []wireInput) derivation {
	f, followed := derivation{Known: w.Inputs != nil || w.Dataset != nil || w.Fields != nil}, map[wireName]bool{}
	var add func(column string, inputs []wireInput)
	add = func(column string, inputs []wireInput) {
		for _, in := range inputs {
			if !strings.EqualFold(in.Type, "JOB") {
				f.Edges = append(f.Edges, r.edge(column, in))
			} else if inputsOf != nil && !followed[in.wireName] {
				followed[in.wireName] = true
				add("", inputsOf(in.wireName))
			}
		}
	}
	add("", w.Inputs)
	for _, in := range w.Dataset { // these filter, group or sort, even where Spark labels a sort's expression as direct
		in.Transformations = []wireTransformation{{Type: "INDIRECT"}}
		add("", []wireInput{in})
	}
	for column, field := range w.Fields {
		column = table.ClipTo(column, maxLabel)
		f.Edges = append(f.Edges, edge{Column: column})
		add(column, slices.Concat(field.Inputs, field.InputFields))
	}
	f.Edges = sortEdges(f.Edges)
	return f
}

func (r *reducer) edge(column string, in wireInput) edge {
	w := edge{Source: r.name(in.wireName)}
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
