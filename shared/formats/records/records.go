// Package records finds the rows in JSON objects that carry metadata beside their columns, under a prefix.
package records

import (
	"context"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"etlog/shared/formats/debezium"
	"etlog/shared/formats/object"
	"etlog/shared/formats/rows"
	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
)

// DefaultPrefix starts the names of metadata unless the user says otherwise.
const DefaultPrefix = "__METADATA__"

// Format says how to read records.
type Format struct {
	// Prefix must not be empty.
	Prefix string
	// Query, unless it is nil, turns each record into those that are logged.
	Query *Query
}

// Read writes a row for each record that has columns. The file, which may be empty, is the dataset that holds them.
func (f Format) Read(ctx context.Context, r io.Reader, file string, w *rows.Writer) error {
	in := &input{w: w, file: file, filename: f.Prefix + "filename", index: f.Prefix + "record_index"}
	in.columnSets = object.ColumnSets{Key: w.Key, Metadata: f.Prefix}
	in.envelope.columnSets.Key = debezium.Key(w.Key)
	return object.Each(r, func(e *object.Entry) error {
		switch {
		case in.envelope.isTombstone(e):
			return nil
		case e.Err != nil:
			return w.Reject(e.Line, "the record "+e.Err.Error())
		case f.Query != nil:
			return in.query(ctx, f.Query, e)
		}
		return in.write(e.Line, &e.Object)
	})
}

type input struct {
	w          *rows.Writer
	file       string
	columnSets object.ColumnSets
	envelope   envelope

	filename, index string // the metadata that say where a record was read

	derived object.Object
	warned  bool // of a failing query
}

func (in *input) write(line int, record *object.Object) error {
	var row rows.Row
	op, isChange := in.envelope.open(record)
	switch {
	case !isChange:
		row = rows.Row{Line: line, ColumnSet: in.columnSets.Of(record, line, in.w), Fields: record.Get}
	case op.Action != "":
		row = in.envelope.row(op, record, line, in.w)
	}
	if row.ColumnSet == nil {
		return nil
	}
	if !utf8.Valid(record.Get(in.filename)) {
		return in.w.Reject(line, in.filename+" is not valid UTF-8: save the file as UTF-8")
	}
	row.File = string(jsonstream.Unquote(record.Get(in.filename)))
	if row.File == "" && in.file != "" && in.w.Source == nil {
		row.File, row.FileLine = in.file, line
	} else if index, ok := lineage.ParsePosition(strings.Trim(string(record.Get(in.index)), `"`)); ok && index < math.MaxInt {
		row.FileLine = int(index) + 1
	}
	return in.w.Write(&row)
}
