package lineage

import (
	"errors"
)

// Place restores what Place.Encode wrote.
func (p *Parser) Place(text []byte) (*Place, error) {
	m, err := p.storeTemplates.get(text, func() (*storeTemplate, error) {
		store, err := p.store(text, stored, new(attributes))
		return &storeTemplate{place: store.Place}, err
	})
	return m.place, err
}

// Job restores what Job.Encode wrote.
func (p *Parser) Job(text []byte) (*Job, error) {
	return p.jobs.get(text, func() (*Job, error) {
		if !raw(text).IsValid() || raw(text).Kind() != '{' {
			return nil, errors.New("is not a JSON object")
		}
		return p.jobOf(membersOf(text), stored)
	})
}

// NewForm puts together a form that was taken apart for storage. It checks only what using the form relies on.
func NewForm(job *Job, places []*Place, sources int) (*Form, error) {
	if sources < 0 || sources >= len(places) {
		return nil, errors.New("has no target")
	}
	for _, c := range job.columns {
		for _, in := range c.inputs {
			if max(in.source, 0) >= sources {
				return nil, errors.New("has columns from a source that it lacks")
			}
		}
	}
	return &Form{Job: job, Places: places, Sources: sources}, nil
}
