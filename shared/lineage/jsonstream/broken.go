package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// atTag tells the start of a log line, such as [INFO], from that of an array.
func (s *Splitter) atTag() bool {
	rest := s.data[s.at:]
	i := 1 + bytes.IndexAny(rest[1:], `{}[]"`+lineEnds)
	s.incomplete = s.incomplete || i == 0
	return rest[i] == ']' && unicode.In(rune(rest[1]), unicode.Letter, unicode.Digit) && !jsontext.Value(rest[:i+1]).IsValid()
}

// skipBroken moves behind a value at which the tokenizer failed, and explains it.
func (s *Splitter) skipBroken(failure error) (text []byte, err error) {
	start := s.at
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](failure)
	switch {
	case start < s.overrun:
	case errors.Is(failure, io.ErrUnexpectedEOF):
		s.overrun, s.incomplete = len(s.data), true
	case isSyntax:
		s.overrun = start + int(syntax.ByteOffset)
	}
	end, closed := s.brokenEnd()
	// An array may have ended anywhere in a value that is not closed.
	s.at, s.inArray = end, s.inArray && closed
	return s.data[start:end], syntaxError(s.data[start:end])
}

// brokenEnd finds the end of a value that does not parse: where its brackets close, if another value
// follows on its line, or else the end of the line, or of the lines over which it is pretty-printed.
func (s *Splitter) brokenEnd() (end int, closed bool) {
	open, quoted, last := 0, false, s.at // last is the last byte that is not blank
	for i := s.at; i < len(s.data); i++ {
		c := s.data[i]
		switch {
		case c == '\n' || c == '\r':
			if open > 0 {
				return s.indentedEnd(last + 1)
			}
			return last + 1, !quoted
		case c == ' ' || c == '\t':
			continue
		case quoted && c == '\\' && i+1 < len(s.data) && s.data[i+1] > ' ':
			i++
		case quoted || c == '"':
			quoted = quoted != (c == '"')
		case open <= 0 && i > s.at && (s.inArray && (c == ',' || c == ']') || c == '{' && s.data[last] == '}'):
			return last + 1, true
		case c == '{' || c == '[':
			open++
		case c == '}' || c == ']':
			open--
		}
		last = i
	}
	s.incomplete = true
	return last + 1, false
}

// indentedEnd goes on from the end of a value's first line, over the lines that are indented deeper or close it.
func (s *Splitter) indentedEnd(end int) (_ int, closed bool) {
	indent := func(at int) int { return at - len(bytes.TrimRight(s.data[:at], blanks)) }
	for depth := indent(s.at); ; {
		line := bytes.TrimLeft(s.data[end:], whitespace)
		start := len(s.data) - len(line)
		switch {
		case len(line) == 0:
			s.incomplete = true
			return end, false
		case indent(start) <= depth && line[0] == '}':
			return start + 1, true
		case indent(start) <= depth, line[0] == '{' && strings.IndexByte("[,:", s.data[end-1]) < 0:
			return end, false
		}
		if i := bytes.IndexAny(line, lineEnds); i >= 0 {
			line = line[:i]
		}
		end = start + len(bytes.TrimRight(line, blanks))
	}
}

// MaxDepth is how deep a transaction may be nested.
const MaxDepth = 64

// ErrDepth is the fault of a value that is nested deeper.
var ErrDepth = fmt.Errorf("is nested more than %d levels deep, the limit", MaxDepth)

// ErrNoObject is the fault of any other value, and of text that is no JSON at all.
var ErrNoObject = errors.New("must be a JSON object")

// ErrCutOff is the fault of a value that lacks its end.
var ErrCutOff = errors.New("is not valid JSON: it ends before it is complete")

// ErrNUL explains text that is in an encoding which nothing announces.
var ErrNUL = errors.New("holds NUL bytes, as UTF-16 without a byte order mark does: save the file as UTF-8")

// syntaxError explains broken text on its own, so that its neighbors do not color the message.
func syntaxError(text []byte) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return ErrNUL
	}
	dec := NewDecoder(text)
	var err error
	for err == nil {
		_, err = dec.ReadToken()
		if dec.StackDepth() > MaxDepth {
			return ErrDepth
		}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCutOff
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		rest := bytes.TrimPrefix(text[syntax.ByteOffset:], []byte("-"))
		if bytes.HasPrefix(rest, []byte("NaN")) || bytes.HasPrefix(rest, []byte("Infinity")) {
			return fmt.Errorf("is not valid JSON, which has no NaN or Infinity: write null or text, %d bytes in", syntax.ByteOffset)
		}
		return fmt.Errorf("is not valid JSON: %w, %d bytes in", syntax.Err, syntax.ByteOffset)
	}
	return ErrNoObject
}
