package query

import (
	"path"
	"slices"
	"strings"
	"time"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
)

// This file holds the rules of time that why, trace, impact and forget share:
//
//  1. What a write put into a record or cell is there until the next write that certainly replaces it.
//  2. A read sees the last write before it started, and those made while it ran or within the slack after it.
//
// Where the log cannot tell, a write is not replaced and a read does see it, so answers only grow wider.

// DefaultSlack is how far clocks may differ, unless a question says otherwise.
const DefaultSlack = 5 * time.Minute

// work says who logged a transaction, which orders those that have one timestamp.
type work struct {
	uri, run string
	ordinal  int64
}

func workOf(t *lineage.Transaction) work { return work{t.Script.URI, t.Run, t.Ordinal} }

func (w work) sameJob(other work) bool { return w.uri == other.uri && w.run == other.run }

// precedes compares ordinals. Those of two scripts or runs count different inputs, and say nothing.
func (w work) precedes(other work) bool {
	return w.sameJob(other) && w.ordinal != lineage.NoOrdinal && w.ordinal < other.ordinal
}

func (w work) sharesClock(other work) bool {
	return w.run != "" && w.run == other.run || w.uri != "" && w.uri == other.uri
}

// A reading is the time in which some work read a store.
type reading struct {
	by         work
	start, end lineage.Time
}

func readingOf(t *lineage.Transaction) reading { return reading{workOf(t), t.Start(), t.Time} }

// Lifetime is the time in which a record or cell holds what a write put there.
type Lifetime struct {
	// of is the write, or nil if the log does not have it.
	of   *write
	from lineage.Time
	// next is the write that certainly replaced it, or nil.
	next *write
}

// Until returns the time at which the write was certainly replaced, or Forever.
func (l Lifetime) Until() lineage.Time {
	if l.next == nil {
		return lineage.Forever
	}
	return l.next.Time
}

// SeenBy reports whether a transaction can have read what the write put there.
func (l Lifetime) SeenBy(reader *lineage.Transaction, slack time.Duration) bool {
	return l.seenBy(readingOf(reader), slack)
}

func (l Lifetime) seenBy(r reading, slack time.Duration) bool {
	if l.of != nil {
		writer := workOf(l.of.Transaction)
		if writer.sharesClock(r.by) {
			slack = 0
		}
		if l.of.Time == r.end && l.of.followsOrIs(r.by) {
			return false
		}
	}
	if l.from > r.end.Add(slack) {
		return false
	}
	if l.next == nil {
		return true
	}
	if l.next.Time != r.start {
		return l.next.Time > r.start
	}
	return l.next.followsOrIs(r.by)
}

// followsOrIs is for a write and a read at one time. The write comes first, unless ordinals say otherwise or it is that read.
func (w *write) followsOrIs(reader work) bool {
	writer := workOf(w.Transaction)
	return reader.precedes(writer) || reader == writer && w.inPlace()
}

// A part is a piece of a dataset that is replaced as one: some records, and some fields of those.
type part struct {
	records lineage.Store
	fields  *lineage.Place
}

// replaces reports whether the write certainly replaced what an earlier one had put into a part.
func (w *write) replaces(earlier origination, p part) bool {
	later := w.Time > earlier.time || w.Time == earlier.time && earlier.by.precedes(workOf(w.Transaction))
	switch {
	case !later || !w.finished() || !liesIn(p.records.Dataset, w.store.Dataset):
		return false
	case !w.store.HasRecords():
		return w.replacesDataset && !w.holds(earlier) && !w.spares(earlier)
	case w.records().MatchRecords(p.records) != lineage.Inside:
		return false
	case w.deletes():
		return w.store.HoldsFields(p.fields)
	}
	return w.fields.HoldsFields(p.fields)
}

// finished rules out what may not have been written at all.
func (w *write) finished() bool {
	return !w.failed && (w.Hop == lineage.Written || w.Hop == lineage.View)
}

// holds reports whether a whole write is the same work as a finer one in its interval, as a task is around its job.
func (w *write) holds(earlier origination) bool {
	within := w.Started != lineage.Never && w.Started <= earlier.time && earlier.time <= w.Time
	finer := earlier.records || earlier.columns && w.Mapping() == "" || earlier.dataset != w.store.Dataset
	return within && (finer || w.is(snapshot))
}

// snapshot is the action that says that the rows which its run logged are all there are.
const snapshot = "snapshot"

// replacingActions leave nothing of any dataset. An overwrite may leave some partitions.
var replacingActions = []string{"replace", "truncate", "create", "drop", snapshot}

func (w *write) is(actions ...string) bool {
	return slices.ContainsFunc(actions, func(action string) bool { return strings.EqualFold(action, w.Action) })
}

func (w *write) deletes() bool { return w.is("delete") }

// replacesAll reports whether a write of a whole dataset leaves nothing of what was there.
func (s *scope) replacesAll(w *write) bool {
	switch {
	case w.store.HasRecords() || w.store.HasFields() || w.IsSummary() || naming.IsPattern(w.store.Dataset):
		return false
	case w.Hop == lineage.View || w.is(replacingActions...) || w.activates():
		return true
	}
	file, partitioned := s.layoutOf(w.store.Dataset)
	if w.is("overwrite") {
		return !partitioned // it may have touched one partition
	}
	return file && !w.is("append")
}

// layoutOf tells whether a dataset is one file, and whether it is a directory or a table with partitions.
func (s *scope) layoutOf(dataset string) (file, partitioned bool) {
	names := s.resolver.Aliases.Names(dataset)
	inside, _ := s.resolver.Overlapping(dataset)
	if slices.ContainsFunc(inside, func(name string) bool { return !slices.Contains(names, name) }) {
		return false, true
	}
	for _, name := range names {
		if naming.FamilyOf(name) != naming.Files && !s.loggedAsFile(name) {
			continue
		}
		if !namesFile(name) && !s.hasPositions(name) {
			return false, true
		}
		file = true
	}
	return file, false
}

// namesFile goes by the extension. A partition such as v=1.2 has none.
func namesFile(name string) bool {
	base := path.Base(name)
	return path.Ext(base) != "" && !strings.Contains(base, "=")
}

// liesIn reports whether a dataset is another, or a file or partition of it.
func liesIn(name, outer string) bool {
	return name == outer || slices.Contains(naming.Parents(name), outer) || strings.HasPrefix(name, outer+"/")
}
