package lineage

import (
	"errors"

	"github.com/go-json-experiment/json"
)

// FromSQL is a transaction's `from_sql`. It says what etlog added after reading `script.code`: always `columns` and
// `matched_on`, and what is named here. None of that counts for the id, which stays that of what was logged.
type FromSQL struct {
	// LoggedSources counts the sources that were logged. They come first.
	LoggedSources int  `json:"logged_sources"`
	Target        bool `json:"target,omitzero"`
	Action        bool `json:"action,omitzero"`
	Hop           bool `json:"hop,omitzero"`
}

// setFromSQL reads `from_sql`, and makes the job as it was logged from the other attributes.
func (j *Job) setFromSQL(p *Parser, a attributes, from origin) (err error) {
	j.FromSQL = new(FromSQL)
	if json.Unmarshal(a[wFromSQL], j.FromSQL, json.RejectUnknownMembers(true)) != nil || j.FromSQL.LoggedSources < 0 {
		return at("from_sql", errors.New("is set by etlog: leave it out"))
	}
	text, err := json.Marshal(j.FromSQL)
	if err != nil {
		return err
	}
	j.members += `,"from_sql":` + string(text)

	a[wFromSQL], a[wColumns] = nil, nil
	if j.FromSQL.Action {
		a[wAction] = nil
	}
	if j.FromSQL.Hop {
		a[wHop] = nil
	}
	j.logged, err = p.newJob(&a, from)
	return err
}

// asLogged returns a transaction without what was derived from its SQL.
func (t *Transaction) asLogged() *Transaction {
	logged := *t
	logged.Form, logged.Details = &Form{Job: t.logged, Sources: min(t.FromSQL.LoggedSources, t.Sources)}, nil
	for i, p := range t.Places {
		if i < logged.Sources || i >= t.Sources && !t.FromSQL.Target {
			place := *p
			place.MatchedOn = nil
			logged.Places, logged.Details = append(logged.Places, &place), append(logged.Details, t.Details[i])
		}
	}
	return &logged
}
