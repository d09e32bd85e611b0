package query

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"etlog/shared/lineage"
)

// An intervalSet finds among many items those whose time meets a stretch. Both ends of an interval count.
type intervalSet[T comparable] struct {
	intervals []interval[T]
	members   map[T]bool // only once there are several
	sorted    bool
}

type interval[T any] struct {
	item     T
	from, to lineage.Time
	reach    lineage.Time // the latest end up to this interval
}

// add reports whether the item is new.
func (x *intervalSet[T]) add(item T, from, to lineage.Time) bool {
	if len(x.intervals) == 1 && x.members == nil {
		x.members = map[T]bool{x.intervals[0].item: true}
	}
	if x.members[item] {
		return false
	}
	if x.members != nil {
		x.members[item] = true
	}
	x.intervals, x.sorted = append(x.intervals, interval[T]{item: item, from: from, to: to}), false
	return true
}

func (x *intervalSet[T]) addAll(others *intervalSet[T]) (grown bool) {
	for _, other := range others.intervals {
		grown = x.add(other.item, other.from, other.to) || grown
	}
	return grown
}

func (x *intervalSet[T]) sort() {
	if x.sorted {
		return
	}
	slices.SortStableFunc(x.intervals, func(a, b interval[T]) int { return cmp.Compare(a.from, b.from) })
	reach := lineage.Never
	for i := range x.intervals {
		reach = max(reach, x.intervals[i].to)
		x.intervals[i].reach = reach
	}
	x.sorted = true
}

// bounds returns the earliest start and the latest end of a set that is not empty.
func (x *intervalSet[T]) bounds() (from, to lineage.Time) {
	x.sort()
	return x.intervals[0].from, x.intervals[len(x.intervals)-1].reach
}

// any reports whether an item that meets a stretch of time is accepted.
func (x *intervalSet[T]) any(from, to lineage.Time, accept func(T) bool) bool {
	x.sort()
	past := sort.Search(len(x.intervals), func(i int) bool { return x.intervals[i].from > to })
	for i := past - 1; i >= 0 && x.intervals[i].reach >= from; i-- {
		if x.intervals[i].to >= from && accept(x.intervals[i].item) {
			return true
		}
	}
	return false
}

// readings holds the times at which one store was read.
type readings struct{ intervalSet[reading] }

func (rs *readings) read(r reading) bool { return rs.add(r, r.start, r.end) }

// see reports whether any of the readings sees a write.
func (rs *readings) see(l Lifetime, slack time.Duration) bool {
	return rs.any(l.from.Add(-slack), l.Until(), func(r reading) bool { return l.seenBy(r, slack) })
}
