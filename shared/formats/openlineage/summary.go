package openlineage

import (
	"cmp"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
)

// MaxAncestors is how far up a version is looked for.
const MaxAncestors = 16

// Version returns the version of a run's script, given the run and then its ancestors: the first that one
// of them declares, or else the hash of the code of the highest one that has any.
func Version(line []*Run) (hash string) {
	for _, r := range line {
		version := cmp.Or(r.Location.Value.Version, r.Parent.Value.Version)
		if version != "" {
			return version
		}
		hash = cmp.Or(r.code().Hash, hash)
	}
	return hash
}

func (r *Run) code() code { return cmp.Or(r.SQL.Value, r.Source.Value) }

// isStep reports whether the run is a piece of its parent that nobody can run alone: a node of Spark's plan, or one statement.
func (r *Run) isStep() bool {
	kind, parent := r.Kind.Value, r.Parent.Value.Job
	planNode := kind.Integration == spark && kind.Type != "APPLICATION"
	statement := (kind.Type == "SQL" || kind.Type == "QUERY") && strings.HasPrefix(r.Job.Name, parent.Name+".")
	return parent.Name != "" && (planNode || statement)
}

// script names what a person can run again.
func (r *Run) script() string {
	job := r.Job
	if r.isStep() {
		job = r.Parent.Value.Job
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
