package sql

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/sql"
)

// Reflection would take longer to spell a project's transactions than the analysis to find them.
// The tags of Lineage and Store, which other formats embed, must give the same text.

func (t *Transaction) appendJSON(text []byte) []byte {
	text = appendTime(append(text, '{'), "timestamp", t.Timestamp)
	text = appendTime(text, "started", t.Started)
	if t.Ordinal != nil {
		text = strconv.AppendInt(appendName(text, "ordinal"), int64(*t.Ordinal), 10)
	}
	text = appendMember(text, "run", t.Run)
	text = appendMember(text, "hop", string(t.Hop))
	text = appendMember(text, "action", t.Action)
	text = append(appendName(text, "script"), '{')
	text = appendMember(text, "uri", t.Script.URI)
	text = appendMember(text, "version", t.Script.Version)
	text = appendMember(text, "language", t.Script.Language)
	text = append(appendMember(text, "code", t.Script.Code), '}')
	text = append(appendName(text, "source"), '[')
	for i := range t.Source {
		text = t.Source[i].appendJSON(appendComma(text))
	}
	text = t.Target.appendJSON(appendName(append(text, ']'), "target"))
	if len(t.Columns) > 0 {
		text = t.Columns.appendJSON(appendName(text, "columns"))
	}
	if t.GuessedColumns {
		text = append(appendName(text, "guessed_columns"), "true"...)
	}
	if len(t.Unused) > 0 {
		text = append(appendName(text, "unused_columns"), '{')
		for _, dataset := range slices.Sorted(maps.Keys(t.Unused)) {
			text = appendList(text, dataset, t.Unused[dataset])
		}
		text = append(text, '}')
	}
	return append(text, '}')
}

func (s *Store) appendJSON(text []byte) []byte {
	text = appendMember(append(text, '{'), "type", string(s.Type))
	text = appendMember(text, "dataset", s.Dataset)
	text = appendMember(text, "column", s.Column)
	text = appendList(text, "header", s.Header)
	if len(s.MatchedOn) > 0 {
		text = s.MatchedOn.appendJSON(appendName(text, "matched_on"))
	}
	return append(text, '}')
}

// MarshalJSONTo implements json.MarshalerTo.
func (c Columns) MarshalJSONTo(e *jsontext.Encoder) error {
	return e.WriteValue(c.appendJSON(e.AvailableBuffer()))
}

func (c Columns) appendJSON(text []byte) []byte {
	text = append(text, '{')
	names := slices.AppendSeq(make([]string, 0, len(c)), maps.Keys(c))
	slices.Sort(names)
	for _, name := range names {
		text = append(appendName(text, name), '[')
		for _, in := range c[name] {
			text = in.appendJSON(appendComma(text))
		}
		text = append(text, ']')
	}
	return append(text, '}')
}

// MarshalJSONTo implements json.MarshalerTo.
func (matches Matches) MarshalJSONTo(e *jsontext.Encoder) error {
	return e.WriteValue(matches.appendJSON(e.AvailableBuffer()))
}

func (matches Matches) appendJSON(text []byte) []byte {
	text = append(text, '{')
	for _, m := range matches {
		text = appendName(text, m.Column)
		if m.Source == sql.TargetRow {
			text = appendText(text, m.Equals)
		} else {
			text = Input{Source: m.Source, Column: m.Equals}.appendJSON(text)
		}
	}
	return append(text, '}')
}

func (in Input) appendJSON(text []byte) []byte {
	text = strconv.AppendInt(append(text, `{"source":`...), int64(in.Source), 10)
	text = appendText(append(text, `,"column":`...), in.Column)
	if in.Indirect {
		text = append(text, `,"indirect":true`...)
	}
	return append(text, '}')
}

func appendName(text []byte, name string) []byte {
	return append(appendText(appendComma(text), name), ':')
}

func appendMember(text []byte, name, value string) []byte {
	if value == "" {
		return text
	}
	return appendText(appendName(text, name), value)
}

func appendTime(text []byte, name string, t time.Time) []byte {
	if t.IsZero() {
		return text
	}
	return appendMember(text, name, t.Format(time.RFC3339Nano))
}

func appendList(text []byte, name string, values []string) []byte {
	if len(values) == 0 {
		return text
	}
	text = append(appendName(text, name), '[')
	for _, value := range values {
		text = appendText(appendComma(text), value)
	}
	return append(text, ']')
}

// appendComma appends none before the first member or element.
func appendComma(text []byte) []byte {
	if last := text[len(text)-1]; last == '{' || last == '[' {
		return text
	}
	return append(text, ',')
}

func appendText(text []byte, value string) []byte {
	text, _ = jsontext.AppendQuote(text, value) // it mends what is no UTF-8
	return text
}
