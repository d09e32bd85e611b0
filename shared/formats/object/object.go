// Package object reads streams of JSON objects for the formats that need only their members' names and a few values.
package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

// Object is a JSON object cut into its members, which point into its text. It may be parsed into again and again.
type Object struct {
	members []member
	buf     bytes.Buffer
	dec     jsontext.Decoder
}

type member struct{ name, value []byte }

// Lenient accepts what the data's own reader may well take, which is no reason to lose its lineage.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Parse reads an object. An error says what the text is instead, and quotes none of it.
func (o *Object) Parse(text []byte) error {
	err := o.parse(text)
	if err != nil && bytes.IndexByte(text, 0) >= 0 {
		return jsonstream.ErrNUL
	}
	return err
}

func (o *Object) parse(text []byte) error {
	if len(text) == 0 || text[0] != '{' {
		o.members = o.members[:0]
		return errors.New("is not a JSON object")
	}
	o.buf = *bytes.NewBuffer(text)
	o.dec.Reset(&o.buf, Lenient)
	err := o.scan(&o.dec)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("is not valid JSON, %d bytes in", syntax.ByteOffset)
	}
	if err != nil {
		return jsonstream.ErrCutOff
	}
	return nil
}

func (o *Object) scan(dec *jsontext.Decoder) error {
	o.members = o.members[:0]
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		o.members = append(o.members, member{jsonstream.Unquote(name), value})
	}
	_, err := dec.ReadToken()
	return err
}

// Get returns a member's value as JSON, or nil if it is missing or null. Of two with one name, the last counts.
func (o *Object) Get(name string) []byte {
	for i := len(o.members) - 1; i >= 0; i-- {
		if m := o.members[i]; string(m.name) == name {
			if m.value[0] == 'n' {
				break
			}
			return m.value
		}
	}
	return nil
}
