package rows

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
)

// ColumnSet is what the rows of a table share, rendered once. It is immutable.
type ColumnSet struct {
	key       []string
	keyNames  []string // quoted, each with its colon
	copied    string   // `columns` for a row that has a source, as a JSON member behind a comma
	unsourced string   // the same for one that has none
	// positional says that a name would be read as positions, or as a list, among a line's columns.
	positional bool
}

// NewShape describes rows whose columns are copied under the same names. The key may be empty.
func NewShape(columns, key []string) *ColumnSet {
	s := new(ColumnSet)
	for _, name := range key {
		if !slices.Contains(s.key, name) {
			s.key = append(s.key, name)
			s.keyNames = append(s.keyNames, quote(name)+":")
		}
	}
	var copied, unsourced []string
	seen := map[string]bool{`""`: true} // as quoted, which may make one of two names that are not UTF-8
	for _, name := range slices.Sorted(slices.Values(columns)) {
		if quoted := quote(name); !seen[quoted] {
			seen[quoted] = true
			// These are most of a transaction's bytes, and so spare the brackets around a single source.
			copied = append(copied, quoted+":"+quoted)
			unsourced = append(unsourced, quoted+":[]")
			s.positional = s.positional || !lineage.NamesOneColumn(name)
		}
	}
	if copied != nil {
		s.copied = `,"columns":{` + strings.Join(copied, ",") + "}"
		s.unsourced = `,"columns":{` + strings.Join(unsourced, ",") + "}"
	}
	return s
}

// appendKey appends a row's key as a JSON member behind a comma, or else nothing and the name of a column without a value.
func (s *ColumnSet) appendKey(dst []byte, field Fields) (_ []byte, missing string) {
	if s.key == nil {
		return dst, ""
	}
	start := len(dst)
	dst = append(dst, `,"row":{`...)
	for i, name := range s.key {
		value := field(name)
		if len(value) == 0 || string(value) == "null" {
			return dst[:start], name
		}
		dst = append(append(append(dst, s.keyNames[i]...), value...), ',')
	}
	dst[len(dst)-1] = '}'
	return dst, ""
}

func quote(text string) string { return string(appendQuote(nil, text)) }

func appendQuote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces invalid UTF-8, which is all that it can object to
	return dst
}
