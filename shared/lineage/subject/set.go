package subject

import (
	"maps"
	"slices"
	"strings"

	"etlog/shared/lineage"
)

// A Set finds the subjects that a store names, in a time that does not grow with their number. It serves one goroutine.
type Set struct {
	all       []*Subject
	known     map[string]bool // by identity
	datasets  map[string]*datasetIndex
	words     wordFinder
	nameKeys  wordFinder
	pseudonym func(key string) string

	// What has been found in a transaction, a name or a reject.
	found     map[*Subject]bool
	foundKeys map[string]bool

	parser  lineage.Parser
	renamer *lineage.Rewriter
	extents []lineage.Extent
}

// A datasetIndex holds the subjects in one logged dataset.
type datasetIndex struct {
	whole       []*Subject
	keyed       map[lineage.Key][]*Subject
	wide        []*Subject      // the records that no single key finds
	addressings map[string]bool // in lower case
}

// NewSet returns an empty set. The function gives what stands for a key in a name: the same each time, and not to be reversed.
func NewSet(pseudonym func(key string) string) *Set {
	return &Set{
		known: map[string]bool{}, datasets: map[string]*datasetIndex{}, pseudonym: pseudonym,
		found: map[*Subject]bool{}, foundKeys: map[string]bool{},
	}
}

// Add reports whether the subject is new.
func (set *Set) Add(s *Subject) bool {
	id := s.Identity()
	if set.known[id] {
		return false
	}
	set.known[id] = true
	set.all = append(set.all, s)
	for _, word := range s.Words() {
		set.words.add(word, s.HasRecords() && distinctive(word))
	}
	for _, key := range s.NameKeys {
		set.AddNameKey(key)
	}
	for _, name := range s.Names {
		if set.datasets[name] == nil {
			set.datasets[name] = &datasetIndex{keyed: map[lineage.Key][]*Subject{}, addressings: map[string]bool{}}
		}
		set.datasets[name].add(s)
	}
	return true
}

func (d *datasetIndex) add(s *Subject) {
	d.addressings[strings.ToLower(s.Addressing())] = true
	switch {
	case !s.HasRecords():
		d.whole = append(d.whole, s)
	case !s.Discrete():
		d.wide = append(d.wide, s)
	default:
		for _, e := range s.AppendDecimalExtents(s.AppendExtents(nil)) {
			d.keyed[e.Key] = append(d.keyed[e.Key], s)
		}
	}
}

// All returns the subjects in the order in which they were added.
func (set *Set) All() []*Subject { return set.all }

// Found reports whether any transaction, name or reject that the set has seen gave a subject away.
func (set *Set) Found(s *Subject) bool {
	return set.found[s] || slices.ContainsFunc(s.LoneKeys(), func(key string) bool { return set.foundKeys[key] })
}

// Datasets returns the logged datasets that have subjects, sorted.
func (set *Set) Datasets() []string {
	return slices.Sorted(maps.Keys(set.datasets))
}

// Touches reports whether a dataset has subjects.
func (set *Set) Touches(dataset string) bool { return set.datasets[dataset] != nil }

// Erases reports whether a whole dataset is a subject.
func (set *Set) Erases(dataset string) bool {
	return set.Touches(dataset) && set.datasets[dataset].whole != nil
}

// Searches reports whether a dataset's subjects are looked for among the records of an addressing.
func (set *Set) Searches(dataset, addressing string) bool {
	asked := set.datasets[dataset].addressings
	return asked[""] || asked[strings.ToLower(addressing)]
}

// Strip returns what is left of the Record of a transaction's i-th store without the subjects, and those that it named.
// There are none if it stays as it is.
func (set *Set) Strip(t *lineage.Transaction, i int) (record string, named []*Subject) {
	return set.strip(t.Store(i), func(s *Subject) bool { return s.holds(t, i) })
}

// Covers reports whether all of a transaction's i-th store is forgotten.
func (set *Set) Covers(t *lineage.Transaction, i int) bool {
	record, named := set.Strip(t, i)
	return named != nil && record == ""
}

// CoversForGood reports whether all of a store is forgotten, whenever it was logged.
func (set *Set) CoversForGood(store lineage.Store) bool {
	record, named := set.strip(store, func(s *Subject) bool { return s.Period == Always })
	return named != nil && record == ""
}

// Meets reports whether a store names a record that was a subject's at some time of a window.
func (set *Set) Meets(store lineage.Store, w lineage.Window) bool {
	_, named := set.strip(store, func(s *Subject) bool { return s.Period.Writes.Meets(w) })
	return named != nil
}

func (set *Set) strip(store lineage.Store, applies func(*Subject) bool) (record string, named []*Subject) {
	d := set.datasets[store.Dataset]
	if d == nil {
		return store.Record, nil
	}
	i := slices.IndexFunc(d.whole, applies)
	if i >= 0 {
		return "", d.whole[i : i+1 : i+1]
	}
	if !store.HasRecords() {
		return store.Record, nil
	}
	named = slices.Clone(d.wide)
	set.extents = store.AppendExtents(set.extents[:0])
	for _, e := range set.extents {
		named = d.appendWithin(named, e)
	}
	named = slices.DeleteFunc(named, func(s *Subject) bool { return !applies(s) })
	if len(named) == 0 {
		return store.Record, nil
	}
	regions := make([]*lineage.Region, len(named))
	for i, s := range named {
		regions[i] = s.Region
	}
	record, changed := store.Without(regions)
	if !changed {
		return store.Record, nil
	}
	if len(named) > 1 && (d.wide != nil || store.Address == lineage.Row) { // not all of these need lie in the store
		named = slices.DeleteFunc(named, func(s *Subject) bool {
			_, names := store.Without([]*lineage.Region{s.Region})
			return !names
		})
	}
	return record, named
}

// appendWithin goes over the extent's keys or over the dataset's, whichever are fewer.
func (d *datasetIndex) appendWithin(dst []*Subject, e lineage.Extent) []*Subject {
	width := e.Last - e.N
	if width < uint64(len(d.keyed)) {
		for i := range width + 1 {
			dst = append(dst, d.keyed[lineage.Key{Group: e.Group, N: e.N + i}]...)
		}
		return dst
	}
	for key, subjects := range d.keyed {
		if e.Compare(key) <= 0 && key.Compare(e.End()) <= 0 {
			dst = append(dst, subjects...)
		}
	}
	return dst
}
