package query

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
)

// An origin finds what the work in question wrote.
type origin struct {
	*view
	Selection
	run  string
	runs map[string][]catalog.Run // the run and its descendants, by name
	// byTarget holds the same by the datasets that they wrote.
	byTarget map[string][]*catalog.Run
	// versions, if any, are all that start with the selection's.
	versions []string
	// doubted holds the URIs of the scripts whose flows do not settle what they wrote.
	doubted  map[string]bool
	timedOut bool
	// scripts keeps what the flows of the targets say, for the graph that starts from them.
	scripts *scriptLog

	mu    sync.Mutex
	seeds map[string]*seed
}

// A seed is a store that the work wrote.
type seed struct {
	store   lineage.Store
	arrival lineage.Time
	last    lineage.Time // the end of the last write
	writers []writer     // one for each script, in the version that began to write it last
	writes  []span       // of records, where the question chooses some
}

// A writer is a script at some time.
type writer struct {
	script lineage.Script
	at     lineage.Time
}

func (w writer) after(other writer) bool {
	return cmp.Or(cmp.Compare(w.at, other.at), cmp.Compare(w.script.Version, other.script.Version)) > 0
}

// add enters some work of a script on a store. One that is timeless goes on for good, and a declaration does not say when it began.
func (o *origin) add(store lineage.Store, script lineage.Script, kind lineage.Hop, work span) {
	began, last := work.start, work.Until
	if kind == lineage.Declared {
		began = lineage.Never
	}
	if kind.Timeless() {
		last = lineage.Forever
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	identity := identityOf(store)
	s := o.seeds[identity]
	if s == nil {
		s = &seed{store: store, arrival: began, last: last}
		o.seeds[identity] = s
	}
	s.store, s.arrival, s.last = plainer(s.store, store), min(s.arrival, began), max(s.last, last)
	if o.choosesWrites(store) && work.datasets == [2]string{} { // a flow is no write of a record
		s.writes = append(s.writes, work)
	}

	w := writer{journal.Brief(script), began}
	i := slices.IndexFunc(s.writers, func(known writer) bool { return keyOfScript(known.script) == keyOfScript(script) })
	switch {
	case i < 0:
		s.writers = append(s.writers, w)
	case w.after(s.writers[i]):
		s.writers[i] = w
	}
}

func (o *origin) find(ctx context.Context) error {
	targets, err := o.targets(ctx)
	if err != nil {
		return err
	}
	filter := &scope{view: o.view, Selection: o.Selection}
	if o.Region != nil {
		filter = o.scope(o.Selection)
		targets, o.versions = filter.names, filter.onlyVersion()
	}
	searches, written, err := o.fromFlows(ctx, filter, targets)
	if err != nil {
		return err
	}
	reads, readsCtx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, s := range searches {
		reads.Go(func() error { return o.fromSegments(readsCtx, s) })
	}
	err = reads.Wait()
	o.timedOut = slices.ContainsFunc(searches, func(s *scope) bool { return s.timedOut })

	// Where the log knows of no write, the data itself is at fault.
	if o.Region != nil && len(o.seeds) == 0 && o.Script+o.Version+o.run == "" && (!written || o.Window == lineage.Always) {
		store := o.asLogged(filter.Region.Store)
		o.seeds[identityOf(store)] = &seed{store: store, arrival: o.Window.Since, last: lineage.Forever}
	}
	return err
}

// fromFlows enters what flows can vouch for, and returns the scopes whose segments must be asked.
// Written says that anything has ever written the targets.
func (o *origin) fromFlows(ctx context.Context, filter *scope, targets []string) (searches []*scope, written bool, err error) {
	var parser lineage.Parser
	doubtful, notes := map[string]*lineage.Place{}, flowNotes{}
	scriptKnown := o.Script == "" || o.Region != nil || o.run != "" || o.Version != ""
	query := journal.FlowQuery{Side: lineage.Target, Datasets: targets, Versions: o.versions}
	query.Accepts = func(f *journal.Flow) bool { return o.Version == "" || !o.Window.Meets(f.Window) }
	err = journal.NewReader(o.r).FindFlows(ctx, query, func(f *journal.Flow) (bool, error) {
		written = true
		notes.add(lineage.Target, f, lineage.Forever)
		if !filter.ranBy(&f.Script) {
			return true, nil
		}
		scriptKnown = true
		running, err := o.runsInWindow(ctx, f)
		if err != nil || !running && !o.Window.Meets(f.Window) {
			return true, err
		}
		sure := running || o.Window.Covers(f.Window) && o.runs == nil || o.isOfRuns(f)
		if o.Region != nil && (!filter.inFlows() || o.Region.HasFields()) {
			// Flows know no records, nor the fields that came from nowhere.
			claims, err := filter.flowClaims(&parser, f, lineage.Target)
			if err != nil {
				return false, err
			}
			sure = sure && claims != nil && (filter.inFlows() || running && !o.Window.Meets(f.Window))
		}
		name := f.Datasets[lineage.Target]
		place := lineage.DatasetOf(o.resolver.Aliases.Main(name), f.Types[lineage.Target])
		if sure {
			o.add(seedOf(filter, name, place), f.Script, f.Hop, span{start: f.Started, Window: f.Window, datasets: f.Datasets})
			return true, nil
		}
		o.doubted[f.Script.URI] = true
		if doubtful[name] == nil || place.Type.Precedence() < doubtful[name].Type.Precedence() {
			doubtful[name] = place
		}
		return true, nil
	})
	o.scripts.keep(lineage.Target, targets, notes)
	if err == nil && !scriptKnown {
		err = o.unknownScript(ctx)
	}
	for name, place := range doubtful {
		s := *filter
		s.Region, s.journal, s.renamed = seedOf(filter, name, place).Region(), journal.NewReader(o.r), nil
		s.names, s.datasets = []string{name}, map[string]lineage.Match{name: lineage.Inside}
		searches = append(searches, &s)
	}
	return searches, written, err
}

// runsInWindow reports whether a flow is of a job that is still running, and so writes in any later window.
func (o *origin) runsInWindow(ctx context.Context, f *journal.Flow) (bool, error) {
	if f.Hop != lineage.Running || o.runs != nil || f.Window.Since >= o.Window.Until {
		return false, nil
	}
	until, err := o.runningUntil(ctx, f)
	return until == lineage.Forever, err
}

// isOfRuns reports whether all of a flow lies in the minutes of one run that wrote its target with its script version.
// That is usual where every run has a new version, and spares reading a segment with many of those.
func (o *origin) isOfRuns(f *journal.Flow) bool {
	return !f.Merged && slices.ContainsFunc(o.byTarget[f.Datasets[lineage.Target]], func(run *catalog.Run) bool {
		asked := run.Window().Intersect(o.Window)
		if asked != run.Window() || run.Script.URI != f.Script.URI || run.Script.Version != f.Script.Version {
			return false
		}
		return asked.Since.Floor(time.Minute) <= f.Started && f.Window.Until.Add(-time.Minute) < asked.Until
	})
}

// seedOf returns what is affected of a dataset that was written under a name: in a directory, only that file.
func seedOf(filter *scope, name string, written *lineage.Place) lineage.Store {
	switch region := filter.Region; {
	case region == nil:
	case filter.datasets[name] != lineage.Inside:
		return region.Store
	case !filter.inFlows() || region.HasFields():
		return lineage.Store{Place: region.In(written.Dataset), Detail: region.Detail}
	}
	return lineage.Store{Place: written}
}

// choosesWrites reports whether the question is about some writes of records. What each put there lasts until it is replaced.
func (o *origin) choosesWrites(store lineage.Store) bool {
	return store.HasRecords() && (o.Script+o.Version+o.run != "" || o.Window != lineage.Always)
}

func (o *origin) fromSegments(ctx context.Context, s *scope) error {
	search := s.search(lineage.Target)
	// A segment that matches cannot speak for those with its links, since the last to end may be the first to start.
	noMatch := s.skipUnmatched(&search)
	return s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		matched := map[*lineage.Form]span{} // the hull of the work of each
		for i := range txs {
			t := &txs[i]
			if o.runs != nil && o.runs[t.Run] == nil || !o.doubted[t.Script.URI] {
				continue
			}
			work := spanOf(t)
			known, seen := matched[t.Form]
			switch {
			case seen && s.inFlows() && s.admits(t): // it matches as the others of its form did
				matched[t.Form] = span{start: min(known.start, work.start), Window: known.Hull(work.Window)}
			case s.across(t, lineage.Target, func(claim) {}):
				matched[t.Form] = work
				o.add(s.Region.Store, t.Script, t.Hop, work)
			}
		}
		for form, hull := range matched {
			if s.inFlows() {
				o.add(s.Region.Store, form.Script, form.Hop, hull)
			}
		}
		if len(matched) == 0 && o.runs == nil { // links know no runs
			noMatch(p)
		}
	})
}
