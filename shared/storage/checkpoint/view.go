package checkpoint

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"etlog/shared/formats/singer/state"
	"etlog/shared/storage/pack"
	"etlog/shared/storage/table"
)

// A view is the state at one revision, with what it remembers of earlier ones.
type view struct {
	Number int64   `json:"number"`
	Slots  []*slot `json:"slots"`
	byID   map[string]*slot
}

type slot struct {
	change
	// Revision and Version are those of the last change.
	Revision int64  `json:"revision"`
	Version  string `json:"version,omitzero"`
	// Past holds the marks of the positions that commits have moved on from, oldest first.
	Past []byte `json:"past,omitzero"`
	// Undone is the mark of the position that a rewind took back, and Culprit the version that had reached it.
	Undone  []byte `json:"undone,omitzero"`
	Culprit string `json:"culprit,omitzero"`
}

const markSize = 6

func mark(e state.Entry) []byte {
	sum := sha256.Sum256([]byte(e.Position()))
	return sum[:markSize]
}

func (s *slot) held(mark []byte) bool {
	for past := range slices.Chunk(s.Past, markSize) {
		if slices.Equal(past, mark) {
			return true
		}
	}
	return false
}

// slot returns nil if the entry was never stored.
func (v *view) slot(id string) *slot {
	if v.byID == nil {
		v.byID = make(map[string]*slot, len(v.Slots))
		for _, s := range v.Slots {
			v.byID[s.ID()] = s
		}
	}
	return v.byID[id]
}

// find returns nil unless the entry is in the state.
func (v *view) find(id string) *slot {
	if s := v.slot(id); s != nil && !s.Removed {
		return s
	}
	return nil
}

func (v *view) state() (entries state.State) {
	for _, s := range v.Slots {
		if !s.Removed {
			entries = append(entries, s.Entry)
		}
	}
	return entries
}

func (v *view) size() (bytes int) {
	for _, e := range v.state() {
		bytes += e.Size()
	}
	return bytes
}

func (v *view) apply(r *revision) {
	v.Number = r.Number
	for _, c := range r.Changes {
		id := c.ID()
		s := v.slot(id)
		switch {
		case s == nil:
			s = &slot{}
			v.byID[id] = s
			v.Slots = append(v.Slots, s)
		case s.Removed || s.Top:
		case r.Action == committed:
			s.Past = append(s.Past, mark(s.Entry)...)
			s.Undone = nil
			s.Culprit = ""
		default: // runs will reach the same positions again, and must be heard
			s.Past, s.Undone, s.Culprit = nil, mark(s.Entry), s.Version
		}
		s.change, s.Revision, s.Version = c, r.Number, r.Version
	}
}

// differs reports whether a change would change the view.
func (v *view) differs(c change) bool {
	s := v.find(c.ID())
	if s == nil || c.Removed {
		return (s == nil) != c.Removed
	}
	return !s.Equal(c.Entry)
}

// changesTo returns the changes that make the chosen entries those of want.
func (v *view) changesTo(want state.State, chosen func(state.Entry) bool) (changes []change) {
	wanted := make(map[string]bool, len(want))
	for _, e := range want {
		wanted[e.ID()] = true
		if chosen(e) && v.differs(change{Entry: e}) {
			changes = append(changes, change{Entry: e})
		}
	}
	for _, e := range v.state() {
		if chosen(e) && !wanted[e.ID()] {
			changes = append(changes, removal(e))
		}
	}
	return changes
}

// load replays the revisions from the last snapshot up to a number.
func (s *Store) load(ctx context.Context, number int64) (*view, error) {
	v := &view{}
	for item, err := range table.Scan(ctx, s.db, s.back(snapshots, number, 1)) {
		var name []byte
		if err == nil {
			name, err = pack.State.Open(item.Data)
		}
		if err == nil {
			err = s.getBlob(ctx, string(name), v)
		}
		if err != nil {
			return nil, err
		}
		break
	}
	if err := s.advance(ctx, v, number, nil); err != nil {
		return nil, err
	}
	if v.Number < number {
		return nil, &Unknown{Message: fmt.Sprintf("the state %q has no revision %d: its newest is %d", s.name, number, v.Number)}
	}
	return v, nil
}

// advance applies the revisions up to a number. It shows each to visit, if set, beforehand.
func (s *Store) advance(ctx context.Context, v *view, number int64, visit func(*revision)) error {
	if number != Latest && number <= v.Number {
		return nil
	}
	for r, err := range s.scan(ctx, s.between(revisions, v.Number+1, number)) {
		if err == nil && r.Number != v.Number+1 {
			err = fmt.Errorf("revision %d of the state %q %w", v.Number+1, s.name, table.ErrMissing)
		}
		if err == nil {
			err = s.complete(ctx, r)
		}
		if err != nil {
			return err
		}
		if visit != nil {
			visit(r)
		}
		v.apply(r)
	}
	return nil
}

// putSnapshot shares a fixed memory for past positions among the entries.
func (s *Store) putSnapshot(ctx context.Context, v *view) error {
	keep := min(max((64<<10)/len(v.Slots), 8), 1024) * markSize
	for _, slot := range v.Slots {
		slot.Past = slot.Past[max(len(slot.Past)-keep, 0):]
	}
	name, err := s.putBlob(ctx, v)
	if err != nil {
		return err
	}
	return s.db.Put(ctx, []table.Item{{Key: s.key(snapshots, v.Number), Data: append(pack.State.Begin(len(name)), name...)}})
}
