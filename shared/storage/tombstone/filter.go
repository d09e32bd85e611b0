package tombstone

import (
	"context"
	"slices"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/table"
)

// A Filter takes forgotten subjects out of input that dates from before their erasure. The input has the keys
// that the hashes stand for, so it loses them by the rules of the erasure itself. A Filter serves one goroutine.
type Filter struct {
	latest  lineage.Time // the time of the last erasure
	index   *index
	lookups []lookup
	// subjects holds those that the input has shown so far.
	subjects *subject.Set
	extents  []lineage.Extent
}

// A lookup is a table with a hasher of its own.
type lookup struct {
	*hashTable
	*hasher
}

// Open returns a filter for input whose earliest time is given, or nil if no erasure came after that. That costs one read.
func Open(ctx context.Context, r table.Reader, earliest lineage.Time) (*Filter, error) {
	h, err := readHead(ctx, r)
	if err != nil || h.Stamp == "" || earliest >= h.Latest {
		return nil, err
	}
	x, err := loadIndex(ctx, r, h.Stamp)
	if err != nil || x.tables == nil {
		return nil, err
	}
	f := &Filter{latest: h.Latest, index: x}
	f.subjects = subject.NewSet(f.pseudonym)
	for _, t := range x.tables {
		f.lookups = append(f.lookups, lookup{t, t.key.hasher()})
	}
	return f, nil
}

// batches returns those that have a text.
func (f *Filter) batches(s scope, text string) (found []*Batch) {
	if len(f.lookups) == 1 {
		return f.lookups[0].marks[f.lookups[0].sum(s, text)]
	}
	for _, l := range f.lookups {
		found = append(found, l.marks[l.sum(s, text)]...)
	}
	return found
}

// pseudonym is the one that the key's erasure chose, which may have been another log's.
func (f *Filter) pseudonym(key string) string {
	found := f.batches(nameKeys, key)
	if found == nil { // a spelling that only the key as it was found has
		return f.lookups[0].key.Pseudonym(key)
	}
	return found[0].Key.Pseudonym(key)
}

func erasedAfter(batches []*Batch, at lineage.Time) bool {
	return slices.ContainsFunc(batches, func(b *Batch) bool { return at < b.Erased })
}

// A formCheck holds what is the same for all transactions of a form.
type formCheck struct {
	places []placeCheck
	// nameKeys holds the forgotten keys in its names.
	nameKeys map[string][]*Batch
}

type placeCheck struct {
	index int
	whole []*Batch // the erasures of its dataset
	// hasRecords says that some of the dataset's records are forgotten.
	hasRecords bool
	scope      scope
}

// Transactions returns the transactions without the subjects. It leaves the given ones as they are.
func (f *Filter) Transactions(txs []lineage.Transaction) []lineage.Transaction {
	checks := map[*lineage.Form]*formCheck{}
	var (
		form  *lineage.Form
		check *formCheck
		hits  []int
	)
	for i := range txs {
		t := &txs[i]
		if t.Time >= f.latest {
			continue
		}
		if t.Form != form {
			form = t.Form
			if checks[form] == nil {
				checks[form] = f.checkForm(form)
			}
			check = checks[form]
		}
		if f.recognize(t, check) {
			hits = append(hits, i)
		}
	}
	if hits == nil {
		return txs
	}
	kept := make([]lineage.Transaction, 0, len(txs))
	done := 0
	for _, i := range hits {
		kept = append(kept, txs[done:i]...)
		done = i + 1
		t, outcome := f.subjects.Edit(txs[i])
		if outcome != subject.Removed {
			kept = append(kept, t)
		}
	}
	return append(kept, txs[done:]...)
}

func (f *Filter) checkForm(form *lineage.Form) *formCheck {
	check := &formCheck{nameKeys: map[string][]*Batch{}}
	f.findNameKeys(form.Mapping(), check.nameKeys)
	for _, c := range form.ColumnTypes {
		f.findNameKeys(c.Name, check.nameKeys)
	}
	for i, p := range form.Places {
		if f.index.wordLengths != nil {
			f.findNameKeys(p.Encode(), check.nameKeys)
		}
		c := placeCheck{index: i, whole: f.datasetErasures(p.Dataset)}
		if p.HasRecords() && f.batches(datasetsWithRecords, p.Dataset) != nil {
			c.hasRecords, c.scope = true, recordScope(p.Dataset, p)
		}
		if c.whole != nil || c.hasRecords {
			check.places = append(check.places, c)
		}
	}
	return check
}

func (f *Filter) findNameKeys(text string, found map[string][]*Batch) {
	for from, to := range subject.Stretches(text, f.index.wordLengths) {
		batches := f.batches(nameKeys, text[from:to])
		if batches != nil {
			found[text[from:to]] = batches
		}
	}
}

// datasetErasures returns those of a dataset, and of the directories that hold it.
func (f *Filter) datasetErasures(dataset string) []*Batch {
	found := slices.Clip(f.batches(wholeDatasets, dataset))

	if naming.Nests(dataset) {
		for _, directory := range naming.Containers(dataset) {
			found = append(found, f.batches(wholeDatasets, directory)...)
		}
	}
	return found
}

// recognize adds the subjects that a transaction may name to the filter's set, and reports whether there are any.
func (f *Filter) recognize(t *lineage.Transaction, check *formCheck) (hit bool) {
	add := func(store lineage.Store, batches ...*Batch) {
		for _, b := range batches {
			if t.Time < b.Erased {
				hit = true
				region := store.AtRevision(b.Revision).Region()
				f.subjects.Add(&subject.Subject{Region: region, Names: []string{store.Dataset}, Period: b.Period.Before(b.Erased)})
			}
		}
	}
	for _, c := range check.places {
		store := t.Store(c.index)
		if c.whole != nil {
			add(lineage.Store{Place: store.Bare()}, c.whole...)
		}
		if c.hasRecords {
			f.recognizeRecords(store, c.scope, add)
		}
	}
	if len(check.nameKeys) > 0 && f.addNameKeys(check.nameKeys, t.Time) {
		hit = true
	}
	return hit
}

func (f *Filter) addNameKeys(keys map[string][]*Batch, at lineage.Time) (added bool) {
	for key, batches := range keys {
		if erasedAfter(batches, at) {
			f.subjects.AddNameKey(key)
			added = true
		}
	}
	return added
}

func (f *Filter) recognizeRecords(store lineage.Store, s scope, add func(lineage.Store, ...*Batch)) {
	if store.Sheet() != "" {
		sheet := store.WholeSheet()
		add(sheet, f.batches(recordScope(store.Dataset, sheet.Place), store.Sheet())...)
	}
	switch store.Address {
	case lineage.Row, lineage.Keys:
		for record := range store.EachRecord {
			add(record, f.batches(s, record.KeyText())...)
		}
	case lineage.Lines, lineage.Bytes:
		for _, l := range f.lookups {
			file := l.files[l.sum(s, "")]
			if file == nil {
				continue
			}
			f.extents = store.AppendExtents(f.extents[:0])
			for _, e := range f.extents {
				file.overlapping(e, func(found span) {
					if found.positions.Sheet == 0 || store.Sheet() == "" || found.positions.Sheet == l.sheet(store.Place) {
						add(lineage.Store{Place: store.Place, Detail: lineage.Detail{Record: found.positions.Record}}, found.batch)
					}
				})
			}
		}
	}
}

// Forgot reports whether an erasure took all of a region, at some time. A second request for it finds nothing, and is no mistake.
func (f *Filter) Forgot(region *lineage.Region) bool {
	found := f.datasetErasures(region.Dataset) != nil
	f.recognizeRecords(region.Store, recordScope(region.Dataset, region.Place), func(_ lineage.Store, batches ...*Batch) {
		found = found || batches != nil
	})
	return found
}

// DropsReject reports whether a reject was erased before, or has a forgotten key and does not date from after that.
func (f *Filter) DropsReject(text string) bool {
	if f.batches(rejects, text) != nil {
		return true
	}
	for from, to := range subject.Stretches(text, f.index.wordLengths) {
		batches := slices.Concat(f.batches(words, text[from:to]), f.batches(nameKeys, text[from:to]))
		if len(batches) == 0 {
			continue
		}
		at, dated := subject.TimeIn(text)
		inPeriod := func(b *Batch) bool {
			return !dated && b.Period == subject.Always || dated && b.Period.Before(b.Erased).Window().Has(at)
		}
		if slices.ContainsFunc(batches, inPeriod) {
			return true
		}
	}
	return false
}

// SubjectsIn returns the whole datasets among some, and the keys in a text's names, that were forgotten after a time.
func (f *Filter) SubjectsIn(datasets []string, text func() string, at lineage.Time) *subject.Set {
	set := subject.NewSet(f.pseudonym)
	for _, name := range datasets {
		if erasedAfter(f.datasetErasures(name), at) {
			whole := lineage.Store{Place: lineage.DatasetOf(name, "")}
			set.Add(&subject.Subject{Region: whole.Region(), Names: []string{name}, Period: subject.Always})
		}
	}
	if f.index.wordLengths != nil {
		keys := map[string][]*Batch{}
		f.findNameKeys(text(), keys)
		for key, batches := range keys {
			if erasedAfter(batches, at) {
				set.AddNameKey(key)
			}
		}
	}
	return set
}
