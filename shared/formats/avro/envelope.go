package avro

import (
	"fmt"
	"slices"
	"strings"

	"etlog/shared/formats/debezium"
	"etlog/shared/formats/rows"
)

// rowType returns the record that a Debezium envelope holds before and after a change, or nil for any other type.
func (t *datatype) rowType() *datatype {
	for _, name := range []string{debezium.Before, debezium.After, debezium.Op, debezium.Source} {
		if t.index(name) < 0 {
			return nil
		}
	}
	row := t.fields[t.index(debezium.After)].of.required()
	if row.kind != record || row == t || row != t.fields[t.index(debezium.Before)].of.required() {
		return nil
	}
	return row
}

// index returns the place of a record's field, or -1.
func (t *datatype) index(name string) int {
	return slices.IndexFunc(t.fields, func(f field) bool { return f.Name == name })
}

// newEnvelope returns the table of an envelope's own fields, with that of its rows as the image.
func newEnvelope(t *datatype, key []string) (tb *table, err error) {
	if tb, err = newTable(t, nil); err != nil {
		return nil, err
	}
	// The schema is named as prefix.database.table.Envelope.
	parts := strings.Split(strings.TrimPrefix(t.Namespace+"."+t.Name, "."), ".")
	tb.name = parts[max(0, len(parts)-2)]
	tb.image, err = newTable(t.rowType(), debezium.Key(key))
	return tb, err
}

// logEnvelope writes the row that the current record says was changed.
func (l *logger) logEnvelope() error {
	l.image = -1
	code := string(l.text(l.table.index(debezium.Op)))
	op, ok := debezium.OperationOf(code)
	if !ok {
		return l.Reject(l.count, fmt.Sprintf("op %.12q is not one of c, r, u, d, t and m", code))
	}
	if op.Action == "" {
		return nil
	}
	image := l.table.image
	l.change = rows.Row{Line: l.count, ColumnSet: image.row, Fields: l.fields, File: l.File, Types: image.types, Nested: image.nested}
	changed := string(l.field(debezium.Source + "/" + debezium.Time))
	op.Apply(&l.change, changed, string(l.field(debezium.Time)))
	l.image = l.table.index(op.Image)
	return l.Write(&l.change)
}

// pathOf returns the indexes that lead to a field of the current record. In an envelope, the row's own come first.
func (l *logger) pathOf(name string) []int {
	image := l.table.image
	if image == nil || l.image < 0 || image.paths[name] == nil {
		return l.table.paths[name]
	}
	return append([]int{l.image}, image.paths[name]...)
}
