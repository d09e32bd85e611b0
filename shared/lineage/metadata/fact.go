// Package metadata holds what producers and people say about a dataset or a script, beside its lineage.
// Only the latest of each fact is kept, so facts add up alike in any order of arrival.
package metadata

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"etlog/shared/lineage"
	"etlog/shared/lineage/secret"
)

// Kind says what a fact is about, and what its values are. Kinds are stored.
type Kind string

// The facts of a dataset. Those with a Column are about that column.
const (
	Description Kind = "description" // the text
	Owners      Kind = "owners"      // their names; a script has these too
	Columns     Kind = "columns"     // their names, in order
	Type        Kind = "type"        // the column's type
	Rows        Kind = "rows"        // how many the last write wrote, or a check counted
	Test        Kind = "test"        // of the test with this Name: Passed, Failed or Warned, then the run, then any suite
	Suite       Kind = "suite"       // the tests that the suite with this Name has for the dataset
	Tags        Kind = "tags"        // the producer's tags: a column or "", then a tag, and so on
	Tagged      Kind = "tagged"      // whether a person has set the tag with this Name: On or Off
)

// The facts of a script.
const (
	Failure Kind = "failure" // the last run that failed, at its end: its name, then its error
	Success Kind = "success" // the last run that completed, at its start
)

// The values of Test and Tagged.
const (
	Passed = "passed"
	Failed = "failed"
	Warned = "warned"
	On     = "on"
	Off    = "off"
)

// Fact is one thing that was said at one time.
type Fact struct {
	Kind   Kind         `json:"kind"`
	Column string       `json:"column,omitempty"`
	Name   string       `json:"name,omitempty"`
	Time   lineage.Time `json:"time"`
	Values []string     `json:"values,omitempty"`
}

// Value returns one of the values, or "" if there are fewer.
func (f Fact) Value(i int) string {
	if i >= len(f.Values) {
		return ""
	}
	return f.Values[i]
}

// The limits of what is kept. Past maxSetBytes, the oldest facts go.
const (
	maxName     = 500
	maxText     = 4000
	maxValues   = 4000
	maxSetBytes = 256 << 10
)

// Clean returns the fact within the limits of size, and without secrets.
func (f Fact) Clean() Fact {
	f.Column, f.Name = clip(f.Column, maxName), clip(secret.Scrub(f.Name), maxName)
	values, room := make([]string, 0, min(len(f.Values), maxValues)), maxSetBytes/4
	for _, value := range f.Values[:cap(values)] {
		if f.Kind != Columns { // names of columns are data
			value = secret.Scrub(value)
		}
		value = clip(value, maxText)
		room -= len(value)
		if room < 0 {
			break
		}
		values = append(values, value)
	}
	f.Values = values
	return f
}

func clip(text string, most int) string {
	if len(text) <= most && utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}

func (f Fact) size() int {
	size := 50 + len(f.Column) + len(f.Name)
	for _, value := range f.Values {
		size += len(value) + 3
	}
	return size
}

// compareTopics orders facts by what they are about.
func compareTopics(a, b Fact) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Name, b.Name))
}

// compareAge puts the later fact first. Values break a tie, so that arrival never does.
func compareAge(a, b Fact) int {
	return cmp.Or(cmp.Compare(b.Time, a.Time), slices.Compare(a.Values, b.Values))
}

// Set holds the latest fact on each topic, ordered by topic.
type Set []Fact

// With returns the set with more facts, and whether any of them changed it.
func (s Set) With(facts ...Fact) (_ Set, changed bool) {
	all := slices.Concat(s, facts)
	slices.SortFunc(all, func(a, b Fact) int { return cmp.Or(compareTopics(a, b), compareAge(a, b)) })
	all = slices.CompactFunc(all, func(a, b Fact) bool { return compareTopics(a, b) == 0 })
	all = all.newest()
	same := func(a, b Fact) bool { return compareTopics(a, b) == 0 && compareAge(a, b) == 0 }
	return all, !slices.EqualFunc(s, all, same)
}

// Size estimates the bytes of the set as JSON.
func (s Set) Size() (size int) {
	for _, f := range s {
		size += f.size()
	}
	return size
}

// newest returns as many of the latest facts as fit. Those of the whole dataset go before those of columns.
func (s Set) newest() Set {
	size := s.Size()
	if size <= maxSetBytes {
		return s
	}
	slices.SortFunc(s, func(a, b Fact) int {
		return cmp.Or(cmp.Compare(min(len(a.Column+a.Name), 1), min(len(b.Column+b.Name), 1)), cmp.Compare(b.Time, a.Time), compareTopics(a, b))
	})
	for size > maxSetBytes {
		size -= s[len(s)-1].size()
		s = s[:len(s)-1]
	}
	slices.SortFunc(s, compareTopics)
	return s
}

// Get returns the fact of a kind about the whole dataset or script, or the zero Fact.
func (s Set) Get(kind Kind) Fact { return s.OfColumn(kind, "") }

// OfColumn returns the fact of a kind about a column, or the zero Fact.
func (s Set) OfColumn(kind Kind, column string) Fact {
	i, found := slices.BinarySearchFunc(s, Fact{Kind: kind, Column: column}, compareTopics)
	if !found {
		return Fact{}
	}
	return s[i]
}

// All returns the facts of a kind.
func (s Set) All(kind Kind) []Fact {
	from, _ := slices.BinarySearchFunc(s, Fact{Kind: kind}, compareTopics)
	to := from
	for to < len(s) && s[to].Kind == kind {
		to++
	}
	return s[from:to]
}

// Sheet holds facts about one dataset, or else about one script.
type Sheet struct {
	Dataset string `json:"dataset,omitempty"`
	Script  string `json:"script,omitempty"`
	Facts   Set    `json:"facts"`
}
