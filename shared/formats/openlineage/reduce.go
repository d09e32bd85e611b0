package openlineage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
	"etlog/shared/storage/catalog"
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

// endings ranks the event types that end a run. Of two at one time, the worse counts.
var endings = []ending{{"COMPLETE", catalog.Complete}, {"ABORT", catalog.Aborted}, {"FAIL", catalog.Failed}}

type ending struct {
	event  string
	status catalog.Status
}

func (r *reducer) readHead(w *wireEvent, received lineage.Time) {
	r.stamp = stamp{received, 1}
	if text := strings.Trim(string(w.Time), `"`); text != "" && text != "null" {
		_ = json.Unmarshal(w.Time, &text) // a number stays as it is written
		var err error
		if r.stamp.Time, err = lineage.ParseTime(text); err != nil {
			r.fail("eventTime", err.Error())
		}
	}
	r.First, r.Last = r.stamp.Time, r.stamp.Time.Floor(time.Minute)
	if w.Job == nil && (w.Run != nil || w.Dataset == nil) {
		r.fail("job", "is required in an OpenLineage event, unless that has only `dataset`")
	}
	if w.Run == nil {
		return
	}
	r.Name = r.text("run.runId", strings.ToLower(w.Run.ID))
	kind := strings.ToUpper(strings.TrimSpace(w.Type))
	if i := slices.IndexFunc(endings, func(e ending) bool { return e.event == kind }); i >= 0 {
		r.stamp.Rank = i + 2
		r.End = fact[catalog.Status]{r.stamp, endings[i].status}
	} else if !slices.Contains([]string{"", "START", "RUNNING", "OTHER"}, kind) { // such as FAILED, whose run would never end
		r.fail("eventType", "must be START, RUNNING, COMPLETE, ABORT, FAIL or OTHER")
	}
	r.Parent = learn(r, w.Run.Facets.value.Parent, func(p wireParent) parent {
		return parent{ID{clean(strings.ToLower(p.Run.ID)), jobOf(p.Job.wireName)}, locationOf(p.Job.Facets.value.Location.value).Version}
	})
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

func jobOf(w wireName) catalog.Job {
	return catalog.Job{Namespace: clean(w.Namespace), Name: clean(w.Name)}
}

func (r *reducer) readJob(w *wireJob) {
	r.text("job.name", w.Name)
	facets := &w.Facets.value
	r.Job = jobOf(w.wireName)
	r.Location = learn(r, facets.Location, locationOf)
	r.SQL = learn(r, facets.SQL, func(c wireCode) code { return codeOf("sql", c.Query) })
	r.Source = learn(r, facets.Source, func(c wireCode) code { return codeOf(c.Language, c.Source) })
	r.Lineage = learn(r, facets.Lineage, func(e wireEntries) map[string]feed { return r.entries(e, w.wireName) })
}

func locationOf(w wireLocation) location {
	uri := cmp.Or(w.URL, strings.Trim(w.Repo+"/"+w.Path, "/"))
	return location{URI: clean(uri), Version: clean(cmp.Or(w.Version, w.Tag))}
}

func codeOf(language, text string) code {
	text = secret.Scrub(text)
	if strings.TrimSpace(text) == "" {
		return code{}
	}
	sum := sha256.Sum256([]byte(text))
	return code{table.Clip(clean(strings.ToLower(language))), table.ClipTo(text, catalog.MaxCode), hex.EncodeToString(sum[:6])}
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
