package lineage

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"etlog/shared/lineage/jsonstream"
)

// Parser normalizes transactions. It remembers the text of the parts that repeat, so that it works
// on each only once. The zero value is ready for use by one goroutine.
type Parser struct {
	skeleton
	templates      memo[*template]
	jobs           memo[*Job]
	storeTemplates memo[*storeTemplate]
	locations      memo[*Place]
	mappings       memo[*mapping]
	linked         map[linksKey]*Form
	linkedColumns  int

	lastTemplate *template
	key, text    []byte
	// jobText and mappingText are where those are spelled, before they become strings.
	jobText, mappingText []byte
	rest                 []member
	details              []Detail
	previous             []Detail
	records              strings.Builder
	run                  string
	runText              raw
}

// transaction interprets what was last scanned.
func (p *Parser) transaction(received Time) (Transaction, error) {
	t := Transaction{Time: received, Started: Never, Ordinal: NoOrdinal}
	var seen words
	p.key, p.rest = p.key[:0], p.rest[:0]
	for _, m := range p.top {
		var err error
		switch {
		case m.word == wRunFailed && seen.has(wID):
			continue // history added it, as it did the id
		case !topWords.has(m.word):
			p.rest = append(p.rest, m)
			continue
		case m.blank():
			p.key = appendKey(p.key, m) // it may still be a duplicate
			continue
		case seen.has(m.word):
			err = errDuplicate
		case jobWords.has(m.word):
			p.key = appendKey(p.key, m)
		default:
			err = p.setVarying(&t, m)
		}
		if err != nil {
			return t, at(m.word.String(), err)
		}
		seen |= 1 << m.word
	}

	tmpl, err := p.template(seen)
	if err != nil {
		return t, err
	}
	t.Form, p.lastTemplate = tmpl.form, tmpl
	if t.Rest, err = p.normalRest(1); err != nil {
		return t, err
	}
	if err := p.fill(&t, tmpl); err != nil {
		return t, err
	}
	t.keepOwnDetail(p.top)
	return t, nil
}

// varyingWords are the keys outside the stores that are no part of a Form.
var varyingWords = wordsOf(wTimestamp, wStarted, wOrdinal, wRun)

// setVarying reads a member if it is one of varyingWords.
func (p *Parser) setVarying(t *Transaction, m member) (err error) {
	switch m.word {
	case wTimestamp:
		t.Time, err = timeOf(m.value)
	case wStarted:
		t.Started, err = timeOf(m.value)
	case wOrdinal:
		t.Ordinal, err = ordinalOf(m.value)
	case wRun:
		t.Run, err = p.runOf(m.value)
	}
	return err
}

func timeOf(v raw) (t Time, err error) {
	if v.Kind() != '"' {
		t, err = parseTime(v, false)
	} else if t, err = parseTime(v[1:len(v)-1], true); err != nil {
		t, err = ParseTime(unquote(v)) // it may hold escapes
	}
	if err != nil {
		return 0, badValue(v, err)
	}
	return t, nil
}

// runOf shares the memory of a run that goes on.
func (p *Parser) runOf(v raw) (_ string, err error) {
	if !bytes.Equal(v, p.runText) {
		if p.run, err = boundedText(v); err != nil {
			v = nil
		}
		p.runText = append(p.runText[:0], v...)
	}
	return p.run, err
}

func ordinalOf(v raw) (int64, error) {
	n, ok := ParsePosition(bare(string(v)))
	if !ok {
		return 0, badValue(v, errors.New("must be a whole number, 0 or more"))
	}
	return int64(n), nil
}

// fill reads the details of the transaction's stores.
func (p *Parser) fill(t *Transaction, tmpl *template) (err error) {
	n := len(tmpl.stores)
	if len(p.details) < n {
		p.details = make([]Detail, max(n, 256))
	}
	t.Details, p.details = p.details[:n:n], p.details[n:]
	k := 0
	for side, stores := range p.stores {
		for i := range stores {
			var previous string
			if k < len(p.previous) {
				previous = p.previous[k].Record
			}
			if t.Details[k], err = p.detail(&stores[i], tmpl.stores[k], previous); err != nil {
				return at(stores[i].path(Side(side), i), err)
			}
			k++
		}
	}
	p.previous = t.Details
	return nil
}

// detail reads what varies in a store.
func (p *Parser) detail(s *storeText, m *storeTemplate, previous string) (d Detail, err error) {
	p.rest = p.rest[:0]
	for _, attribute := range s.members {
		switch {
		case !m.words.has(attribute.word):
			if attribute.word == wRow && attribute.value.Kind() == '{' {
				attribute.value = s.rowText()
			}
			if !(placeWords | recordWords).has(attribute.word) || !attribute.blank() {
				p.rest = append(p.rest, attribute)
			}
		case m.isRecord(attribute.word) && !attribute.blank():
			if d.Record, err = p.record(s, m, attribute.value, previous); err != nil {
				return d, err
			}
		}
	}
	d.Rest, err = p.normalRest(s.depth())
	return d, err
}

// record reads the value of a store's `row`, `line`, `bytes` or `key`. The cells of one row share the previous Record's memory.
func (p *Parser) record(s *storeText, m *storeTemplate, v raw, previous string) (_ string, err error) {
	if p.text, err = m.appendRecord(p.text[:0], v, s.row, s.depth()); err != nil {
		return "", at(m.place.grammar.record.String(), err)
	}
	if string(p.text) == previous {
		return previous, nil
	}
	return p.keep(p.text), nil
}

// keep copies a record into memory that it shares with its neighbors, which spares an allocation for each.
func (p *Parser) keep(record []byte) string {
	if p.records.Cap()-p.records.Len() < len(record) {
		p.records.Reset()
		p.records.Grow(max(len(record), 1<<10))
	}
	start := p.records.Len()
	p.records.Write(record)
	return p.records.String()[start:]
}

func (p *Parser) normalRest(depth int) (_ string, err error) {
	if len(p.rest) == 0 {
		return "", nil
	}
	how := asText
	if depth > 1 {
		how = asStore
	}
	p.text, err = appendMembers(p.text[:0], p.rest, how, depth)
	return string(p.text), err
}

// store reads a store on its own, and collects its attributes in a.
func (p *Parser) store(text []byte, from origin, a *attributes) (Store, error) {
	if !raw(text).IsValid() {
		return Store{}, fmt.Errorf("is not valid JSON: %w", errors.Unwrap(new(raw(text).Clone()).Format()))
	}
	p.reset()
	if err := p.scanStore(jsonstream.NewDecoder(text), Source, false); err != nil {
		return Store{}, err
	}
	s := &p.stores[Source][0]
	m, err := p.storeTemplate(s, from)
	if err != nil {
		return Store{}, err
	}
	if _, err := a.collect(s.members, placeWords|recordWords); err != nil {
		return Store{}, err
	}
	detail, err := p.detail(s, m, "")
	return Store{m.place, detail}, err
}
