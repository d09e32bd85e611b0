package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"etlog/shared/lineage/jsonstream"
)

// MaxSize is the size of the largest object that is read.
const MaxSize = 32 << 20

var errTooLarge = fmt.Errorf("has more than %d MB, the limit", MaxSize>>20)

// Entry is one value of a stream.
type Entry struct {
	Object
	// Line is where it starts, from 1.
	Line int
	Text []byte
	// Err says why it is no object.
	Err error
}

// Each visits the objects of JSON Lines, of concatenated and pretty-printed objects, or of an array. It visits each
// as soon as its last byte is read, and a broken one costs only itself. The Entry is reused.
func Each(r io.Reader, visit func(*Entry) error) error {
	var e Entry
	reader := jsonstream.Reader{Limit: MaxSize, Scan: e.scan}
	for v, err := range reader.Values(r) {
		if err != nil {
			return err
		}
		e.Line, e.Text, e.Err = v.Line, v.Text, nil
		switch {
		case v.Scanned:
		case errors.Is(v.Err, jsonstream.ErrTooLarge):
			e.Err = errTooLarge
		case errors.Is(v.Err, jsonstream.ErrMissing):
			e.Err = v.Err
		default:
			e.parseLeniently()
		}
		if err := visit(&e); err != nil {
			return err
		}
	}
	return nil
}

func (e *Entry) parseLeniently() {
	e.Err = e.Parse(e.Text)
	if e.Err == nil {
		return
	}
	text := finite(e.Text)
	if e.Parse(text) == nil {
		e.Text, e.Err = text, nil
	}
}

var stringOrNonFinite = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

// finite puts null for the numbers that JSON lacks, but that Python's programs both write and read.
func finite(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	return stringOrNonFinite.ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
}
