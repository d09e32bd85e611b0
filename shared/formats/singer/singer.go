// Package singer finds the rows in the messages that a Singer tap prints.
package singer

import (
	"fmt"
	"io"
	"strings"
	"time"

	"etlog/shared/formats/object"
	"etlog/shared/formats/rows"
	"etlog/shared/lineage/jsonstream"
)

// Read writes the rows of a tap's messages. The file, which may be empty, is the dataset that holds them.
// Templates see a record's fields, and the name of its stream as `stream`.
func Read(r io.Reader, file string, w *rows.Writer) error {
	t := &tap{w: w, file: file, streams: map[string]*stream{}}
	t.fields = t.record.Get
	err := object.Each(r, t.message)
	for _, s := range t.order {
		if err == nil {
			err = t.activate(s, rows.Stamp{})
		}
	}
	return err
}

// A tap is what the messages have said so far.
type tap struct {
	w       *rows.Writer
	file    string
	streams map[string]*stream
	order   []*stream

	record object.Object // the latest
	fields rows.Fields   // of record

	timeText []byte // the latest time_extracted
	time     time.Time
}

// maxStreams keeps memory bounded whatever the input holds.
const maxStreams = 100_000

func (t *tap) message(m *object.Entry) error {
	if m.Err != nil {
		return t.w.Reject(m.Line, "the message "+m.Err.Error())
	}
	var handle func(*stream, *object.Entry) error
	kind := strings.ToUpper(strings.TrimSpace(string(jsonstream.Unquote(m.Get("type")))))
	switch kind {
	case "RECORD":
		handle = t.recordMessage
	case "SCHEMA":
		handle = t.schemaMessage
	case "ACTIVATE_VERSION":
		handle = t.versionMessage
	case "BATCH":
		handle = t.batchMessage
	case "STATE": // only a proposal, until the target prints it
		return nil
	case "":
		return t.w.Reject(m.Line, "the object has no `type`, so it is no Singer message")
	default:
		t.w.Warn(m.Line, fmt.Sprintf("messages of the unknown type %.40q are not logged", kind))
		return nil
	}

	name := jsonstream.Unquote(m.Get("stream"))
	s := t.streams[string(name)]
	switch {
	case len(name) == 0:
		return t.w.Reject(m.Line, "the "+kind+" message names no `stream`")
	case s == nil && (len(t.order) == maxStreams || len(name) > 1000):
		return t.w.Reject(m.Line, fmt.Sprintf("the limit is %d streams, with names of up to 1000 bytes", maxStreams))
	case s == nil:
		s = newStream(m.Get("stream"), t.fields)
		t.streams[s.name] = s
		t.order = append(t.order, s)
	}
	return handle(s, m)
}
