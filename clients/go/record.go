package etlog

import "cmp"

// Record names a part of a dataset: a Line, Lines, a Key, an Entry or Many. Nil is the whole dataset.
type Record interface{ record() }

type (
	// Line is a line of a file or a row of a spreadsheet. The header is line 1.
	Line int64
	// Lines includes both ends.
	Lines struct{ First, Last int64 }
	// Key holds the key columns of a row or document.
	Key map[string]any
	// Entry is a key of a key/value store.
	Entry string
	// Many holds one Record for each of a job's sources. Of a single source, it holds the records that were combined.
	Many []Record
)

func (Line) record()  {}
func (Lines) record() {}
func (Key) record()   {}
func (Entry) record() {}
func (Many) record()  {}

// open starts the store of a record, and leaves room for more members.
func (e *encoder) open(p *place, record Record) {
	e.raw(p.head)
	e.err = cmp.Or(e.err, p.err)
	switch r := record.(type) {
	case nil:
	case Line:
		e.raw(p.line)
		e.int(int64(r))
	case Lines:
		e.raw(p.line)
		e.raw(`"`)
		e.int(r.First)
		e.raw("-")
		e.int(r.Last)
		e.raw(`"`)
	case packedLines:
		e.raw(p.line)
		e.string(string(r))
	case Entry:
		e.need(r != "")
		e.raw(`,"key":`)
		e.string(string(r))
	case Key:
		e.need(len(r) > 0)
		e.raw(`,"row":`)
		e.object(r)
	default:
		e.fail("a store takes one Line, Lines, Key or Entry")
	}
}

// need refuses an empty key, which the service would take for the whole dataset.
func (e *encoder) need(present bool) {
	if !present {
		e.fail("a line or key is empty")
	}
}

// field narrows the store that is open.
func (e *encoder) field(p *place, record Record, name any) {
	if _, keyed := record.(Key); p.document || p.file && keyed {
		e.raw(`,"path":`)
	} else {
		e.raw(`,"column":`)
	}
	e.value(name)
}
