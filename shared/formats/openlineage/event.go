// Package openlineage reads OpenLineage events into transactions, and writes transactions as events.
//
// An event is reduced to a Run, free of secrets. The Runs of one run merge in any order, and its
// transactions follow from the merged one alone.
package openlineage

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
	"etlog/shared/lineage/metadata"
	"etlog/shared/storage/catalog"
)

// Event is what one event says of lineage. The Run of a job or dataset event has no name.
// It is stored as JSON while it is deferred.
type Event struct {
	Run *Run `json:"run"`
	// Datasets holds those that the event lists, with or without lineage.
	Datasets []string  `json:"datasets,omitempty"`
	Symlinks []Symlink `json:"symlinks,omitempty"`
	// Facts describe its datasets.
	Facts     []metadata.Sheet `json:"facts,omitempty"`
	Exposures []Exposure       `json:"exposures,omitempty"`
}

// A Symlink says that two names mean one dataset.
type Symlink struct {
	Names [2]string `json:"names"`
	// Stored says that the first is a storage location, and the second its table.
	Stored bool `json:"stored,omitzero"`
}

// Is reports whether a value is meant as an event rather than a transaction.
func Is(text []byte) bool {
	type seen = facet[struct{}]
	var keys struct {
		Time             jsontext.Value `json:"eventTime"`
		Type             jsontext.Value `json:"eventType"`
		Job, Run, Script seen
	}
	return json.Unmarshal(text, &keys, lenient) == nil &&
		!keys.Script.present && (keys.Time != nil || keys.Type != nil || keys.Job.present && keys.Run.present)
}

// Read reduces an event. One without a time gets the given one.
func Read(text []byte, received lineage.Time) (Event, *lineage.Error) {
	var w wireEvent
	if err := json.Unmarshal(text, &w, lenient); err != nil {
		return Event{}, explain(err)
	}
	r := &reducer{Run: newRun(), names: map[wireName]string{}}
	r.readHead(&w, received)
	if w.Job != nil {
		r.readJob(w.Job)
	} else if w.Dataset != nil {
		r.readOutput("dataset", w.Dataset)
	}
	for i := range w.Inputs {
		r.readInput(fmt.Sprintf("inputs[%d]", i), &w.Inputs[i])
	}
	for i := range w.Outputs {
		r.readOutput(fmt.Sprintf("outputs[%d]", i), &w.Outputs[i])
	}
	if !utf8.Valid(text) {
		r.checkNames()
	}
	r.dropMatchesOf(repeated(r.Inputs))
	r.Inputs = set(r.Inputs)
	if r.err == nil {
		r.err = r.CheckSize()
	}
	return Event{r.Run, set(r.datasets), r.symlinks, r.facts, r.exposures}, r.err
}

// checkNames refuses an event in which bytes that are not UTF-8 have spoiled a name. Elsewhere they cost no lineage.
func (r *reducer) checkNames() {
	named := *r.Run
	named.SQL, named.Source, named.Error = fact[code]{}, fact[code]{}, fact[catalog.RunError]{}
	if bytes.ContainsRune(canonical([]any{named, r.datasets}), utf8.RuneError) {
		r.fail("event", "has a name that is not valid UTF-8: save the file as UTF-8")
	}
}

func explain(err error) *lineage.Error {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return &lineage.Error{Field: "event", Message: "must be a JSON object"}
	}
	var path string
	for token := range semantic.JSONPointer.Tokens() {
		if token[0] <= '9' {
			path += "[" + token + "]"
		} else {
			path += "." + token
		}
	}
	return &lineage.Error{Field: path[1:], Message: "has the wrong type for OpenLineage"}
}

func set(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}
