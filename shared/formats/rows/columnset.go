package rows

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage"
)

// ColumnSet is what the rows of a table share, rendered once. It is immutable.
type ColumnSet struct {
	key      []string
	keyNames []string // quoted, each with its colon
	// The paths of the key's columns, for Sink.AddRow.
	sourcePaths, targetPaths []string
	copied                   string // `columns` for a row that has a source, as a JSON member behind a comma
	unsourced                string // the same for one that has none
	// positional says that a name would be read as positions, or as a list, among a line's columns.
	positional bool
}

// NewColumnSet describes rows whose columns are copied under the same names. The key may be empty.
func NewColumnSet(columns, key []string) *ColumnSet {
	s := new(ColumnSet)
	for _, name := range key {
		if !slices.Contains(s.key, name) {
			s.key = append(s.key, name)
			s.keyNames = append(s.keyNames, quote(name)+":")
			s.sourcePaths = append(s.sourcePaths, "source.row."+name)
			s.targetPaths = append(s.targetPaths, "target.row."+name)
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

// A key is that of the row which is being written.
type key struct {
	member []byte   // as a JSON member behind a comma, or empty if there is none
	values [][]byte // parts of member
	// plain says that there is a key, of short values that the service is sure to take.
	plain bool
}

// read takes a row's key, or else returns the name of a column without a value.
func (k *key) read(s *ColumnSet, field Fields) (missing string) {
	const longest = 256
	k.member, k.values, k.plain = k.member[:0], k.values[:0], s.key != nil
	if s.key == nil {
		return ""
	}
	k.member = append(k.member, `,"row":{`...)
	for i, name := range s.key {
		value := field(name)
		if len(value) == 0 || string(value) == "null" {
			k.member, k.plain = k.member[:0], false
			return name
		}
		k.member = append(append(k.member, s.keyNames[i]...), value...)
		k.values = append(k.values, k.member[len(k.member)-len(value):])
		k.member = append(k.member, ',')
		nested := value[0] == '{' || value[0] == '['
		k.plain = k.plain && !nested && len(value) <= longest && utf8.Valid(value) && !bytes.Contains(value, []byte(`\u`))
	}
	k.member[len(k.member)-1] = '}'
	return ""
}

func quote(text string) string { return string(appendQuote(nil, text)) }

func appendQuote(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // it replaces invalid UTF-8, which is all that it can object to
	return dst
}
