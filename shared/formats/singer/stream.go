package singer

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/formats/object"
	"etlog/shared/formats/rows"
	"etlog/shared/lineage"
	"etlog/shared/lineage/jsonstream"
)

// A stream is one table of a tap.
type stream struct {
	name string
	// What templates read for one of its records, and for the whole.
	ofRecord, ofWhole rows.Fields

	described        bool // by a valid SCHEMA
	columns, key     []string
	records, deletes object.ColumnSets
	versions
}

func newStream(quoted []byte, record rows.Fields) *stream {
	quoted = bytes.Clone(quoted)
	over := func(rest rows.Fields) rows.Fields {
		return func(name string) []byte {
			if name == "stream" {
				return quoted
			}
			return rest(name)
		}
	}
	return &stream{name: string(jsonstream.Unquote(quoted)), ofRecord: over(record), ofWhole: over(func(string) []byte { return nil })}
}

func (t *tap) schemaMessage(s *stream, m *object.Entry) error {
	var schema struct {
		Properties map[string]jsontext.Value `json:"properties"`
	}
	key, ok := namesOf(m.Get("key_properties"))
	if !ok {
		s.described = false // the old key may be wrong from here on
		return t.w.Reject(m.Line, fmt.Sprintf("the `key_properties` of stream %q are no list of names", s.name))
	}
	if json.Unmarshal(m.Get("schema"), &schema, object.Lenient) != nil {
		t.w.Warn(m.Line, fmt.Sprintf("the `schema` of stream %q is no JSON Schema of an object", s.name))
	}
	lacks := func(name string) bool { return schema.Properties != nil && schema.Properties[name] == nil }
	if t.w.Key != nil && (len(key) == 0 || !slices.ContainsFunc(t.w.Key, lacks)) {
		key = t.w.Key
	}
	if columns := slices.Sorted(maps.Keys(schema.Properties)); !s.described || !slices.Equal(columns, s.columns) || !slices.Equal(key, s.key) {
		s.described, s.columns, s.key = true, columns, key
		// A delete may hold no more than its key, but every column goes.
		s.records, s.deletes = object.ColumnSets{Key: key}, object.ColumnSets{Key: key, Always: columns}
		if len(key) == 0 {
			t.w.Warn(m.Line, fmt.Sprintf("stream %q has no `key_properties` beside its `schema`, so it is logged at dataset level: --key can name its key", s.name))
		}
	}
	return nil
}

// namesOf reads a list of strings, a single one, or nothing.
func namesOf(value []byte) (names []string, ok bool) {
	if name := jsonstream.Unquote(value); name != nil {
		return []string{string(name)}, len(name) > 0
	}
	return names, value == nil || json.Unmarshal(value, &names, object.Lenient) == nil && !slices.Contains(names, "")
}

func (t *tap) recordMessage(s *stream, m *object.Entry) error {
	if !s.described {
		return t.w.Reject(m.Line, fmt.Sprintf("the RECORD comes before a valid SCHEMA of stream %q", s.name))
	}
	if err := t.record.Parse(m.Get("record")); err != nil {
		return t.w.Reject(m.Line, "the `record` "+err.Error())
	}
	row := rows.Row{Line: m.Line, Fields: t.fields, Routing: s.ofRecord, Time: t.extracted(m)}
	if t.file != "" && t.w.Source == nil {
		row.File, row.FileLine = t.file, m.Line
	}
	columnSets := &s.records
	if deleted := t.record.Get("_sdc_deleted_at"); deleted != nil && string(deleted) != `""` {
		row.Action, columnSets = "delete", &s.deletes
	}
	row.ColumnSet = columnSets.Of(&t.record, m.Line, t.w)
	return t.load(s, &row, m.Get("version"))
}

// extracted returns a message's time, or zero. Taps tend to give many records the same.
func (t *tap) extracted(m *object.Entry) time.Time {
	text := m.Get("time_extracted")
	if bytes.Equal(text, t.timeText) {
		return t.time
	}
	t.timeText = append(t.timeText[:0], text...)
	t.time = time.Time{}
	if parsed, err := lineage.ParseTime(string(bytes.Trim(text, `"`))); err == nil {
		t.time = parsed.UTC()
	} else if text != nil {
		t.w.Warn(m.Line, "`time_extracted` is ignored where it "+err.Error())
	}
	return t.time
}

// batchMessage logs the files that stand for records. It does not open them.
func (t *tap) batchMessage(s *stream, m *object.Entry) error {
	files, ok := namesOf(m.Get("manifest"))
	if !ok || files == nil {
		return t.w.Reject(m.Line, "the BATCH has no `manifest` that lists files")
	}
	row := rows.Row{Line: m.Line, ColumnSet: rows.NewColumnSet(s.columns, nil), Fields: s.ofWhole, Action: "batch", Time: t.extracted(m), Staged: true}
	for _, file := range files {
		row.File = file
		if err := t.w.Write(&row); err != nil {
			return err
		}
	}
	return nil
}
