package checkpoint

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Revision is one line of a name's log.
type Revision struct {
	Revision  int64     `json:"revision"`
	Time      time.Time `json:"time"`
	Action    string    `json:"action" enum:"commit,replace,rewind"`
	Version   string    `json:"version,omitzero"`
	Changed   int       `json:"changed" doc:"How many entries changed."`
	Changes   []Logged  `json:"changes"`
	Truncated bool      `json:"truncated,omitzero" doc:"Some changes or long values are left out: get the state at this revision."`
}

// Logged is the change of one entry.
type Logged struct {
	Key     string         `json:"key" doc:"The stream or partition, as in the flat form."`
	Top     bool           `json:"top,omitzero" doc:"The key is a top-level one instead."`
	Value   jsontext.Value `json:"value,omitzero"`
	Removed bool           `json:"removed,omitzero"`
}

// Log returns up to limit revisions, newest first, from the given one or Latest.
func (s *Store) Log(ctx context.Context, from int64, limit int) ([]Revision, error) {
	const maxBytes = 1 << 20
	list, bytes := []Revision{}, 0
	for r, err := range s.scan(ctx, s.back(revisions, from, limit)) {
		if err != nil {
			return nil, err
		}
		changes := preview(r.Changes)
		line := Revision{Revision: r.Number, Time: r.Time, Action: r.Action, Version: r.Version, Changed: r.Count, Truncated: len(changes) < r.Count}
		for _, c := range changes {
			line.Changes = append(line.Changes, Logged{c.Key(), c.Top, c.Value, c.Removed})
			line.Truncated = line.Truncated || c.Value == nil && !c.Removed
		}
		list = append(list, line)
		bytes += weigh(changes)
		if len(list) == limit || bytes > maxBytes {
			break
		}
	}
	return list, nil
}
