package state

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Change is what a run says about one entry.
type Change struct {
	Entry
	// Without Own, the run may only be repeating what it started from.
	Own     bool `json:"own,omitzero" doc:"The run itself made this change, so it is never taken for a stale copy."`
	Removed bool `json:"removed,omitzero" doc:"The run dropped the entry, which last had this value."`
}

// Update is what a run has said since it was last heard.
type Update struct {
	Changes []Change `json:"changes"`
	Alone   bool     `json:"alone,omitzero" doc:"The run has printed only one bookmark, so that is the one it works on."`
	Opaque  bool     `json:"opaque,omitzero" doc:"The state has no bookmarks: its top-level keys replace all stored ones."`
}

// ParseUpdate reads an Update that came as JSON.
func ParseUpdate(text []byte) (u Update, err error) {
	if !utf8.Valid(text) || !jsontext.Value(text).IsValid(Verbatim) || !isObject(bytes.TrimSpace(text)) {
		return u, errors.New("it must be one JSON object in UTF-8")
	}
	err = json.Unmarshal(text, &u, Verbatim, json.RejectUnknownMembers(true))
	if fault, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(err, json.ErrUnknownName) {
		return u, fmt.Errorf("it has the unknown field %.200q", fault.JSONPointer.LastToken())
	}
	if err != nil {
		return u, err
	}
	if fieldsOf(bytes.TrimSpace(text))["changes"] == nil {
		return u, errors.New("it lacks the key changes")
	}
	entries := make(State, len(u.Changes))
	for i := range u.Changes {
		if err := u.Changes[i].admit(); err != nil {
			return u, err
		}
		entries[i] = u.Changes[i].Entry
	}
	return u, entries.distinct()
}

// Run follows the states that one run prints, to tell its own work from the entries that it only
// carries along. The zero value has seen nothing.
type Run struct {
	last    State
	entries map[string]*followed
	order   []*followed
	// informed says that every entry which the run carries along has been seen.
	informed bool
}

type followed struct {
	Change
	pending bool
}

// StartFrom tells a new run the state that its tap was given.
func (r *Run) StartFrom(s State) {
	r.Add(s)
	r.Take()
	r.informed = true
}

// Add takes the run's next state.
func (r *Run) Add(s State) {
	if len(s) == 0 {
		return
	}
	if r.entries == nil {
		hint := &followed{Change{Entry{Top: true, Name: syncing, Value: []byte("null")}, true, true}, true}
		r.entries = map[string]*followed{hint.ID(): hint}
		defer func() {
			if hint.Removed { // what an earlier run was at is no longer true
				r.order = append(r.order, hint)
			}
		}()
	}
	present, grown, opaque := make(map[*followed]bool, len(s)), false, s.Opaque()
	for _, e := range s {
		id := e.ID()
		f := r.entries[id]
		switch {
		case f == nil || len(r.last) == 0:
			if f == nil {
				f = &followed{}
			}
			*f = followed{Change{Entry: e, Own: r.informed && !e.IsEmpty()}, true}
			r.entries[id] = f
			r.order = append(r.order, f)
			grown = true
		case f.Removed || !f.Equal(e):
			*f = followed{Change{Entry: e, Own: f.Own || f.Position() != e.Position()}, true}
		}
		f.Own = f.Own || opaque || e.IsHint()
		present[f] = true
	}
	// A state with new entries and without old ones is another part of the whole, and drops nothing.
	hasBookmarks := s.hasBookmarks()
	for _, f := range r.order {
		if !present[f] && !f.Removed && (hasBookmarks && !grown || opaque && f.Top && !f.holdsBookmarks()) {
			f.Removed, f.pending = true, true
		}
	}
	r.last, r.informed = s, r.informed || hasBookmarks
}

// Last returns the latest state that said anything.
func (r *Run) Last() State { return r.last }

// Take returns the changes since the last Take.
func (r *Run) Take() Update {
	u := Update{Opaque: r.last.Opaque() && slices.ContainsFunc(r.order, func(f *followed) bool { return f.pending })}
	count := 0
	for i, f := range r.order {
		if f.pending || u.Opaque && f.Top && !f.Removed {
			u.Changes = append(u.Changes, f.Change)
			f.pending = false
		}
		holdsList := i+1 < len(r.order) && f.Context == nil && r.order[i+1].Context != nil && isEmpty(f.Value)
		if !f.Top && !holdsList {
			count++
		}
	}
	u.Alone = count == 1
	return u
}

// PutBack makes the next Take include the entries of an update that could not be stored.
func (r *Run) PutBack(u Update) {
	for _, c := range u.Changes {
		r.entries[c.ID()].pending = true
	}
}
