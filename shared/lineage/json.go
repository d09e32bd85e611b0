package lineage

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

const (
	bom        = "\ufeff"
	whitespace = " \t\r\n"
)

// raw is a JSON value that the tokenizer has accepted, or nil for none.
type raw = jsontext.Value

// member is a name and value of a JSON object.
type member struct {
	name, value raw
	word        word
}

func quote(text string) string { return string(jsonstream.Quote(text)) }

// unquote returns a string's content, and any other value as it is written.
func unquote(v raw) string {
	if v.Kind() != '"' {
		return string(v)
	}
	return string(jsonstream.Unquote(v))
}

// quoteAll returns texts as a JSON array.
func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// textOf reads a value that should be text. A number counts, since versions and names may be digits.
func textOf(v raw) (string, error) {
	if v != nil && v.Kind() != '"' && v.Kind() != '0' {
		return "", errors.New("must be text")
	}
	return unquote(v), nil
}

// memberText renders a member behind a comma, or nothing if text is empty.
func memberText(w word, text string) string {
	if text == "" {
		return ""
	}
	var buf [128]byte
	member, _ := jsontext.AppendQuote(append(append(append(buf[:0], `,"`...), w.String()...), `":`...), text)
	return string(member)
}

// elements returns the elements of an array, or else the value alone.
func elements(v raw) []raw {
	if v.Kind() != '[' {
		return []raw{v}
	}
	return jsonstream.Children(v)
}

// membersOf returns the members of an object.
func membersOf(v raw) []member {
	var members []member
	for pair := range slices.Chunk(jsonstream.Children(v), 2) {
		members = append(members, member{pair[0], pair[1], wordOf(pair[0])})
	}
	return members
}
