package journal

import (
	"encoding/binary"
	"fmt"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/table"
)

// A tally is the flow of editions. It lists the latest ones, so that each can be taken out again, and
// keeps only the times of the others, so that it stays small. Readers see just its Flow, which comes first.
type tally struct {
	Flow
	folded span
	stays  []stay
}

func (s span) hull(t span) span {
	if s == (span{}) {
		return t
	}
	return span{s.Window.Hull(t.Window), min(s.Started, t.Started)}
}

// A stay is one run's part in a tally.
type stay struct {
	tag      string
	revision int64
	span
}

// tagLength is enough of a run's digest to tell it from the others in one tally.
const tagLength = 8

// A tally lists at most this many runs, and folds the older half when it has more. A folded run
// stays in the flow even if a later event moves it. Every running one is bound to move.
const (
	maxStays        = 64
	maxRunningStays = 1024
)

func (t *tally) encode() []byte {
	var previous lineage.Time
	data := binary.AppendUvarint(t.folded.append(t.Flow.encode()), uint64(len(t.stays)))
	for _, s := range t.stays {
		data = binary.AppendUvarint(append(data, s.tag...), uint64(s.revision))
		data = binary.AppendVarint(data, int64(s.Window.Since/minute-previous/minute))
		data = binary.AppendUvarint(data, uint64(s.Window.Since/minute-s.Started/minute))
		previous = s.Window.Since
	}
	return data
}

func decodeTally(data []byte) (t tally, err error) {
	if len(data) == 0 {
		return t, nil
	}
	flow, r, err := decodeFlow(data)
	if err != nil {
		return t, err
	}
	var since lineage.Time
	t.Flow, t.folded = flow, readSpan(&r)
	for range r.Count() {
		s := stay{tag: string(r.Take(tagLength)), revision: int64(r.Uint())}
		since += lineage.Time(r.Int()) * minute
		s.span = span{lineage.Window{Since: since, Until: since + minute}, since - lineage.Time(r.Uint())*minute}
		t.stays = append(t.stays, s)
	}
	if err := r.Err(); err != nil {
		return t, fmt.Errorf("the runs of a flow: their list %w", err)
	}
	return t, nil
}

// A motion enters a revision of a run in a tally or, without a flow, takes the earlier ones out.
type motion struct {
	tag      string
	revision int64
	flow     *Flow
}

type motions []motion

// apply is a table.Change.
func (list motions) apply(item *table.Item) (changed bool, err error) {
	t, err := decodeTally(item.Data)
	stays := t.stays
	for _, m := range list {
		var moved bool
		stays, moved = m.move(stays, t.folded)
		if moved && m.flow != nil {
			t.Flow = *m.flow
		}
		changed = changed || moved
	}
	if err != nil || !changed {
		return false, err
	}

	most := maxStays
	if t.Hop == lineage.Running {
		most = maxRunningStays
	}
	if len(stays) > most {
		for _, s := range stays[:len(stays)-most/2] {
			t.folded = t.folded.hull(s.span)
		}
		stays = stays[len(stays)-most/2:]
	}
	all := t.folded
	for _, s := range stays {
		all = all.hull(s.span)
	}
	item.Data = nil
	if all != (span{}) {
		t.Window, t.Started, t.stays = all.Window, all.Started, stays
		item.Data = t.encode()
	}
	return true, nil
}

func (m motion) move(stays []stay, folded span) (_ []stay, moved bool) {
	i := slices.IndexFunc(stays, func(s stay) bool { return s.tag == m.tag })
	switch {
	case i >= 0 && stays[i].revision >= m.revision, i < 0 && m.flow == nil:
		return stays, false
	case m.flow == nil:
		return slices.Delete(stays, i, i+1), true
	}
	next := stay{m.tag, m.revision, span{m.flow.Window, m.flow.Started}}
	switch {
	case i >= 0 && stays[i].span == next.span, i < 0 && folded.hull(next.span) == folded:
		return stays, false
	case i >= 0:
		stays = slices.Delete(stays, i, i+1)
	}
	return append(stays, next), true
}
