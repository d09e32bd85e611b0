package query

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"etlog/shared/lineage"
	"etlog/shared/storage/catalog"
	"etlog/shared/storage/journal"
	"etlog/shared/storage/table"
)

// Affected is what some work wrote, all that lies downstream of it, and how to mend it.
type Affected struct {
	Graph
	Plan []Step `json:"plan" nullable:"false" doc:"The scripts to rerun, each after those that feed it."`
}

// Impact starts from what was written in the selection's window by its script and version, and by a
// run or its descendants. Without a region it starts from whole datasets.
func Impact(ctx context.Context, db table.DB, sel Selection, run string, reach Reach) (Affected, error) {
	if sel == (Selection{Window: lineage.Always}) && run == "" {
		return Affected{}, invalidf("say whose impact: give a script, version, run, window or dataset")
	}
	return open(ctx, db, sel, func(v *view) (Affected, error) {
		o := &origin{tracer: v.tracer(false, reach), Selection: sel, run: run, doubted: map[[2]string]bool{}, seeds: map[string]*seed{}}
		if err := o.find(ctx); err != nil {
			return Affected{}, err
		}
		p := new(planner)
		for _, identity := range slices.Sorted(maps.Keys(o.seeds)) {
			s := o.seeds[identity]
			if n := o.reach(s.store, identity, 0); n != nil {
				o.times[n] = s.arrival
				for script, when := range s.scripts {
					p.add(script, when, nil, n)
				}
			}
		}
		everything := Selection{Window: lineage.Always}
		if err := o.follow(ctx, everything, everything); err != nil {
			return Affected{}, err
		}
		graph := o.render(o.taken)
		if sel.Region != nil && sel.Region.HasRecords() { // even if nothing is left to start from
			graph.Expiry = o.expiry(append(o.withRecords(), sel.Region.Dataset)...)
		}
		p.addGraph(o.graphBuilder, &graph)
		return Affected{graph, p.plan()}, nil
	})
}

// An origin finds what the work in question wrote.
type origin struct {
	*tracer
	Selection
	run  string
	runs map[string]bool // the run and its descendants
	// doubted holds the URIs and versions of the scripts whose flows do not settle what they wrote.
	doubted map[[2]string]bool

	mu    sync.Mutex
	seeds map[string]*seed
}

type seed struct {
	store   lineage.Store
	arrival lineage.Time
	scripts map[lineage.Script]lineage.Time // when each first wrote it
}

func (o *origin) add(store lineage.Store, script lineage.Script, began lineage.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	identity := identityOf(store)
	s := o.seeds[identity]
	if s == nil {
		s = &seed{store, began, map[lineage.Script]lineage.Time{}}
		o.seeds[identity] = s
	}
	s.store, s.arrival, script = plainer(s.store, store), min(s.arrival, began), journal.Brief(script)
	if when, seen := s.scripts[script]; !seen || began < when {
		s.scripts[script] = began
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
		if err := filter.checkAddressing(); err != nil {
			return err
		}
		targets = filter.names
	}
	searches, written, err := o.fromFlows(ctx, filter, targets)
	if err != nil {
		return err
	}
	if !written && o.Region != nil && o.Script+o.Version+o.run == "" { // where the log begins, the data itself is at fault
		store := o.start(filter).Store
		o.seeds[identityOf(store)] = &seed{store: store, arrival: o.Window.Since}
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(atOnce)
	for _, s := range searches {
		reads.Go(func() error { return o.fromSegments(ctx, s) })
	}
	err = reads.Wait()
	if slices.ContainsFunc(searches, func(s *scope) bool { return s.late }) {
		o.truncate(outOfTime)
	}
	return err
}

// targets returns the datasets that the catalog says the work may have written. A run narrows the window.
func (o *origin) targets(ctx context.Context) (names []string, err error) {
	if o.run != "" {
		family, err := familyOf(ctx, o.r, o.run)
		if err != nil {
			return nil, err
		}
		window := lineage.Window{Since: lineage.Forever, Until: lineage.Never}
		o.runs = map[string]bool{}
		for _, run := range family {
			o.runs[run.Name], names, window = true, append(names, run.Targets...), window.Hull(run.Window())
		}
		o.Window = o.Window.Intersect(window)
	} else if o.Region == nil {
		scripts := &guesser{name: o.Script, left: namesToTry}
		err = catalog.Versions(ctx, o.r, o.Version, func(v catalog.Version) bool {
			if o.Script == "" || v.Script == o.Script {
				names = append(names, v.Target)
			} else if names == nil && scripts.left > 0 {
				scripts.consider(v.Script)
			}
			return true
		})
		if err == nil && names == nil && o.Script != "" {
			err = scripts.unknown("script")
			if o.Version != "" {
				err = scripts.unknown("script of version " + table.Clip(o.Version))
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// fromFlows enters what flows can vouch for, and returns the scopes whose segments must be asked.
// Written says that anything has ever written the targets.
func (o *origin) fromFlows(ctx context.Context, filter *scope, targets []string) (searches []*scope, written bool, err error) {
	var parser lineage.Parser
	doubtful := map[string]*lineage.Place{}
	err = journal.NewReader(o.r).Flows(ctx, lineage.Target, targets, "", func(f *journal.Flow) (bool, error) {
		written = true
		name := f.Datasets[lineage.Target]
		place := lineage.DatasetOf(o.resolver.Aliases.Main(name), f.Types[lineage.Target])
		running := f.Hop == lineage.Running && o.runs == nil && filter.spans(f) // it writes until it ends
		if !filter.ranBy(&f.Script) || !running && !o.Window.Meets(f.Window) {
			return true, nil
		}
		sure := running || o.runs == nil && o.Window.Covers(f.Window)
		if o.Region != nil && (o.Region.HasRecords() || o.Region.HasFields()) {
			// Flows know no records, nor the fields that came from nowhere.
			claims, err := filter.claims(&parser, f, lineage.Target)
			if err != nil {
				return false, err
			}
			sure = sure && claims != nil && (!o.Region.HasRecords() || running && !o.Window.Meets(f.Window))
		}
		if sure {
			o.add(seedOf(filter, name, place), f.Script, arrivalOf(f.Hop, f.Started))
			return true, nil
		}
		if o.doubted[[2]string{f.Script.URI, f.Script.Version}] = true; doubtful[name] == nil || place.Type.Precedence() < doubtful[name].Type.Precedence() {
			doubtful[name] = place
		}
		return true, nil
	})
	for name, place := range doubtful {
		s := *filter
		s.Region, s.journal, s.renamed = seedOf(filter, name, place).Region(), journal.NewReader(o.r), nil
		s.names, s.datasets = []string{name}, map[string]lineage.Match{name: lineage.Inside}
		searches = append(searches, &s)
	}
	return searches, written, err
}

// seedOf returns what is affected of a dataset that was written under a name: in a directory, only that file.
func seedOf(filter *scope, name string, written *lineage.Place) lineage.Store {
	switch region := filter.Region; {
	case region == nil:
	case filter.datasets[name] != lineage.Inside:
		return region.Store
	case region.HasRecords() || region.HasFields():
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
	search := s.search(lineage.Target)
	// A segment that matches cannot speak for its shape, since the last to end may be the first to start.
	barren := s.skipBarren(&search)
	return s.journal.Search(ctx, search, func(p journal.Pointer, txs []lineage.Transaction) {
		earliest := map[*lineage.Form]lineage.Time{}
		for i := range txs {
			t := &txs[i]
			if began, seen := earliest[t.Form]; seen && began <= t.Start() || o.runs != nil && !o.runs[t.Run] {
				continue
			}
			if o.doubted[[2]string{t.Script.URI, t.Script.Version}] && s.across(t, lineage.Target, func(claim) {}) {
				earliest[t.Form] = t.Start()
				o.add(s.Region.Store, t.Script, arrivalOf(t.Hop, t.Start()))
			}
		}
		if len(earliest) == 0 && o.runs == nil { // a shape knows no runs
			barren(p)
		}
	})
}
