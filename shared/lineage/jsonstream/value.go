package jsonstream

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Quote returns text as a JSON string. Invalid UTF-8 is replaced.
func Quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(nil, text)
	return quoted
}

// Unquote returns the text of a valid JSON string, and nil for any other value. It may share the value's memory.
func Unquote(value []byte) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote([]byte{}, value) // it replaces invalid UTF-8, the only fault left
	return text
}

// NewDecoder returns a decoder that leaves repeated names to its caller, and whose values share the text's memory.
func NewDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), strict)
}

// Children returns the elements of a valid array, or the names and values of a valid object. They share its memory.
func Children(value jsontext.Value) (all []jsontext.Value) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(value), strict, lenient)
	_, _ = dec.ReadToken() // the opening bracket
	for {
		child, err := dec.ReadValue()
		if err != nil {
			return all
		}
		all = append(all, child[:len(child):len(child)])
	}
}
