package lineage

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"etlog/shared/lineage/jsonstream"
)

// Entry is a transaction of a stream, or the reason why a value is none.
type Entry struct {
	Transaction
	// Index counts the values before this one. Rows counts the entries of this value: several, if it has `each`.
	Index, Rows int
	// Offset is where Text starts in the stream.
	Offset int
	Text   []byte
	Err    *Error
}

// Parse yields the transactions of an object, an array, or a stream of either. A broken value costs only
// itself. Transactions without a timestamp get the given time. The Entry is reused.
func (p *Parser) Parse(data []byte, received Time) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		defer func() { p.parsed = nil }() // a parser outlives its bodies
		var e Entry
		s, room := jsonstream.Split(data), MaxBodyRows
		for index := 0; s.Next(); index++ {
			e = Entry{Index: index, Offset: s.Offset()}
			var err error
			e.Text, err = p.next(s, received, &room)
			if err != nil {
				e.Err = at("", err)
				p.parsed = append(p.parsed[:0], Transaction{})
			}
			e.Rows = len(p.parsed)
			for i := range p.parsed {
				e.Transaction = p.parsed[i]
				if !yield(&e) {
					return
				}
			}
		}
	}
}

// next reads the splitter's next value into p.parsed. Room is how many rows of `each` the body may still have.
func (p *Parser) next(s *jsonstream.Splitter, received Time, room *int) (text []byte, err error) {
	text = s.Scan(MaxNormal, p.scan)
	if text == nil {
		text, err = s.Value()
		return text, cmp.Or(err, whyNoObject(text))
	}
	each := p.eachOf()
	if each == nil {
		t, err := p.sized(text, received)
		p.parsed = append(p.parsed[:0], t)
		return text, err
	}
	if len(text)-len(each) > MaxBytes {
		return text, tooLong(text)
	}
	if err := p.expand(each, received, *room); err != nil {
		return text, err
	}
	*room -= len(p.parsed)
	return text, nil
}

// whyNoObject explains a value that is not broken, but that the scanner does not take.
func whyNoObject(value jsontext.Value) error {
	switch {
	case len(value) > MaxBytes:
		return tooLong(value)
	case bytes.HasPrefix(value, []byte(`"{`)), bytes.HasPrefix(value, []byte(`"[{`)):
		return fmt.Errorf("%w, not a string that holds JSON: it was encoded twice", jsonstream.ErrNoObject)
	case value.Kind() != '{':
		return jsonstream.ErrNoObject
	case utf8.Valid(value):
		return errors.New(`holds half a surrogate pair, such as \ud83d alone: a string was cut within a character, or made of bytes that are no text`)
	}
	return errors.New("is not valid UTF-8: save the file as UTF-8")
}

// sized is transaction within the limits of size. Normalizing may take one past MaxBytes, and what
// etlog wrote must be taken back, so a longer text passes if it bears its own id.
func (p *Parser) sized(text []byte, received Time) (Transaction, error) {
	t, err := p.transaction(received)
	if len(text) <= MaxNormal/64 { // nothing grows that much
		return t, err
	}
	id := slices.IndexFunc(p.top, func(m member) bool { return m.word == wID })
	if len(text) > MaxBytes && (err != nil || id < 0 || unquote(p.top[id].value) != t.ID().String()) {
		return t, tooLong(text)
	}
	if err == nil && len(t.AppendJSON(nil)) > MaxNormal {
		err = fmt.Errorf("has more than %d MB once its names are spelled out, the limit: split it", MaxNormal>>20)
	}
	return t, err
}

func tooLong(text []byte) error {
	return fmt.Errorf("has %d bytes; the limit is %d (1 MB)", len(text), MaxBytes)
}

// Chunks cuts a long input into bodies of about size bytes, which stand for no more rows than a body may.
// The reader stands at from, which is zero at the start of the input.
func Chunks(r io.Reader, from jsonstream.Mark, size int) iter.Seq2[jsonstream.Chunk, error] {
	return func(yield func(jsonstream.Chunk, error) bool) {
		for chunk, err := range jsonstream.Chunks(r, from, size) {
			if err != nil || !mayHaveEach(chunk.Data) {
				if !yield(chunk, err) {
					return
				}
				continue
			}
			for part := range chunk.Divide(MaxEach, Rows) {
				if !yield(part, nil) {
					return
				}
			}
		}
	}
}

func mayHaveEach(data []byte) bool {
	return bytes.Contains(data, []byte(`ach"`)) || bytes.Contains(data, []byte(`ACH"`))
}
