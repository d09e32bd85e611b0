package query_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

// marshal writes an object's members in any order.
func (g *generator) marshal(o object) jsontext.Value {
	var members []string
	for _, name := range shuffled(g, slices.Sorted(maps.Keys(o))) {
		value, err := json.Marshal(o[name], json.Deterministic(true), json.FormatNilSliceAsNull(true))
		if err != nil {
			panic(err)
		}
		members = append(members, strconv.Quote(name)+":"+string(value))
	}
	return jsontext.Value("{" + strings.Join(members, ",") + "}")
}

// spellKey writes what looks like a number with or without quotes. The number 3.0 is the key 3, and the text "3.0" is not.
func (g *generator) spellKey(key string) any {
	_, err := strconv.ParseFloat(key, 64)
	switch {
	case err != nil || !jsontext.Value(key).IsValid() || strings.HasSuffix(key, ".0") || g.oneIn(2):
		return key
	case key != "-0" && g.oneIn(8):
		return jsontext.Value(key + ".0")
	}
	return jsontext.Value(key)
}

func (g *generator) spellList(texts []string) any {
	if len(texts) == 1 && !g.oneIn(4) {
		return texts[0]
	}
	return shuffled(g, texts)
}

func (g *generator) spellSpans(spans []span) any {
	var parts []string
	for _, s := range spans {
		switch {
		case s.lo == s.hi:
			parts = append(parts, fmt.Sprint(s.lo))
		case g.oneIn(3):
			parts = append(parts, fmt.Sprint(s.lo), fmt.Sprintf("%d-%d", s.lo+1, s.hi))
		default:
			parts = append(parts, fmt.Sprintf("%d-%d", s.lo, s.hi))
		}
	}
	return g.spellKey(strings.Join(shuffled(g, parts), ","))
}

func (g *generator) spellDataset(name string) object {
	if table, ok := strings.CutPrefix(name, "postgres://db:5432/app.public."); ok {
		return pick(g, object{"dataset": name}, object{"uri": "postgresql://DB/app", "table": table},
			object{"uri": "jdbc:postgresql://db:5432", "database": "app", "schema": "public", "table": table})
	}
	other := strings.NewReplacer("s3://", "s3a://", "file://", "").Replace(name)
	if other == name {
		return object{"dataset": name}
	}
	return object{pick(g, "uri", "dataset"): pick(g, name, other)}
}

func (g *generator) spellStore(s store) object {
	o := g.spellDataset(s.dataset)
	o["type"] = s.kind
	if s.header != nil {
		o["header"] = strings.Join(s.header, ",")
	}
	if s.sheet != "" {
		o["sheet"] = s.sheet
	}
	switch {
	case s.row != nil:
		row := object{}
		for _, name := range slices.Sorted(maps.Keys(s.row)) {
			row[name] = g.spellKey(s.row[name])
		}
		o["row"] = g.marshal(row)
	case s.spans != nil:
		o[s.unit] = g.spellSpans(s.spans)
	case s.keys != nil:
		o["key"] = g.spellList(s.keys)
	}
	if len(s.fields) > 0 {
		o[s.fieldKey()] = g.spellList(s.fields)
		if s.positional() && g.oneIn(2) {
			o[s.fieldKey()] = g.spellKey(strings.Join(shuffled(g, s.fields), ","))
		}
	}
	return o
}

func (s store) positional() bool {
	return s.kind == "delimited" || s.kind == "spreadsheet" || s.kind == "text"
}

func (g *generator) spellTime(t time.Time) any {
	if t.Year() > 2001 && g.oneIn(4) {
		return t.UnixMicro()
	}
	return pick(g, t.Format(time.RFC3339Nano), t.Format("2006-01-02 15:04:05.000000"), t.In(time.FixedZone("", 19800)).Format(time.RFC3339Nano))
}

func (g *generator) spellStores(stores []store) any {
	list := []jsontext.Value{}
	for _, s := range stores {
		list = append(list, g.marshal(g.spellStore(s)))
	}
	if len(list) == 1 && !g.oneIn(4) {
		return list[0]
	}
	return list
}

// spell writes a transaction in one of the ways that mean the same.
func (g *generator) spell(t *transaction) []byte {
	script := object{"uri": t.script}
	o := object{"n": t.n, "timestamp": g.spellTime(t.time), "script": script, pick(g, "target", "targets"): g.spellStores(shuffled(g, t.targets))}
	if t.version != "" {
		script["version"] = t.version
	}
	if t.ordinal != 0 {
		o["ordinal"] = t.ordinal
	}
	if t.padding != "" {
		o["padding"] = t.padding
	}
	if g.oneIn(5) {
		o["id"] = g.Uint32()
	}
	sources := t.sources
	if t.columns == nil {
		sources = shuffled(g, sources)
	} else {
		columns := object{}
		for _, name := range slices.Sorted(maps.Keys(t.columns)) {
			inputs := []any{}
			for _, in := range shuffled(g, t.columns[name]) {
				if len(sources) == 1 {
					inputs = append(inputs, in.field)
				} else {
					inputs = append(inputs, object{"source": in.source, "column": in.field})
				}
			}
			columns[name] = inputs
		}
		o["columns"] = g.marshal(columns)
	}
	o[pick(g, "source", "sources")] = g.spellStores(sources)
	return g.marshal(o)
}

// An answered store is read back into the model's terms.
type answered struct {
	store
	exact bool
}

func (a *answered) UnmarshalJSON(text []byte) error {
	var o struct {
		Type, Dataset, Sheet                       string
		Row, Line, Bytes, Key, Column, Chars, Path jsontext.Value
		Exact                                      bool
	}
	if err := json.Unmarshal(text, &o, json.MatchCaseInsensitiveNames(true)); err != nil {
		return err
	}
	a.store, a.exact = store{kind: o.Type, dataset: o.Dataset, sheet: o.Sheet, keys: readList(o.Key)}, o.Exact
	var row map[string]jsontext.Value
	if o.Row != nil && json.Unmarshal(o.Row, &row, json.MatchCaseInsensitiveNames(true)) == nil {
		a.row, o.Row = map[string]string{}, nil
		for name, value := range row {
			a.row[name] = readText(value)
		}
	}
	for unit, value := range map[string]jsontext.Value{"row": o.Row, "line": o.Line, "bytes": o.Bytes} {
		if value == nil {
			continue
		}
		for part := range strings.SplitSeq(readText(value), ",") {
			s, _ := readSpan(part)
			a.unit, a.spans = unit, append(a.spans, s)
		}
		single := len(a.spans) == 1 && a.spans[0].lo == a.spans[0].hi
		if single == (value[0] == '"') {
			return fmt.Errorf("a single position must be a number, and ranges text: %s", text)
		}
	}
	for _, list := range readList(slices.Concat(o.Column, o.Chars, o.Path)) {
		for field := range strings.SplitSeq(list, ",") {
			s, ok := readSpan(field)
			if !ok {
				a.fields = append(a.fields, field)
			}
			for ; ok && s.lo <= s.hi; s.lo++ {
				a.fields = append(a.fields, fmt.Sprint(s.lo))
			}
		}
	}
	return nil
}

func readText(value jsontext.Value) (text string) {
	if json.Unmarshal(value, &text, json.MatchCaseInsensitiveNames(true)) != nil {
		return string(value)
	}
	return text
}

// oneOrMany reads a value or an array of values.
type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return json.Unmarshal(text, (*[]T)(list), json.MatchCaseInsensitiveNames(true))
}

func readList(value jsontext.Value) (texts []string) {
	var list oneOrMany[jsontext.Value]
	if len(value) > 0 && json.Unmarshal(value, &list, json.MatchCaseInsensitiveNames(true)) == nil {
		for _, element := range list {
			texts = append(texts, readText(element))
		}
	}
	return texts
}

func readSpan(text string) (s span, ok bool) {
	from, to, isRange := strings.Cut(text, "-")
	lo, err := strconv.ParseUint(from, 10, 64)
	if !isRange || err != nil {
		return span{lo, lo}, err == nil
	}
	hi, err := strconv.ParseUint(to, 10, 64)
	return span{lo, hi}, err == nil
}
