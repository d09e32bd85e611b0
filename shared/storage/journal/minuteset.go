package journal

import (
	"encoding/binary"
	"math"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/storage/pack"
)

// A minuteSet holds at least the minutes that were added to it, as a few windows in order.
// It gives up the gaps that are small and far from the last addition, where no more are likely to come.
type minuteSet []lineage.Window

const mostWindows = 16

// find returns the first window that ends after a time, and whether it holds the time.
func (set minuteSet) find(t lineage.Time) (i int, found bool) {
	i = slices.IndexFunc(set, func(w lineage.Window) bool { return w.Until > t })
	if i < 0 {
		return len(set), false
	}
	return i, set[i].Has(t)
}

func (set minuteSet) mayHave(t lineage.Time) bool {
	_, found := set.find(t)
	return found
}

func (set minuteSet) with(t lineage.Time) minuteSet {
	i, found := set.find(t)
	if found {
		return set
	}
	set = slices.Insert(set, i, lineage.Window{Since: t, Until: t + minute})
	if len(set) <= mostWindows {
		return set
	}
	least, leastWorth := 0, math.Inf(1)
	for i := range len(set) - 1 {
		from, to := float64(set[i].Until), float64(set[i+1].Since)
		worth := (to - from) / max(math.Abs(float64(t)-from), math.Abs(float64(t)-to), 1)
		if worth < leastWorth {
			least, leastWorth = i, worth
		}
	}
	set[least].Until = set[least+1].Until
	return slices.Delete(set, least+1, least+2)
}

func (set minuteSet) append(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(set)))
	var previous lineage.Time
	for _, w := range set {
		dst = binary.AppendVarint(dst, int64(w.Since/minute-previous/minute))
		dst = binary.AppendVarint(dst, int64(w.Until/minute-w.Since/minute))
		previous = w.Until
	}
	return dst
}

func readMinuteSet(r *pack.Reader) minuteSet {
	set := make(minuteSet, r.Count())
	var previous lineage.Time
	for i := range set {
		set[i].Since = previous + lineage.Time(r.Int())*minute
		set[i].Until = set[i].Since + lineage.Time(r.Int())*minute
		previous = set[i].Until
	}
	return set
}
