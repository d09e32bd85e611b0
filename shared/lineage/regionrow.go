package lineage

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"etlog/shared/lineage/naming"
)

// RowValues maps the columns that select some rows to their values as JSON.
type RowValues map[string]string

// RowValues returns the store's `row`, or nil if it has no key columns.
func (s Store) RowValues() RowValues {
	if s.Address != Row {
		return nil
	}
	values := RowValues{}
	for i, atom := range slices.Collect(atoms(s.Record)) {
		values[unquote(raw(s.keyColumns[i]))] = atom
	}
	return values
}

// Get returns the value of a column, as a dataset's system compares names.
func (v RowValues) Get(dataset, column string) (value string, found bool) {
	if value, found := v[column]; found {
		return value, true
	}
	column = naming.Fold(dataset, column)
	for name, value := range v {
		if naming.Fold(dataset, name) == column {
			return value, true
		}
	}
	return "", false
}

// TextValue returns the JSON of a value that a database printed. It is a number if it reads as an integer.
func TextValue(text string) string {
	if KeyOf(text).Group < Hashed {
		return text
	}
	return quote(text)
}

// WithRow returns the rows of a table or collection that have some values. Other places cannot have them.
func (p *Place) WithRow(values RowValues) (_ Store, ok bool) {
	q := *p
	if q.Type == "" {
		table := DatasetOf(q.Dataset, Relational)
		q.Type, q.grammar, q.head = table.Type, table.grammar, table.head
	}
	if q.grammar.address != Row || len(values) == 0 {
		return Store{}, false
	}
	folded := func(column string) string { return naming.Fold(q.Dataset, column) }
	// The order is that of a logged row.
	columns := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.ToLower(folded(a)), strings.ToLower(folded(b))), cmp.Compare(folded(a), folded(b)), cmp.Compare(a, b))
	})
	columns = slices.CompactFunc(columns, func(a, b string) bool { return folded(a) == folded(b) })
	record := make([]string, len(columns))
	q.Address, q.keyColumns = Row, make([]string, len(columns))
	for i, column := range columns {
		q.keyColumns[i], record[i] = quote(column), values[column]
	}
	q.setKeyID()
	return Store{&q, Detail{Record: strings.Join(record, "\n")}}, true
}

// KeyColumns returns the columns of an Addressing such as `row("id")`, and nil for any other.
func KeyColumns(addressing string) (columns []string) {
	list, isRow := strings.CutPrefix(addressing, "row(")
	array := raw("[" + strings.TrimSuffix(list, ")") + "]")
	if !isRow || !array.IsValid() {
		return nil
	}
	for _, column := range elements(array) {
		columns = append(columns, unquote(column))
	}
	return columns
}

// AddressedAlike reports whether two places name records in one way, so that those can be compared one by one.
func (p *Place) AddressedAlike(q *Place) bool { return p.Address == q.Address && p.keyID == q.keyID }

// MatchSharedKeys compares rows that have other key columns by those that they share. Without any, nothing is known.
// A row is inside if it has all the asked columns.
func (r *Region) MatchSharedKeys(logged Store) (m Match, known bool) {
	if !r.SharesRevision(logged.Place) {
		return Apart, true
	}
	if r.Address != Row || logged.Address != Row {
		return Overlaps, false
	}
	n, shared := 0, 0
	for atom := range atoms(logged.Record) {
		column := logged.keyColumns[n]
		n++
		i := slices.IndexFunc(r.keyColumns, func(asked string) bool { return r.sameColumn(asked, column) })
		if i >= 0 && r.texts[i] != keyText(atom) {
			return Apart, true
		}
		if i >= 0 {
			shared++
		}
	}
	if shared == len(r.keyColumns) {
		return Inside, true
	}
	return Overlaps, shared > 0
}

// SharedKey returns the values of the key columns that another place has too, as text that is equal
// for rows that agree in them. It is empty if there are none.
func (s Store) SharedKey(other *Place) string {
	if s.Address != Row || other.Address != Row {
		return ""
	}
	var key strings.Builder
	n := 0
	for atom := range atoms(s.Record) {
		if slices.ContainsFunc(other.keyColumns, func(column string) bool { return s.sameColumn(column, s.keyColumns[n]) }) {
			key.WriteString(keyText(atom) + "\n")
		}
		n++
	}
	return key.String()
}

// sameColumn compares two quoted names as the place's system does.
func (p *Place) sameColumn(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && naming.Fold(p.Dataset, unquote(raw(a))) == naming.Fold(p.Dataset, unquote(raw(b)))
}

// SplitRecords returns a store for each key of a list or line of some ranges, unless they are more than the most.
func (s Store) SplitRecords(most int) (records []Store) {
	if s.Address != Lines {
		records = slices.Collect(s.EachRecord)
	} else {
		for _, lines := range appendSpans(nil, s.Record) {
			for line := lines.lo; line <= lines.hi && len(records) <= most; line++ {
				records = append(records, Store{s.Place, Detail{Record: strconv.FormatUint(line, 10)}})
			}
		}
	}
	if len(records) > most {
		return []Store{s}
	}
	return records
}

// JoinRecords returns one store for the lines, bytes or keys of several that are addressed alike. Rows cannot be joined.
func JoinRecords(stores []Store) (_ Store, ok bool) {
	first := stores[0]
	switch first.Address {
	case Lines, Bytes:
		var all spans
		for _, s := range stores {
			all = appendSpans(all, s.Record)
		}
		return Store{first.Place, Detail{Record: all.merged().json()}}, true
	case Keys:
		var keys []string
		for _, s := range stores {
			keys = slices.AppendSeq(keys, atoms(s.Record))
		}
		record, err := appendKeys(nil, raw("["+strings.Join(keys, ",")+"]"))
		return Store{first.Place, Detail{Record: string(record)}}, err == nil
	default:
		return Store{}, false
	}
}

// RecordCount counts the store's lines or keys. A row and a range of bytes are one record each.
func (s Store) RecordCount() (count int) {
	switch s.Address {
	case Whole:
		return 0
	case Keys:
		return strings.Count(s.Record, "\n") + 1
	case Lines:
		for _, lines := range appendSpans(nil, s.Record) {
			count += int(lines.hi-lines.lo) + 1
		}
		return count
	default:
		return 1
	}
}
