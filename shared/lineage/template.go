package lineage

import (
	"errors"
	"fmt"
)

// A template turns the transactions that differ only in time and details into Transactions.
type template struct {
	form   *Form
	stores []*storeTemplate
}

// appendKey adds a member to a memo's key. JSON holds no bytes below 3, so those can separate the parts.
func appendKey(key []byte, m member) []byte { return append(append(key, 0, byte(m.word)), m.value...) }

// appendKey adds all that decides a store's storeTemplate to a memo's key.
func (s *storeText) appendKey(key []byte) []byte {
	key = append(key, 1, byte(s.kind))
	for _, m := range s.members {
		switch {
		case placeWords.has(m.word), recordWords.has(m.word) && m.blank():
			key = appendKey(key, m)
		case recordWords.has(m.word):
			key = append(key, 0, byte(m.word))
			if m.value[0] == '{' {
				key = append(key, '{')
			}
		}
	}
	for _, column := range s.row {
		key = append(key, column.name...)
	}
	return key
}

// template finds the template of what was last scanned, given that p.key holds its job.
func (p *Parser) template(seen words) (*template, error) {
	job := len(p.key)
	for side, w := range [...]word{wSource, wTarget} {
		if seen.has(w) {
			p.key = append(p.key, 2, byte(w))
		}
		for i := range p.stores[side] {
			p.key = p.stores[side][i].appendKey(p.key)
		}
	}
	return p.templates.get(p.key, func() (*template, error) {
		return allTemplates.get(p.key, func() (*template, error) { return p.newTemplate(p.key[:job], seen) })
	})
}

// allTemplates gives the parsers of concurrent bodies the same forms, so that each is worked out and kept once.
var allTemplates sharedMemo[template]

func (p *Parser) newTemplate(jobKey []byte, seen words) (*template, error) {
	job, err := p.jobs.get(jobKey, func() (*Job, error) { return p.jobOf(p.top, logged) })
	switch {
	case err != nil:
		return nil, err
	case !seen.has(wSource):
		return nil, at("source", errors.New("is required: give [] if the data came from nowhere"))
	case len(p.stores[Target]) == 0:
		return nil, at("target", errors.New("is required"))
	case len(p.stores[Source])+len(p.stores[Target]) > MaxStores:
		return nil, fmt.Errorf("names more than %d stores, the limit: split it", MaxStores)
	}
	from := logged
	if job.columns != nil {
		from = mapped
	}
	tmpl := &template{form: &Form{Job: job, Sources: len(p.stores[Source])}}
	pairs := 1
	for side, stores := range p.stores {
		datasets := map[string]bool{}
		for i := range stores {
			m, err := p.storeTemplate(&stores[i], from)
			if err != nil {
				return nil, at(stores[i].path(Side(side), i), err)
			}
			tmpl.stores = append(tmpl.stores, m)
			tmpl.form.Places = append(tmpl.form.Places, m.place)
			datasets[m.place.Dataset] = true
		}
		pairs *= max(1, len(datasets))
	}
	if pairs > MaxPairs {
		return nil, fmt.Errorf("links %d pairs of datasets; the limit is %d: split it", pairs, MaxPairs)
	}
	if err := tmpl.form.checkMatches(); err != nil {
		return nil, err
	}
	p.ShareLinks(tmpl.form)
	return tmpl, tmpl.form.checkColumns()
}

func (p *Parser) jobOf(members []member, from origin) (*Job, error) {
	var a attributes
	if _, err := a.collect(members, jobWords); err != nil {
		return nil, err
	}
	return p.newJob(&a, from)
}

func (p *Parser) storeTemplate(s *storeText, from origin) (*storeTemplate, error) {
	if s.kind != '{' {
		return nil, errors.New(`must be an object, such as {"uri": "s3://bucket/users.csv"}`)
	}
	p.text = s.appendKey(append(p.text[:0], byte(from)))
	return p.storeTemplates.get(p.text, func() (*storeTemplate, error) { return newStoreTemplate(s, from, &p.locations) })
}
