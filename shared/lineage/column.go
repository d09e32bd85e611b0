package lineage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A column is one entry of `columns`: a target field and the source fields that made it.
type column struct {
	name   string // quoted
	inputs []input
}

type input struct {
	source int    // the index of the source, or onlySource
	field  string // as JSON
	// indirect says that the field only steered the work, as in a join or a filter.
	indirect bool
}

// String spells the input as it is stored.
func (in input) String() string { return string(in.appendJSON(nil)) }

func (in input) appendJSON(dst []byte) []byte {
	if in.source == onlySource && !in.indirect {
		return append(dst, in.field...)
	}
	dst = append(dst, '{')
	if in.source != onlySource {
		dst = append(strconv.AppendInt(append(dst, `"source":`...), int64(in.source), 10), ',')
	}
	dst = append(append(dst, `"column":`...), in.field...)
	if in.indirect {
		dst = append(dst, `,"indirect":true`...)
	}
	return append(dst, '}')
}

func (in input) label() string {
	if in.indirect {
		return "indirect"
	}
	return ""
}

const onlySource = -1

// columnsOf reads `columns`, and orders them by name.
func columnsOf(v raw) ([]column, error) {
	if v.Kind() != '{' {
		return nil, errors.New(`must map target fields to source fields, such as {"name": ["first", "last"]}`)
	}
	columns := make([]column, 0, 64)
	for m := range eachMember(v) {
		inputs, err := inputsOf(m.value)
		if err != nil {
			return nil, at(unquote(m.name), err)
		}
		columns = append(columns, column{quote(unquote(m.name)), inputs})
	}
	slices.SortFunc(columns, func(a, b column) int { return strings.Compare(a.name, b.name) })
	for i, c := range columns {
		if i > 0 && c.name == columns[i-1].name {
			return nil, at(bare(c.name), errDuplicate)
		}
	}
	return append([]column(nil), columns...), nil
}

func inputsOf(v raw) ([]input, error) {
	if v.Kind() == 'n' {
		return nil, nil
	}
	entries := elements(v)
	inputs := slices.Grow([]input(nil), len(entries))
	for _, entry := range entries {
		in, err := inputOf(entry)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	slices.SortFunc(inputs, func(a, b input) int {
		return cmp.Or(cmp.Compare(a.source, b.source), strings.Compare(a.field, b.field), strings.Compare(a.label(), b.label()))
	})
	// A field that both made and steered another is direct.
	return slices.CompactFunc(inputs, func(a, b input) bool { return a.source == b.source && a.field == b.field }), nil
}

// appendColumns appends `columns` as a JSON member behind a comma, if there are any.
func appendColumns(dst []byte, columns []column) []byte {
	if columns == nil {
		return dst
	}
	dst = append(dst, `,"columns":{`...)
	for _, c := range columns {
		dst = append(append(dst, c.name...), ":["...)
		for k, in := range c.inputs {
			if k > 0 {
				dst = append(dst, ',')
			}
			dst = in.appendJSON(dst)
		}
		dst = append(dst, "],"...)
	}
	return append(dst[:len(dst)-1], '}')
}

var errInput = errors.New(`must list names, positions or entries such as {"source": 1, "column": "x"}`)

func inputOf(entry raw) (input, error) {
	in := input{source: onlySource}
	if entry.Kind() == '{' {
		var a attributes
		rest, err := a.collect(membersOf(entry), fieldWords|wordsOf(wSource))
		if len(rest) == 1 && strings.EqualFold(unquote(rest[0].name), "indirect") {
			flag := unquote(rest[0].value)
			in.indirect = flag == "true"
			if flag == "true" || flag == "false" {
				rest = nil
			}
		}
		if err != nil || rest != nil {
			return in, errInput
		}
		in.source, err = sourceIndex(a[wSource], onlySource)
		if err != nil {
			return in, errInput
		}
		fields := slices.DeleteFunc([]raw{a[wColumn], a[wPath], a[wChars]}, func(v raw) bool { return v == nil })
		if len(fields) != 1 {
			return in, errInput
		}
		entry = fields[0]
	}
	if entry.Kind() != '"' && entry.Kind() != '0' {
		return in, errInput
	}
	field, err := appendNormal(make([]byte, 0, 64), entry, asData, 0)
	in.field = string(field)
	return in, err
}

// sourceIndex reads an entry's `source`, or returns absent if it has none.
func sourceIndex(value raw, absent int) (int, error) {
	if value == nil {
		return absent, nil
	}
	index, err := strconv.ParseUint(unquote(value), 10, 31)
	return int(index), err
}

// maxWires bounds the fields that `columns` links, which every target and every range multiplies.
const maxWires = 100_000

var errWires = fmt.Errorf("links more than %d fields over all stores, the limit: split the transaction", maxWires)

// checkColumns holds `columns` against the stores that it speaks of.
func (f *Form) checkColumns() error {
	var targetWires, sourceWires int
	for _, c := range f.columns {
		for _, target := range f.On(Target) {
			n, _ := target.width(c.name) // a name that one target cannot have may suit another
			targetWires += n
			if targetWires > maxWires {
				return at("columns", errWires)
			}
		}
		for _, in := range c.inputs {
			n, err := f.checkInput(in)
			if err != nil {
				return at("columns."+bare(c.name), err)
			}
			sourceWires += n
			if sourceWires > maxWires {
				return at("columns", errWires)
			}
		}
	}
	return nil
}

func (f *Form) checkInput(in input) (width int, err error) {
	index := max(in.source, 0)
	switch {
	case in.source == onlySource && f.Sources > 1:
		return 0, fmt.Errorf(`must say which of the %d sources it means, as in {"source": 0, "column": %s}`, f.Sources, clip(in.field))
	case index >= f.Sources:
		return 0, fmt.Errorf("refers to source %d, but there are %d, counted from 0", index, f.Sources)
	default:
		return f.Places[index].width(in.field)
	}
}

// width counts the fields that a name or position stands for in the place. A long name counts as several.
func (p *Place) width(v string) (int, error) {
	n := 1 + strings.Count(v, ",") + len(v)/256
	if !p.grammar.layout.has(wHeader) {
		return n, nil
	}
	positions, _, err := p.splitColumns(raw(v))
	for _, s := range positions {
		last := min(s.hi, uint64(len(p.header.names)))
		if last > s.lo {
			n += int(last - s.lo)
		}
	}
	return n, err
}
