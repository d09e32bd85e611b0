package checkpoint

import (
	"slices"
	"time"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/table"
)

// What made a revision.
const (
	committed = "commit"
	replaced  = "replace"
	rewound   = "rewind"
)

type change struct {
	state.Entry
	Removed bool `json:"removed,omitzero"`
}

func removal(e state.Entry) change {
	e.Value = nil
	return change{e, true}
}

type revision struct {
	Number  int64     `json:"number"`
	Time    time.Time `json:"time"`
	Action  string    `json:"action"`
	Version string    `json:"version,omitzero"`
	Count   int       `json:"count"`
	// Changes is only a preview if Blob is set.
	Changes []change `json:"changes"`
	Blob    string   `json:"blob,omitzero"`
	// Size is that of the state when it was last measured, and Debt that of the revisions since the last snapshot.
	Size int `json:"size"`
	Debt int `json:"debt"`
}

// snapshotDue lets snapshots cost no more than the revisions between them.
func (r *revision) snapshotDue() bool { return r.Debt > 32<<10+r.Size }

func weigh(changes []change) (bytes int) {
	for _, c := range changes {
		bytes += c.Size()
	}
	return bytes
}

// follow returns the next revision. The view, if there is one, is at r.
func (r *revision) follow(action, version string, changes []change, v *view) (*revision, error) {
	const overhead = 200
	next := &revision{
		Number: r.Number + 1, Time: time.Now().UTC().Truncate(time.Millisecond), Action: action, Version: version,
		Count: len(changes), Changes: changes, Size: r.Size, Debt: r.Debt + weigh(changes) + overhead,
	}
	if r.snapshotDue() {
		next.Debt = 0
	}
	grown := weigh(changes)
	if v != nil {
		for _, c := range changes {
			if old := v.find(c.ID()); old != nil {
				grown -= old.Size()
			}
		}
		next.Size = v.size() + grown
	}
	if grown > state.MaxSize || grown > 0 && next.Size > state.MaxSize {
		return nil, state.ErrTooLarge
	}
	return next, nil
}

func (r *revision) result() Result {
	entries := make(state.State, len(r.Changes))
	for i, c := range r.Changes {
		entries[i] = c.Entry
	}
	streams := entries.Streams()
	return Result{Revision: r.Number, Changed: r.Count, Streams: streams[:min(len(streams), 100)]}
}

// preview returns the first changes, without what is long.
func preview(changes []change) []change {
	const most, long = 50, 500
	changes = slices.Clone(changes[:min(len(changes), most)])
	for i := range changes {
		c := &changes[i]
		if len(c.Value) > long {
			c.Value = nil
		}
		if len(c.Name)+len(c.Context) > long {
			c.Name, c.Context = table.ClipTo(c.Key(), long), nil
		}
	}
	return changes
}
