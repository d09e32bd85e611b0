package lineage

import (
	"strings"

	"etlog/shared/lineage/naming"
)

// Store names a dataset, optionally records in it, and optionally fields of those.
type Store struct {
	*Place
	Detail
}

// Place is the part of a store that repeats from one transaction to the next. It is immutable.
type Place struct {
	Dataset string
	Type    Type
	// Address says how to read the Record that goes with this place.
	Address Address
	// Revision tells the contents of a file apart, as an ETag does. An empty one covers all.
	Revision string
	// MatchedOn says which rows of a source fed a target row, ordered by column.
	MatchedOn []ColumnMatch

	grammar    *grammar
	keyColumns []string // as logged and quoted, in the order of a Record's atoms
	keyID      string   // the same, as the dataset's system compares them
	keyContent string   // the same, as a transaction's id has them
	sheet      string   // as JSON
	header     header
	fieldSet

	// JSON members, each behind a comma, and how they compare where spellings differ.
	head, location      string
	layout, layoutID    string
	revision, matchedOn string
}

// Detail is the part of a store that varies.
type Detail struct {
	// Record holds JSON atoms, one to a line: a row's key values, keys, or one set of ranges.
	Record string
	// Rest holds `value` and the unknown keys as JSON members, each behind a comma.
	Rest string
}

// HasRecords reports whether the place names less than all records.
func (p *Place) HasRecords() bool { return p.Address != Whole || p.sheet != "" }

// HasFields reports whether the place names less than all fields.
func (p *Place) HasFields() bool { return p.fields != nil }

// Addressing describes how the place names records, such as `line` or `row("id")`.
// Two places with the same description can be compared record by record.
func (p *Place) Addressing() string {
	if p.Address == Row {
		return "row(" + p.keyID + ")"
	}
	return [...]string{Whole: "", Lines: "line", Bytes: "bytes", Keys: "key"}[p.Address]
}

// Bare returns the place's dataset alone.
func (p *Place) Bare() *Place {
	return &Place{Dataset: p.Dataset, Type: p.Type, grammar: p.grammar, head: p.head}
}

// Columns returns the place's fields, in all records.
func (p *Place) Columns() *Place {
	q := p.Bare()
	if p.HasFields() {
		q.header, q.layout, q.layoutID = p.header, p.layout, p.layoutID
		q.fieldSet = p.fieldSet
	}
	return q
}

// WholeRecord returns the store's records, with all their fields.
func (s Store) WholeRecord() Store {
	p := *s.Place
	p.fieldSet = fieldSet{}
	return Store{&p, Detail{Record: s.Record}}
}

// EachRecord yields a store for each key of a list. Any other store is one record, even a range.
func (s Store) EachRecord(yield func(Store) bool) {
	if s.Address != Keys {
		yield(s)
		return
	}
	for key := range atoms(s.Record) {
		s.Record = key
		if !yield(s) {
			return
		}
	}
}

// In returns the same place under another of its dataset's names, and that system's rules of case.
func (p *Place) In(dataset string) *Place {
	if dataset == p.Dataset {
		return p
	}
	q := *p
	q.Dataset, q.location = dataset, ""
	q.head = memberText(wType, string(q.Type)) + memberText(wDataset, dataset)
	if naming.Fold(dataset, "Aa") == naming.Fold(p.Dataset, "Aa") {
		return &q
	}
	q.setKeyID()
	if !q.HasFields() {
		return &q
	}
	_, fields, _ := strings.Cut(q.fieldsJSON, ":")
	return q.narrow(raw(fields))
}

// AppendJSON appends the store in a form that can be logged or asked for.
func (s Store) AppendJSON(dst []byte) []byte {
	dst = append(append(dst, '{'), s.head[1:]...)
	dst = append(append(dst, s.location...), s.layout...)
	dst = append(dst, s.revision...)
	if s.sheet != "" {
		dst = append(append(dst, `,"sheet":`...), s.sheet...)
	}
	dst = append(s.appendRecord(dst), s.fieldsJSON...)
	return append(append(dst, s.Rest...), '}')
}

// appendLogged appends the store as its transaction has it. A `matched_on` means nothing outside of that.
func (s Store) appendLogged(dst []byte) []byte {
	dst = s.AppendJSON(dst)
	dst = append(dst[:len(dst)-1], s.matchedOn...)
	return append(dst, '}')
}

func (s Store) String() string { return string(s.AppendJSON(nil)) }

// Encode returns the text from which Parser.Place restores the place.
func (p *Place) Encode() string {
	anyRecord := "1" + strings.Repeat("\n1", max(0, len(p.keyColumns)-1))
	return string(Store{p, Detail{Record: anyRecord}}.appendLogged(nil))
}

// AppendIdentity appends bytes that are equal for stores with the same dataset, records and fields.
// They order by dataset, then as AppendRecordIdentity does.
func (s Store) AppendIdentity(dst []byte) []byte {
	dst = append(append(dst, s.Dataset...), 0)
	return append(append(s.AppendRecordIdentity(dst), 0), s.fieldsID...)
}

// AppendRecordIdentity appends bytes that are equal for the same records of a dataset, and order by Key.
func (s Store) AppendRecordIdentity(dst []byte) []byte {
	dst = s.appendRecordID(s.Key().Append(dst), s.keyID, keyText)
	if s.HasRecords() {
		dst = append(dst, s.revision...)
	}
	return dst
}

// DatasetOf returns the place of a whole dataset, given its normal name.
func DatasetOf(name string, t Type) *Place {
	return &Place{Dataset: name, Type: t, grammar: t.grammar(), head: memberText(wType, string(t)) + memberText(wDataset, name)}
}
