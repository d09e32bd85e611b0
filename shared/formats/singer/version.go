package singer

import (
	"fmt"

	"etlog/shared/formats/object"
	"etlog/shared/formats/rows"
	"etlog/shared/lineage"
)

// versions is what is known of a stream's table versions.
//
// ACTIVATE_VERSION retires the rows of other versions, so it is a write of the whole dataset. But it leaves
// the rows of its own version alone, whether it comes before or after them. It is therefore put just before
// the first of those in history, and the last write of each stays the record that loaded it.
type versions struct {
	current string     // of the latest record
	member  string     // that version, for a transaction
	first   rows.Stamp // of the first record of that version

	// An activation that waits for its first record, if waitingLine is not 0.
	waiting     string
	waitingLine int
}

var whole = rows.NewColumnSet(nil, nil)

func (t *tap) versionMessage(s *stream, m *object.Entry) error {
	version := string(m.Get("version"))
	if _, ok := lineage.Natural(version); !ok {
		return t.w.Reject(m.Line, "the `version` of the ACTIVATE_VERSION is no whole number")
	}
	if err := t.activate(s, rows.Stamp{}); err != nil {
		return err
	}
	s.waiting, s.waitingLine = version, m.Line
	if version == s.current {
		return t.activate(s, s.first)
	}
	return nil
}

// load writes a record with its version, by which a reader can tell that a later activation spared it.
func (t *tap) load(s *stream, row *rows.Row, version []byte) error {
	changed := string(version) != s.current
	if changed {
		s.current, s.member = string(version), ""
		if _, ok := lineage.Natural(s.current); ok {
			s.member = `,"singer":{"version":` + s.current + "}"
		}
	}
	row.Extra = s.member
	if err := t.w.Write(row); err != nil {
		return err
	}
	if changed {
		s.first = t.w.Last()
	}
	return t.activate(s, t.w.Last())
}

// activate logs the activation that waits, if one does. The line tells it from another of the same version.
func (t *tap) activate(s *stream, before rows.Stamp) error {
	line := s.waitingLine
	if line == 0 {
		return nil
	}
	s.waitingLine = 0
	return t.w.Write(&rows.Row{
		Line: line, ColumnSet: whole, Fields: s.ofWhole, Action: "activate_version", Unsourced: true, Before: before,
		Extra: fmt.Sprintf(`,"singer":{"version":%s,"line":%d}`, s.waiting, line),
	})
}
