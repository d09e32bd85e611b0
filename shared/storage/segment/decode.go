package segment

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
)

// Decoder unpacks segments, and shares what they have in common. The zero value is ready for use
// by one goroutine.
type Decoder struct {
	parser     lineage.Parser
	known      map[formKey]*lineage.Form
	knownBytes int
	txs        []lineage.Transaction
	buf        []byte
}

// Decode returns a segment's transactions in order of time. The next call reuses the slice, but a
// copy of a transaction stays valid.
func (d *Decoder) Decode(id ID, value []byte) ([]lineage.Transaction, error) {
	content, err := pack.Segment.Expand(value)
	rest, amended := bytes.CutPrefix(content, id.amendment())
	switch {
	case err != nil:
	case amended && len(rest) == 0:
		return nil, nil
	case amended || hashOf(content) == id.Hash:
		err = d.decode(pack.VersionOf(value), rest)
	default:
		err = pack.ErrDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("segment %s %w", id, err)
	}
	return d.txs, nil
}

func (d *Decoder) decode(layout byte, content []byte) error {
	r := pack.NewReader(content)
	unit := lineage.Time(r.Uint())
	forms, err := d.forms(layout, &r)
	if err != nil {
		return fmt.Errorf("%w: %w", pack.ErrDamaged, err)
	}
	count := r.Count()
	c := columns{buf: d.buf, size: len(content)}
	for i := range c.all {
		c.all[i] = pack.NewReader(r.Bytes())
	}
	if r.Err() != nil || len(forms) == 0 {
		return pack.ErrDamaged
	}

	var (
		t       lineage.Transaction
		slots   slots
		details []lineage.Detail
	)
	formNumbers := numbering{layout: layout}
	d.txs = d.txs[:0]
	for range count {
		t.Form = forms[formNumbers.read(&c.all[formColumn], len(forms))]
		t.Time += lineage.Time(c.all[timeColumn].Int()) * unit
		t.Started += lineage.Time(c.all[startedColumn].Int())
		t.Ordinal += c.all[ordinalColumn].Int()
		t.Run = c.text(t.Run)
		t.Rest = c.text(t.Rest)
		n := len(t.Places)
		if len(details) < n {
			details = make([]lineage.Detail, max(n, min(2*count, 512)))
		}
		t.Details, details = details[:n:n], details[n:]
		for i, place := range t.Places {
			s := slots.at(i)
			s.Record = c.record(s, integerColumn(&t, i))
			s.Rest = c.text(s.Rest)
			t.Details[i] = s.Detail
			if !place.Fits(s.Record) || c.all[kindColumn].Err() != nil {
				return pack.ErrDamaged
			}
		}
		d.txs = append(d.txs, t)
	}
	d.buf = c.buf
	for i := range c.all {
		if err := c.all[i].Err(); err != nil {
			return err
		}
	}
	return nil
}

func (d *Decoder) forms(layout byte, r *pack.Reader) ([]*lineage.Form, error) {
	jobs, err := readDictionary(r, d.parser.Job)
	if err != nil {
		return nil, err
	}
	places, err := readDictionary(r, d.parser.Place)
	if err != nil {
		return nil, err
	}
	jobNumbers, placeNumbers := numbering{layout: layout}, numbering{layout: layout}
	return readDictionary(r, func(entry []byte) (*lineage.Form, error) {
		r := pack.NewReader(entry)
		job, sources := jobNumbers.read(&r, len(jobs)), r.Below(lineage.MaxStores)
		own := make([]*lineage.Place, r.Count())
		for i := range own {
			index := placeNumbers.read(&r, len(places))
			if r.Err() == nil {
				own[i] = places[index]
			}
		}
		if r.Err() != nil {
			return nil, errors.New("a form is incomplete")
		}
		return d.form(jobs[job], own, sources)
	})
}

// A formKey tells apart forms of a few places.
type formKey struct {
	job     *lineage.Job
	places  [6]*lineage.Place
	sources int
}

// form returns the same Form for all segments that have it, so that whatever is worked out for a form is done once.
func (d *Decoder) form(job *lineage.Job, places []*lineage.Place, sources int) (*lineage.Form, error) {
	const mostBytes = 1 << 20
	key := formKey{job: job, sources: sources}
	fits := copy(key.places[:], places) == len(places)
	if form, ok := d.known[key]; ok && fits {
		return form, nil
	}
	form, err := lineage.NewForm(job, places, sources)
	if err != nil || !fits {
		return form, err
	}
	d.parser.ShareLinks(form)
	d.knownBytes += form.Size()
	if d.known == nil || d.knownBytes > mostBytes {
		d.known, d.knownBytes = map[formKey]*lineage.Form{}, form.Size()
	}
	d.known[key] = form
	return form, nil
}

func readDictionary[T any](r *pack.Reader, parse func([]byte) (T, error)) (entries []T, err error) {
	entries = make([]T, r.Count())
	for i := range entries {
		if entries[i], err = parse(r.Bytes()); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

type columns struct {
	all  [columnCount]pack.Reader
	size int
	buf  []byte
	// Records share small slabs, so that one which is kept does not keep its whole segment.
	slab strings.Builder
}

func (c *columns) keep(record []byte) string {
	if c.slab.Cap()-c.slab.Len() < len(record) {
		c.slab.Reset()
		c.slab.Grow(max(len(record), min(c.size, 2<<10)))
	}
	start := c.slab.Len()
	c.slab.Write(record)
	return c.slab.String()[start:]
}

func (c *columns) text(previous string) string {
	length := c.all[lengthColumn].Below(c.size)
	if length == 0 {
		return previous
	}
	return string(c.all[textColumn].Take(length - 1))
}

func (c *columns) record(s *slot, integers int) string {
	buf := c.buf[:0]
	for i := 0; ; i++ {
		kind := c.all[kindColumn].Uint()
		switch kind &^ more {
		case same:
			return s.Record
		case integer, quotedInteger:
			n, quote := s.integer(i), ""
			*n += uint64(c.all[integers].Int())
			if kind&^more == quotedInteger {
				quote = `"`
			}
			buf = append(strconv.AppendUint(append(buf, quote...), *n, 10), quote...)
		case uuid:
			start, id := len(buf), c.all[uuidColumn].Take(16)
			buf = append(buf, quotedUUID...)
			for _, group := range uuidGroups {
				size := (group.to - group.from) / 2
				hex.Encode(buf[start+group.from:], id[:size])
				id = id[size:]
			}
		case text:
			buf = append(buf, c.text("")...)
		default:
			c.all[kindColumn].Fail()
		}
		if kind&more == 0 {
			c.buf = buf
			return c.keep(buf)
		}
		buf = append(buf, '\n')
	}
}
