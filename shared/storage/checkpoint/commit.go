package checkpoint

import (
	"context"
	"slices"

	"etlog/shared/formats/singer/state"
)

// Commit stores what a run has changed, and leaves alone what it only carried along. The run began
// at the revision base, or at an unknown one if that is Latest.
func (s *Store) Commit(ctx context.Context, u state.Update, version string, base int64) (Result, error) {
	blind := !u.Opaque && !slices.ContainsFunc(u.Changes, func(c state.Change) bool { return !c.Own || c.Removed || c.IsHint() })
	j := judge{Update: u, version: version}
	result, err := s.append(ctx, committed, version, blind, func(v *view) (_ []change, err error) {
		j.now = v
		switch {
		case blind || base == Latest || base == v.Number:
			j.base = v
		case j.base == nil || j.base.Number != base:
			if j.base, err = s.load(ctx, base); err != nil {
				return nil, err
			}
		}
		return j.changes(), nil
	})
	if j.stale != nil {
		result.Stale = len(j.stale)
		result.Example = j.stale[0].String()
	}
	return result, err
}

// Replace makes the stored state exactly the given one.
func (s *Store) Replace(ctx context.Context, want state.State, version string) (Result, error) {
	return s.append(ctx, replaced, version, false, func(v *view) ([]change, error) {
		return v.changesTo(want, func(state.Entry) bool { return true }), nil
	})
}

// A judge tells progress from stale copies. In doubt it takes the side on which rows are loaded
// twice, never the one on which they are skipped.
type judge struct {
	state.Update
	version   string
	now, base *view // nil if every change is the run's own
	stale     state.State
}

func (j *judge) changes() (changes []change) {
	j.stale = nil
	var top state.State
	progress := j.now != nil && slices.ContainsFunc(j.Changes, j.isNew)
	for _, c := range j.Changes {
		next := change{Entry: c.Entry}
		if c.Removed {
			next = removal(c.Entry)
		}
		switch {
		case j.Opaque && c.Top:
			if !c.Removed {
				top = append(top, c.Entry)
			}
		case j.now != nil && !j.now.differs(next):
		case c.Own:
			changes = append(changes, next)
		case c.Removed:
			// Some taps drop the streams that they do not sync, so a run removes only what it wrote.
			if s := j.now.find(c.ID()); s.Revision > j.base.Number && s.Equal(c.Entry) {
				changes = append(changes, next)
			}
		case j.isStale(c.Entry, progress):
			j.stale = append(j.stale, c.Entry)
		default:
			changes = append(changes, next)
		}
	}
	if j.Opaque {
		changes = append(changes, j.now.changesTo(top, func(e state.Entry) bool { return e.Top })...)
	}
	return changes
}

// isNew reports whether a bookmark is at a position where it never was.
func (j *judge) isNew(c state.Change) bool {
	if c.Top || c.Removed {
		return false
	}
	s := j.now.slot(c.ID())
	if s == nil {
		return !c.IsEmpty()
	}
	m := mark(c.Entry)
	return !slices.Equal(m, mark(s.Entry)) && !slices.Equal(m, s.Undone) && !s.held(m)
}

// isStale judges an entry that differs from the stored one, and that the run was not seen to change.
func (j *judge) isStale(e state.Entry, progress bool) bool {
	id, position := e.ID(), e.Position()
	now, then := j.now.slot(id), j.base.find(id)
	switch {
	case now == nil, !now.Removed && now.Position() == position:
		return false
	case then != nil && then.Position() == position, then == nil && !now.Removed && e.IsEmpty():
		return true // it is as the run found it, and somebody else has changed it since
	case j.Alone:
		return false
	case slices.Equal(now.Undone, mark(e)):
		return progress && j.version != "" && j.version == now.Culprit
	}
	// The run may have read its state before base.
	return !now.Removed && now.held(mark(e)) && !e.MayFinish(now.Entry)
}
