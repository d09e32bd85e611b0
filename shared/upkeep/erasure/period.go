package erasure

import (
	"context"
	"iter"
	"slices"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/subject"
	"etlog/shared/query"
	"etlog/shared/storage/tombstone"
)

// A stretch holds a subject's writes of a record that no foreign one parts, and the foreign ones around them.
type stretch struct {
	*claim
	own []timedWrite
	// before holds the last of the foreign writes before it, and next is the time of the first after it.
	before []timedWrite
	next   lineage.Time
}

type timedWrite struct {
	access
	// replaced is when a later write certainly replaced it.
	replaced lineage.Time
}

func (a access) revision() string { return a.Places[a.store].Revision }

// takePeriods takes the claimed records for as long as they held only what the subjects had put there.
func (w *walk) takePeriods(ctx context.Context, claims []claim) error {
	var stretches []*stretch
	for i := range claims {
		stretches = append(stretches, claims[i].stretches()...)
	}
	if err := w.findReplacements(ctx, stretches); err != nil {
		return err
	}
	records := make([]lineage.Store, len(stretches))
	for i, s := range stretches {
		records[i] = s.own[0].Store(s.own[0].store)
	}
	removed, err := tombstone.RemovedWrites(ctx, w.db, records)
	if err != nil {
		return err
	}
	for i, s := range stretches {
		for own, period := range s.periods(removed[i]) {
			if err := w.take(ctx, s.record.AtRevision(s.ownRevision(own)), period, s.feeder); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *claim) stretches() (all []*stretch) {
	const remembered = 64 // enough for a record that was written cell by cell
	var before []timedWrite
	var open *stretch
	for _, x := range c.writes {
		switch x.role {
		case own:
			if open == nil {
				open = &stretch{claim: c, before: before[max(0, len(before)-remembered):], next: lineage.Forever}
				all = append(all, open)
				before = nil
			}
			open.own = append(open.own, timedWrite{access: x.access})
		case foreign:
			if open != nil {
				open.next = x.Time
				open = nil
			}
			before = append(before, timedWrite{access: x.access})
		case unrelated:
		}
	}
	return all
}

func (w *walk) findReplacements(ctx context.Context, stretches []*stretch) error {
	var (
		writes  []*timedWrite
		written []query.Written
	)
	for _, s := range stretches {
		for _, list := range [...][]timedWrite{s.before, s.own} {
			for i := range list {
				record := s.record.Store
				record.Place = record.In(list[i].Places[list[i].store].Dataset)
				writes = append(writes, &list[i])
				written = append(written, query.Written{Store: record, By: list[i].Transaction})
			}
		}
	}
	if written == nil {
		return nil
	}
	lifetimes, err := query.Lifetimes(ctx, w.db, written)
	for i, lifetime := range lifetimes {
		writes[i].replaced = lifetime.Until()
	}
	return err
}

// periods yields the subject's periods in the stretch, each with its first write. A write that an earlier
// erasure removed was somebody else's, so it ends one too.
func (s *stretch) periods(removed []lineage.Window) iter.Seq2[timedWrite, subject.Period] {
	return func(yield func(timedWrite, subject.Period) bool) {
		for rest := s.own; len(rest) > 0; {
			first := rest[0]
			last, until := first.Time, first.replaced
			n := 1
			for ; n < len(rest) && rest[n].Time <= until && rest[n].revision() == first.revision(); n++ {
				last, until = rest[n].Time, max(until, rest[n].replaced)
			}
			alone := s.replacesOthers(rest[:n])
			rest = rest[n:]

			until = min(until, s.next)
			after := slices.IndexFunc(removed, func(w lineage.Window) bool { return w.Since > last })
			if after >= 0 {
				until = min(until, removed[after].Since)
			}
			known := until > first.Time || s.ownRevision(first) != "" // or nothing says which of two writes came last
			if alone && known && !yield(first, s.period(first.Time, last, until, removed)) {
				return
			}
		}
	}
}

// replacesOthers reports whether nothing foreign was left in the record once the first run of some writes had ended.
func (s *stretch) replacesOthers(own []timedWrite) bool {
	first, ended := own[0], own[0].Time
	for _, x := range own {
		if x.run != first.run {
			continue
		}
		ended = x.Time
		for i := range x.Sources {
			if len(s.before) > 0 && x.rereads(i) { // as a running total does
				return false
			}
		}
	}
	return !slices.ContainsFunc(s.before, func(x timedWrite) bool {
		sameContents := x.Places[x.store].SharesRevision(first.Places[first.store])
		return sameContents && (x.replaced > ended || x.Time == first.Time)
	})
}

// period leaves out the reads that may also have seen what came before or after. Clocks differ, so that goes for
// a read just before the next write. A job that runs every few minutes still keeps the reads that follow each write.
func (s *stretch) period(first, last, until lineage.Time, removed []lineage.Window) subject.Period {
	period := subject.During(lineage.Window{Since: first, Until: until})
	if len(s.before) > 0 || len(removed) > 0 && removed[0].Since < first {
		period.Started = first
	} else {
		period.Reads.Since = first.Add(-query.DefaultSlack)
	}
	if until != lineage.Forever {
		period.Reads.Until = until.Add(-min(query.DefaultSlack, time.Duration(max(0, until-last))/4))
	}
	return period
}

// ownRevision returns the revision that a write made, unless a foreign write claims the same.
func (s *stretch) ownRevision(x timedWrite) string {
	if slices.ContainsFunc(s.writes, func(other write) bool { return other.role == foreign && other.revision() == x.revision() }) {
		return ""
	}
	return x.revision()
}
