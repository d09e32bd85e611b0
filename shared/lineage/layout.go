package lineage

import (
	"cmp"
	"encoding/csv"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// setLayout reads the attributes that say how a file is laid out: sheet, delimiter and header.
func (p *Place) setLayout(a *attributes) error {
	if a[wSheet] != nil {
		if _, err := textOf(a[wSheet]); err != nil {
			return at("sheet", errors.New("must be a name or a number"))
		}
		sheet, _ := appendNormal(nil, a[wSheet], asData, 0)
		p.sheet = string(sheet)
	}

	delimiter, err := textOf(a[wDelimiter])
	if err != nil {
		return at("delimiter", err)
	}
	if delimiter == `\t` || strings.EqualFold(delimiter, "tab") {
		delimiter = "\t"
	}
	p.layout = memberText(wDelimiter, delimiter)
	if delimiter != "," {
		p.layoutID = p.layout
	}

	v := a[wHeader]
	if v == nil {
		return nil
	}
	names, err := headerOf(v, cmp.Or(delimiter, ","))
	if err != nil {
		return at("header", err)
	}
	text, err := appendNormal(nil, v, asData, 0)
	p.layout += `,"header":` + string(text)
	p.header = newHeader(names)
	if names == nil {
		p.layoutID += `,"header":` + strings.ToLower(bare(string(text)))
	} else {
		p.layoutID += `,"header":` + quoteAll(names)
	}
	return err
}

// A header holds the names of a file's columns, if the header line was logged.
type header struct {
	names     []string
	positions map[string]uint64 // of the first column of each name, from 1
}

func newHeader(names []string) header {
	h := header{names: names}
	if names != nil {
		h.positions = make(map[string]uint64, len(names))
	}
	for i, name := range slices.Backward(names) {
		h.positions[name] = uint64(i + 1)
	}
	return h
}

func (h header) has(name string) bool { return h.positions[name] > 0 }

var errHeader = errors.New("must be true, false, a line number or the header line")

// headerOf returns the names of the columns, or nil if the value only says where they stand.
func headerOf(v raw, delimiter string) (names []string, err error) {
	text := unquote(v)
	_, isLine := ParsePosition(text)
	switch {
	case isLine || slices.Contains([]string{"true", "false", "yes", "no"}, strings.ToLower(strings.TrimSpace(text))):
	case v.Kind() == '[':
		for _, element := range elements(v) {
			name, err := textOf(element)
			if err != nil {
				return nil, errHeader
			}
			names = append(names, name)
		}
	case v.Kind() == '"':
		names = splitHeader(strings.TrimPrefix(text, bom), delimiter)
	default:
		return nil, badValue(v, errHeader)
	}
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names, nil
}

func splitHeader(line, delimiter string) []string {
	if utf8.RuneCountInString(delimiter) == 1 {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, _ = utf8.DecodeRuneInString(delimiter)
		reader.LazyQuotes = true
		reader.TrimLeadingSpace = strings.TrimSpace(delimiter) != ""
		if names, err := reader.Read(); err == nil {
			return names
		}
	}
	return strings.Split(line, delimiter)
}
