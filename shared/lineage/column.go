package lineage

import (
	"bytes"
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
func (in input) String() string {
	text := `"column":` + in.field
	if in.source != onlySource {
		text = `"source":` + strconv.Itoa(in.source) + "," + text
	}
	switch {
	case in.indirect:
		return "{" + text + `,"indirect":true}`
	case in.source != onlySource:
		return "{" + text + "}"
	}
	return in.field
}

func (in input) label() string {
	if in.indirect {
		return "indirect"
	}
	return ""
}

const onlySource = -1

// setColumns reads `columns` and returns it as a JSON member behind a comma.
func (j *Job) setColumns(v raw) (string, error) {
	if v.Kind() != '{' {
		return "", errors.New(`must map target fields to source fields, such as {"name": ["first", "last"]}`)
	}
	for _, m := range membersOf(v) {
		c := column{name: quote(unquote(m.name))}
		if m.value.Kind() != 'n' {
			for _, entry := range elements(m.value) {
				in, err := inputOf(entry)
				if err != nil {
					return "", at(unquote(m.name), err)
				}
				c.inputs = append(c.inputs, in)
			}
		}
		slices.SortFunc(c.inputs, func(a, b input) int {
			return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.field, b.field), cmp.Compare(a.label(), b.label()))
		})
		// A field that both made and steered another is direct.
		c.inputs = slices.CompactFunc(c.inputs, func(a, b input) bool { return a.source == b.source && a.field == b.field })
		j.columns = append(j.columns, c)
	}
	if j.columns == nil {
		return "", nil
	}
	slices.SortFunc(j.columns, func(a, b column) int { return cmp.Compare(a.name, b.name) })

	entries := make([]string, len(j.columns))
	for i, c := range j.columns {
		if i > 0 && c.name == j.columns[i-1].name {
			return "", at(bare(c.name), errDuplicate)
		}
		inputs := make([]string, len(c.inputs))
		for k, in := range c.inputs {
			inputs[k] = in.String()
		}
		entries[i] = c.name + ":[" + strings.Join(inputs, ",") + "]"
	}
	return `,"columns":{` + strings.Join(entries, ",") + "}", nil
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
	field, err := appendNormal(nil, entry, asData, 0)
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
			n, _ := target.width(raw(c.name)) // a name that one target cannot have may suit another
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
		return f.Places[index].width(raw(in.field))
	}
}

// width counts the fields that a name or position stands for in the place. A long name counts as several.
func (p *Place) width(v raw) (int, error) {
	n := 1 + bytes.Count(v, []byte(",")) + len(v)/256
	if !p.grammar.layout.has(wHeader) {
		return n, nil
	}
	positions, _, err := p.splitColumns(v)
	for _, s := range positions {
		last := min(s.hi, uint64(len(p.header.names)))
		if last > s.lo {
			n += int(last - s.lo)
		}
	}
	return n, err
}
