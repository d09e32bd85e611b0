package lineage

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
	"etlog/shared/lineage/secret"
)

// treatment says what normalizing may do to a value.
type treatment uint8

const (
	asData        treatment = iota // keys and column names, which are never altered
	asText                         // anything else: it loses its secrets
	asStore                        // a store: text, but data under `row`, `column` and the like
	asTransaction                  // text, but for its stores and `columns`
)

// under returns the treatment of a member's value, and whether the value is a secret as a whole.
func (how treatment) under(name raw) (_ treatment, masked bool) {
	switch {
	case how == asData:
		return asData, false
	case how == asStore && wordsOf(wRow, wKey, wColumn, wColumns, wMatchedOn).has(wordOf(name)),
		how == asTransaction && wordOf(name) == wColumns:
		return asData, false
	case how == asTransaction && (wordOf(name) == wSource || wordOf(name) == wTarget):
		return asStore, false
	case how == asTransaction && wordOf(name) == wEach:
		return asTransaction, false
	}
	return asText, secret.Named(unquote(name))
}

var (
	errDepth     = jsonstream.ErrDepth
	errDuplicate = errors.New("is given twice")
)

// appendNormal appends a value in its one spelling: compact, with sorted keys, minimal escapes and
// numbers as written. Depth counts the levels around it.
func appendNormal(dst []byte, v raw, how treatment, depth int) ([]byte, error) {
	switch v.Kind() {
	case '{':
		return appendObject(dst, v, how, depth)
	case '[':
		return appendArray(dst, v, how, depth)
	case '"':
		if how == asData && bytes.IndexByte(v, '\\') < 0 {
			return append(dst, v...), nil
		}
		text := unquote(v)
		if how != asData {
			text = secret.Scrub(text)
		}
		return jsontext.AppendQuote(dst, text)
	}
	return append(dst, v...), nil
}

func appendArray(dst []byte, v raw, how treatment, depth int) (_ []byte, err error) {
	if depth == MaxDepth {
		return nil, errDepth
	}
	dst = append(dst, '[')
	list := jsonstream.Children(v)
	if how == asText {
		maskArguments(list)
	}
	for i, element := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		if dst, err = appendNormal(dst, element, how, depth+1); err != nil {
			return nil, err
		}
	}
	return append(dst, ']'), nil
}

func appendObject(dst []byte, v raw, how treatment, depth int) (_ []byte, err error) {
	if depth == MaxDepth {
		return nil, errDepth
	}
	start, members := len(dst), membersOf(v)
	if how == asText {
		maskSetting(members)
	}
	if dst, err = appendMembers(dst, members, how, depth+1); err != nil {
		return nil, err
	}
	if len(dst) == start {
		return append(dst, "{}"...), nil
	}
	dst[start] = '{'
	return append(dst, '}'), nil
}

// maskSetting masks the value of an object such as {"name": "DB_PASSWORD", "value": "x"}.
func maskSetting(members []member) {
	if !slices.ContainsFunc(members, func(m member) bool {
		return (m.word == wName || m.word == wKey) && m.value.Kind() == '"' && secret.Named(unquote(m.value))
	}) {
		return
	}
	for i, m := range members {
		if m.word == wValue {
			members[i].value = raw(mask)
		}
	}
}

// maskArguments masks the secrets of a command line such as ["psql", "--password", "x"].
func maskArguments(list []raw) {
	words := make([]string, len(list))
	for i, element := range list {
		if kind := element.Kind(); kind == '"' || kind == '0' {
			words[i] = unquote(element)
		}
	}
	for _, i := range secret.Arguments(words) {
		list[i] = raw(mask)
	}
}

const mask = `"` + secret.Mask + `"`

// appendMembers sorts members and appends each behind a comma.
func appendMembers(dst []byte, members []member, how treatment, depth int) (_ []byte, err error) {
	for i, m := range members {
		if how != asData && m.word == unknown || bytes.IndexByte(m.name, '\\') >= 0 {
			if members[i].name, err = appendNormal(nil, m.name, how, depth); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	for i, m := range members {
		if i > 0 && bytes.Equal(m.name, members[i-1].name) {
			return nil, at(unquote(m.name), errDuplicate)
		}
		dst = append(append(append(dst, ','), m.name...), ':')
		inner, masked := how.under(m.name)
		if kind := m.value.Kind(); masked && kind != 'n' && kind != 't' && kind != 'f' {
			dst = append(dst, mask...)
		} else if dst, err = appendNormal(dst, m.value, inner, depth); err != nil {
			return nil, at(unquote(m.name), err)
		}
	}
	return dst, nil
}

// withMember sorts a member, given behind a comma, into a Rest.
func withMember(rest, member string) string {
	if rest == "" || member == "" {
		return rest + member
	}
	sorted, _ := appendMembers(nil, membersOf(raw("{"+rest[1:]+member+"}")), asData, 0) // both are normal
	return string(sorted)
}

// WithoutMember removes one member from a Rest.
func WithoutMember(rest, name string) string {
	quoted := `"` + name + `"`
	if !strings.Contains(rest, quoted) {
		return rest
	}
	var kept []byte
	for _, m := range membersOf(raw("{" + rest[1:] + "}")) {
		if string(m.name) != quoted {
			kept = append(append(append(append(kept, ','), m.name...), ':'), m.value...)
		}
	}
	return string(kept)
}
