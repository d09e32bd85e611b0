package jsonstream

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is one value of a stream. Its Text is valid until the next is read.
type Value struct {
	Text []byte
	// Line is where it starts, from 1.
	Line int
	// Err says how it is broken.
	Err error
	// Scanned says that the Reader's Scan has taken it.
	Scanned bool
	// InArray says that it is an element, and StartsLine that not even a blank precedes it on its line.
	InArray, StartsLine bool
	// Trailing holds what follows it on its line, as far as that has arrived.
	Trailing []byte
}

// ErrTooLarge is the fault of a value past a Reader's Limit.
var ErrTooLarge = errors.New("is too large")

// Reader splits a stream that is still being written, such as a pipe.
type Reader struct {
	// Limit is the size of the largest value. Reading goes on behind the line in which one passes it.
	Limit int
	// Scan, if set, is tried on each object, so that its caller need not go over the text again.
	Scan func(*jsontext.Decoder) error
	// WholeLines holds a value back until its line has ended.
	WholeLines bool

	splitter Splitter
	source   io.Reader
	err      error // that ended the source
	lines    LineCounter
	counted  int // how much of the splitter's text lines has seen
}

const (
	readSize = 64 << 10
	// lookBehind is how much of the text before a value is kept. Recovery looks at the value's indent.
	lookBehind = 4 << 10
)

// Values yields each value as soon as its last byte has arrived. An error is the source's, and the last thing yielded.
func (r *Reader) Values(source io.Reader) iter.Seq2[*Value, error] {
	return func(yield func(*Value, error) bool) {
		r.source = source
		var v Value
		for {
			found := r.next(&v)
			switch {
			case found:
				if !yield(&v, nil) {
					return
				}
			case errors.Is(r.err, io.EOF):
				return
			case r.err != nil:
				yield(nil, r.err)
				return
			case r.pending() > r.Limit:
				v = Value{Line: r.line(), Err: ErrTooLarge}
				r.skipLine()
				if !yield(&v, nil) {
					return
				}
			default:
				r.readMore()
			}
		}
	}
}

// next reads a value that no further input can change, if there is one.
func (r *Reader) next(v *Value) bool {
	s := &r.splitter
	ended := errors.Is(r.err, io.EOF)
	at, inArray, overrun := s.at, s.inArray, s.overrun
	s.incomplete = false
	if !s.Next() || s.at == len(s.data) && !ended {
		return false
	}
	start := s.at
	if !s.incomplete {
		at, inArray = start, s.inArray // the separators need not be read again
	}
	*v = Value{InArray: s.inArray, StartsLine: startsLine(s.data[:start])}
	if r.Scan != nil {
		v.Text = s.Scan(r.Limit, r.Scan)
		v.Scanned = v.Text != nil
	}
	if !v.Scanned {
		v.Text, v.Err = s.Value()
		// A number, or a broken value, may go on in the next piece.
		s.incomplete = s.incomplete || s.at == len(s.data) && (v.Err != nil || v.Text[0] != '{')
	}
	if r.WholeLines {
		end := bytes.IndexAny(s.data[s.at:], lineEnds)
		if end < 0 {
			end, s.incomplete = len(s.data)-s.at, true
		}
		v.Trailing = bytes.Trim(s.data[s.at:s.at+end], blanks)
	}
	if s.incomplete && !ended {
		s.at, s.inArray, s.overrun = at, inArray, overrun
		return false
	}
	if len(v.Text) > r.Limit {
		v.Text, v.Err = nil, ErrTooLarge
	}
	v.Line = r.lineAt(start)
	return true
}

func startsLine(before []byte) bool {
	before = bytes.TrimSuffix(before, []byte(bom))
	return len(before) == 0 || strings.IndexByte(lineEnds, before[len(before)-1]) >= 0
}

func (r *Reader) pending() int { return len(r.splitter.data) - r.splitter.at }

func (r *Reader) line() int { return r.lineAt(r.splitter.at) }

func (r *Reader) lineAt(offset int) int {
	if offset > r.counted {
		r.lines.Count(r.splitter.data[r.counted:offset])
		r.counted = offset
	}
	return r.lines.Lines + 1
}

// readMore waits for input that may end the pending value. A long one is not split again after every
// piece, which would take quadratic time, but once it has doubled or a piece ends like an object.
func (r *Reader) readMore() {
	s := &r.splitter
	enough := min(2*r.pending(), r.Limit+1)
	for {
		r.readPiece()
		endsObject := bytes.HasSuffix(bytes.TrimRight(s.data, whitespace), []byte("}"))
		if r.err != nil || endsObject || r.pending() < readSize || r.pending() >= enough {
			return
		}
	}
}

func (r *Reader) readPiece() {
	s := &r.splitter
	if cap(s.data)-len(s.data) < readSize {
		r.lineAt(s.at)
		done := max(0, s.at-lookBehind)
		s.data = s.data[:copy(s.data, s.data[done:])]
		s.at -= done
		s.overrun -= done
		r.counted -= done
		room := 2 * readSize
		if len(s.data) > r.Limit/32 { // growing by steps would leave twice as much behind
			room += max(0, r.Limit+lookBehind-len(s.data))
		}
		s.data = slices.Grow(s.data, room)
	}
	n, err := r.source.Read(s.data[len(s.data) : len(s.data)+readSize])
	s.data, r.err = s.data[:len(s.data)+n], err
}

// skipLine drops the pending text, and the rest of the line in which it ends.
func (r *Reader) skipLine() {
	s := &r.splitter
	s.at, s.inArray = min(len(s.data), s.at+r.Limit), false
	for {
		if end := bytes.IndexAny(s.data[s.at:], lineEnds); end >= 0 {
			s.at += end
			return
		}
		s.at = len(s.data)
		if r.err != nil {
			return
		}
		r.readPiece()
	}
}
