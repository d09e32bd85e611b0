package lineage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/secret"
)

// A storeTemplate turns the stores that differ only in their details into Stores.
type storeTemplate struct {
	place *Place
	words words // the keys that are not left to Detail.Rest
	order []int // where each key column stands in the logged row
}

// origin says where a store's text comes from.
type origin uint8

const (
	logged origin = iota
	mapped        // logged in a transaction that has `columns`
	stored        // written by Encode of any release, so nothing that only judges input applies
)

func newStoreTemplate(s *storeText, from origin, locations *memo[*Place]) (*storeTemplate, error) {
	var a attributes
	if _, err := a.collect(s.members, placeWords|recordWords); err != nil {
		return nil, err
	}
	if a[wRow].Kind() == '{' && len(s.row) == 0 {
		a[wRow] = nil
	}
	p, err := located(&a, from, locations)
	if err != nil {
		return nil, err
	}
	m := &storeTemplate{place: p, words: p.grammar.words()}
	for w := range wordCount {
		if !m.words.has(w) {
			a[w] = nil
		}
	}
	if err := p.setLayout(&a); err != nil {
		return nil, err
	}
	if err := p.setRevision(a[wRevision], from); err != nil {
		return nil, at(wRevision.String(), err)
	}
	if err := p.setMatchedOn(a[wMatchedOn]); err != nil {
		return nil, at(wMatchedOn.String(), err)
	}
	if v := a[p.grammar.field]; v != nil {
		if err := p.setFields(v); err != nil {
			return nil, at(p.grammar.field.String(), err)
		}
	}
	if v := a[p.grammar.record]; v != nil {
		p.Address = p.grammar.address
		if p.Address == Row {
			if v.Kind() != '{' {
				return nil, at("row", badValue(v, errors.New(`must be an object of key columns, such as {"id": 38}`)))
			}
			return m, m.setKeyColumns(s.row, from)
		}
	}
	return m, nil
}

// located returns a new place with the type and dataset of a store. The uses of one table differ only in `matched_on`.
func located(a *attributes, from origin, locations *memo[*Place]) (*Place, error) {
	key := append(make([]byte, 0, 256), byte(from))
	for w := range wordCount {
		if a[w] != nil && w != wMatchedOn {
			key = appendKey(key, member{word: w, value: a[w]})
		}
	}
	known, err := locations.get(key, func() (*Place, error) {
		p := new(Place)
		return p, p.locate(a, from)
	})
	return new(*known), err
}

// locate finds the place's type and dataset.
func (p *Place) locate(a *attributes, from origin) error {
	var text [wordCount]string
	read := func(set words) (err error) {
		for w := range wordCount {
			if !set.has(w) {
				continue
			}
			if text[w], err = textOf(a[w]); err != nil {
				return at(w.String(), err)
			}
			switch {
			case from == stored:
			case w == wURI || w == wDataset:
				text[w] = secret.Scrub(strings.TrimSpace(text[w]))
			default:
				text[w] = secret.ScrubName(strings.TrimSpace(text[w]))
			}
		}
		return nil
	}
	if err := read(wordsOf(wType, wDataset, wURI)); err != nil {
		return err
	}
	p.Type = typeNamed(text[wType])
	if p.Type == "" && from != stored {
		p.Type = inferType(a, naming.Dataset(cmp.Or(text[wDataset], naming.File(text[wURI], unquote(a[wName])))), from == mapped)
	}
	p.grammar = p.Type.grammar()
	if err := read(p.grammar.location); err != nil {
		return err
	}

	p.Dataset = text[wDataset]
	if from != stored {
		p.Dataset = p.name(&text)
	}
	switch {
	case p.Dataset == "":
		return errors.New("names no dataset: give `uri` or `dataset`")
	case from != stored && max(len(p.Dataset), len(p.Type)) > MaxName:
		return fmt.Errorf("has a name of more than %d bytes, the limit", MaxName)
	}
	p.head = memberText(wType, string(p.Type)) + memberText(wDataset, p.Dataset)
	for w := wURI; w <= wCollection; w++ {
		p.location += memberText(w, text[w])
	}
	return nil
}

// name names the dataset, and fills in the attributes that its URI implies.
func (p *Place) name(text *[wordCount]string) string {
	uri, table := text[wURI], cmp.Or(text[wTable], text[wCollection])
	if p.Type == Relational {
		table = cmp.Or(table, text[wName])
	}
	var name string
	if p.Type == MongoDB && text[wDatabase] == "" {
		text[wDatabase] = naming.Database(uri)
	}
	switch {
	case text[wDataset] != "":
		name = naming.Dataset(text[wDataset])
	case p.Type == MongoDB && table == "" && text[wDatabase] == naming.Database(uri):
		name = naming.Dataset(uri)
	case table != "" || text[wDatabase] != "" || text[wSchema] != "":
		name = naming.Table(uri, text[wDatabase], text[wSchema], table)
	default:
		name = naming.File(uri, text[wName])
	}
	if p.grammar.location == fileWords && text[wName] == "" {
		text[wName] = secret.ScrubName(strings.TrimSpace(naming.Base(uri)))
	}
	// Decoding or joining the parts may have brought a secret to light.
	if scrubbed := secret.ScrubName(name); scrubbed != name {
		return naming.Dataset(scrubbed)
	}
	return name
}

// setKeyColumns orders a row's columns regardless of case, so that a Record reads the same in every system.
func (m *storeTemplate) setKeyColumns(row []member, from origin) error {
	p := m.place
	ranks := make([]string, len(row))
	for i, column := range row {
		name := naming.Fold(p.Dataset, unquote(column.name))
		ranks[i] = strings.ToLower(name) + "\x00" + name
		m.order = append(m.order, i)
	}
	if from != stored { // stored Records depend on the order that they were written in
		slices.SortFunc(m.order, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	}
	for n, i := range m.order {
		if from != stored && n > 0 && ranks[i] == ranks[m.order[n-1]] {
			return at("row."+unquote(row[i].name), errDuplicate)
		}
		p.keyColumns = append(p.keyColumns, quote(unquote(row[i].name)))
	}
	p.setKeyID()
	return nil
}

func (p *Place) setKeyID() {
	p.keyID = p.foldedKey(naming.Fold)
	p.keyContent = p.foldedKey(naming.FoldInID)
}

func (p *Place) foldedKey(fold func(dataset, column string) string) string {
	names := make([]string, len(p.keyColumns))
	for i, column := range p.keyColumns {
		names[i] = quote(fold(p.Dataset, unquote(raw(column))))
	}
	return strings.Join(names, ",")
}
