// Package rows is what the formats share that carry data and no lineage. A format finds the rows in its
// input, and a Writer makes a transaction of each. Of a row's values only its key is logged.
package rows

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Job is what the user says about the rows, since their format does not.
type Job struct {
	// Source may be nil: then rows come from their own File, if they have one. Target is required.
	Source, Target *Template
	// Key is the key that the user asks for. It is for the format to put it into its column sets.
	Key                  []string
	Script, Version, Run string
	// Time is given to the rows that have none. If it is zero, each gets the time when it is written.
	Time time.Time
}

// Sink takes what a Writer makes of one input. Its errors end the reading.
type Sink interface {
	// Transaction logs a JSON object, and keeps no hold on it.
	Transaction(line int, text []byte) error
	// AddRow logs the transaction that is head with a value at each path, such as target.row.id. Those that
	// share a head travel together. It keeps no hold on its arguments.
	AddRow(line int, head []byte, paths []string, values [][]byte) error
	// Reject reports input that cannot be logged. The reason is stored, so it must hold no record's values.
	Reject(line int, reason string) error
	// Warn reports that lineage is coarser than it could be. It drops a message that it has had before.
	Warn(line int, message string)
}

// Fields returns the value of a row's field as JSON, or nil if there is none. The next call may overwrite it.
// It is asked only for the key and for what templates read.
type Fields func(name string) []byte

// Row is a write of one record or, without a key, of an unknown part of its dataset.
type Row struct {
	// Line is the row's line in the input, or its number where there are no lines. It counts from 1.
	Line      int
	ColumnSet *ColumnSet
	Fields    Fields
	// Routing, unless it is nil, is what templates read in place of Fields.
	Routing Fields
	// Action is free text, such as "delete".
	Action string
	// Time is zero if the row has none.
	Time time.Time
	// File is the dataset of the file that the row was read from, if any. It is the source unless the job names one.
	File string
	// FileLine, unless it is 0, takes the place of the key in a source that is a file.
	FileLine int
	// From and Into, unless they are empty, are datasets that take the place of the job's source and target.
	From, Into string
	// RowID is the source's own pointer to the row. It stands beside the key, or for it if there is none.
	RowID []byte
	// Nested says that some columns are paths, which makes a document of any dataset.
	Nested bool
	// Types is the transaction's `column_types`. Only the first row of each column set and target carries them.
	Types string

	// Unsourced marks a write that takes nothing from the source, such as a truncation.
	Unsourced bool
	// Staged says that the rows went from the job's source into File, and from there into the target.
	Staged bool
	// Before, unless it is zero, puts a write of the whole dataset just before an earlier row in history.
	Before Stamp
	// Extra holds further JSON members of the transaction, each behind a comma.
	Extra string
}

func (r *Row) routing() Fields {
	if r.Routing != nil {
		return r.Routing
	}
	return r.Fields
}

// Stamp is a row's place in history.
type Stamp struct {
	time    time.Time
	ordinal int64
}

// Writer logs the rows of one input. What it makes depends only on them and on the job, so that
// logging an input again changes nothing. It is for one goroutine.
type Writer struct {
	Job
	Sink

	head           string
	source, target router
	datasets       datasets
	last           Stamp

	// The previous row's time, rendered.
	clock     time.Time
	clockText []byte

	key  key
	text []byte
	// What varies in the transaction that is being written.
	paths         []string
	values        [][]byte
	ordinal, line []byte
}

// NewWriter starts on an input.
func NewWriter(job Job, sink Sink) *Writer {
	w := &Writer{Job: job, Sink: sink, source: router{Template: job.Source}, target: router{Template: job.Target}}
	w.head = `{"script":{"uri":` + quote(job.Script)
	if job.Version != "" {
		w.head += `,"version":` + quote(job.Version)
	}
	w.head += "}"
	if job.Run != "" {
		w.head += `,"run":` + quote(job.Run)
	}
	return w
}

// Last returns the place of the latest row.
func (w *Writer) Last() Stamp { return w.last }

// Write logs a row, or rejects it if its datasets cannot be named. Only the sink's errors are returned.
func (w *Writer) Write(row *Row) error {
	stamp := row.Before
	if stamp.ordinal == 0 {
		stamp = w.stamp(row.Time)
	}
	target, err := w.targetOf(row)
	if err != nil {
		return w.Reject(row.Line, "cannot name the target: "+err.Error())
	}
	source, err := w.sourceOf(row)
	if err != nil {
		return w.Reject(row.Line, "cannot name the source: "+err.Error())
	}
	if row.Nested {
		source, target = source.asDocument(), target.asDocument()
	}
	if missing := w.key.read(row.ColumnSet, row.Fields); missing != "" {
		w.Warn(row.Line, fmt.Sprintf("the key column %q is null or missing, so such records are logged at dataset level", missing))
	}
	if row.Staged && w.Source != nil {
		file := w.datasets.named(row.File, true)
		if err := w.hop(row, stamp, source, file); err != nil {
			return err
		}
		source = file
	}
	return w.hop(row, stamp, source, target)
}

func (w *Writer) stamp(t time.Time) Stamp {
	if t.IsZero() {
		t = w.Time
	}
	if t.IsZero() {
		t = time.Now().Truncate(time.Millisecond) // ordinals order the rest, and equal times take no room
	}
	w.last = Stamp{t, w.last.ordinal + 1}
	return w.last
}

func (w *Writer) targetOf(row *Row) (*dataset, error) {
	if row.Into != "" {
		return w.datasets.named(row.Into, false), nil
	}
	return w.target.dataset(row.routing())
}

func (w *Writer) sourceOf(row *Row) (*dataset, error) {
	switch {
	case row.Unsourced:
	case row.From != "":
		return w.datasets.named(row.From, false), nil
	case w.Source != nil:
		return w.source.dataset(row.routing())
	case row.File != "":
		return w.datasets.named(row.File, true), nil
	}
	return nil, nil
}

// hop logs one transaction. The source may be nil.
func (w *Writer) hop(row *Row, stamp Stamp, source, target *dataset) error {
	if !stamp.time.Equal(w.clock) {
		w.clock = stamp.time
		w.clockText = append(stamp.time.UTC().AppendFormat(append(w.clockText[:0], '"'), time.RFC3339Nano), '"')
	}
	w.ordinal = strconv.AppendInt(w.ordinal[:0], stamp.ordinal, 10)
	// A row that the service may reject travels alone, so that it takes no others with it.
	alone := !w.key.plain || len(row.RowID) > 0 || stamp.time.Year() < 1970 || stamp.time.Year() > 2100
	w.paths, w.values = w.paths[:0], w.values[:0]

	text := w.text[:0]
	text = append(text, w.head...)
	text = w.vary(text, alone, "timestamp", w.clockText)
	text = w.vary(text, alone, "ordinal", w.ordinal)
	if row.Action != "" {
		text = appendQuote(append(text, `,"action":`...), row.Action)
	}
	columns := row.ColumnSet.copied
	text = append(text, `,"source":`...)
	switch {
	case source == nil:
		text = append(text, "[]"...)
		columns = row.ColumnSet.unsourced
	case source.file && row.FileLine > 0 && !row.ColumnSet.positional:
		w.line = strconv.AppendInt(w.line[:0], int64(row.FileLine), 10)
		text = append(append(append(text, '{'), source.name...), `,"type":"delimited"`...)
		text = append(w.vary(text, alone, "source.line", w.line), '}')
	default:
		text = source.appendStore(text, w.varyKey(alone, row.ColumnSet.sourcePaths), row.RowID)
	}
	text = target.appendStore(append(text, `,"target":`...), w.varyKey(alone, row.ColumnSet.targetPaths), nil)
	if row.Types != "" && target.meets(row.ColumnSet) {
		text = append(append(text, `,"column_types":`...), row.Types...)
	}
	w.text = append(append(append(text, columns...), row.Extra...), '}')
	if alone {
		return w.Transaction(row.Line, w.text)
	}
	return w.AddRow(row.Line, w.text, w.paths, w.values)
}

// vary adds a value that differs from row to row: to the text if the row travels alone, and else beside it.
func (w *Writer) vary(text []byte, alone bool, path string, value []byte) []byte {
	if !alone {
		w.paths, w.values = append(w.paths, path), append(w.values, value)
		return text
	}
	name := path[strings.LastIndexByte(path, '.')+1:]
	return append(append(append(append(text, `,"`...), name...), `":`...), value...)
}

// varyKey does the same for the row's key, and returns what belongs in the text.
func (w *Writer) varyKey(alone bool, paths []string) []byte {
	if alone {
		return w.key.member
	}
	w.paths, w.values = append(w.paths, paths...), append(w.values, w.key.values...)
	return nil
}
