package records

import (
	"bytes"

	"etlog/shared/formats/debezium"
	"etlog/shared/formats/object"
	"etlog/shared/formats/rows"
	"etlog/shared/lineage/jsonstream"
)

// An envelope reads the records that are Debezium's change events, with or without their schema around them.
type envelope struct {
	columnSets object.ColumnSets
	// seen says that the input has had one.
	seen bool

	fields                 *object.Object // the record, or its payload
	payload, source, image object.Object
}

// open reports whether a record is an envelope.
func (e *envelope) open(record *object.Object) (op debezium.Operation, ok bool) {
	e.fields = record
	if payload := record.Get("payload"); payload != nil && e.payload.Parse(payload) == nil {
		e.fields = &e.payload
	}
	code := e.fields.Get(debezium.Op)
	if code == nil || e.source.Parse(e.fields.Get(debezium.Source)) != nil {
		return op, false
	}
	op, ok = debezium.OperationOf(string(jsonstream.Unquote(code)))
	// Without an image, only the source tells an envelope from a row with such columns.
	ok = ok && (e.image.Parse(e.fields.Get(op.Image)) == nil || e.source.Get("connector") != nil)
	e.seen = e.seen || ok
	return op, ok
}

// isTombstone tells the empty message that follows a delete, so that Kafka can drop the key.
func (e *envelope) isTombstone(entry *object.Entry) bool {
	switch {
	case !e.seen:
		return false
	case entry.Err != nil:
		return string(entry.Text) == "null"
	}
	return bytes.Contains(entry.Text, []byte(`"payload"`)) && entry.Get("payload") == nil && entry.Get(debezium.Op) == nil
}

// row returns the write that the open envelope tells of.
func (e *envelope) row(op debezium.Operation, record *object.Object, line int, w *rows.Writer) rows.Row {
	row := rows.Row{Line: line, ColumnSet: e.columnSets.Of(&e.image, line, w), Fields: e.image.Get}
	row.Routing = func(name string) []byte {
		for _, fields := range []*object.Object{e.fields, record, &e.image} {
			if value := fields.Get(name); value != nil {
				return value
			}
		}
		return nil
	}
	op.Apply(&row, string(e.source.Get(debezium.Time)), string(e.fields.Get(debezium.Time)))
	return row
}
