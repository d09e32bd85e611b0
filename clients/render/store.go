package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	etlog "etlog/clients/go"
	"etlog/shared/lineage"
)

// A Store is a store in an answer.
type Store map[string]jsontext.Value

func storeOf(s etlog.Store) (store Store) {
	_ = json.Unmarshal([]byte(s.String()), &store) // String always returns an object
	return store
}

// TextOf shows a string without its quotes, and other values as they were logged.
func TextOf(value jsontext.Value) string {
	var text string
	if json.Unmarshal(value, &text) == nil && string(value) != "null" {
		return text
	}
	return string(value)
}

// Dataset returns the name of the store's dataset.
func (s Store) Dataset() string { return TextOf(s["dataset"]) }

// Exact reports whether the store lies wholly inside the selection.
func (s Store) Exact() bool { return string(s["exact"]) == "true" }

// Records describes the store's records the way the flags name them.
func (s Store) Records() string { return s.describe("sheet", "row", "line", "bytes", "key") }

// Revision describes the revision of the store's file, if it has one.
func (s Store) Revision() string { return s.describe("revision") }

// Fields describes the store's fields. A column that was logged by its position under a header shows its name too.
func (s Store) Fields() string {
	return Join(" ", s.describe("column", "chars", "path"), Parenthesis(s.columnName()))
}

// columnName takes the answer's word for it. The stores of a transaction in history are as they were logged, and have none.
func (s Store) columnName() string {
	if s["column_name"] != nil || s["header"] == nil {
		return TextOf(s["column_name"])
	}
	text, _ := json.Marshal(s) // it was read as JSON
	region, err := lineage.ParseRegion(text)
	if err != nil {
		return ""
	}
	return region.ColumnName()
}

// Value returns the start of the logged value.
func (s Store) Value() string { return Shorten(string(s["value"]), 40) }

func (s Store) describe(keys ...string) string {
	var parts []string
	for _, key := range keys {
		var row map[string]jsontext.Value
		if json.Unmarshal(s[key], &row) == nil {
			var pairs []string
			for _, name := range slices.Sorted(maps.Keys(row)) {
				pairs = append(pairs, name+"="+TextOf(row[name]))
			}
			parts = append(parts, key+" "+strings.Join(pairs, ","))
		} else if s[key] != nil {
			parts = append(parts, key+" "+TextOf(s[key]))
		}
	}
	return strings.Join(parts, ", ")
}

// Part describes the store within its dataset.
func (s Store) Part() string { return Join(", ", s.Records(), s.Fields()) }

func (s Store) String() string { return Join(" ", s.Dataset(), s.Part()) }

// Within describes the store in an answer about a dataset, whose name then goes without saying.
func (s Store) Within(dataset string) string {
	part := s.Part()
	if part != "" && s.Dataset() == dataset {
		return part
	}
	return s.String()
}

// Stores is a transaction's source or target: one store or several.
type Stores []Store

// UnmarshalJSON reads one store or an array.
func (s *Stores) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]Store)(s))
}

// Lines describes stores, with the fields of one record on one line.
func (s Stores) Lines() (lines []string) {
	for i, one := range s {
		kind, names, _ := strings.Cut(one.Fields(), " ")
		if i > 0 && kind != "" && one.Dataset() == s[i-1].Dataset() && one.Records() == s[i-1].Records() && strings.HasPrefix(s[i-1].Fields(), kind) {
			lines[len(lines)-1] += ", " + names
		} else {
			lines = append(lines, one.String())
		}
	}
	return lines
}
