package etlog

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A row is a plain write, taken apart for Batcher.AddRow. A run reuses one.
type row struct {
	head   []byte
	paths  []string
	values [][]byte
	text   encoder // which holds the values
	// source and target remember their paths, since a run's rows mostly have the same key columns.
	source, target recordPaths
}

type recordPaths struct {
	line         string
	names, paths []string // of key columns
}

// writeRow logs a write that can share a transaction with others, and reports false for any other.
// One that the service might reject is another, since it would take the others with it.
func (r *Run) writeRow(from, to Record, w *Write) bool {
	isPlain := w.Column == nil && w.Inputs == nil && w.Value == nil && w.Action == ""
	if !isPlain || len(r.form.sources) != 1 || !r.row.hasHead(&r.form) {
		return false
	}
	row := &r.row
	row.paths, row.values = row.paths[:0], row.values[:0]
	row.text.text, row.text.err = row.text.text[:0], nil
	row.addInt("timestamp", r.now)
	row.addInt("ordinal", int64(r.rows))
	if !row.addRecord("source", &r.form.sources[0], &row.source, from) || !row.addRecord("target", &r.form.target, &row.target, to) {
		return false
	}
	_ = r.batcher.AddRow(row.head, row.paths, row.values, Origin{File: r.reporter.origin, Line: r.rows}) // with a spool, adding never fails
	return true
}

func (r *row) hasHead(f *form) bool {
	if r.head != nil {
		return true
	}
	e := encoder{text: []byte(f.head)}
	f.finish(&e, nil, nil, &Write{})
	if e.err == nil {
		r.head = e.text
	}
	return e.err == nil
}

func (r *row) addInt(path string, n int64) {
	start := len(r.text.text)
	r.text.int(n)
	r.paths, r.values = append(r.paths, path), append(r.values, r.text.text[start:])
}

func (r *row) addRecord(side string, p *place, known *recordPaths, record Record) bool {
	switch record := record.(type) {
	case Line:
		if known.line == "" {
			known.line = side + "." + strings.Trim(p.line, `,":`)
		}
		r.addInt(known.line, int64(record))
		return record > 0
	case Key:
		known.learn(side, record)
		for i, name := range known.names {
			start := len(r.text.text)
			r.text.value(record[name])
			value := r.text.text[start:]
			if r.text.err != nil || value[0] == '[' || value[0] == '{' || len(value) > maxKeyBytes {
				return false
			}
			r.paths, r.values = append(r.paths, known.paths[i]), append(r.values, value)
		}
		return len(known.names) > 0
	}
	return false
}

// maxKeyBytes is the size past which a value is sent alone.
const maxKeyBytes = 1 << 10

// learn leaves no names for a key whose own are not valid.
func (k *recordPaths) learn(side string, key Key) {
	isMissing := func(name string) bool {
		_, ok := key[name]
		return !ok
	}
	if len(key) == len(k.names) && !slices.ContainsFunc(k.names, isMissing) {
		return
	}
	*k = recordPaths{}
	for name := range key {
		k.names = append(k.names, name)
	}
	slices.Sort(k.names)
	for _, name := range k.names {
		if !utf8.ValidString(name) {
			*k = recordPaths{}
			return
		}
		k.paths = append(k.paths, side+".row."+name)
	}
}
