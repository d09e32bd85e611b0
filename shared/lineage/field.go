package lineage

import (
	"errors"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
)

// A field is a name, a path or a range of positions. A column under a header has both name and position.
type field struct {
	name string // as the system compares it, with a slash at its end, which makes it a prefix of the paths below it
	span        // zero if unknown
	// spelling is the name as it was logged, or else the positions.
	spelling string
}

func (f field) named() bool { return f.name != "" }

func (f field) placed() bool { return !f.named() || f.lo > 0 }

// A fieldSet holds the fields of a place. Its zero value stands for all.
type fieldSet struct {
	fields []field
	index  *fieldIndex
	// wildcard says that the one field is the Wildcard, which stands for all but those in except.
	wildcard bool
	except   *fieldIndex

	fieldsJSON    string // a JSON member behind a comma
	fieldsID      string // equal for the same names and positions
	fieldsContent string // equal too where the header says that a name and a position are one
}

// setFields reads a `column`, `chars` or `path`.
func (p *Place) setFields(v raw) error {
	if p.setExcept(v) {
		return nil
	}
	positions, names, err := p.parseFields(v)
	if err != nil {
		return err
	}
	p.fieldSet = (fieldSet{})
	if len(positions)+len(names) == 0 {
		return nil
	}
	p.fields = p.resolve(positions, names)
	p.index = indexOf(p.fields)
	p.wildcard = len(positions) == 0 && slices.Equal(names, []string{Wildcard})
	p.fieldsJSON = `,"` + p.grammar.field.String() + `":` + p.renderFields(positions, names)
	p.fieldsID = p.identify(positions, names, naming.Fold)
	p.fieldsContent = p.content(positions, names)
	return nil
}

// parseFields returns the positions, and the names in order.
func (p *Place) parseFields(v raw) (positions spans, names []string, err error) {
	switch {
	case p.grammar.field == wChars:
		positions, err = spansOf(v, 0)
	case p.grammar.layout.has(wHeader):
		positions, names, err = p.splitColumns(v)
	default:
		names, err = p.namesOf(v)
	}
	slices.Sort(names)
	return positions, slices.Compact(names), err
}

// content spells some fields as a transaction's id has them. It may change the list of names.
func (p *Place) content(positions spans, names []string) string {
	if len(positions)+len(names) == 0 {
		return ""
	}
	if p.header.names != nil {
		positions = indexOf(p.resolve(positions, names)).positions
		names = slices.DeleteFunc(names, p.header.has)
	}
	return p.identify(positions, names, naming.FoldInID)
}

// contentOfFields returns the content of a name or position, and whether the place can have that.
func (p *Place) contentOfFields(field string) (string, bool) {
	switch {
	case p.grammar.field == unknown:
		return "", false
	case p.Type == Relational && isPlainName(field) && naming.FoldInID(p.Dataset, bare(field)) == bare(field):
		return "[" + field + "]", true // as most are
	}
	positions, names, err := p.parseFields(raw(field))
	if err != nil {
		return "", false
	}
	return p.content(positions, names), true
}

// isPlainName reports whether some JSON is a string that is not empty, in printable ASCII without escapes.
func isPlainName(text string) bool {
	return len(text) > len(`""`) && text[0] == '"' && !strings.ContainsFunc(text, func(r rune) bool { return r == '\\' || r > '~' })
}

func (p *Place) identify(positions spans, names []string, fold func(dataset, column string) string) string {
	folded := make([]string, 0, few)
	for _, name := range names {
		folded = append(folded, fold(p.Dataset, name))
	}
	slices.Sort(folded)
	return positions.String() + quoteAll(slices.Compact(folded))
}

var errNames = errors.New("must be a name or a list of names")

func (p *Place) namesOf(v raw) (names []string, err error) {
	for _, element := range elements(v) {
		name, err := textOf(element)
		if err != nil {
			return nil, errNames
		}
		if p.grammar.field == wPath {
			name = strings.Trim(name, "/")
			if name == "" {
				return nil, nil // the whole document
			}
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names, nil
}

// splitColumns reads a list such as "1,3-5" or "id,email". In an array, a comma is part of the name.
func (p *Place) splitColumns(v raw) (positions spans, names []string, err error) {
	for _, element := range elements(v) {
		text, err := textOf(element)
		if err != nil {
			return nil, nil, errors.New("must be a number, a name or a list of those")
		}
		parts := []string{text}
		if v.Kind() != '[' && !p.header.has(text) {
			parts = strings.Split(text, ",")
		}
		for _, part := range parts {
			part = strings.TrimSpace(part)
			s, isSpan := parseSpan(part)
			switch {
			case part == "":
			case p.header.has(part) && (!isSpan || s.check(1) != nil || s.hi > uint64(len(p.header.names))):
				names = append(names, part) // such as 2024, which is no column's position
			case !isSpan && element.Kind() == '0':
				return nil, nil, badValue(element, errSpans)
			case !isSpan:
				names = append(names, part)
			case s.check(1) != nil:
				return nil, nil, badValue(element, s.check(1))
			default:
				positions = append(positions, s)
			}
		}
	}
	return positions.merged(), names, nil
}

// NamesOneColumn reports whether a line without a header takes a text for one name, and not for positions or a list.
func NamesOneColumn(text string) bool {
	_, isSpan := parseSpan(text)
	return !isSpan && !strings.Contains(text, ",")
}

// resolve gives columns both their position and their name, where the header tells.
func (p *Place) resolve(positions spans, names []string) (fields []field) {
	add := func(name string, s span) {
		if name == "" {
			fields = append(fields, field{span: s, spelling: spans{s}.String()})
		} else {
			fields = append(fields, field{naming.Fold(p.Dataset, name) + "/", s, name})
		}
	}
	for _, s := range positions {
		for ; s.lo <= s.hi && s.lo >= 1 && s.lo <= uint64(len(p.header.names)); s.lo++ {
			add(p.header.names[s.lo-1], span{s.lo, s.lo})
		}
		if s.lo <= s.hi {
			add("", s)
		}
	}
	for _, name := range names {
		position := p.header.positions[name]
		add(name, span{position, position})
	}
	return fields
}

func (p *Place) renderFields(positions spans, names []string) string {
	if len(names) == 0 && !p.header.has(positions.String()) {
		return positions.json()
	}
	list := names
	if len(positions) > 0 {
		list = append(strings.Split(positions.String(), ","), names...)
	}
	text := strings.Join(list, ",")
	if p.grammar.layout.has(wHeader) && strings.Count(text, ",") == len(list)-1 && (len(list) == 1 || !p.header.has(text)) ||
		!p.grammar.layout.has(wHeader) && len(list) == 1 {
		return quote(text)
	}
	return quoteAll(list)
}

// narrow returns the place with other fields, or the place itself if it cannot have those.
func (p *Place) narrow(v raw) *Place {
	q := *p
	if p.grammar.field == unknown || q.setFields(v) != nil {
		return p
	}
	return &q
}

// FieldNames lists the place's columns or paths, by position where the name is unknown. Characters of a line have no names.
func (p *Place) FieldNames() (names []string) {
	for _, f := range p.fields {
		switch {
		case f.name != "":
			names = append(names, strings.TrimSuffix(f.name, "/"))
		case p.grammar.field != wChars:
			names = append(names, spans{f.span}.String())
		}
	}
	return names
}

// AllFields returns the place without its fields.
func (p *Place) AllFields() *Place {
	q := *p
	q.fieldSet = fieldSet{}
	return &q
}

// EachField returns a place for each column or path. A place with none, or with ranges of characters, stays one.
func (p *Place) EachField() []*Place {
	if len(p.fields) < 2 || p.grammar.field == wChars {
		return []*Place{p}
	}
	var places []*Place
	seen := map[string]bool{}
	for _, f := range p.fields {
		if !seen[f.spelling] {
			seen[f.spelling] = true
			places = append(places, p.narrow(raw(quoteAll([]string{f.spelling}))))
		}
	}
	return places
}

// ColumnName returns the name that the header gives a column which was logged by its position.
func (p *Place) ColumnName() string {
	if len(p.fields) != 1 || !p.fields[0].named() || !strings.HasSuffix(p.fieldsJSON, ":"+spans{p.fields[0].span}.String()) {
		return ""
	}
	return p.fields[0].spelling
}

// FieldSpellings lists the place's named fields as they were logged or asked for, each once.
func (p *Place) FieldSpellings() (names []string) {
	for _, f := range p.fields {
		if f.named() && !p.wildcard {
			names = append(names, f.spelling)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// WithFields returns the place with some named fields, if it can have those.
func (p *Place) WithFields(names []string) *Place { return p.narrow(raw(quoteAll(names))) }
