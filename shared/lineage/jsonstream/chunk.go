package jsonstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// Chunk is a part of a long input that a Splitter can read on its own.
type Chunk struct {
	Data []byte
	// Start is where the chunk begins, and End where the next one does.
	Start, End Mark
}

// Mark is a point between two values of an input, from which reading can go on.
type Mark struct {
	Offset  int64 `json:"offset"`
	Lines   int   `json:"lines"` // line ends before it
	InArray bool  `json:"inArray"`
}

// MaxValue is the size past which Chunks stops looking for the end of a value.
const MaxValue = 16 << 20

// Chunks cuts an input into chunks of about size bytes, more only if one value needs it.
// The reader stands at from, which is zero at the start of the input.
func Chunks(r io.Reader, from Mark, size int) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		var carried []byte
		from, size := from, max(size, 1)
		for want := size; ; {
			for want <= len(carried) {
				want *= 2
			}
			buf := make([]byte, 0, want+len("[]"))
			if from.InArray {
				buf = append(buf, '[')
			}
			added := len(buf)
			buf = append(buf, carried...)
			n, err := fill(r, buf[len(buf):cap(buf)-1])
			buf = buf[:len(buf)+n]
			last := errors.Is(err, io.EOF)

			end, inArray := len(buf), false
			if !last {
				end, inArray = cut(buf)
			}
			carried = bytes.Clone(buf[max(end, added):])
			if end > added || last && from.InArray {
				c := Chunk{Data: buf[:end], Start: from}
				from = Mark{from.Offset + int64(end-added), from.Lines + new(LineCounter).Count(c.Data), inArray}
				c.End = from
				if inArray {
					c.Data = append(c.Data, ']')
				}
				if !yield(c, nil) {
					return
				}
				want = size
			} else if err == nil && len(carried) >= MaxValue {
				err = fmt.Errorf("a value has more than %d MB; a transaction's limit is 1 MB", MaxValue>>20)
			}
			if err != nil {
				if !last {
					yield(Chunk{Start: from}, err)
				}
				return
			}
		}
	}
}

// fill is io.ReadFull, but keeps the end of the input apart from a reader's own ErrUnexpectedEOF.
func fill(r io.Reader, buf []byte) (n int, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	return n, err
}

// cut returns the end of the last value that is known to be complete, or 0.
func cut(data []byte) (end int, inArray bool) {
	for end = len(data); end > 0; {
		end = bytes.LastIndex(data[:end], []byte("\n{")) + 1
		if startsAfresh(data, end) {
			return end, false
		}
	}
	s := Split(data)
	for s.Next() && s.at < len(data) {
		_, _ = s.Value() // a broken value has an end too
		if s.incomplete {
			break
		}
		if s.canCut() {
			end, inArray = s.at, s.inArray
		}
	}
	if len(bytes.Trim(data, whitespace)) == 0 {
		end = bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), lineEnds) + 1 // a CR may be half of a CRLF
	}
	return end, inArray
}

// Divide cuts a chunk into parts whose values weigh at most so much, or else are one value.
func (c Chunk) Divide(most int, weigh func(value []byte) int) iter.Seq[Chunk] {
	return func(yield func(Chunk) bool) {
		s := Split(c.Data)
		start, from := c.Start, 0
		if start.InArray {
			from = len("[")
		}
		weight, end, inArray := 0, 0, false
		for s.Next() {
			value, _ := s.Value() // a broken value has an end too
			next := weigh(value)
			if weight+next > most && end > from {
				text := c.Data[from:end]
				mark := Mark{start.Offset + int64(len(text)), start.Lines + new(LineCounter).Count(text), inArray}
				if !yield(Chunk{bracket(text, start.InArray, inArray), start, mark}) {
					return
				}
				start, from, weight = mark, end, 0
			}
			weight += next
			if s.canCut() {
				end, inArray = s.at, s.inArray
			}
		}
		yield(Chunk{bracket(c.Data[from:], start.InArray, false), start, c.End})
	}
}

// bracket returns a copy of text with the brackets that an array lacks at either end.
func bracket(text []byte, opens, closes bool) []byte {
	var data []byte
	if opens {
		data = append(data, '[')
	}
	data = append(data, text...)
	if closes {
		data = append(data, ']')
	}
	return data
}

// canCut reports whether the text before and behind the last value reads the same in two parts.
// In an array, what follows an object must be known, so that brackets can stand in for either part.
func (s *Splitter) canCut() bool {
	if s.at < s.overrun {
		return false
	}
	rest := bytes.TrimLeft(s.data[s.at:], whitespace)
	return !s.inArray || s.data[s.at-1] == '}' && len(rest) > 0 && (rest[0] == ',' || rest[0] == ']')
}
