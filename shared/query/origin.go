package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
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
	doubted map[string]bool
	late    bool
	// scripts keeps what the flows of the targets say, for the graph that starts from them.
	scripts *scriptLog

	mu    sync.Mutex
	seeds map[string]*seed
}

// A seed is a store that the work wrote.
type seed struct {
	store   lineage.Store
	arrival lineage.Time
	writers []writer // one for each script, in the version that began to write it last
	writes  []span   // of records, where the question chooses some
}

// A writer is a script at some time.
type writer struct {
	script lineage.Script
	at     lineage.Time
}

func (w writer) after(other writer) bool {
	return cmp.Or(cmp.Compare(w.at, other.at), cmp.Compare(w.script.Version, other.script.Version)) > 0
}

func (o *origin) add(store lineage.Store, script lineage.Script, began lineage.Time, writes ...span) {
	o.mu.Lock()
	defer o.mu.Unlock()
	identity := identityOf(store)
	s := o.seeds[identity]
	if s == nil {
		s = &seed{store: store, arrival: began}
		o.seeds[identity] = s
	}
	s.store, s.arrival, s.writes = plainer(s.store, store), min(s.arrival, began), append(s.writes, writes...)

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
	o.late = slices.ContainsFunc(searches, func(s *scope) bool { return s.late })

	// Where the log knows of no write, the data itself is at fault.
	if o.Region != nil && len(o.seeds) == 0 && o.Script+o.Version+o.run == "" && (!written || o.Window == lineage.Always) {
		store := o.asLogged(filter.Region.Store)
		o.seeds[identityOf(store)] = &seed{store: store, arrival: o.Window.Since}
	}
	return err
}

// targets returns the datasets that the catalog says the work may have written. A run narrows the window.
func (o *origin) targets(ctx context.Context) ([]string, error) {
	if o.run == "" && o.Region != nil {
		return nil, nil
	}
	if o.run == "" {
		return o.targetsOfScript(ctx)
	}
	family, err := familyOf(ctx, o.r, o.run)
	window := lineage.Window{Since: lineage.Forever, Until: lineage.Never}
	o.runs, o.byTarget = map[string][]catalog.Run{}, map[string][]*catalog.Run{}
	for i, run := range family {
		o.runs[run.Name], window = append(o.runs[run.Name], run), window.Hull(run.Window())
		for _, target := range run.Targets {
			o.byTarget[target] = append(o.byTarget[target], &family[i])
		}
	}
	o.Window = o.Window.Intersect(window)
	return slices.Sorted(maps.Keys(o.byTarget)), err
}

// targetsOfScript reads the list of versions. Without a version that list may be far longer than that of
// all datasets, which will then do as well.
func (o *origin) targetsOfScript(ctx context.Context) (names []string, err error) {
	const (
		versionsPerDataset = 8 // that cost as much to list as its flows do to read
		fewVersions        = 8
	)
	versions := map[string]bool{}
	read, checkAt := 0, 256
	var all []string
	var listing error
	err = catalog.Versions(ctx, o.r, o.Version, func(v catalog.Version) bool {
		if o.Script == "" || v.Script == o.Script {
			names, versions[v.Version] = append(names, v.Target), true
		}
		read++
		if read == checkAt && o.Version == "" {
			all, listing = allDatasets(ctx, o.r, read/versionsPerDataset)
			checkAt *= 2
		}
		return all == nil && listing == nil
	})
	if all != nil || cmp.Or(err, listing) != nil {
		return all, cmp.Or(err, listing)
	}
	if o.Version != "" && len(versions) <= fewVersions {
		o.versions = slices.Sorted(maps.Keys(versions))
	}
	if names == nil && o.Script != "" {
		return nil, o.unknownScript(ctx)
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), nil
}

// allDatasets returns their names, or nil if there are more than some number.
func allDatasets(ctx context.Context, r table.Reader, most int) (names []string, err error) {
	err = catalog.Datasets(ctx, r, "", "", func(d catalog.Dataset) bool {
		names = append(names, d.Name)
		return len(names) <= most
	})
	if len(names) > most {
		return nil, err
	}
	return names, err
}

func (o *origin) unknownScript(ctx context.Context) error {
	scripts := &guesser{name: o.Script, left: namesToTry}
	if err := catalog.Versions(ctx, o.r, o.Version, func(v catalog.Version) bool { return scripts.consider(v.Script) }); err != nil {
		return err
	}
	if o.Version != "" {
		return scripts.unknown("script of version " + table.Clip(o.Version))
	}
	return scripts.unknown("script")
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
			o.add(seedOf(filter, name, place), f.Script, arrivalOf(f.Hop, f.Started))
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

// arrivalOf is when a hop can first have left its mark. A declaration does not say.
func arrivalOf(kind lineage.Hop, started lineage.Time) lineage.Time {
	if kind == lineage.Declared {
		return lineage.Never
	}
	return started
}

func (o *origin) fromSegments(ctx context.Context, s *scope) error {
	// What chosen writes put into a record lasts until it is replaced, so each of them counts.
	each := s.Region.HasRecords() && (o.Script+o.Version+o.run != "" || o.Window != lineage.Always)
	search := s.search(lineage.Target)
	// A segment that matches cannot speak for those with its links, since the last to end may be the first to start.
	noMatch := s.skipUnmatched(&search)
	return s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		earliest := map[*lineage.Form]lineage.Time{}
		for i := range txs {
			t := &txs[i]
			began, seen := earliest[t.Form]
			if seen && began <= t.Start() && !each || o.runs != nil && o.runs[t.Run] == nil {
				continue
			}
			if !o.doubted[t.Script.URI] || !s.across(t, lineage.Target, func(claim) {}) {
				continue
			}
			earliest[t.Form] = t.Start()
			if each {
				o.add(s.Region.Store, t.Script, arrivalOf(t.Hop, t.Start()), spanOf(t))
			} else {
				o.add(s.Region.Store, t.Script, arrivalOf(t.Hop, t.Start()))
			}
		}
		if len(earliest) == 0 && o.runs == nil { // links know no runs
			noMatch(p)
		}
	})
}
