// Package jsonstream finds the values in JSON Lines, concatenated objects and arrays. A broken value costs only itself.
package jsonstream

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"
)

// A Splitter finds the values in JSON text. It treats the brackets and commas of a top-level array
// as mere separators, so that it can go on behind a broken value.
type Splitter struct {
	data       []byte
	at         int
	inArray    bool
	incomplete bool // more data might have changed what was read so far
	// overrun is how far the tokenizer went into a broken value. Up to there, values are held to their
	// lines, or nested broken ones would take quadratic time.
	overrun int

	buf bytes.Buffer
	dec jsontext.Decoder
}

const (
	bom        = "\ufeff"
	blanks     = " \t"
	lineEnds   = "\r\n"
	whitespace = blanks + lineEnds
)

// Split returns a Splitter at the start of some text.
func Split(data []byte) *Splitter { return &Splitter{data: data} }

// Offset returns where the splitter stands in its text.
func (s *Splitter) Offset() int { return s.at }

// Next moves to the next value. The missing end of an array counts as one.
func (s *Splitter) Next() bool {
	for ; s.at < len(s.data); s.at++ {
		switch c := s.data[s.at]; {
		case c == ' ', c == '\n', c == '\r', c == '\t', c == ',':
		case c == ']', c == '[' && !s.inArray && !s.atTag():
			s.inArray = c == '['
		case c == bom[0] && bytes.HasPrefix(s.data[s.at:], []byte(bom)): // files joined by cat
			s.at += len(bom) - 1
		default:
			return true
		}
	}
	return s.inArray
}

// startsAfresh recognizes } and { on two lines. Without a comma between them, they can only be two
// top-level values, so a Splitter reads on from there alike whatever came before.
func startsAfresh(data []byte, at int) bool {
	return at > 0 && data[at] == '{' && (data[at-1] == '\n' || data[at-1] == '\r') &&
		bytes.HasSuffix(bytes.TrimRight(data[:at], whitespace), []byte("}"))
}

var (
	strict  = jsontext.AllowDuplicateNames(true) // the parser finds those itself
	lenient = jsontext.AllowInvalidUTF8(true)
)

// decoder reads the next value, but not past end.
func (s *Splitter) decoder(end int, options ...jsontext.Options) *jsontext.Decoder {
	s.buf = *bytes.NewBuffer(s.data[s.at:end])
	s.dec.Reset(&s.buf, options...)
	return &s.dec
}

// Scan passes a decoder of the next value to scan, if that is an object of at most limit bytes in valid UTF-8.
// If scan succeeds, it moves behind the value and returns its text. Otherwise it returns nil, and Value must follow.
func (s *Splitter) Scan(limit int, scan func(*jsontext.Decoder) error) []byte {
	start := s.at
	if s.missing() || s.data[start] != '{' || scan(s.decoder(min(s.horizon(), start+limit), strict)) != nil {
		return nil
	}
	s.at += int(s.dec.InputOffset())
	return s.data[start:s.at]
}

// Value moves behind the next value, and returns its text. An error says how it is broken.
func (s *Splitter) Value() ([]byte, error) {
	if s.missing() {
		s.inArray = false
		return nil, ErrMissing
	}
	value, err := s.decoder(s.horizon(), strict, lenient).ReadValue()
	if err != nil || !s.inArray && value.Kind() != '{' && !s.endsLine(s.at+len(value)) {
		return s.skipBroken(err)
	}
	s.at += len(value)
	return value, nil
}

// ErrMissing stands for the values that an array without its end may have lost.
var ErrMissing = errors.New("is missing: an array lacks a comma or its end, so the input may have been cut off")

func (s *Splitter) missing() bool {
	return s.at == len(s.data) || s.inArray && startsAfresh(s.data, s.at)
}

// horizon returns how far the tokenizer may go for the next value.
func (s *Splitter) horizon() int {
	if s.at >= s.overrun {
		return len(s.data)
	}
	end, _ := s.brokenEnd()
	return end
}

// endsLine tells a stray JSON value from a line of other text that merely starts like one.
func (s *Splitter) endsLine(at int) bool {
	rest := bytes.TrimLeft(s.data[at:], blanks)
	s.incomplete = s.incomplete || len(rest) == 0
	return len(rest) == 0 || rest[0] == '\n' || rest[0] == '\r' || rest[0] == '{'
}
