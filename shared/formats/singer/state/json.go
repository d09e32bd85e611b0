package state

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

// Python writes half of a surrogate pair without complaint, and must get it back.
var lenient = jsontext.AllowInvalidUTF8(true)

// Verbatim are the options under which values keep their bytes, when entries are marshaled and unmarshaled.
var Verbatim = json.JoinOptions(lenient, jsontext.PreserveRawStrings(true), jsontext.AllowDuplicateNames(true), json.FormatNilSliceAsNull(true))

var emptyObject = jsontext.Value("{}")

// compact checks JSON text and returns a copy without white space. The functions below rely on both.
func compact(text []byte) (jsontext.Value, error) {
	out, err := jsontext.AppendFormat(nil, text, lenient, jsontext.PreserveRawStrings(true))
	if fault, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return nil, fmt.Errorf("conflict: %.200q occurs twice", fault.JSONPointer.LastToken())
		}
		return nil, fmt.Errorf("the JSON is broken near %.200q: %w", fault.JSONPointer, fault.Err)
	}
	return out, err
}

// canonical spells equal values alike, whatever their key order and escapes. Numbers keep their digits.
func canonical(value jsontext.Value) string {
	out, _ := jsontext.AppendFormat(nil, value, lenient, jsontext.ReorderRawObjects(true))
	return string(out)
}

func equal(a, b jsontext.Value) bool { return bytes.Equal(a, b) || canonical(a) == canonical(b) }

func isObject(value jsontext.Value) bool { return len(value) > 0 && value[0] == '{' }
func isString(value jsontext.Value) bool { return len(value) > 0 && value[0] == '"' }
func hasItems(value jsontext.Value) bool { return len(value) > 2 && value[0] == '[' }

func isEmpty(value jsontext.Value) bool {
	return slices.Contains([]string{"", "null", "{}", "[]", `""`}, string(value))
}

func unquote(value jsontext.Value) string { return string(jsonstream.Unquote(value)) }

type member struct {
	name  string
	value jsontext.Value
}

// members returns none for a value that is no object.
func members(value jsontext.Value) (list []member) {
	if isObject(value) {
		for pair := range slices.Chunk(jsonstream.Children(value), 2) {
			list = append(list, member{unquote(pair[0]), pair[1]})
		}
	}
	return list
}

// take returns a value without one member, and that member's value or nil.
func take(value jsontext.Value, name string) (rest, taken jsontext.Value) {
	list := members(value)
	i := slices.IndexFunc(list, func(m member) bool { return m.name == name })
	if i < 0 {
		return value, nil
	}
	taken = list[i].value
	return object(slices.Delete(list, i, i+1)), taken
}

func fieldsOf(value jsontext.Value) map[string]jsontext.Value {
	fields := map[string]jsontext.Value{}
	for _, m := range members(value) {
		fields[m.name] = m.value
	}
	return fields
}

func object(list []member) jsontext.Value {
	out := []byte{'{'}
	for i, m := range list {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, jsonstream.Quote(m.name)...), ':'), m.value...)
	}
	return append(out, '}')
}

func array(list []jsontext.Value) jsontext.Value {
	out := []byte{'['}
	for i, value := range list {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, value...)
	}
	return append(out, ']')
}
