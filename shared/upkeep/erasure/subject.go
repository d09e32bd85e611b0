package erasure

import (
	"slices"
	"strings"

	"etlog/shared/lineage"
)

// A subject is a dataset, or some of its records, that is to be forgotten.
type subject struct {
	// Region is under the dataset's main name.
	*lineage.Region
	// names holds the logged datasets that it stands for: its aliases, and the files below it.
	names []string
}

func (s *subject) identity() string { return string(s.AppendIdentity(nil)) }

// words returns the words that give a subject away: its keys, or a whole dataset's own name.
// A line's number tells nothing.
func (s *subject) words() []string {
	_, values := s.KeyValues()
	switch {
	case !s.HasRecords():
		return []string{leaf(s.Dataset)}
	case s.Address == lineage.Row || s.Address == lineage.Keys:
		return values
	}
	return nil
}

// A roster finds the subjects that a store may name, in a time that does not grow with their number.
type roster struct {
	all      []*subject
	known    map[string]bool // by identity
	datasets map[string]*shelf
	words    lexicon
	parser   lineage.Parser
	extents  []lineage.Extent
}

// A shelf holds the subjects in one logged dataset.
type shelf struct {
	whole       *subject
	keyed       map[lineage.Key][]*subject
	wide        []*subject      // the records that no single key finds
	addressings map[string]bool // in lower case
}

func newRoster() *roster { return &roster{known: map[string]bool{}, datasets: map[string]*shelf{}} }

// add reports whether the subject is new.
func (r *roster) add(s *subject) bool {
	if r.known[s.identity()] {
		return false
	}
	r.known[s.identity()], r.all = true, append(r.all, s)
	for _, word := range s.words() {
		r.words.add(word, s.HasRecords() && telling(word))
	}
	for _, name := range s.names {
		on := r.datasets[name]
		if on == nil {
			on = &shelf{keyed: map[lineage.Key][]*subject{}, addressings: map[string]bool{}}
			r.datasets[name] = on
		}
		on.addressings[strings.ToLower(s.Addressing())] = true
		switch {
		case !s.HasRecords():
			on.whole = s
		case !s.Discrete():
			on.wide = append(on.wide, s)
		default:
			for _, e := range s.AppendExtents(nil) {
				on.keyed[e.Key] = append(on.keyed[e.Key], s)
			}
		}
	}
	return true
}

// erases reports whether a whole dataset is a subject.
func (r *roster) erases(dataset string) bool {
	return r.datasets[dataset] != nil && r.datasets[dataset].whole != nil
}

// datasetMask returns a function that masks the names of the whole datasets among the subjects.
func (r *roster) datasetMask() func(text string) string {
	own := map[string]bool{}
	for _, s := range r.all {
		if !s.HasRecords() {
			own[leaf(s.Dataset)] = true
		}
	}
	return r.words.masker(func(word string) bool { return own[word] })
}

// strip returns what is left of a store's Record without the subjects, and those that it may have named.
// There are none if it stays as it is.
func (r *roster) strip(store lineage.Store) (record string, named []*subject) {
	on := r.datasets[store.Dataset]
	switch {
	case on != nil && on.whole != nil:
		return "", []*subject{on.whole}
	case on == nil || !store.HasRecords():
		return store.Record, nil
	}
	named, r.extents = slices.Clone(on.wide), store.AppendExtents(r.extents[:0])
	for _, e := range r.extents {
		named = on.appendWithin(named, e)
	}
	regions := make([]*lineage.Region, len(named))
	for i, s := range named {
		regions[i] = s.Region
	}
	if record, changed := store.Without(regions); changed {
		return record, named
	}
	return store.Record, nil
}

// covers reports whether all of a store is forgotten.
func (r *roster) covers(store lineage.Store) bool {
	record, named := r.strip(store)
	return named != nil && record == ""
}

// appendWithin goes over the extent's keys or over the shelf's, whichever are fewer.
func (on *shelf) appendWithin(dst []*subject, e lineage.Extent) []*subject {
	if width := e.Last - e.N; width < uint64(len(on.keyed)) {
		for i := range width + 1 {
			dst = append(dst, on.keyed[lineage.Key{Group: e.Group, N: e.N + i}]...)
		}
		return dst
	}
	for key, subjects := range on.keyed {
		if e.Compare(key) <= 0 && key.Compare(e.End()) <= 0 {
			dst = append(dst, subjects...)
		}
	}
	return dst
}

// A verdict is what becomes of a transaction.
type verdict uint8

const (
	untouched verdict = iota
	rewritten
	removed
)

// judge returns a transaction without the subjects.
func (r *roster) judge(t lineage.Transaction) (lineage.Transaction, verdict) {
	var (
		buf   [4]int
		kept  = buf[:0]
		found []*subject
	)
	for i := range t.Places {
		record, named := r.strip(t.Store(i))
		if named != nil {
			if found == nil {
				t.Details = slices.Clone(t.Details)
			}
			found, t.Details[i] = append(found, named...), lineage.Detail{Record: record} // a value may be the subject's
		}
		if named == nil || record != "" {
			kept = append(kept, i)
		}
	}
	if found == nil {
		return r.judgeOutline(t)
	}
	t, left := r.parser.Keep(t, kept)
	if !left {
		return t, removed
	}
	own := map[string]bool{}
	for _, s := range found {
		for _, word := range s.words() {
			own[word] = true
		}
	}
	tells := func(word string) bool { return own[word] || telling(word) }
	return r.parser.Mask(t, r.words.masker(tells), r.words.masker(func(word string) bool { return tells(word) && !smallNumber(word) })), rewritten
}

// judgeOutline takes keys out of the script of an outline, which no longer says whose records it stands for.
func (r *roster) judgeOutline(t lineage.Transaction) (lineage.Transaction, verdict) {
	if !t.IsSummary() || !slices.ContainsFunc(t.Places, func(p *lineage.Place) bool { return r.datasets[p.Dataset] != nil }) {
		return t, untouched
	}
	mask := r.words.masker(telling)
	if censored := r.parser.Mask(t, mask, mask); censored.Job != t.Job {
		return censored, rewritten
	}
	return t, untouched
}

// edit is a journal.Edit.
func (r *roster) edit(txs []lineage.Transaction) (kept []lineage.Transaction, changed bool) {
	for i, t := range txs {
		t, v := r.judge(t)
		if v != untouched && !changed {
			kept, changed = slices.Clone(txs[:i]), true
		}
		if changed && v != removed {
			kept = append(kept, t)
		}
	}
	return kept, changed
}
