package openlineage

import (
	"bytes"
	"cmp"
	"slices"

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

	End      fact[catalog.Status]        `json:"end,omitzero"`
	Error    fact[catalog.RunError]      `json:"error,omitzero"`
	Kind     fact[jobKind]               `json:"kind,omitzero"`
	Owners   fact[[]string]              `json:"owners,omitzero"`
	Parent   fact[parent]                `json:"parent,omitzero"`
	Location fact[location]              `json:"location,omitzero"`
	SQL      fact[code]                  `json:"sql,omitzero"`
	Source   fact[code]                  `json:"source,omitzero"`
	Lineage  fact[map[string]derivation] `json:"lineage,omitzero"` // by target

	Inputs  []string           `json:"inputs,omitempty"`
	Outputs map[string]*output `json:"outputs,omitempty"`
	// Schemas holds the columns of datasets in their order, if the run has SQL that may need them.
	Schemas map[string]fact[[]string] `json:"schemas,omitempty"`
	// Primary maps a symlink to the name under which the run lists its dataset.
	Primary map[string]string `json:"primary,omitempty"`
}

func newRun() *Run {
	return &Run{Outputs: map[string]*output{}, Schemas: map[string]fact[[]string]{}, Primary: map[string]string{}}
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
	Dialect  string `json:"dialect,omitempty"`
	// Partial says that the text was cut or masked, and so no longer tells its lineage.
	Partial bool `json:"partial,omitzero"`
}

type output struct {
	Lineage fact[derivation] `json:"lineage,omitzero"`
	Columns fact[derivation] `json:"columns,omitzero"`
	Schema  fact[[]string]   `json:"schema,omitzero"`
	Change  fact[change]     `json:"change,omitzero"`
	View    fact[bool]       `json:"view,omitzero"`
}

type change struct {
	Action string `json:"action,omitempty"`
	// Previous is the name of a dataset before it was renamed.
	Previous string `json:"previous,omitempty"`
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
	r := newRun()
	r.ID, r.First, r.Last = a.ID, min(a.First, b.First), max(a.Last, b.Last)
	r.Inputs = set(slices.Concat(a.Inputs, b.Inputs))
	for _, part := range [...]*Run{a, b} {
		r.mergeEnd(part.End)
		r.Error.merge(part.Error)
		r.Kind.merge(part.Kind)
		r.Owners.merge(part.Owners)
		r.Parent.merge(part.Parent)
		r.Location.merge(part.Location)
		r.SQL.merge(part.SQL)
		r.Source.merge(part.Source)
		r.Lineage.merge(part.Lineage)
		for name, o := range part.Outputs {
			r.addOutput(name, o)
		}
		for name, schema := range part.Schemas {
			r.addSchema(name, schema)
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

func (r *Run) addSchema(name string, other fact[[]string]) {
	schema := r.Schemas[name]
	schema.merge(other)
	r.Schemas[name] = schema
}

func (r *Run) addPrimary(other, name string) {
	r.Primary[other] = min(name, cmp.Or(r.Primary[other], name))
}
