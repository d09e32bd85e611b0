package erasure

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"sync"

	"etlog/shared/lineage"
	"etlog/shared/lineage/naming"
	"etlog/shared/lineage/subject"
	"etlog/shared/storage/alias"
	"etlog/shared/storage/journal"
)

// recordsAtOnce bounds the records whose transactions are held in memory.
const recordsAtOnce = 10_000

var errTooMany = refusef("more than %d records lie downstream, the limit: forget their datasets instead", MaxSubjects)

// A candidate is a record that a subject fed.
type candidate struct {
	record *subject.Subject // in all revisions and at all times
	// feeders holds a subject for each source that fed it.
	feeders map[source]*subject.Subject
}

// A source is a dataset under its main name, or the files whose names differ only in dates and numbers.
type source string

var numbers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9a-f-]*[0-9][0-9a-f-]*`) })

// A walk follows the subjects downstream.
type walk struct {
	*Plan
	aliases *alias.Set
	// open holds the candidates that are not forgotten for good. More subjects may still change that.
	open       []*candidate
	candidates map[string]*candidate // by identity
	sources    map[string]source     // by logged name
	// keyless holds the subjects that are only positions in files, as are all that they descend from.
	keyless map[*subject.Subject]bool
	next    []*subject.Subject
}

func (p *Plan) addDownstream(ctx context.Context) error {
	if !p.request.Downstream {
		return nil
	}
	aliases, err := alias.Read(ctx, p.db)
	if err != nil {
		return err
	}
	w := &walk{Plan: p, aliases: aliases, candidates: map[string]*candidate{}, sources: map[string]source{}, keyless: map[*subject.Subject]bool{}}
	for _, s := range p.asked {
		w.keyless[s] = s.HasPositions()
	}
	for level := p.asked; len(level) > 0; level = w.next {
		w.next = nil
		if err := w.findCandidates(ctx, level); err != nil {
			return err
		}
		if err := w.judgeCandidates(ctx); err != nil {
			return err
		}
	}
	return nil
}

// take adds a subject that another one fed.
func (w *walk) take(ctx context.Context, store lineage.Store, period subject.Period, feeder *subject.Subject) error {
	s, err := w.newSubject(ctx, store, period)
	if err != nil {
		return err
	}
	if period == subject.Always {
		s.NameKeys = subject.NameKeysOf(s, false)
	}
	if !w.subjects.Add(s) {
		return nil
	}
	w.origin[s] = cmp.Or(w.origin[feeder], feeder)
	w.keyless[s] = w.keyless[feeder] && s.HasPositions()
	w.next = append(w.next, s)
	if len(w.subjects.All()) > MaxSubjects {
		return errTooMany
	}
	return nil
}

func (w *walk) sourceOf(dataset string) source {
	if known, ok := w.sources[dataset]; ok {
		return known
	}
	name := w.aliases.Main(dataset)
	if naming.FamilyOf(name) == naming.Files {
		scheme, host, path := naming.Split(name)
		name = scheme + host + "/" + numbers().ReplaceAllString(path, "0")
	}
	w.sources[dataset] = source(name)
	return source(name)
}

// findCandidates reads what some subjects fed.
func (w *walk) findCandidates(ctx context.Context, level []*subject.Subject) error {
	fed := map[string]feed{}
	matched := map[string]*lineage.Transaction{} // one of each form that has matched_on
	hasMatches := func(p *lineage.Place) bool { return p.MatchedOn != nil }
	err := w.search(ctx, level, lineage.Source, func(_ journal.Pointer, txs []lineage.Transaction) {
		for i := 0; i < len(txs) && len(fed) <= MaxSubjects; i++ {
			w.addFeeds(fed, &txs[i])
			if slices.ContainsFunc(txs[i].Places, hasMatches) && !txs[i].IsSummary() {
				matched[formText(txs[i].Form)] = new(txs[i])
			}
		}
	})
	if err != nil {
		return err
	}
	if len(fed) > MaxSubjects {
		return errTooMany
	}
	for _, id := range slices.Sorted(maps.Keys(fed)) {
		if err := w.addCandidate(ctx, fed[id]); err != nil {
			return err
		}
	}
	before := len(w.next)
	for _, text := range slices.Sorted(maps.Keys(matched)) {
		if err := w.followMatches(ctx, matched[text], level); err != nil {
			return err
		}
	}
	return w.takeLoggedRows(ctx, slices.Clone(w.next[before:]))
}

// A feed leads from a subject to a record.
type feed struct {
	source source
	feeder *subject.Subject
	target lineage.Store
}

// addFeeds enters a transaction's hops from stores that hold only subjects to records that it names one by one.
func (w *walk) addFeeds(fed map[string]feed, t *lineage.Transaction) {
	feeders := map[source]*subject.Subject{}
	for i, place := range t.On(lineage.Source) {
		rest, named := w.subjects.Strip(t, i)
		if named != nil && rest == "" && place.HasRecords() {
			feeders[w.sourceOf(place.Dataset)] = named[0]
		}
	}
	for from, feeder := range feeders {
		for k := t.Sources; k < len(t.Places); k++ {
			if !t.Store(k).Discrete() {
				continue
			}
			for record := range t.Store(k).AtRevision("").EachRecord {
				fed[string(record.AppendIdentity(nil))+string(from)] = feed{from, feeder, record}
			}
		}
	}
}

func (w *walk) addCandidate(ctx context.Context, f feed) error {
	record, err := w.newSubject(ctx, f.target, subject.Always)
	if err != nil {
		return err
	}
	c := w.candidates[record.Identity()]
	if c == nil {
		c = &candidate{record: record, feeders: map[source]*subject.Subject{}}
		w.candidates[record.Identity()] = c
		w.open = append(w.open, c)
	}
	if c.feeders[f.source] == nil {
		c.feeders[f.source] = f.feeder
	}
	return nil
}
