package openlineage

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
)

// ID names a run. Two jobs that report one runId are two runs.
type ID struct {
	Name string      `json:"name"`
	Job  catalog.Job `json:"job"`
}

func (id ID) String() string { return id.Name + "\x00" + id.Job.Namespace + "\x00" + id.Job.Name }

// Run is what some events say of one run. It is stored as JSON.
type Run struct {
	ID
	// First is the time of the earliest event, and Last the minute of the latest.
	First lineage.Time `json:"first"`
	Last  lineage.Time `json:"last"`

	End      fact[catalog.Status]   `json:"end,omitzero"`
	Error    fact[catalog.RunError] `json:"error,omitzero"`
	Kind     fact[jobKind]          `json:"kind,omitzero"`
	Parent   fact[parent]           `json:"parent,omitzero"`
	Location fact[location]         `json:"location,omitzero"`
	SQL      fact[code]             `json:"sql,omitzero"`
	Source   fact[code]             `json:"source,omitzero"`
	Lineage  fact[map[string]feed]  `json:"lineage,omitzero"` // by target

	Inputs  []string           `json:"inputs,omitempty"`
	Outputs map[string]*output `json:"outputs,omitempty"`
	// Primary maps a symlink to the name under which the run lists its dataset.
	Primary map[string]string `json:"primary,omitempty"`
}

type parent struct {
	ID
	// Version is the parent's own, if the child passes that on.
	Version string `json:"version,omitempty"`
}

// A jobKind is the jobType facet, in upper case.
type jobKind struct {
	Integration string `json:"integration,omitempty"`
	Type        string `json:"type,omitempty"`
	Streaming   bool   `json:"streaming,omitzero"`
}

// The integrations whose events need reading in their own way.
const spark, dbt, debezium = "SPARK", "DBT", "DEBEZIUM"

type location struct {
	URI     string `json:"uri,omitempty"`
	Version string `json:"version,omitempty"`
}

type code struct {
	Language string `json:"language,omitempty"`
	Text     string `json:"text,omitempty"`
	Hash     string `json:"hash,omitempty"`
}

type output struct {
	Lineage fact[feed]     `json:"lineage,omitzero"`
	Columns fact[feed]     `json:"columns,omitzero"`
	Schema  fact[[]string] `json:"schema,omitzero"`
	Change  fact[change]   `json:"change,omitzero"`
	View    fact[bool]     `json:"view,omitzero"`
}

type change struct {
	Action string `json:"action,omitempty"`
	// Previous is the name of a dataset before it was renamed.
	Previous string `json:"previous,omitempty"`
}

// A feed is what made one dataset. If it is known and has no wires, nothing did.
type feed struct {
	Known bool   `json:"known,omitzero"`
	Wires []wire `json:"wires,omitempty"`
}

// A wire leads from a source's field to a column. Without Column it leads to every one, without Field
// it comes from the whole source, and without Source it only says that the column exists.
type wire struct {
	Source   string `json:"s,omitempty"`
	Field    string `json:"f,omitempty"`
	Column   string `json:"c,omitempty"`
	Indirect bool   `json:"i,omitzero"`
}

// sortWires orders wires by source. Of two that differ only in their label, the direct one stays.
func sortWires(wires []wire) []wire {
	ends := func(a, b wire) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Field, b.Field), cmp.Compare(a.Column, b.Column))
	}
	slices.SortFunc(wires, ends)
	kept := wires[:0]
	for _, w := range wires {
		if last := len(kept) - 1; last >= 0 && ends(kept[last], w) == 0 {
			kept[last].Indirect = kept[last].Indirect && w.Indirect
		} else {
			kept = append(kept, w)
		}
	}
	return kept
}

// sources lists the datasets of sorted wires.
func (f feed) sources() (names []string) {
	for _, w := range f.Wires {
		if w.Source != "" && (names == nil || names[len(names)-1] != w.Source) {
			names = append(names, w.Source)
		}
	}
	return names
}

// A stamp orders the events of a run: by time, and then an ending after any other.
type stamp struct {
	Time lineage.Time `json:"at"`
	Rank int          `json:"rank"` // from 1, so that no event has the zero stamp
}

// A fact is what the latest event to have a facet said in it. Values are never changed in place.
type fact[T any] struct {
	stamp
	Value T `json:"is"`
}

func (f *fact[T]) merge(other fact[T]) {
	order := cmp.Or(cmp.Compare(min(other.Rank, 1), min(f.Rank, 1)), cmp.Compare(other.Time, f.Time), cmp.Compare(other.Rank, f.Rank))
	if order > 0 || order == 0 && other.Rank > 0 && bytes.Compare(canonical(other.Value), canonical(f.Value)) > 0 {
		*f = other
	}
}

func canonical(v any) []byte {
	text, _ := json.Marshal(v, json.Deterministic(true)) // it holds only numbers and valid text
	return text
}

// Merge returns what two Runs of one run say together, in any order and however often alike. Either may be nil.
func Merge(a, b *Run) *Run {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	r := &Run{ID: a.ID, First: min(a.First, b.First), Last: max(a.Last, b.Last), Outputs: map[string]*output{}, Primary: map[string]string{}}
	r.Inputs = set(slices.Concat(a.Inputs, b.Inputs))
	for _, part := range [...]*Run{a, b} {
		r.mergeEnd(part.End)
		r.Error.merge(part.Error)
		r.Kind.merge(part.Kind)
		r.Parent.merge(part.Parent)
		r.Location.merge(part.Location)
		r.SQL.merge(part.SQL)
		r.Source.merge(part.Source)
		r.Lineage.merge(part.Lineage)
		for name, o := range part.Outputs {
			r.addOutput(name, o)
		}
		for other, name := range part.Primary {
			r.addPrimary(other, name)
		}
	}
	return r
}

// mergeEnd lets a failure outlast a later COMPLETE, which Spark sends after every failed write.
func (r *Run) mergeEnd(other fact[catalog.Status]) {
	switch {
	case other.Value.Bad() == r.End.Value.Bad():
		r.End.merge(other)
	case other.Value.Bad():
		r.End = other
	}
}

func (r *Run) addOutput(name string, other *output) {
	if r.Outputs[name] == nil {
		r.Outputs[name] = new(output)
	}
	o := r.Outputs[name]
	o.Lineage.merge(other.Lineage)
	o.Columns.merge(other.Columns)
	o.Schema.merge(other.Schema)
	o.Change.merge(other.Change)
	o.View.merge(other.View)
}

func (r *Run) addPrimary(other, name string) {
	r.Primary[other] = min(name, cmp.Or(r.Primary[other], name))
}

// MaxAncestors is how far up a version is looked for.
const MaxAncestors = 16

// Version returns the version of a run's script, given the run and then its ancestors: the first that one
// of them declares, or else the hash of the code of the highest one that has any.
func Version(line []*Run) (hash string) {
	for _, r := range line {
		if version := cmp.Or(r.Location.Value.Version, r.Parent.Value.Version); version != "" {
			return version
		}
		hash = cmp.Or(r.code().Hash, hash)
	}
	return hash
}

func (r *Run) code() code { return cmp.Or(r.SQL.Value, r.Source.Value) }

// script names what a person can run again. For a step, such as a node of Spark's plan, that is its parent.
func (r *Run) script() string {
	kind, parent := r.Kind.Value, r.Parent.Value.Job
	planNode := kind.Integration == spark && kind.Type != "APPLICATION"
	statement := (kind.Type == "SQL" || kind.Type == "QUERY") && strings.HasPrefix(r.Job.Name, parent.Name+".")
	job := r.Job
	if parent.Name != "" && (planNode || statement) {
		job = parent
	}
	return cmp.Or(r.Location.Value.URI, job.String())
}

// Summary describes the run as the catalog lists it.
func (r *Run) Summary(version string) catalog.Run {
	s := catalog.Run{
		Name: r.Name, Job: r.Job, Parent: r.Parent.Value.Name, ParentJob: r.Parent.Value.Job,
		Status: cmp.Or(r.End.Value, catalog.Running), Error: r.Error.Value, Streaming: r.Kind.Value.Streaming,
		Started: r.First.UTC(), Inputs: r.Inputs, Targets: r.targets(),
		Script: lineage.Script{URI: r.script(), Version: version, Language: r.code().Language, Code: r.code().Text},
	}
	switch {
	case s.Status != catalog.Running:
		s.Ended = r.End.Time.UTC()
	case r.Last > r.First:
		s.LastEvent = r.Last.UTC()
	}
	return s
}
