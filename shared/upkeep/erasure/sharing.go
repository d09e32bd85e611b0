package erasure

import (
	"context"
	"maps"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
)

// This file decides whose a record is that a subject fed. It is the subject's for good if it has a key, and no other record of
// the subject's source ever fed it. It is the subject's for a period if others fed it only in other runs. Otherwise it is shared.

// A role is what a write of a candidate has to do with the subjects of one source.
type role uint8

const (
	unrelated role = iota
	// own is a write from the subjects, in a run in which no other record of the source fed the candidate.
	own
	// foreign is a write of somebody else's data, or of a mix.
	foreign
)

type write struct {
	access
	role role
}

// A claim holds the writes of a record that has been the subject's at some times only.
type claim struct {
	record, feeder *subject.Subject
	writes         []write
}

// judgeCandidates takes the open candidates as far as they are the subjects'.
func (w *walk) judgeCandidates(ctx context.Context) error {
	forgotten := func(c *candidate) bool { return w.subjects.CoversForGood(c.record.Store) }
	w.open = slices.DeleteFunc(w.open, forgotten)
	for some := range slices.Chunk(w.open, recordsAtOnce) {
		writes, err := w.writesOf(ctx, some)
		if err != nil {
			return err
		}
		var claims []claim
		for _, c := range some {
			more, err := w.judge(ctx, c, writes[c.record])
			if err != nil {
				return err
			}
			claims = append(claims, more...)
		}
		if err := w.takePeriods(ctx, claims); err != nil {
			return err
		}
	}
	return nil
}

// writesOf returns the writes of some candidates, with their runs. Writes of a key that name no run are one run until
// the record is read, as nobody overwrites what nobody has seen: they add to it.
func (w *walk) writesOf(ctx context.Context, candidates []*candidate) (map[*subject.Subject][]access, error) {
	records := make([]*subject.Subject, len(candidates))
	for i, c := range candidates {
		records[i] = c.record
	}
	writes, err := w.accesses(ctx, records, lineage.Target)
	if err != nil {
		return nil, err
	}
	withoutRuns := slices.DeleteFunc(slices.Clone(records), func(s *subject.Subject) bool {
		return s.HasPositions() || len(writes[s]) < 2 || !slices.ContainsFunc(writes[s], func(a access) bool { return a.Run == "" })
	})
	reads, err := w.accesses(ctx, withoutRuns, lineage.Source)
	if err != nil {
		return nil, err
	}
	for record, list := range writes {
		assignRuns(list, func(pause lineage.Window) bool {
			return !record.HasPositions() && firstFrom(reads[record], pause.Since) == firstFrom(reads[record], pause.Until)
		})
	}
	return writes, nil
}

// judge takes a candidate for good, or else returns the claims on it.
func (w *walk) judge(ctx context.Context, c *candidate, list []access) (claims []claim, err error) {
	for _, from := range slices.Sorted(maps.Keys(c.feeders)) {
		feeder := c.feeders[from]
		writes, shared := w.rolesOf(list, from, c.record.HasPositions())
		has := func(r role) bool { return slices.ContainsFunc(writes, func(x write) bool { return x.role == r }) }
		switch {
		case !has(own):
		// A line has no identity: the first key that it leads to is the person's, whichever lines fed that in other runs.
		case !c.record.HasPositions() && (!has(foreign) || w.keyless[feeder] && !shared):
			return nil, w.take(ctx, c.record.Store, subject.Always, feeder)
		default:
			claims = append(claims, claim{c.record, feeder, writes})
		}
	}
	return claims, nil
}

// rolesOf also reports whether any run fed the record from both subjects and other records.
func (w *walk) rolesOf(list []access, from source, isPosition bool) (writes []write, shared bool) {
	withSubjects, withOthers := map[runID]bool{}, map[runID]bool{}
	writes = make([]write, len(list))
	for n, a := range list {
		writes[n].access = a
		subjects, others := w.feedersIn(a, from)
		if subjects {
			writes[n].role = own
			withSubjects[a.run] = true
		}
		if others {
			withOthers[a.run] = true
		}
	}
	for n, a := range list {
		shared = shared || withSubjects[a.run] && withOthers[a.run]
		if withOthers[a.run] || isPosition && !withSubjects[a.run] {
			writes[n].role = foreign
		}
	}
	return writes, shared
}

// feedersIn reports whether a write read subjects of a source, and whether it read other records of it.
func (w *walk) feedersIn(a access, from source) (subjects, others bool) {
	for i, place := range a.On(lineage.Source) {
		switch {
		case w.sourceOf(place.Dataset) != from:
		case w.subjects.Covers(a.Transaction, i):
			subjects = true
		case !a.rereads(i):
			others = true
		}
	}
	return subjects, others
}

// rereads reports whether a write's i-th store is the record that it writes.
func (a access) rereads(i int) bool {
	source, target := a.Store(i), a.Store(a.store)
	return source.Dataset == target.Dataset && source.Addressing() == target.Addressing() && source.KeyText() == target.KeyText()
}
